import bz2
import dataclasses
import datetime as dt
import gzip
import json
import lzma
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from data.reading.tables import cells, codes, content, note
from fitscope.data.reading import ReadOptions, limits, read_file, read_table
from fitscope.data.reading.formats import containers, decoding, delimited
from fitscope.errors import InputError
from fitscope.progress import Cancelled, Progress, watching

TEXT = "Stadt;Größe\nZürich;1,5\nKöln;2\n"
TABLE = {"Stadt": ["Zürich", "Köln"], "Größe": [1.5, 2]}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2000)


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy", "nan_inf_to_errors": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(path, encoding):
    path.write_bytes(TEXT.encode(encoding))
    reading = read_file(path)
    assert (content(reading), reading.options.encoding) == (TABLE, encoding)


def test_the_systems_code_page_is_the_legacy_candidate(path, monkeypatch):
    monkeypatch.setattr(decoding.locale, "getencoding", lambda: "cp1251")
    path.write_bytes("город,x\nМосква,1\n".encode("cp1251"))
    assert content(read_file(path)) == {"город": ["Москва"], "x": [1]}


@pytest.mark.parametrize(
    ("language", "encoding", "words"),
    [
        ("zh_CN.UTF-8", "gbk", ["城市", "北京", "上海"]),
        ("zh_TW.UTF-8", "big5", ["城市", "臺北", "高雄"]),
        ("ja_JP.UTF-8", "shift-jis", ["都市", "東京", "おおさか"]),
        ("ru_RU.UTF-8", "cp1251", ["город", "Москва", "Омск"]),
        ("pl_PL", "cp1250", ["miejscowość", "Łódź", "Poznań"]),
        ("ru_RU.UTF-8", "utf-8", ["город", "Zürich", "東京"]),
        ("C.UTF-8", "cp1252", ["Stadt", "Zürich", "Köln"]),
    ],
)
def test_on_a_unicode_system_the_users_language_names_it(path, monkeypatch, language, encoding, words):
    monkeypatch.setattr(decoding.locale, "getencoding", lambda: "utf-8")
    for name in ("LANGUAGE", "LC_ALL", "LC_CTYPE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANG", language)
    path.write_bytes("{},x\n{},1\n{},2\n".format(*words).encode(encoding))
    assert content(read_file(path)) == {words[0]: words[1:], "x": [1, 2]}


def test_a_wrong_encoding_is_refused(path):
    path.write_bytes(TEXT.encode("cp1252"))
    with pytest.raises(InputError, match=r"not all utf-8.*encoding="):
        read_table(path, encoding="utf-8")


def test_half_a_character_at_the_end_is_not_dropped(path):
    path.write_bytes("x,y\n1,é\n2,café".encode()[:-1])
    with pytest.raises(InputError, match="not all utf-8 text: see byte 15"):
        read_table(path, encoding="utf-8")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, partial(bz2.compress, compresslevel=1), lzma.compress])
def test_compressed_text(path, pack):
    path.write_bytes(pack(TEXT.encode()))
    assert content(read_file(path)) == TABLE


