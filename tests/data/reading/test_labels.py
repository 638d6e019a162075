import pytest

from data.reading.tables import cells, column_of, note


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        ([" New  York", "New\xa0York", "New York\u200b"], ["New York"] * 3),
        (["Zu\u0308rich", "Zürich"], ["Zürich"] * 2),
        (["male", "Male", "MALE", "Male", "no", "No"], ["Male"] * 4 + ["no"] * 2),
        (["Ｗｅｓｔ", "West", "ＷＥＳＴ", "本社（東）", "m²", "m2"], ["West"] * 3 + ["本社（東）", "m²", "m2"]),
        (["None", "Some", "None"], ["None", "Some", "None"]),
        (["None", "None"], ["None", "None"]),
        (["red", "NA", "?", "#N/A", ""], ["red", None, None, None, None]),
        (["M", "F", "NA"], ["M", "F", None]),
        (["EU", "NA", "APAC"], ["EU", "NA", "APAC"]),
        (["+", "-", "+"], ["+", "-", "+"]),
        (["K", "Na", "Ca"], ["K", "Na", "Ca"]),
        (['=""007""', '=""012""'], ["007", "012"]),
    ],
)
def test_spellings_are_evened_out(written, labels):
    assert cells(column_of(*written).frame["x"]) == labels


def test_a_merge_is_noted():
    assert '"male" into "Male"' in note(column_of("Male", "male", "Male"), "merged").text


def test_codes_stay_apart_with_an_offer_to_merge():
    reading = column_of("AA", "Aa", "aa", "m", "M", "AA")
    assert reading.frame["x"].nunique() == 5
    assert note(reading, "case").merge == (("AA", "Aa", "aa"), ("M", "m"))


def test_free_text_is_evened_out_too():
    written = [f"note {number}" for number in range(6000)]
    column = column_of(*written, "two  spaces", "N/A").frame["x"]
    assert column.dtype == "str"
    assert cells(column) == [*written, "two spaces", None]
