"""Files whose columns have types: Parquet, JSON, and those of SPSS, Stata, SAS and R."""

import datetime as dt
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import fitscope
from data.reading.tables import codes, content, note, read
from fitscope.data.reading import ReadOptions, read_file
from fitscope.data.table import Table

FILES = Path(__file__).with_name("files")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


def levels(reading, name):
    return reading.frame[name].cat.categories.tolist()


def test_a_parquet_file_is_the_same_table_as_its_frame(path):
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta([90, None, 30, 5], "min"),
            "vip": [True, False, True, True],
            "maybe": pd.array([True, None, False, True], "boolean"),
            "size": pd.Categorical(["large", "small", "large", "small"], ["small", "large"], ordered=True),
            "arm": pd.Categorical(["drug", "placebo", "drug", "drug"], ["placebo", "drug"]),
            "dose": pd.Categorical([10, 2, 2, 10]),
            "month": pd.PeriodIndex(["2024-01", None, "2024-03", "2024-04"], freq="M"),
        },
        index=[3, 1, 4, 9],
    )
    frame.to_parquet(path)
    stored, given = Table.of(fitscope.read_table(path)), Table.of(frame)
    assert stored.kinds == given.kinds
    assert stored.values("wait")[0] == 5400
    for name in frame:
        assert stored.column(name).labels == given.column(name).labels
        np.testing.assert_array_equal(stored.values(name), given.values(name))


def test_an_unnamed_index_is_kept_if_it_holds_dates_or_names(path):
    pd.DataFrame({"y": [1, 2]}, pd.to_datetime(["2024-01-01", "2024-01-05"])).to_parquet(path)
    assert content(read_file(path)) == {"y": [1, 2], "column 2": ["2024-01-01", "2024-01-05"]}
    pd.DataFrame({"y": [1, 2, 3]}, ["a", "a", "b"]).to_parquet(path)
    assert fitscope.read_table(path)["column 2"].dtype == "str"


