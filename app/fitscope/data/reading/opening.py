"""The ways in: a file, or the clipboard."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fitscope.data.reading.formats.arff import Arff, is_arff
from fitscope.data.reading.formats.containers import Content, Format, open_content
from fitscope.data.reading.formats.decoding import UNICODE, Decoder
from fitscope.data.reading.formats.delimited import Chunks, DelimitedText
from fitscope.data.reading.formats.json_records import is_json, read_json
from fitscope.data.reading.formats.parquet import read_parquet
from fitscope.data.reading.formats.workbook import Workbook
from fitscope.data.reading.frames import with_formats_noted
from fitscope.data.reading.model import Choice, Formats, Note, Reading, ReadOptions
from fitscope.data.reading.phrases import named, quoted
from fitscope.data.reading.table import read_source, read_typed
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
    missing_codes: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    durations: str | None = None,
) -> pd.DataFrame:
    """Read a table, in any of the formats that fitscope knows, into float64, category, datetime64 and str columns.

    Whatever is left as None is worked out from the file. If that leaves real doubt, as 01/02/2024 may, the InputError
    names the option that settles it.
    """
    named: dict[str, Any] = {"as_labels": as_labels, "missing_codes": missing_codes, "durations": durations}
    reading = read_file(path, ReadOptions(sheet, encoding, separator, header_row, decimal, date_order, **named))
    for note in reading.notes:
        if note.code == "no-such-column":
            raise InputError(note.text)
    reading.require_certain()
    return with_formats_noted(reading.frame, reading.formats)


def read_file(
    path: str | PathLike[str],
    options: ReadOptions = _WORK_IT_OUT,
    *,
    preview: int | None = None,
    like: Formats | None = None,
) -> Reading:
    """Read a table, or only its first `preview` rows. Columns that are named in `like` are read in those formats."""
    path, like = Path(path).expanduser(), like or {}
    with open_content(path, options.sheet) as content:
        if content.members:  # `sheet` chose a file in the archive, not a sheet in that file
            options = replace(options, sheet=None)
        reading = _read_content(content, path, options, preview, like)
        return _among(content.members, content.member, reading) if content.members and content.member else reading


def _read_content(content: Content, path: Path, options: ReadOptions, preview: int | None, like: Formats) -> Reading:
    match content.format:
        case Format.TEXT:
            return _read_text_file(content, options, preview, like)
        case Format.WORKBOOK:
            book = Workbook(content.stream, options)
            return _among(book.names, book.name, read_source(book, options, preview, like))
        case Format.PARQUET:
            return read_typed(read_parquet(content.stream, preview, like), options, preview, like)
        case Format.R:
            from fitscope.data.reading.formats.r_data import read_r  # its library is slow to import

            table, names, name = read_r(content.stream, options.sheet, options.encoding)
            return _among(names, name, read_typed(table, options, preview, like))
        case _:
            from fitscope.data.reading.formats.statistical import read_statistical  # and so is this one's

            table = read_statistical(content.stream, content.format, options.encoding, preview, path)
            return read_typed(table, options, preview, like)


def read_pasted(
    text: str, options: ReadOptions = _WORK_IT_OUT, *, preview: int | None = None, like: Formats | None = None
) -> Reading:
    """Read cells copied from a spreadsheet, or any text that `read_file` would read from a file."""
    data = text.encode(errors="replace")
    stream = io.BytesIO(data)
    chunks = Decoder(stream, "utf-8").chunks
    return _read_text(chunks, lambda: stream.tell() / len(data), options, preview, like or {}, pasted=True)


def _read_text(
    chunks: Chunks,
    share_read: Callable[[], float],
    options: ReadOptions,
    preview: int | None,
    like: Formats,
    pasted: bool,
) -> Reading:
    if options.separator is None and is_json(chunks):
        table, names, name = read_json(chunks, options.sheet)
        return _among(names, name, read_typed(table, options, preview, like))
    options = replace(options, sheet=None)
    if is_arff(chunks):  # the format leaves nothing of the layout to judge
        arff = Arff(chunks)
        chunks, like = arff.as_csv, {**arff.formats, **like}
        options = replace(options, separator=",", header_row=1, keep_footer=True)
    return read_source(DelimitedText(chunks, share_read, options, pasted), options, preview, like)


def _read_text_file(content: Content, options: ReadOptions, preview: int | None, like: Formats) -> Reading:
    decoder = Decoder(content.stream, options.encoding)
    reading = _read_text(decoder.chunks, content.share_read, options, preview, like, pasted=False)
    encoding, notes = decoder.encoding or "utf-8", reading.notes
    if options.encoding is None and encoding not in UNICODE:
        notes = (Note("encoding", f"The file is not Unicode, and was read as {encoding}."), *notes)
    return replace(reading, options=replace(reading.options, encoding=encoding), notes=notes)


def _among(sheets: tuple[str, ...], sheet: str, reading: Reading) -> Reading:
    """`reading` as one of several `sheets`."""
    if sheets == ("",):  # the one table of a file that could hold several
        return reading
    notes = reading.notes
    if others := [name for name in sheets if name != sheet]:
        choices = tuple(Choice(f"Read {name}", "sheet", name) for name in others[:_MOST_SHEET_CHOICES])
        notes = (Note("sheet", f"Read {quoted(sheet)}; the file also holds {named(others)}.", (), choices), *notes)
    return replace(reading, options=replace(reading.options, sheet=sheet), sheets=sheets, notes=notes)
