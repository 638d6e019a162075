import dataclasses
import json

import pandas as pd
import pytest

from data.reading.tables import cells, content, note, read
from fitscope.data.kinds import Kind, kind_of
from fitscope.data.reading import ColumnFormat, convert, matches, name_key, parse_cell, read_pasted
from fitscope.errors import InputError

NUMBERS = pd.Series([10.0, 2.0, None, 2.5], index=[5, 6, 7, 8], name="x")
DATES = pd.Series(pd.to_datetime(["1970-01-02", None, "1970-02-01"]), name="x")
WORDS = pd.Series(["007", "1,5", "soon", None], name="x", dtype="str")


@pytest.mark.parametrize(
    ("series", "kind", "values"),
    [
        (NUMBERS, Kind.CATEGORY, ["10", "2", None, "2.5"]),
        (NUMBERS, Kind.TEXT, ["10", "2", None, "2.5"]),
        (pd.Series([1999.0, None]), Kind.DATE, ["1999-01-01", None]),
        (pd.Series([45322.5]), Kind.DATE, ["2024-01-31 12:00:00"]),
        (pd.Series([1706659200.0]), Kind.DATE, ["2024-01-31"]),
        (DATES, Kind.NUMBER, [1, None, 31]),
        (DATES, Kind.CATEGORY, ["1970-01-02", None, "1970-02-01"]),
        (WORDS, Kind.NUMBER, [7, 1.5, None, None]),
        (WORDS, Kind.CATEGORY, ["007", "1,5", "soon", None]),
        (WORDS.astype("category"), Kind.TEXT, ["007", "1,5", "soon", None]),
        (pd.Series(["NA", "a", "ABC", "abc"], dtype="category"), Kind.TEXT, ["NA", "a", "ABC", "abc"]),
        (pd.Series(["13/01/2024", "soon"], dtype="category"), Kind.DATE, ["2024-01-13", None]),
    ],
)
def test_convert(series, kind, values):
    converted = convert(series, kind)
    assert (kind_of(converted), cells(converted), converted.name) == (kind, values, series.name)
    assert converted.index.equals(series.index)


def test_numbers_as_levels_keep_their_order():
    assert convert(NUMBERS, Kind.CATEGORY).cat.categories.tolist() == ["2", "2.5", "10"]


@pytest.mark.parametrize("kind", [Kind.NUMBER, Kind.DATE])
def test_a_conversion_that_leaves_nothing_is_refused(kind):
    with pytest.raises(InputError, match=f'"colour", such as "red", cannot be read as a {kind}'):
        convert(pd.Series([None, "red"], name="colour", dtype="str"), kind)


@pytest.mark.parametrize(
    ("text", "format", "value"),
    [
        (" 1,5 ", ColumnFormat(Kind.NUMBER, decimal="."), 1.5),
        ("1.234", ColumnFormat(Kind.NUMBER), 1.234),
        ("1.234", ColumnFormat(Kind.NUMBER, decimal=","), 1234),
        ("5%", ColumnFormat(Kind.NUMBER), 0.05),
        ("NA", ColumnFormat(Kind.NUMBER), None),
        ("1/2/2024", ColumnFormat(Kind.DATE, date_order="month-first"), pd.Timestamp("2024-01-02")),
        ("", ColumnFormat(Kind.DATE), None),
        ("01", ColumnFormat(Kind.CATEGORY), "01"),
        ("male", ColumnFormat(Kind.CATEGORY, levels=("Male",)), "Male"),
        (" ", ColumnFormat(Kind.TEXT), None),
    ],
)
def test_parse_cell(text, format, value):
    assert parse_cell(text, format.kind, format) == value


@pytest.mark.parametrize(
    ("text", "kind"), [("12 abc", Kind.NUMBER), ("inf", Kind.NUMBER), ("5", Kind.DATE), ("2023-02-29", Kind.DATE)]
)
def test_a_cell_that_does_not_parse_is_refused(text, kind):
    with pytest.raises(InputError, match=f"is not a {kind}"):
        parse_cell(text, kind)


def test_new_rows_are_read_as_the_training_rows_were():
    training = read(
        "Größe;day;group;sex;area\n1,5;01/13/2024;1;Male;NA\n2;01/14/2024;1;Male;EU\n3;01/15/2024;b;F;EU\n4;01/16/2024;c;F;EU"
    )
    stored = json.loads(json.dumps({name: dataclasses.asdict(format) for name, format in training.formats.items()}))
    like = {name: ColumnFormat(**fields) for name, fields in stored.items()}
    assert like == training.formats
    new = read_pasted(" GRÖSSE \tDay\tgroup\tsex\tarea\n1.234\t01/02/2024\t1\tmale\tNA", like=like)
    assert content(new) == {"GRÖSSE": [1234], "Day": ["2024-01-02"], "group": ["1"], "sex": ["Male"], "area": ["NA"]}
    new.require_certain()
    assert content(read_pasted("größe,day\n1.5,13/01/2024", like=like)) == {"größe": [1.5], "day": ["2024-01-13"]}


def test_a_known_name_marks_the_header_and_a_known_kind_holds():
    reading = read_pasted("x,5\nsoon,1\n", like={"x": ColumnFormat(Kind.NUMBER), "5": ColumnFormat(Kind.NUMBER)})
    assert content(reading) == {"x": [None], "5": [1]}
    assert "soon" in note(reading, "strays").text


def test_name_key():
    assert name_key(" Zu\u0308rich\xa0 Nord") == name_key("ZÜRICH nord")


def test_a_match_is_exact_or_the_only_loose_one():
    assert matches(["t", "T", "Size"], ["T", " t", "SIZE ", "other"]) == [1, None, 2, None]


@pytest.mark.parametrize("written", [["100 CR", "200 DR"], ["5 kg", "300 g"], ["£5", "€6"], ["900k", "1.2m", "2m"]])
def test_numbers_in_different_units_are_refused(written):
    with pytest.raises(InputError, match=f'different units, such as "{written[0]}" and "{written[1]}"'):
        convert(pd.Series(written, name="x", dtype="str"), Kind.NUMBER)


def test_multiples_of_money_are_converted():
    assert cells(convert(pd.Series(["£900k", "£1.2m"], dtype="category"), Kind.NUMBER)) == [9e5, 1.2e6]