def test_old_timestamps_do_not_wrap(path):
    days = pa.array([dt.datetime(9999, 12, 31), dt.datetime(1500, 1, 1)], pa.timestamp("us"))
    pq.write_table(pa.table({"until": days}), path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert content(read_file(path)) == {"until": ["9999-12-31", "1500-01-01"]}


def test_arrows_rarer_types(path):
    table = {"word": pa.array(["a", None, "b"], pa.string_view()), "half": pa.array([0.5, None, 2], pa.float16())}
    pq.write_table(pa.table(table), path)
    assert content(read_file(path)) == {"word": ["a", None, "b"], "half": [0.5, None, 2]}


def test_truths_match_however_they_are_written(path):
    frame = pd.DataFrame({"vip": [True, False] * 5, "y": [5.0, 1.0] * 5})
    words = frame.assign(vip=["TRUE", "FALSE"] * 5)
    for trained, new in ((frame, words), (words, frame)):
        assert fitscope.fit(trained, "y").predict(new).prediction.tolist() == pytest.approx(frame.y.tolist())


def test_spss(path):
    frame = pd.DataFrame(
        {
            "agree": [3, 1, 9, 2],
            "scale": [1, 3, 4, 7],
            "income": [100, -1, -7, 250],
            "born": [dt.date(1850, 3, 1), None, dt.date(2000, 1, 2), dt.date(2001, 1, 1)],
            "took": [90.0, 100_000, None, 5],
            "sex": ["f", "m", "x", "f"],
        }
    )
    pyreadstat.write_sav(
        frame,
        path,
        column_labels={"agree": "Do you agree?"},
        variable_value_labels={
            "agree": {1: "yes", 2: "unsure", 3: "no", 9: "refused"},
            "scale": {1: "least", 7: "most"},
            "sex": {"m": "Male", "f": "Female"},
        },
        missing_ranges={"agree": [9], "income": [{"lo": -9, "hi": -1}], "sex": ["x"]},
        variable_format={"took": "TIME8"},
    )
    reading = read_file(path)
    assert content(reading) == {
        "agree": ["no", "yes", None, "unsure"],
        "scale": [1, 3, 4, 7],
        "income": [100, None, None, 250],
        "born": ["1850-03-01", None, "2000-01-02", "2001-01-01"],
        "took": [90, 100_000, None, 5],
        "sex": ["Female", "Male", None, "Female"],
    }
    assert levels(reading, "agree") == ["yes", "unsure", "no"]
    assert reading.formats["agree"].description == "Do you agree?"
    kept = read_file(path, note(reading, "missing-codes").choices[0].applied_to(ReadOptions()))
    assert content(kept)["agree"][2] == "refused"
    assert len(read_file(path, preview=2).frame) == 2


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata(path, version):
    units = {
        "tc": "1950-02-03 04:05:06",
        "td": "1950-02-03",
        "tw": "1950-01-15",
        "tm": "1950-02-01",
        "tq": "2024-04-01",
    }
    frame = pd.DataFrame({unit: pd.to_datetime([date, None]) for unit, date in units.items()})
    frame["arm"], frame["dose"] = pd.Categorical(["drug", "none"], ["none", "drug"]), [0.5, np.nan]
    dates = {unit: unit for unit in units}
    frame.to_stata(path, convert_dates=dates, write_index=False, version=version, variable_labels={"dose": "In mg"})
    reading = read_file(path)
    assert content(reading) == {unit: [date, None] for unit, date in units.items()} | {
        "arm": ["drug", "none"],
        "dose": [0.5, None],
    }
    assert (levels(reading, "arm"), reading.formats["dose"].description) == (["none", "drug"], "In mg")


def test_statas_reasons_for_missing(path):
    pyreadstat.write_dta(pd.DataFrame({"x": [1.5, "a", 2.5]}), path, missing_user_values={"x": ["a"]})
    assert content(read_file(path)) == {"x": [1.5, None, 2.5]}


@pytest.mark.parametrize("write", [pyreadstat.write_sas7bdat, pyreadstat.write_xport, pyreadstat.write_por])
def test_sas_and_the_portable_formats(path, write):
    frame = pd.DataFrame(
        {"X": [1.5, None], "DAY": [dt.date(1955, 1, 2), None], "AT": [None, dt.datetime(2024, 1, 2, 3)]}
    )
    write(frame, path, column_labels={"X": "Height"})
    reading = read_file(path)
    assert content(reading) == {"X": [1.5, None], "DAY": ["1955-01-02", None], "AT": [None, "2024-01-02 03:00:00"]}
    assert reading.formats["X"].description == "Height"


@pytest.mark.parametrize("name", ["trial.rds", "workspace.RData"])
def test_a_data_frame_of_r(name):
    reading = read_file(FILES / name)
    assert content(reading) == {
        "column 1": ["ann", "bo", "cy"],
        "dose": [0.5, None, 2],
        "visits": [1, 2, None],
        "cured": [1, None, 0],
        "town": ["Zürich", None, "Köln"],
        "grade": ["low", "high", None],
        "day": ["1850-03-01", None, "2024-01-31"],
        "seen": ["2024-01-31 08:30:00", None, None],
        "wait": [90, 120, None],
        "smokes": ["no", None, "yes"],
    }
    assert (levels(reading, "grade"), reading.formats["dose"].description) == (["low", "high"], "Dose, in mg")
    assert "nested" in codes(reading)


def test_the_tables_of_a_workspace_are_chosen_like_sheets():
    path = FILES / "workspace.RData"
    assert read_file(path).sheets == ("trial", "sales", "grid")
    assert content(read_file(path, ReadOptions("grid"))) == {"a": [1, 2], "b": [3, 4]}
    assert content(read_file(path, ReadOptions("sales"))) == {
        "time": ["2020-11-01", "2020-12-01", "2021-01-01", "2021-02-01"],
        "sales": [3, 5, 4, 6],
    }


@pytest.mark.parametrize("orient", ["records", "lines", "columns", "index", "split", "table"])
@pytest.mark.parametrize("dates", ["iso", "epoch"])
@pytest.mark.filterwarnings("ignore:.*epoch")
def test_json_as_pandas_writes_it(orient, dates):
    table = {"dose": [0.5, None, 2], "arm": ["a", "b", None], "ok": [True, False, True], "date": ["2024-01-31"] * 3}
    frame = pd.DataFrame(table).astype({"date": "datetime64[s]"})
    options = {"orient": "records", "lines": True} if orient == "lines" else {"orient": orient}
    options |= {"index": False} if orient == "table" else {"date_format": dates}
    assert content(read(frame.to_json(**options))) == table


def test_json_as_services_send_it():
    records = [
        {"id": 2**60 + n, "at": {"town": "Oslo", "km": n}, "tags": [], "size": [7, "8", "n/a"][n]} for n in range(3)
    ]
    reading = read(
        json.dumps({"meta": {"page": 1}, "result": {"items": [*records, {"at": None, "late": 1}]}}, indent=1)
    )
    assert content(reading) == {
        "id": [str(2**60), str(2**60 + 1), str(2**60 + 2), None],
        "at.town": ["Oslo"] * 3 + [None],
        "at.km": [0, 1, 2, None],
        "size": [7, 8, None, None],
        "late": [None, None, None, 1],
    }
    assert content(read('[["a", "b"], [1, 2], [3, 4]]')) == {"a": [1, 3], "b": [2, 4]}


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_sas7bdat, None])
def test_a_file_that_is_cut_short_is_refused(path, write):
    if write:
        write(pd.DataFrame({"x": np.arange(3000.0), "w": ["word"] * 3000}), path)
    whole = path.read_bytes() if write else (FILES / "trial.rds").read_bytes()
    for share in (0.1, 0.5, 0.8):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(fitscope.InputError, match="damaged"):
            fitscope.read_table(path)