def test_the_tables_of_a_zip_are_chosen_like_sheets(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("small.csv", "a\n1\n")
        archive.writestr("data/large.csv", TEXT)
        archive.writestr("__MACOSX/._large.csv", "x" * 100)
    reading = read_file(path)
    assert (content(reading), reading.sheets) == (TABLE, ("small.csv", "data/large.csv"))
    assert read_table(path, "small.csv")["a"].tolist() == [1]


def test_a_workbook_goes_by_the_same_rules(path):
    rows = [
        [],
        [None, "Sales"],
        [None, "day", 2023, 2024, "code", "paid", "typed"],
        [None, dt.date(2024, 2, 1), 1.234, float("inf"), 1, True, "1,5"],
        [None, dt.datetime(2024, 2, 2, 6), 0.1 + 0.7, 5, "b", False, 1.234],
        [None, "3 Feb 2024", "oops", 3, "c", True, "2.000"],
        [None, "Total", 2.034, 8],
    ]
    write_workbook(path, Notes=[["Made by Ann"]], Data=rows)
    reading = read_file(path)
    assert content(reading) == {
        "day": ["2024-02-01", "2024-02-02 06:00:00", "2024-02-03"],
        "2023": [1.234, 0.1 + 0.7, None],
        "2024": [None, 5, 3],
        "code": ["1", "b", "c"],
        "paid": ["TRUE", "FALSE", "TRUE"],
        "typed": [1.5, 1.234, 2000],
    }
    assert (reading.sheets, reading.options.sheet, reading.options.header_row) == (("Notes", "Data"), "Data", 3)
    assert "row 3 of" in note(reading, "strays").text
    assert json.dumps([dataclasses.asdict(note) for note in reading.notes])


def test_a_sheet_is_chosen_by_name_or_index(path):
    write_workbook(path, First=[["a"], [1]], Second=[["b"], [2]], Blank=[])
    assert [read_table(path, sheet).columns[0] for sheet in (None, 1, "second", "1")] == ["a", "b", "b", "b"]
    with pytest.raises(InputError, match="The sheets are 'First', 'Second'"):
        read_table(path, "Third")
    with pytest.raises(InputError, match='"Blank" is empty'):
        read_table(path, "Blank")


def test_a_stray_cell_in_the_far_corner_is_named(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="stray cells"):
        read_table(path)


def test_parquet(path):
    frame = {
        "x": [0.1, None, np.inf],
        "n": pd.array([1, None, 3], "Int64"),
        "key": [2**60 + 1, 2**60 + 2, 5],
        "level": pd.Categorical(["1", "2", "1"]),
        "when": pd.to_datetime(["2024-01-31 12:00", None, "2024-02-01 01:00"]).tz_localize("Europe/Rome"),
        "lists": [[1], [2], []],
    }
    pd.DataFrame(frame).to_parquet(path)
    reading = read_file(path)
    assert content(reading) == {
        "x": [0.1, None, None],
        "n": [1, None, 3],
        "key": [str(2**60 + 1), str(2**60 + 2), "5"],
        "level": ["1", "2", "1"],
        "when": ["2024-01-31 11:00:00", None, "2024-02-01"],
    }
    assert {"nested", "codes", "strays"} <= codes(reading)
    assert len(read_file(path, preview=2).frame) == 2


def test_a_parquet_time_needs_no_database_of_zones(path):
    pq.write_table(pa.table({"when": pa.array([3_600_000], pa.timestamp("ms", "Not/Installed"))}), path)
    assert content(read_file(path)) == {"when": ["1970-01-01 01:00:00"]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (np.random.default_rng(0).bytes(2000), "binary"),
        (b"%PDF-1.7\n", "PDF"),
        (b"<!DOCTYPE html>\n<html>", "web page"),
        (b'[{"a": 1, "b": 2}', "JSON file is damaged"),
        (b"[]", "no list of records"),
        (b"$FL2" + bytes(300), "SPSS file is damaged"),
        (b"RDX3\nX\n" + bytes(20), "R file is damaged"),
        (gzip.compress(TEXT.encode())[:-12], "damaged or incomplete"),
        (b"PK\x03\x04" + bytes(100), "damaged or incomplete"),
        (b"PAR1\x15" + bytes(100), "Parquet file is damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(path, data, cause):
    path.write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_table(path)


def test_a_missing_file_and_a_folder(path):
    with pytest.raises(InputError, match="no file"):
        read_table(path)
    with pytest.raises(InputError, match="folder"):
        read_table(path.parent)


def test_a_password_is_named(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", TEXT)
        archive.infolist()[0].flag_bits |= 1
    with pytest.raises(InputError, match="password"):
        read_table(path)


@pytest.mark.parametrize(
    "option", [{"decimal": ";"}, {"date_order": "dmy"}, {"separator": "ab"}, {"encoding": "hex"}, {"header_row": -1}]
)
def test_bad_options(option):
    with pytest.raises(InputError):
        ReadOptions(**option)


def test_limits(path, monkeypatch):
    write_workbook(path, Data=[["a", "b", "c"], [1, 2, 3]])
    monkeypatch.setattr(limits, "MOST_COLUMNS", 2)
    with pytest.raises(InputError, match="3 columns, and the limit is 2"):
        read_table(path)
    monkeypatch.setattr(containers, "MOST_WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match="Unpacked, the workbook is larger"):
        read_table(path)
    path.write_bytes(gzip.compress(b"1\n" * 1000))
    monkeypatch.setattr(decoding, "MOST_TEXT_BYTES", 1000)
    with pytest.raises(InputError, match="Unpacked, the file is larger"):
        read_table(path)


@pytest.mark.usefixtures("small_blocks")
def test_what_comes_late_in_a_long_file_counts_for_the_whole_column(path):
    early = [f"{10000 + row};1.50;{row};1.{row % 900 + 100};a" for row in range(1500)]
    late = [f'0{row:04};v{row};{row};1.234,5;"é\n;b"' for row in range(1500)]
    late[700] = late[700].replace(";700;", ";oops;")
    path.write_bytes("\n".join(["zip;version;n;amount;word", *early, *late]).encode("cp1252"))
    reading = read_file(path)
    assert cells(reading.frame.iloc[0]) == ["10000", "1.50", 0, 1100, "a"]
    assert cells(reading.frame.iloc[-1]) == ["01499", "v1499", 1499, 1234.5, "é ;b"]
    assert len(reading.frame) == 3000
    assert '"oops" (row 2201 of "n")' in note(reading, "strays").text


def test_a_preview_does_not_reach_the_end_of_a_long_file(path):
    path.write_bytes(gzip.compress(b"x,y\n" + b"".join(b"%d,2.5\n" % row for row in range(200_000)))[:-100])
    assert content(read_file(path, preview=3)) == {"x": [0, 1, 2], "y": [2.5] * 3}


def test_a_wide_table(path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 3000))).add_prefix("gene ")
    frame.to_csv(path, index=False)
    pd.testing.assert_frame_equal(read_table(path), frame, check_exact=True)


def test_the_frame_can_be_edited(path):
    path.write_text("a,b\n1,2\n")
    frame = read_table(path)
    frame.iloc[0, 0] = 5
    assert frame["a"].tolist() == [5]


def test_reading_can_be_cancelled(path):
    path.write_text(TEXT, encoding="utf-8")
    with watching(Progress(cancelled=True)), pytest.raises(Cancelled):
        read_table(path)


def test_cells_merged_downwards_fill_their_rows(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("B2", "Sales")
        sheet.write_row("B4", ["region", "n"])
        sheet.merge_range("B5:B7", "North")
        sheet.merge_range("B9:B10", "South")
        sheet.write_column("C5", [1, 2, 3, 4, 5])
    reading = read_file(path)
    assert content(reading) == {"region": ["North"] * 3 + [None, "South"], "n": [1, 2, 3, 4, 5]}
    assert note(reading, "merged-cells").columns == ("region",)
    assert "row 2 of the sheet" in note(reading, "above").text


def test_columns_can_be_asked_for_as_labels(path):
    path.write_text("rooms,n\n1,1\n2,2\n5+,3\n")
    assert cells(read_table(path, as_labels=["Rooms"])["rooms"]) == ["1", "2", "5+"]
    with pytest.raises(InputError, match='no column "beds"'):
        read_table(path, as_labels=["beds"])
