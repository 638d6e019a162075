"""Short ways to read a text and look at the result."""

import pandas as pd

from fitscope.data.reading import Note, Reading, ReadOptions, read_pasted


def read(text: str, **options) -> Reading:
    return read_pasted(text, ReadOptions(**options))


def cells(column: pd.Series) -> list:
    """Plain values: None for missing, and dates as text."""
    return [
        None if pd.isna(cell) else str(cell).removesuffix(" 00:00:00") if isinstance(cell, pd.Timestamp) else cell
        for cell in column
    ]


def content(reading: Reading) -> dict[str, list]:
    return {name: cells(column) for name, column in reading.frame.items()}


def column_of(*written: str, separator: str = "\t", **options) -> Reading:
    """A table whose column "x" holds the `written` cells."""
    rows = [f'{row}{separator}"{cell}"' for row, cell in enumerate(written)]
    return read("\n".join([f"n{separator}x", *rows]), **options)


def note(reading: Reading, code: str) -> Note:
    (found,) = (note for note in reading.notes if note.code == code)
    return found


def codes(reading: Reading) -> set[str]:
    return {note.code for note in reading.notes}
