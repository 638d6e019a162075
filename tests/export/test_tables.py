import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from export.projects import AWKWARD
from fitscope import InputError
from fitscope.export import cells, sheets
from fitscope.export.cells import as_cells
from fitscope.export.tables import save_table
from fitscope.progress import Cancelled, Progress, watching

GUARDED = ["'=1+1", "<b>", 'say "hi"', "two\nlines", "'@x", "'-y", "größe", "<r>x</r>"]


def through_csv(frame, folder):
    save_table(frame, folder / "t.csv")
    assert (folder / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (folder / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def through_clipboard(frame, _):
    return list(csv.reader(io.StringIO(as_cells(frame)), delimiter="\t"))


def through_xlsx(frame, folder):
    save_table(frame, folder / "t.xlsx")
    rows = list(openpyxl.load_workbook(folder / "t.xlsx").active)
    assert all(cell.data_type != "f" for row in rows for cell in row)
    return [[cell.value for cell in row] for row in rows]


@pytest.mark.parametrize("dtype", ["str", "category", object])
@pytest.mark.parametrize("through", [through_csv, through_clipboard, through_xlsx])
def test_names_and_labels_stay_text(through, dtype, tmp_path):
    expected = AWKWARD if through is through_xlsx else GUARDED
    assert through(pd.DataFrame([AWKWARD], columns=AWKWARD).astype(dtype), tmp_path) == [expected, expected]


@pytest.mark.parametrize("through", [through_csv, through_clipboard])
def test_signed_numbers_are_left_alone(through, tmp_path):
    written = ["-5", "-1,5", "+2e-3", "-5%", "-", "-1+1", " =A1", "a\tb"]
    rows = through(pd.DataFrame({"text": written, "number": -1.5}), tmp_path)[1:]
    assert rows == [[text, "-1.5"] for text in [*written[:5], "'-1+1", "' =A1", "a\tb"]]


@pytest.mark.parametrize("through", [through_csv, through_clipboard, through_xlsx])
def test_numbers_read_back_exactly_and_in_order(through, tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "BLOCK_CELLS", 1)
    random = np.random.default_rng(0)
    values = random.normal(size=700) * 10.0 ** random.integers(-30, 30, 700)
    assert [float(cell) for (cell,) in through(pd.DataFrame({"x": values}), tmp_path)[1:]] == values.tolist()


def test_ids_dates_and_gaps(tmp_path):
    frame = pd.DataFrame({"id": [123456789012.0, np.nan], "far": [np.inf, 1.0]})
    frame["day"], frame["time"] = pd.to_datetime(["1850-02-03", None]), pd.to_datetime(["2024-01-31 08:30", None])
    first = ["123456789012", "inf", "1850-02-03", "2024-01-31 08:30:00"]
    assert through_csv(frame, tmp_path)[1:] == [first, ["", "1", "", ""]]
    first = [123456789012, "inf", "1850-02-03", pd.Timestamp("2024-01-31 08:30")]
    assert through_xlsx(frame, tmp_path)[1:] == [first, [None, 1, None, None]]


@pytest.mark.parametrize("through", [through_csv, through_clipboard, through_xlsx])
def test_a_table_without_rows(through, tmp_path):
    assert through(pd.DataFrame({"x": [1.0], "y": ["a"]}).head(0), tmp_path) == [["x", "y"]]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("t.xlsx", np.zeros(sheets.MOST_ROWS + 1), r"at most 1,048,575 rows.*\.csv"),
        ("t.xlsx", ["x" * 40_000], "32,767 characters"),
        ("t.txt", [1], r"\.csv or \.xlsx"),
        ("gone/t.csv", [1], "folder does not exist"),
    ],
)
def test_a_refusal_leaves_nothing(name, cells, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        save_table(pd.DataFrame({"x": cells}), tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_cancelling_keeps_the_old_file(name, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(Cancelled), watching(Progress(cancelled=True)):
        save_table(pd.DataFrame({"x": [1]}), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_carriage_return_starts_no_row_on_the_clipboard():
    assert as_cells(pd.DataFrame({"x": ["a\r=1+1"]})) == 'x\n"a\r=1+1"\n'


def test_a_sheet_too_large_to_pack_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100_000)
    with pytest.raises(InputError, match=r"too large.*\.csv"):
        save_table(pd.DataFrame({"x": np.arange(5000)}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_cells_take_the_decimal_mark_in_numbers_only():
    assert as_cells(pd.DataFrame({"a.b": [1.5], "c": ["v1.5"]}), ",") == "a.b\tc\n1,5\tv1.5\n"


def test_a_long_sheet_holds_what_a_short_one_does(tmp_path, monkeypatch, rng):
    def cells():
        with open(path := tmp_path / "rows.xlsx", "wb") as file, sheets.book_in(file) as book:
            book.add_table("Rows", frame)
        sheet = openpyxl.load_workbook(path).active
        return [[(cell.value, cell.data_type, cell.number_format) for cell in row] for row in sheet.iter_rows()]

    numbers = rng.normal(size=300) * 10.0 ** rng.integers(-30, 30, 300)
    frame = pd.DataFrame({"x": numbers, "n": np.arange(300), "words": rng.choice(["=1+1", "a<b> & é", "", "007"], 300)})
    frame["when"] = pd.Timestamp("2020-02-28") + pd.to_timedelta(np.arange(300) * 6, "h")
    frame = frame.assign(kind=frame.words.astype("category")).mask(rng.random((300, 5)) < 0.1)
    frame.loc[250, "words"], frame.loc[170, "x"] = " line\nbreak_x000D_", np.inf
    monkeypatch.setattr(sheets, "BLOCK_CELLS", 400)
    quick = cells()
    monkeypatch.setattr(sheets, "FEW_ROWS", 1000)
    assert quick == cells()
