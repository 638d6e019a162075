import gzip

import pytest

from data.reading.tables import content, read
from fitscope.data.reading import read_file
from fitscope.errors import InputError

HEAD = """\
% Plants, by Ann
@RELATION plants

@attribute 'leaf, in cm' REAL
@ATTRIBUTE grade{1,2,10}  % as judged
@attribute "note" string
@attribute sown date "yyyy-MM-dd HH:mm"
@data
"""
ROWS = """\
1.5, 1, 'Ann\\'s, 5% "off"', "2024-01-31 08:30"
%
?\t10\tTotal\t?  % lost
"""
TABLE = {
    "leaf, in cm": [1.5, None],
    "grade": ["1", "10"],
    "note": ['Ann\'s, 5% "off"', "Total"],
    "sown": ["2024-01-31 08:30:00", None],
}


def test_names_and_categories_are_as_declared(tmp_path):
    path = tmp_path / "plants.arff.gz"
    path.write_bytes(gzip.compress((HEAD + ROWS).replace("\n", "\r\n").encode()))
    reading = read_file(path)
    assert content(reading) == content(read_file(path, reading.options)) == content(read(HEAD + ROWS)) == TABLE


def test_many_attributes():
    names = [f"x{n}" for n in range(1500)]
    lines = ["@relation wide", *(f"@attribute {name} numeric" for name in names), "@data", *[",".join("7" * 1500)] * 20]
    assert content(read("\n".join(lines))) == {name: [7] * 20 for name in names}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "{0 1.5}", "sparse"),
        (HEAD + "1.5,1,a,?,{3}", "weighted"),
        (HEAD + "1.5,1", "each of its 4 attributes"),
        (HEAD.replace("@data", ""), "incomplete"),
        (HEAD, "no rows"),
    ],
    ids=["sparse", "weighted", "short", "cut off", "empty"],
)
def test_a_refusal_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
