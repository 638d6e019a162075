import re
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.datetime import to_excel

from export.projects import AWKWARD, awkward, project_of, sales, with_gaps
from fitscope.export import workbook
from fitscope.export.formats import export
from fitscope.project.file import Project

FUNCTIONS = {
    "IF": lambda test, then, otherwise: then if test else otherwise,
    "OR": lambda *tests: any(tests),
    "NA": lambda: np.nan,
    "ISNUMBER": lambda value: value is not None and not isinstance(value, str),
    "ISBLANK": lambda value: value is None,
    "LEFT": lambda text, count: int(text[:count]),
    "MID": lambda text, start, count: text[start - 1 :][:count],
    "LEN": len,
    "TIMEVALUE": lambda text: pd.Timedelta(text or 0) / pd.Timedelta(days=1),
    "DATE": lambda *parts: to_excel(datetime(*map(int, parts))),
    "EXACT": lambda values, value: values == value,
    "SUMPRODUCT": lambda first, second=1: (first * second).sum(),
}


def calculate(book, sheet, address):
    """A spreadsheet's arithmetic, for the few functions that the formulas use."""
    cells = book[sheet][address.replace("$", "")]
    if isinstance(cells, tuple):
        return np.array([calculate(book, sheet, cell.coordinate) for (cell,) in cells], object)
    if cells.data_type != "f":
        return to_excel(cells.value) if isinstance(cells.value, datetime) else cells.value
    text = re.sub(r"IF\((Predict!C\d+)=(\d+),1,0\)", r"((\1==\2)+0*\1)", cells.value[1:]).replace("^", "**")
    text = re.sub(r"^IF\((ISNUMBER\(\w+\)),(.*),NA\(\)\)$", r"(\2 if \1 else NA())", text)
    text = text.replace('="-"', '=="-"')
    reference = r"(?:(\w+)!)?(\$?[A-D]\$?\d+(?::\$?[A-D]\$?\d+)?)"
    text = re.sub(reference, lambda found: f"at({found[1] or sheet!r}, {found[2]!r})", text)
    return eval(text, FUNCTIONS | {"at": lambda *place: calculate(book, *place)})


def exported(project, folder, **options):
    export(project, folder / "fit.xlsx")
    return openpyxl.load_workbook(folder / "fit.xlsx", **options)


@pytest.mark.parametrize(
    "options",
    [
        {"degree": 6},
        {"intercept": False},
        {"model": "ridge", "degree": 2, "interactions": True, "missing": "fill"},
        {"model": "lasso", "penalty": 0.2},
    ],
    ids=str,
)
def test_the_formulas_predict_as_the_model_does(options, tmp_path):
    project = project_of(with_gaps(sales()), **options)
    book, features = exported(project, tmp_path), project.result.problem.features
    shown = openpyxl.load_workbook(tmp_path / "fit.xlsx", data_only=True)["Predict"]["B4"].value
    assert calculate(book, "Predict", "B4") == pytest.approx(shown, rel=1e-11)
    new = pd.concat([with_gaps(sales())[features][:9], sales()[features][:1].assign(region="south")])
    for (_, row), wanted in zip(new.iterrows(), project.result.predict(new)["prediction"], strict=True):
        for at, cell in enumerate(row, 7):
            book["Predict"][f"B{at}"] = None if pd.isna(cell) else cell
        assert calculate(book, "Predict", "B4") == pytest.approx(wanted, rel=1e-11, nan_ok=True)


def test_the_tables_hold_every_digit(tmp_path):
    state = project_of(sales()).state
    project = Project(state.pinning(state.spec, state.spec.but(model="ridge")))
    book = exported(project, tmp_path)
    assert {"Summary", "Errors", "Coefficients", "Comparison", "Predict", "Rows"} <= set(book.sheetnames)
    assert [cell.value for cell in book["Coefficients"]["B"][1:]] == project.result.coefficients.tolist()
    assert book["Rows"].max_row == 81


def test_a_forest_has_no_formulas_and_a_large_table_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_CELLS", 100)
    book = exported(project_of(sales(), model="forest", trees=5), tmp_path)
    assert book.sheetnames == ["Summary", "Errors", "Importances", "Columns"]
    assert book["Summary"]["B"][-1].value == workbook.TOO_LARGE


def test_names_stay_text(tmp_path):
    book = exported(project_of(awkward(), "=1+1"), tmp_path)
    assert [cell.value for cell in book["Rows"][1][: len(AWKWARD)]] == AWKWARD
    assert {cell.value for cell in book["Levels"]["B"][1:]} == set(AWKWARD)
    formulas = [cell.value for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert formulas and not any(name in formula for name in AWKWARD for formula in formulas)


def test_the_summary_prints_one_page_wide_and_whole(tmp_path):
    export(project_of(sales()), tmp_path / "fit.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "fit.xlsx")["Summary"]
    assert sheet.sheet_properties.pageSetUpPr.fitToPage
    assert sheet.page_setup.fitToHeight == 0
    long = [cell.row for cell in sheet["B"] if len(cell.value or "") > 100]
    assert long and all(sheet.row_dimensions[row].height >= 30 for row in long)


def test_dates_before_1900_are_text_that_the_formulas_read(tmp_path):
    days = pd.date_range("1850-03-01", periods=30, freq="1000D")
    project = project_of(pd.DataFrame({"day": days, "price": np.arange(30.0) ** 1.5}))
    book = exported(project, tmp_path)
    assert [book["Predict"][cell].value for cell in ("B7", "D7", "E7")] == ["1850-03-01", "1850-03-01", days[-1]]
    assert calculate(book, "Predict", "B4") == pytest.approx(project.result.fitted[0])
