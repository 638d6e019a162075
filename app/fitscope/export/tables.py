"""Saving a table as a file, and the choice of a format by a file's suffix."""

from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from fitscope.errors import InputError
from fitscope.export.cells import write_csv
from fitscope.project.atomic import replacing
from fitscope.wording import listed


def save_table(frame: pd.DataFrame, path: str | Path) -> None:
    """As .csv or .xlsx."""
    writers = {".csv": write_csv, ".xlsx": _write_xlsx}
    write = writers[suffix_among(writers, path, "A table")]
    with replacing(path) as file:
        write(frame, file)


def suffix_among(formats: Collection[str], path: str | Path, what: str) -> str:
    if (suffix := Path(path).suffix.lower()) not in formats:
        raise InputError(
            f"{what} cannot be saved as {Path(path).name}. End the name with {listed(formats, last='or')}."
        )
    return suffix


def side_by_side(given: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """An added column whose name is taken gets a number."""
    taken, names = {name.casefold() for name in given.columns}, []
    for name in added.columns:
        free, count = name, 1
        while free.casefold() in taken or (count > 1 and free in added):
            free = f"{name} ({(count := count + 1)})"
        names.append(free)
    return pd.concat([given, added.set_axis(names, axis="columns")], axis="columns")


def _write_xlsx(frame: pd.DataFrame, file: BinaryIO) -> None:
    from fitscope.export.sheets import book_in

    with book_in(file) as book:
        book.add_table("Table", frame)
