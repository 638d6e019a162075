"""Text that looks like one thing and is another."""

import numpy as np
import pandas as pd
import pytest

from data.reading.tables import cells, codes, column_of, content, note, read
from fitscope.data.kinds import Kind, kind_of
from fitscope.data.levels import natural_order
from fitscope.data.reading import ColumnFormat, convert, parse_cell, read_pasted
from fitscope.data.reading.formats import delimited


def lines(row, count=12):
    return "".join(f"{row(number)}\n" for number in range(count))


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("quoted", [('"', '"'), ('"Big one', 'nut 3"')])
@pytest.mark.parametrize("rows", [6, 3000])
def test_two_lone_quotes_swallow_no_row(separator, quoted, rows, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2000)
    items = ["rod"] * rows
    items[-5], items[-2] = quoted
    table = read(f"n,item,y\n{lines(lambda i: f'{i},{items[i]},{i * i}', rows)}".replace(",", separator)).frame
    assert (table.n.tolist(), table.item.tolist()) == (list(range(rows)), items)


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ('k,v\n7,"say\n""hi""\nnow"\n8,9\n', {"k": [7, 8], "v": ['say "hi" now', "9"]}),
        ('k,v\n7,"Ann\nHigh St,Leeds"\n8,b\n', {"k": [7, 8], "v": ["Ann High St,Leeds", "b"]}),
        ('k,v\nAnn,"Flat 1\nHigh St, Leeds"\nBo,b\n', {"k": ["Ann", "Bo"], "v": ["Flat 1 High St, Leeds", "b"]}),
    ],
)
def test_line_breaks_in_a_cell_are_still_one_row(text, table):
    assert content(read(text)) == table


@pytest.mark.parametrize("gap", [", ", " "])
def test_a_date_and_a_price_are_two_cells(gap):
    table = read(f"date{gap}price\n" + lines(lambda i: f"2023-01-{i + 1:02}{gap}12.{40 + i}")).frame
    assert table.price.tolist() == pytest.approx(12.4 + np.arange(12) / 100)


def test_two_numbers_in_a_cell_are_a_stray():
    reading = column_of("228", "231", "232 223", "229", "240")
    assert content(reading)["x"] == [228, 231, None, 229, 240]
    assert "232 223" in note(reading, "strays").text
    assert content(column_of("950", "870", "1 200", "990"))["x"] == [950, 870, 1200, 990]
    assert content(column_of("2", "5", "900", "30", "232 223"))["x"][-1] == 232_223


def test_a_cross_table_names_its_rows_below_its_corner():
    rows = lines(lambda i: f"Land {i},{50 + i},{51 + i},{'p' if i == 0 else ''},{52 + i}")
    table = read(f"TIME,2018,2019,,2020\nGEO (Labels),,,,\n{rows}").frame
    assert list(table) == ["GEO (Labels)", "2018", "2019", "column 4", "2020"]
    assert table["2019"].tolist() == list(range(51, 63))


def test_a_first_row_with_no_numbers_is_still_data():
    assert len(read("land,2018,2019\nChad,,\n" + lines(lambda i: f"Land {i},{i % 5},{i % 3}")).frame) == 13
    assert len(read("kind,place,x\nb,north,\n" + lines(lambda i: f"{'ab'[i % 2]},north,{i}")).frame) == 13


def test_a_surveys_second_header_names_the_options():
    rows = lines(
        lambda i: f"{101 + i},{['No', 'Yes'][i % 2]},{'Cat' if i % 2 else ''},{'Dog' if i % 3 else ''},{20 + i}"
    )
    reading = read(f"Respondent,Smokes?,Pets?,,Age\n,Response,Cat,Dog,Open-Ended Response\n{rows}")
    assert list(reading.frame) == ["Respondent", "Smokes?", "Pets? Cat", "Pets? Dog", "Age"]
    assert (len(reading.frame), codes(reading)) == (12, {"units"})


def test_a_row_of_descriptions_describes_the_columns():
    reading = read("Q1,Q2\nHow old are you?,How tall are you?\n" + lines(lambda i: f"{20 + i},{170 - i}"))
    assert reading.formats["Q2"].description == "How tall are you?"


@pytest.mark.parametrize("flag", ["#", "*", " *", "†", " p", " b", " ep", " (e)", " [note 3]"])
def test_flagged_numbers_keep_their_values(flag):
    reading = column_of("119.0", f"6.2{flag}", f"-3{flag}", ": c", ".a")
    assert content(reading)["x"] == [119, 6.2, -3, None, None]
    assert flag.strip()[0] in note(reading, "flags").text


def test_a_unit_is_no_flag():
    assert "unit" in codes(column_of("5 d", "6 d"))
    assert kind_of(column_of("5 b", "6 kg", "7 kg").frame.x) is not Kind.NUMBER


