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


def test_levels_keep_their_declared_order():
    reading = read("@relation r\n@attribute size {small,medium, large}\n@data\nlarge\nsmall\nmedium")
    assert reading.frame["size"].cat.categories.tolist() == ["small", "medium", "large"]


@pytest.mark.parametrize(
    ("pattern", "cell", "date"),
    [
        ("MM/dd/yyyy", "01/02/2024", "2024-01-02"),
        ("dd/MM/yyyy", "01/02/2024", "2024-02-01"),
        ("yyyy-dd-MM", "2024-01-02", "2024-02-01"),
        ("yyMMdd", "990102", "1999-01-02"),
        ("dd.MM.yyyy'T'hh:mm a", "01.02.2024T03:05 PM", "2024-02-01 15:05:00"),
        ("yyyy-MM", "2024-03", "2024-03-01"),
        ("dd MMM yyyy", "01 Feb 2024", "2024-02-01"),
    ],
)
def test_dates_are_read_by_their_declared_format(pattern, cell, date):
    reading = read(f'@relation r\n@attribute x real\n@attribute on date "{pattern}"\n@data\n1,"{cell}"\n2,?')
    reading.require_certain()
    assert content(reading)["on"] == [date, None]
