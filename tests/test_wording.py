"""Numbers are rounded to their errors, and long names are cut where they are alike."""

import math
import re

import pytest

from fitscope.abridging import abridged, boilerplate_of
from fitscope.wording import alike, chance, with_interval
from tables import survey


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        ((812.34, 740.2, 884.48), ("810", "740 to 880")),
        ((0.56213, 0.4321, 0.69216), ("0.56", "0.43 to 0.69")),
        ((-0.0004, -0.21, 0.2092), ("0.00", "-0.21 to 0.21")),
        ((1.04113, 1.0331, 1.04922), ("1.041", "1.033 to 1.049")),
        ((1234567, 1201000, 1268134), ("1,230,000", "1,200,000 to 1,270,000")),
        ((2.5e-7, 1.1e-7, 3.9e-7), ("2.5e-7", "1.1e-7 to 3.9e-7")),
        ((40.0, 1.2, 1333.0), ("40", "1.2 to 1333")),
        ((3.14159, math.nan, math.nan), ("3.14", "")),
        ((math.inf, math.inf, math.inf), ("inf", "")),
    ],
)
def test_an_estimate_is_rounded_to_its_interval(values, wanted):
    assert with_interval(*values) == wanted


def test_a_row_keeps_one_format(rng):
    for values in rng.normal(size=(200, 3)) * 10.0 ** rng.integers(-9, 12, (200, 1)):
        texts = alike(values.tolist(), error := float(abs(values[0]) / 7))
        assert len({(len(text.partition(".")[2]), text.partition("e")[2]) for text in texts}) == 1
        assert [float(text.replace(",", "")) for text in texts] == pytest.approx(values, abs=error / 10)


def test_a_tiny_p_is_not_spelled_out():
    assert [chance(p) for p in (1e-40, 0.00099, 0.0042, 0.31234)] == ["< 0.001", "< 0.001", "0.004", "0.31"]


@pytest.mark.parametrize("room", [16, 24, 40])
def test_sixty_questions_stay_apart(room):
    names = list(survey())
    cut = [abridged(name, lambda text: len(text) <= room, boilerplate_of(names)) for name in names]
    assert len(set(cut)) == len(names) and max(map(len, cut)) <= room


@pytest.mark.parametrize(
    "names",
    [
        [f"How satisfied are you with this: {a} in quarter {b}?" for a in ("pay", "team", "tools") for b in (1, 2, 3)],
        [f"How {a} the {b} at work?" for a in ("happy are you with", "important is") for b in ("pay", "team", "tools")],
        [f"customerSatisfactionSurveyItem{n}Score" for n in range(30)],
    ],
)
def test_a_name_keeps_every_word_that_sets_it_apart(names):
    cut = [abridged(name, lambda text: len(text) <= 20, boilerplate_of(names)) for name in names]
    assert len(set(cut)) == len(names) and all(re.search(r"pay|team|tools|\d", name) for name in cut)