def test_few_quoted_codes_beside_bare_numbers_are_labels():
    table = read('"rail","pay","y"\n' + lines(lambda i: f'"{[10, 2, 1][i % 3]}","1,23{i % 2}",{i}')).frame
    assert table.rail.cat.categories.tolist() == ["1", "2", "10"]
    assert table.pay.tolist()[:2] == [1230, 1231]


@pytest.mark.parametrize(
    "row",
    [
        lambda i: f'"{i % 3}","{i}"',
        lambda i: f'"{i}",{i}',
        lambda i: f'"{1990 + i % 15}",{i}',
        lambda i: f'"{i % 3}","a 1 b"',
    ],
    ids=["all quoted", "no repeats", "years", "no bare numbers"],
)
def test_other_quoted_digits_are_numbers(row):
    assert kind_of(read("x,y\n" + lines(row, 60)).frame.x) is Kind.NUMBER


def test_one_id_in_e_notation_rounds_no_other():
    ids = ["123456789012345601", "123456789012345602", "1.23457E+17"]
    assert content(column_of(*ids))["x"] == ids
    assert content(column_of("1.5E+17", "2.5", "3"))["x"] == [1.5e17, 2.5, 3]


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        (["0:30:00", "33:30:01.5", "-1:00:00"], [1800, 120_601.5, -3600]),
        (["0 days 01:00:00", "2 days 00:00:01", "-1 days +23:00:00"], [3600, 172_801, -3600]),
        (["1 day, 0:00:00", "0:00:05"], [86_400, 5]),
        (["1h 30m", "45 min", "2 hours 5 seconds"], [5400, 2700, 7205]),
        (["PT27H00M01.5S", "P1DT2H"], [97_201.5, 93_600]),
        (["59:30", "1:02:10"], [3570, 3730]),
        (["1:23.45", "0:59.9"], [83.45, 59.9]),
        (["37:30", "8:15"], [135_000, 29_700]),
        (["2:10:05", "2:45:00", "3:01:30", "3:30:00", "4:10:00"], [7805, 9900, 10_890, 12_600, 15_000]),
    ],
)
def test_durations_are_seconds(written, seconds):
    assert content(column_of(*written))["x"] == pytest.approx(seconds)


@pytest.mark.parametrize("written", [["08:15", "09:30", "14:00", "17:45", "21:05"], ["1:00", "2:00"], ["3:75", "4:99"]])
def test_times_of_day_and_ratios_are_labels(written):
    assert content(column_of(*written))["x"] == written


def test_durations_fit_only_a_column_that_held_them():
    trained = read("lap\n1:10\n1:12").formats
    assert content(read_pasted("lap\n1:05", like=trained)) == {"lap": [65]}
    assert parse_cell("1:05", Kind.NUMBER, trained["lap"]) == parse_cell("65", Kind.NUMBER, trained["lap"]) == 65
    assert content(read_pasted("lap,n\n1:05,1\n7,2", like=read("lap,n\n1,1\n2,2").formats))["lap"] == [None, 7]
    assert convert(pd.Series(["08:15"], dtype="str"), Kind.NUMBER).tolist() == [29_700]


@pytest.mark.parametrize("time", ["00:{:02}", "0.{:02}.00", "12:{:02} AM"])
def test_a_date_takes_the_time_of_day_beside_it(time):
    reading = read("day;time;y\n" + lines(lambda i: f"14/10/2018;{time.format(i)};{i}"))
    assert cells(reading.frame.day)[5] == "2018-10-14 00:05:00"
    assert cells(reading.frame.time)[5] == time.format(5)
    new = f"time;y;day\n{time.format(7)};1;15/10/2018"
    assert content(read_pasted(new, like=reading.formats))["day"] == ["2018-10-15 00:07:00"]
    assert content(read_pasted(new, like={"day": ColumnFormat(Kind.DATE)}))["day"] == ["2018-10-15"]


def test_a_run_of_compact_dates_needs_no_name():
    days = pd.date_range("2018-11-02", periods=12, freq="7D")
    assert read(",Mkt\n" + lines(lambda i: f"{days[i]:%Y%m%d},{i % 5}.5")).frame.iloc[:, 0].tolist() == days.tolist()
    assert kind_of(read("student,y\n" + lines(lambda i: f"{20180101 + i},{i}")).frame.student) is Kind.NUMBER


@pytest.mark.parametrize(
    "levels",
    [
        ["Jan", "Feb", "Apr", "Dec", "Annual"],
        ["Januar", "März", "Mai", "Oktober"],
        ["Monday", "Tues", "Wed.", "Sun"],
        ["lunes", "martes", "miércoles", "sábado"],
        ["<25", "25-29", "30-35", ">35"],
        ["Under 18", "18 to 24", "65+", "Unknown"],
        ["<1l", "1-1.5l", "1.5-2l", ">2l"],
        ["Less than $9,000", "$9,000-$24,999", "$25k or more"],
        ["(-5,0]", "(0,5]", "(5,10]", "(10,15]"],
        ["A-1", "A-2", "A-10", "B-1"],
        ["High", "Low", "Medium", "other"],
    ],
    ids=lambda levels: levels[0],
)
def test_levels_are_in_their_natural_order(levels, rng):
    assert natural_order(rng.permutation(levels).tolist()) == levels
    assert column_of(*levels[::-1] * 3).frame.x.cat.categories.tolist() == levels