@pytest.mark.filterwarnings("ignore:.epoch. date format")
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
@pytest.mark.parametrize("dated", [False, True])
def test_each_layout_of_json_keeps_its_shape_and_an_index_of_dates(path, orient, dated):
    days = pd.date_range("2024", periods=50)
    frame = pd.DataFrame(np.arange(150).reshape(50, 3) / 2, days if dated else None, ["2019", "2020", "2021"])
    frame.to_json(path, orient=orient, date_format="iso" if orient == "table" else "epoch")
    table = fitscope.read_table(path)
    assert table.iloc[:, int(dated) :].to_dict("list") == frame.to_dict("list")
    assert not dated or table.iloc[:, 0].tolist() == days.tolist()


def test_an_index_of_measurements_is_kept(path):
    pd.DataFrame({"y": [1.0, 2, 3]}, [400.5, 410.5, 420.5]).to_parquet(path)
    assert content(read_file(path))["column 2"] == [400.5, 410.5, 420.5]


def test_times_of_day_are_spelled_as_in_the_frame(path):
    pd.DataFrame({"at": [dt.time(hour % 2) for hour in range(6)]}).to_parquet(path)
    assert levels(read_file(path), "at") == ["00:00:00", "01:00:00"]


def test_codes_for_all_columns_add_to_the_declared_ones(path):
    pyreadstat.write_sav(pd.DataFrame({"q": [1.0, 9, 999, 2]}), path, missing_ranges={"q": [9]})
    assert content(read_file(path, ReadOptions(missing_codes=[999])))["q"] == [1, None, None, 2]
    assert content(read_file(path, ReadOptions(missing_codes=[])))["q"] == [1, 9, 999, 2]


def test_a_count_labelled_as_no_answer_is_missing(path):
    labels = {"kids": {8: "Don't know", 9: "Refused", 0: "None"}}
    pyreadstat.write_dta(pd.DataFrame({"kids": [0, 1, 2, 3, 4, 8, 9]}), path, variable_value_labels=labels)
    assert content(read_file(path))["kids"] == [0, 1, 2, 3, 4, None, None]


def test_a_users_own_format_in_sas_is_no_date(path):
    formats = {"a": "YEARGRP.", "b": "TIMEPT.", "c": "YYMMDD10."}
    pyreadstat.write_xport(pd.DataFrame(dict.fromkeys("abc", (1.0, 2.0))), path, variable_format=formats)
    assert content(read_file(path)) == {"a": [1, 2], "b": [1, 2], "c": ["1960-01-02", "1960-01-03"]}
