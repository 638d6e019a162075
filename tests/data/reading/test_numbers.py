import numpy as np
import pytest

from data.reading.tables import cells, codes, column_of, content, note, read
from fitscope.errors import InputError


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        (["-.5", "+2", "3.", "1e3", "2.5E-2", "1.0D+02"], [-0.5, 2, 3, 1000, 0.025, 100]),
        (["1,5", "-2", "1,25e2"], [1.5, -2, 125]),
        (["1,234.5", "12", "1,234,567", "12,34,567"], [1234.5, 12, 1234567, 1234567]),
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["1 234,5", "1\u202f234", "12\xa0345"], [1234.5, 1234, 12345]),
        (["1'234.5", "2’000"], [1234.5, 2000]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["$1,200", "-$3", "$-4", "($5.50)", "$ (6)", "$ -"], [1200, -3, -4, -5.5, -6, 0]),
        (["12,50 €", "-3 €", "7"], [12.5, -3, 7]),
        (["1,50 €", "- €"], [1.5, 0]),
        (["£900k", "£1.2m", "£2 million", "£1.5Bn", "£ -"], [9e5, 1.2e6, 2e6, 1.5e9, 0]),
        (["1.2m", "3m"], [1.2, 3]),
        (["R$ 1.200,50", "R$ 3,00"], [1200.5, 3]),
        (["5%", "1.1 %", "-0.7%", "(2%)"], [0.05, 0.011, -0.007, -0.02]),
        (["(3)", "4-", "−5", "–6.5"], [-3, -4, -5, -6.5]),
        (["1.5K", "2M", "300", "1.1B"], [1500, 2e6, 300, 1.1e9]),
        (["12 kg", "3.5 kg", "4kg"], [12, 3.5, 4]),
        (["１２.５", "3"], [12.5, 3]),
        (["1", "NA", "n/a", "None", "-", ".", "?", "#DIV/0!", "", "nan", "NULL"], [1, *[None] * 10]),
        (["1e20", "2.5e16", "12345678901234567.0"], [1e20, 2.5e16, 12345678901234567.0]),
        (["01.5", "02.25"], [1.5, 2.25]),
    ],
)
def test_spellings(written, numbers):
    reading = column_of(*written)
    assert cells(reading.frame["x"]) == numbers
    assert "strays" not in codes(reading)
    reading.require_certain()


@pytest.mark.parametrize("spell", [repr, lambda x: repr(x).replace(".", ","), lambda x: f"${x!r}"])
def test_every_float_comes_back_exactly(spell):
    random = np.random.default_rng(0)
    numbers = (random.normal(size=2000) * 10.0 ** random.integers(-300, 300, 2000)).tolist()
    numbers += random.random(2000).tolist()
    assert column_of(*map(spell, numbers)).frame["x"].tolist() == numbers


@pytest.mark.parametrize(
    ("written", "code"),
    [
        (["01234", "90210"], "codes"),
        (["12345678901234567", "12345678901234568"], "codes"),
        (["1B", "2B", "3B"], "codes"),
        (["5 kg", "300 g"], "mixed-units"),
        (["900k", "1.2m", "2m"], "mixed-units"),
        (["100 CR", "200", "50 CR"], "mixed-units"),
        (["$5", "€6"], "mixed-units"),
        (["0", "1", "2", "3+"] * 5, "mixed"),
        (["1st", "2nd", "3rd"], None),
        (["12 Main", "14 Main"], None),
        (["10-19", "20-29"], None),
        (["1.2.3", "1.2.10"], None),
    ],
)
def test_what_only_looks_like_numbers_stays_as_written(written, code):
    reading = column_of(*written)
    assert cells(reading.frame["x"]) == written
    assert codes(reading) == {code} - {None}


@pytest.mark.parametrize("stray", ["oops", "ca. 5", "5 maybe", "inf", "1e999", "1,2,3"])
def test_a_stray_is_missing_and_pointed_out_with_its_row(stray):
    reading = column_of("1.5", "2", stray, "4")
    assert cells(reading.frame["x"]) == [1.5, 2, None, 4]
    assert f'"{stray}" (row 3 of "x")' in note(reading, "strays").text


def test_a_remark_in_many_cells_does_not_make_labels():
    reading = column_of(*map(str, range(12)), *["<0.1"] * 8)
    assert cells(reading.frame["x"]) == [*range(12), *[None] * 8]
    assert "4 more" in note(reading, "strays").text


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("x;y\n1.234;0,5\n2.500;1", [1234, 2500]),
        ("x;y\n1.234;0.5\n2.500;1", [1.234, 2.5]),
        ("x\ty\n1,234\t0.5\n2,500\t1", [1234, 2500]),
        ("x\ty\n1,234\t0,5\n2,500\t1", [1.234, 2.5]),
        ("x;y\n1,234;5\n2,500;1", [1.234, 2.5]),
        ('x,y\n"1,234",5\n"2,500",1', [1234, 2500]),
        ("x,y\n1.234,5\n2,1", [1.234, 2]),
        ("x\ty\n1,234\t5\n950\t1", [1234, 950]),
        ("x\ty\n1.234\t5\n2.500\t1", [1.234, 2.5]),
    ],
)
def test_the_column_its_neighbours_or_the_separator_settle_the_decimal_mark(text, numbers):
    reading = read(text)
    assert content(reading)["x"] == numbers
    reading.require_certain()


def test_an_open_decimal_mark_is_a_doubt_that_the_option_settles():
    text = "x;y\n1.234;5\n2.500;1"
    reading = read(text)
    assert [choice.value for choice in note(reading, "decimal").choices] == [".", ","]
    reading.require_certain(["y"])
    with pytest.raises(InputError, match=r'"1.234" in the column "x".*decimal=",".*--decimal'):
        reading.require_certain()
    settled = read(text, decimal=",")
    assert content(settled)["x"] == [1234, 2500]
    assert not settled.notes


def test_an_option_does_not_spoil_a_column_that_contradicts_it():
    reading = column_of("1.5", "2.25", decimal=",")
    assert cells(reading.frame["x"]) == [1.5, 2.25]
    assert note(reading, "overruled").columns == ("x",)


def test_one_choice_keeps_the_strays_as_labels():
    text = "Sales\n\nrooms,floor\n1,1\n2,2\n5+,3\n3,top\n4,4\n"
    first = note(read(text), "strays")
    assert '"5+" (row 3 of "rooms")' in first.text
    reading = read(text, as_labels=first.choices[0].value)
    assert content(reading)["rooms"] == ["1", "2", "5+", "3", "4"]
    assert [choice.value for choice in note(reading, "strays").choices] == [("rooms", "floor")]
    assert "no-such-column" in codes(read(text, as_labels="other"))