@pytest.mark.parametrize("rows", [30, 2000])
def test_addresses_on_two_lines_shift_no_column(rows, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2000)
    homes = ["Flat 2\nLeeds", "Flat 2, High St\nLeeds", "York", "Hull", "Bath"] * (rows // 5)
    frame = pd.DataFrame({"name": "Ann", "age": np.arange(rows) % 60, "home": homes, "income": 900, "state": "N"})
    table = read(frame.to_csv(index=False)).frame
    assert (table.age.tolist(), set(table.income)) == (frame.age.tolist(), {900})


@pytest.mark.parametrize(("name", "seconds"), [("gaming_duration", 4200), ("lapDuration", 70), ("duration (min)", 70)])
def test_only_a_whole_word_of_the_name_makes_a_duration_short(name, seconds):
    assert read(f"n,{name}\n1,1:10\n2,2:20\n3,3:05").frame[name][0] == seconds


def test_one_click_reads_a_duration_as_minutes_and_seconds():
    text = "5k,y\n19:30,1\n22:10,2\n24:57,3\n31:05,4"
    (remark,) = (note for note in read(text).notes if note.prominent)
    assert (remark.choices[0].option, remark.choices[0].value) == ("durations", "m:ss")
    settled = read(text, durations="m:ss")
    assert (settled.frame["5k"][0], any(note.prominent for note in settled.notes)) == (1170, False)


@pytest.mark.parametrize(
    "written",
    ["1d 7d 1m 3m 6m 1d", "1s 2s 3d 4s 3d 4d", "12D 14H 3D 12D 3D 14H", "1 2 2* 1 2* 2", "8(a) 8(b) 7 7 8(a) 7"],
)
def test_terms_seats_and_grades_are_labels(written):
    assert content(column_of(*written.split()))["x"] == written.split()


@pytest.mark.parametrize(("bare", "lettered"), [(["2.75", "2.43", "1.77"], "75 p"), (["2e8", "9e8", "4e8"], "1.2 b")])
def test_a_letter_after_a_number_of_another_size_is_no_flag(bare, lettered):
    assert lettered in note(column_of(*bare, lettered), "strays").text


def test_a_town_among_villages_keeps_its_thousands():
    assert content(column_of("150", "910", "125 000", "400", "620"))["x"][2] == 125_000


@pytest.mark.parametrize(
    ("names", "timed"),
    [
        ("order_date,order_time,ship_date", ["order_date"]),
        ("dob,visit_time,visit_date", ["visit_date"]),
        ("start,time,end", ["start"]),
        ("date,sunrise,next", []),
    ],
)
def test_a_time_of_day_goes_to_the_one_date_that_it_belongs_to(names, timed):
    table = read(f"{names}\n" + lines(lambda i: f"2024-01-{i + 1:02},08:{10 + i},2024-02-{i + 1:02}")).frame
    assert [name for name in table.columns[::2] if table[name].dt.hour.any()] == timed


@pytest.mark.parametrize(
    "top",
    ["kind,x,y,g\nblank,<0.1,<LOD,a", "kind,x,y,g\nblank,<0.1,>50,a", ",x,y,\nAnn,ND,BDL,a", "kind,x,y,g\nblank,,,c"],
)
def test_a_first_row_with_nothing_measured_is_data(top):
    table = read(f"{top}\n" + lines(lambda i: f"{'AB'[i % 2]},{i},{i}.5,{'ab'[i % 2]}")).frame
    assert (len(table), list(table)[1:3]) == (13, ["x", "y"])


def test_a_survey_with_few_identity_columns_keeps_its_questions():
    top = "ID,Collector,Age?,Pets?,,,Rate us\n,,Open-Ended Response,Dog,Cat,Other,Response\n"
    rows = lines(lambda i: f"{100 + i},4,{20 + i},{'Dog' if i % 2 else ''},{'Cat' if i % 3 else ''},,{i % 5}")
    table = read(top + rows).frame
    assert list(table)[2:] == ["Age?", "Pets? Dog", "Pets? Cat", "Pets? Other", "Rate us"]


@pytest.mark.parametrize(
    "labels",
    [
        ["<$50k", "$50k-$100k", "$100k-$1M", ">$1M"],
        ["<50k", "50-100k", "100k+"],
        ["(-Inf,-20]", "(-20,0]", "(0,500]", "(500,1e+03]", "(1e+03,2e+03]"],
        ["Less than 6 months", "6-12 months", "1-2 years", "3-5 years"],
        ["250g", "500g", "1kg", "2kg"],
        ["9 years", "18-24", "25-34"],
        [f"ward {number}".center(2000) for number in (2, 10)],
    ],
)
def test_amounts_are_ordered_by_their_size(labels):
    assert natural_order(labels[::-1]) == labels
