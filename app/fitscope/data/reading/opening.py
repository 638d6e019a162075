"""The ways in: a file, or the clipboard."""

import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO

import pandas as pd

from fitscope.data.reading.cells.typist import Typist
from fitscope.data.reading.formats.arff import Arff, is_arff
from fitscope.data.reading.formats.containers import Content, Format, open_content
from fitscope.data.reading.formats.decoding import UNICODE, Decoder
from fitscope.data.reading.formats.delimited import Chunks, DelimitedText
from fitscope.data.reading.formats.parquet import read_parquet
from fitscope.data.reading.formats.workbook import Workbook
from fitscope.data.reading.layout.names import match_names
from fitscope.data.reading.model import Choice, Note, Reading, ReadOptions
from fitscope.data.reading.phrases import named, quoted
from fitscope.data.reading.table import Like, judge_columns, read_source, type_columns, with_labels
from fitscope.errors import InputError

_WORK_IT_OUT = ReadOptions()
_MOST_SHEET_CHOICES = 4


def read_table(
    path: str | PathLike[str],
    sheet: str | int | None = None,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    as_labels: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read a text file, a workbook or a Parquet file into float64, category, datetime64 and str columns.

    Whatever is left as None is worked out from the file. If that leaves real doubt, as 01/02/2024 may, the InputError
    names the option that settles it.
    """
    labels = (as_labels,) if isinstance(as_labels, str) else tuple(as_labels or ())
    reading = read_file(
        path, ReadOptions(sheet, encoding, separator, header_row, decimal, date_order, as_labels=labels)
    )
    for note in reading.notes:
        if note.code == "no-such-column":
            raise InputError(note.text)
    reading.require_certain()
    return reading.frame


def read_file(
    path: str | PathLike[str],
    options: ReadOptions = _WORK_IT_OUT,
    *,
    preview: int | None = None,
    like: Like | None = None,
) -> Reading:
    """Read a table, or only its first `preview` rows. Columns that are named in `like` are read in those formats."""
    with open_content(Path(path).expanduser(), options.sheet) as content:
        if content.members:  # the choice of sheet was spent on the archive
            options = replace(options, sheet=None)
        match content.format:
            case Format.TEXT:
                reading = _read_text_file(content, options, preview, like or {})
            case Format.WORKBOOK:
                book = Workbook(content.stream, options)
                reading = _among(book.names, book.name, read_source(book, options, preview, like or {}))
            case Format.PARQUET:
                reading = _read_parquet(content.stream, options, preview, like or {})
        return _among(content.members, content.member, reading) if content.members and content.member else reading


def read_pasted(
    text: str, options: ReadOptions = _WORK_IT_OUT, *, preview: int | None = None, like: Like | None = None
) -> Reading:
    """Read cells copied from a spreadsheet, or any text that `read_file` would read from a file."""
    data = text.encode(errors="replace")
    stream = io.BytesIO(data)
    chunks = Decoder(stream, "utf-8").chunks
    return _read_text(chunks, lambda: stream.tell() / len(data), options, preview, like or {}, pasted=True)


def _read_text(
    chunks: Chunks, share_read: Callable[[], float], options: ReadOptions, preview: int | None, like: Like, pasted: bool
) -> Reading:
    if is_arff(chunks):  # the format leaves nothing of the layout to judge
        arff = Arff(chunks)
        chunks, like = arff.as_csv, {**arff.formats, **like}
        options = replace(options, separator=",", header_row=1, keep_footer=True)
    return read_source(DelimitedText(chunks, share_read, options, pasted=pasted), options, preview, like)


def _read_text_file(content: Content, options: ReadOptions, preview: int | None, like: Like) -> Reading:
    decoder = Decoder(content.stream, options.encoding)
    reading = _read_text(decoder.chunks, content.share_read, options, preview, like, pasted=False)
    encoding, notes = decoder.encoding or "utf-8", reading.notes
    if options.encoding is None and encoding not in UNICODE:
        notes = (Note("encoding", f"The file is not Unicode, and was read as {encoding}."), *notes)
    return replace(reading, options=replace(reading.options, sheet=None, encoding=encoding), notes=notes)


def _read_parquet(stream: IO[bytes], options: ReadOptions, preview: int | None, like: Like) -> Reading:
    table = read_parquet(stream, preview)
    formats = [known or own for known, own in zip(match_names(table.names, like), table.declared, strict=True)]
    formats, asked = with_labels(table.names, formats, options)
    typist = Typist(
        ReadOptions(decimal=options.decimal, date_order=options.date_order, as_labels=options.as_labels), ","
    )
    reading = type_columns(table.grid, table.names, judge_columns(table.grid, formats), formats, typist, preview)
    return replace(reading, notes=(*table.notes, *asked, *reading.notes))


def _among(sheets: tuple[str, ...], sheet: str, reading: Reading) -> Reading:
    """`reading` as one of several `sheets`."""
    notes = reading.notes
    if others := [name for name in sheets if name != sheet]:
        choices = tuple(Choice(f"Read {name}", "sheet", name) for name in others[:_MOST_SHEET_CHOICES])
        notes = (Note("sheet", f"Read {quoted(sheet)}; the file also holds {named(others)}.", (), choices), *notes)
    return replace(reading, options=replace(reading.options, sheet=sheet), sheets=sheets, notes=notes)
