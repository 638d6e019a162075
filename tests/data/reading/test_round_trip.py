"""Random tables, written in random dialects, come back as they were."""

import csv
import datetime as dt
import gzip
import io
import random
from dataclasses import dataclass

import pytest
import xlsxwriter

from data.reading.tables import content
from fitscope.data.reading import read_file
from fitscope.data.reading.formats import delimited

LABELS = ["north", "São Paulo", "None", "a, b", "x;y", 'the "best"', "Zürich", "<b>", "it's", "type 2"]
NAMES = ["price", "net weight", "Größe", "a,b", "rate (%)", "x1", "y", "when", "group", "no.", "€ paid", "t;u"]
DATE_SPELLINGS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]


@dataclass
class Dialect:
    separator: str
    decimal: str
    thousands: str
    dates: str
    missing: str

    def spell(self, value: object) -> str:
        if value is None:
            return self.missing
        if isinstance(value, float):
            return f"{value:,}".translate({ord(","): self.thousands, ord("."): self.decimal})
        return value.strftime(self.dates) if isinstance(value, dt.date) else str(value)


def random_table(chance: random.Random) -> dict[str, list]:
    """The first row has no gaps and shows the decimal mark and the date order, so that there is one right reading."""
    height = chance.choice([1, 2, 5, 20, 300])
    makers = {
        1234.5: lambda: round(chance.gauss(0, 1) * 10 ** chance.randint(0, 7), chance.randint(0, 4)),
        0.25: lambda: chance.gauss(0, 1),
        7: lambda: chance.randint(-50, 5000),
        "0042": lambda: f"{chance.randint(0, 9999):04}",
        "south": lambda: chance.choice(LABELS),
        dt.date(2021, 3, 25): lambda: dt.date(1990, 1, 1) + dt.timedelta(chance.randint(0, 15_000)),
    }
    names = chance.sample(NAMES, chance.randint(2, 8))
    firsts = [0.25, *chance.choices(list(makers), k=len(names) - 1)]
    chance.shuffle(firsts)
    return {
        name: [
            first,
            *(None if first != 0.25 and chance.random() < 0.1 else makers[first]() for _ in range(height - 1)),
        ]
        for name, first in zip(names, firsts, strict=True)
    }


def with_trimmings(table: dict[str, list], chance: random.Random) -> list[list]:
    above = chance.choice(
        [[], [], [["Survey results"], []], [["# exported"], ["# by a script"]], [["Title"], ["Year:", "2024"], []]]
    )
    below = chance.choice([[], [], [[], []], [[], ["Source: our own survey"]]])
    return [*above, list(table), *map(list, zip(*table.values(), strict=True)), *below]


def expected(table: dict[str, list]) -> dict[str, list]:
    return {name: [str(cell) if isinstance(cell, dt.date) else cell for cell in cells] for name, cells in table.items()}


@pytest.mark.parametrize("seed", range(200))
def test_text(seed, tmp_path, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", chance.choice([3000, 1 << 20]))
    table, separator, decimal = random_table(chance), chance.choice(",;\t| "), chance.choice(".,")
    thousands = chance.choice(["", "", "\xa0", "," if decimal == "." else "."])
    missing = chance.choice(["NA", "n/a", "#N/A", "NA" if separator == " " else ""])
    dialect = Dialect(separator, decimal, thousands, chance.choice(DATE_SPELLINGS), missing)
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if separator == " " else chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=chance.choice(["\n", "\r\n", "\r"]))
    writer.writerows([dialect.spell(cell) for cell in row] for row in with_trimmings(table, chance))
    data = text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    (tmp_path / "table").write_bytes(gzip.compress(data) if chance.random() < 0.2 else data)
    reading = read_file(tmp_path / "table")
    reading.require_certain()
    assert content(reading) == expected(table)


@pytest.mark.parametrize("seed", range(30))
def test_workbook(seed, tmp_path):
    chance = random.Random(seed)
    table = {
        name: [
            float(f"{cell:.15g}") if isinstance(cell, float) else cell for cell in cells
        ]  # as spreadsheets store them
        for name, cells in random_table(chance).items()
    }
    top, left = chance.randint(0, 3), chance.randint(0, 3)
    with xlsxwriter.Workbook(tmp_path / "table", {"default_date_format": "d mmm yy"}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(with_trimmings(table, chance), top):
            sheet.write_row(at, left, row)
    assert content(read_file(tmp_path / "table")) == expected(table)
