"""What workbooks hold beyond their cells' values."""

import datetime as dt
import zipfile

import openpyxl
import pytest
import xlsxwriter

from data.reading.tables import codes, content, note
from fitscope.data.reading import read_file, read_table
from fitscope.errors import InputError

NAMESPACES = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.xlsx"


def cell(value, attributes=""):
    kind = (
        'office:value-type="string"' if isinstance(value, str) else f'office:value-type="float" office:value="{value}"'
    )
    return f"<table:table-cell {kind} {attributes}><text:p>{value}</text:p></table:table-cell>"


def row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def write_ods(path, *rows, mimetype=True):
    body = f'<office:spreadsheet><table:table table:name="Data">{"".join(rows)}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path, "w") as archive:
        if mimetype:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {NAMESPACES}><office:body>{body}</office:body></office:document-content>",
        )


def write_xlsx(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for cells in rows:
            sheet.append(cells)
    book.save(path)
    return book


def repack(path, rename, rewrite=lambda content: content):
    with zipfile.ZipFile(path) as archive:
        parts = {rename(name): rewrite(archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)


SMALL = [row(cell("x"), cell("y")), row(cell(1), cell(2))]


def test_a_stray_cell_far_from_an_ods_table_is_refused_unopened(path, monkeypatch):
    gap = row("<table:table-cell/>", attributes='table:number-rows-repeated="1048500"')
    write_ods(path, *SMALL, gap, row('<table:table-cell table:number-columns-repeated="89"/>', cell("stray")))
    monkeypatch.delattr("python_calamine.CalamineWorkbook")
    with pytest.raises(InputError, match=r"row 1,048,503 and column 90.*stray cells"):
        read_table(path)


def test_so_is_one_in_an_xlsx_but_a_far_format_does_no_harm(path):
    book = write_xlsx(path, Data=[["x", "y"], [1, 2]])
    book["Data"].cell(1_048_570, 90).number_format = "0.0"
    book.save(path)
    assert content(read_file(path)) == {"x": [1], "y": [2]}
    book["Data"].cell(1_048_570, 90).value = "stray"
    book.save(path)
    with pytest.raises(InputError, match="row 1,048,570 and column 90"):
        read_table(path)


def test_an_ods_has_merged_cells_and_hidden_rows_and_may_lack_its_mimetype(path):
    below = "<table:covered-table-cell/>"
    write_ods(
        path,
        row(cell("n"), cell("region")),
        row(cell(1), cell("North", 'table:number-rows-spanned="3"')),
        row(cell(2), below, attributes='table:number-rows-repeated="2" table:visibility="collapse"'),
        row(cell(3), cell("South")),
        row(
            '<table:table-cell table:number-columns-repeated="1024"/>',
            attributes='table:number-rows-repeated="1048000"',
        ),
        mimetype=False,
    )
    reading = read_file(path)
    assert content(reading) == {"n": [1, 2, 2, 3], "region": ["North"] * 3 + ["South"]}
    assert "rows 3 and 4 of the sheet" in note(reading, "hidden-rows").text


def test_hidden_rows_of_an_xlsx_are_read_and_noted(path):
    book = write_xlsx(path, Other=[["a"]], Data=[["x", "y"], [1, 2], [3, 4], [5, 6]])
    book["Data"].row_dimensions[3].hidden = book["Data"].column_dimensions["B"].hidden = True
    book.save(path)
    reading = read_file(path)
    assert (len(reading.frame), "row 3 of" in note(reading, "hidden-rows").text) == (3, True)


def test_formulas_that_were_never_calculated_are_no_zeros(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row("B1", ["x", "twice", "less"])
        for at in (1, 2, 3):
            sheet.write_row(at, 1, [at, f"=B{at + 1}*2"])
            sheet.write_formula(at, 3, f"=B{at + 1}-1", None, at - 1)
    reading = read_file(path)
    assert content(reading) == {"x": [1, 2, 3], "twice": [None] * 3, "less": [0, 1, 2]}
    assert note(reading, "uncalculated").columns == ("twice",)
    repack(path, str, lambda part: part.replace(b'fullCalcOnLoad="1"', b""))  # as after a spreadsheet has calculated
    assert content(read_file(path))["twice"] == [0, 0, 0]
    write_xlsx(path, Data=[["x", "y"], [1, "=A2"], [2, "=A3"]])
    assert "uncalculated" in codes(read_file(path))


def test_dates_before_1900_as_libreoffice_stores_them(path):
    book = write_xlsx(path, Data=[["x", "day"], [1, -3649], [2, -1.25], [3, 45322]])
    for at in (2, 3, 4):
        book["Data"].cell(at, 2).number_format = "yyyy-mm-dd"
    book.save(path)
    assert content(read_file(path))["day"] == ["1890-01-02", "1899-12-28 18:00:00", "2024-01-31"]


def test_durations_are_seconds_and_times_of_day_are_not(path):
    write_xlsx(path, Data=[["a", "b"], *([dt.timedelta(hours=9 * n, seconds=1.5), dt.time(8 + n)] for n in range(3))])
    assert content(read_file(path)) == {"a": [1.5, 32_401.5, 64_801.5], "b": ["08:00:00", "09:00:00", "10:00:00"]}


@pytest.mark.parametrize(("name", "first"), [("Index", "A1"), ("Sheet1", "Data1")])
def test_a_sheet_of_contents_is_passed_over(path, name, first):
    contents = [["Series", "Start", "Count"], [first, 2000, 20], ["A2", 2000, 20]]
    write_xlsx(path, **{name: contents, "Data1": [["year", "output"], *([2000 + n, 1.5 * n] for n in range(20))]})
    assert list(read_table(path)) == ["year", "output"]


def test_an_index_of_prices_is_data(path):
    write_xlsx(
        path, Index=[["year", "index"], *([2000 + n, n] for n in range(20))], Weights=[["a", "b"], [1, 2], [3, 4]]
    )
    assert list(read_table(path)) == ["year", "index"]


@pytest.mark.parametrize(("old", "new"), [("/", "\\"), ("workbook.xml", "workbook2.xml")])
def test_unusual_names_inside_an_xlsx(path, old, new):
    book = write_xlsx(path, Data=[["x", "y"], [1, 2]])
    book["Data"].row_dimensions[2].hidden = True
    book.save(path)
    repack(
        path,
        lambda name: name.replace(old, new),
        lambda part: part.replace(b"workbook.xml", new.encode()) if "xml" in new else part,
    )
    reading = read_file(path)
    assert (content(reading), codes(reading)) == ({"x": [1], "y": [2]}, {"hidden-rows"})


def test_a_summary_of_many_numbers_is_data(path):
    summary = [["region", "x", "y"], *([f"r{n}", n, 2 * n] for n in range(30))]
    write_xlsx(path, Summary=summary, Lookup=[["zip", "lat"], *([n, n] for n in range(200))])
    assert list(read_table(path)) == ["region", "x", "y"]
