from datetime import date

import pandas as pd
import pytest

from data.reading.tables import cells, codes, column_of, content, note, read
from fitscope.errors import InputError

SPELLINGS = {
    "2024-01-31": [
        *("2024-01-31", "2024/1/31", "2024.01.31", "31/01/2024", "1/31/2024", "31.1.2024", "31-01-2024", "1/31/24"),
        *("31 Jan 2024", "31-Jan-24", "31JAN2024", "January 31st, 2024", "Jan. 31, 2024", "Wed, 31 Jan 2024"),
        *("31. Januar 2024", "31 janv. 2024", "31 de enero de 2024", "2024年1月31日", "2024-Jan-31", "31.01.24"),
    ],
    "2024-04-01": ["2024-04", "04/2024", "Apr 2024", "Apr-24", "2024M04", "2024-Q2", "Q2 2024", "2024 April"],
    "2024-01-31 13:05:00": [
        *("2024-01-31T13:05", "1/31/2024 1:05 PM", "31.01.2024, 13.05", "2024-01-31T13:05:00Z", "20240131T130500"),
        *("2024-01-31 14:05:00+01:00", "Wed Jan 31 13:05:00 2024", "2024-01-31 08:05:00.000 -0500"),
    ],
    "2024-01-31 00:05:07.250000": ["2024-01-31 00:05:07.25", "Jan 31, 2024 12:05:07.250 am"],
    "1985-12-31": ["31/12/85"],
}


@pytest.mark.parametrize(("written", "date"), [(cell, date) for date in SPELLINGS for cell in SPELLINGS[date]])
def test_spellings(written, date):
    reading = column_of(written, "")
    assert cells(reading.frame["x"]) == [date, None]
    reading.require_certain()


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%y-%m-%d"])
@pytest.mark.parametrize(
    "dates", [pd.date_range("2020-01-01", periods=30, freq="MS"), pd.date_range("2011-01-01", periods=80)]
)
def test_the_whole_column_and_its_run_settle_the_order(dates, spelling):
    reading = column_of(*dates.strftime(spelling))
    assert reading.frame["x"].tolist() == dates.tolist()
    reading.require_certain()


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("x,y\n01/02/2024,01/13/2024", "2024-01-02"),
        ("x,y\n01/02/2024,13/01/2024", "2024-02-01"),
        ("x,y\n01.02.2024,1", "2024-02-01"),
        ("x;y\n01/02/2024;1", "2024-02-01"),
        ("x,y\n02/02/2024,1", "2024-02-02"),
    ],
)
def test_neighbours_and_habits_settle_the_order(text, date):
    reading = read(text)
    assert content(reading)["x"] == [date]
    reading.require_certain()


def test_an_open_order_is_a_doubt_that_the_option_settles():
    written = [f"{day:02}/03/2024" for day in range(1, 11)]
    reading = column_of(*written)
    assert note(reading, "date-order").doubt
    assert cells(reading.frame["x"])[0] == "2024-03-01"
    with pytest.raises(InputError, match=r'"01/03/2024" in the column "x".*date_order=.*--date-order'):
        reading.require_certain()
    assert cells(column_of(*written, date_order="month-first").frame["x"])[0] == "2024-01-03"


def test_a_day_that_does_not_exist_is_pointed_out():
    reading = column_of("2023-02-27", "2023-02-28", "2023-02-29")
    assert cells(reading.frame["x"]) == ["2023-02-27", "2023-02-28", None]
    assert "row 3" in note(reading, "strays").text


@pytest.mark.parametrize(
    "written", [["2009-10", "2010-11"], ["10:30", "11:45"], ["4711-03", "4712-04"], ["May", "June"]]
)
def test_what_only_looks_like_dates_stays_as_written(written):
    assert cells(column_of(*written).frame["x"]) == written


@pytest.mark.parametrize("number", [20240131, 45322])
def test_numbers_are_dates_only_under_such_a_name(number):
    reading = read(f"OrderDate,update\n{number},{number}")
    assert content(reading) == {"OrderDate": ["2024-01-31"], "update": [number]}
    assert codes(reading) == {"day-numbers"}


@pytest.mark.parametrize(
    ("name", "ahead"),
    [("day", [-72, -40, 5]), ("date_of_birth", [-95, -40, -1]), ("Maturity", [28, 5, 40]), ("day", range(30))],
)
def test_the_century_of_two_digit_years(name, ahead):
    years = [date.today().year + count for count in ahead]
    reading = read(f"{name},n\n" + "".join(f"12/25/{year % 100:02},1\n" for year in years))
    assert reading.frame[name].dt.year.tolist() == years


def test_a_day_ends_at_24_00():
    written = ["2024-01-01 10:00", "2024-01-01 24:00", "2024-01-01 24:59"]
    assert content(column_of(*written))["x"] == ["2024-01-01 10:00:00", "2024-01-02", None]
