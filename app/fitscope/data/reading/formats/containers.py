"""What a file holds, judged by its first bytes, since names often mislead."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path, PurePosixPath
from typing import IO, Any

from fitscope.data.reading.limits import MOST_TEXT_BYTES, MOST_WORKBOOK_BYTES, require_room, require_size
from fitscope.errors import InputError, reason_of

_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".prn", ".psv", ".arff")
_TYPED_SUFFIXES = (".parquet", ".pq", ".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt", ".rds", ".rdata", ".rda")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (*_TEXT_SUFFIXES, ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", *_TYPED_SUFFIXES, *_JSON_SUFFIXES)
SUFFIXES = (*_TABLE_SUFFIXES, ".gz", ".bz2", ".xz", ".zip")

_ZIP = b"PK\x03\x04"
WORKBOOK_PART = re.compile(r"(?i)/?xl[/\\]workbook\d*\.(xml|bin)|content\.xml")
_ODS_MANIFEST = "META-INF/manifest.xml"
_UNPACKERS: dict[bytes, Callable[..., Any]] = {rb"\x1f\x8b": gzip.open, rb"BZh[1-9]": bz2.open, rb"\xfd7zXZ": lzma.open}
_FOREIGN = {
    (b"%PDF",): "a PDF document",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "an image",
    (b"SQLite format",): "an SQLite database",
    (b"\x89HDF",): "an HDF5 file",
    (b"ARROW1",): "an Arrow file",
    (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"): "an archive other than zip, gzip, bzip2 or xz",
    (b"{\\rtf",): "a rich-text document",
}
PASSWORD = "The file is protected by a password. Save a copy without one and open that."
SAVE_AS = "Save the table as CSV or xlsx and open that."


class Format(Enum):
    """Each has its name in messages, and a pattern for a file's first bytes. The first that matches applies."""

    WORKBOOK = "workbook", rb"PK\x03\x04|\xd0\xcf\x11\xe0"
    PARQUET = "Parquet", rb"PAR1\x15"
    SPSS = "SPSS", rb"\$FL[23]"
    SPSS_PORTABLE = "SPSS portable", rb".{40}ASCII SPSS PORT FILE"
    STATA = "Stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\x00 ]"
    SAS = "SAS", rb"\x00{12}\xc2\xea\x81\x60"
    SAS_TRANSPORT = "SAS transport", rb"HEADER RECORD\*{7}LIB"
    R = "R", rb"RD[ABX][23]\r?\n|[BX]\n[\x00-\x03]\x00\x00|A\r?\n[23]\r?\n\d{6}\r?\n1[39]\d{4}\r?\n"
    TEXT = "text", rb""

    def __init__(self, label: str, start: bytes) -> None:
        self.label, self.start = label, start


@dataclass(frozen=True)
class Content:
    """An open file, unpacked."""

    format: Format
    stream: IO[bytes]
    share_read: Callable[[], float]
    members: tuple[str, ...] = ()  # the tables of a zip archive, which are chosen like sheets
    member: str | None = None


@contextmanager
def open_content(path: Path, member: str | int | None) -> Iterator[Content]:
    """Open `path`. Whatever goes wrong with the disk or the unpacking while it is open becomes an InputError."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Choose a file in it.")
        with ExitStack() as stack:
            yield _unpack(stack.enter_context(path.open("rb")), member, stack)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError) as error:
        raise InputError(f"{path.name} is damaged or incomplete ({error}). Download or save it again.") from error
    except OSError as error:
        raise InputError(f"{path.name} could not be read: {reason_of(error, path)}.") from error


def _unpack(file: IO[bytes], wanted: str | int | None, stack: ExitStack) -> Content:
    if not file.seekable():  # a pipe
        file = io.BytesIO(file.read())
    size = file.seek(0, io.SEEK_END)
    require_size(size, MOST_TEXT_BYTES, "The file")
    stream, members, member = file, tuple[str, ...](), None
    start = _first_bytes(file)
    if unpacker := next((unpacker for magic, unpacker in _UNPACKERS.items() if re.match(magic, start)), None):
        stream = stack.enter_context(unpacker(file))
    elif start.startswith(_ZIP) and not _is_workbook(archive := stack.enter_context(zipfile.ZipFile(file))):
        members = _tables_in(archive)
        member = max(members, key=lambda name: archive.getinfo(name).file_size)
        if len(members) > 1 and wanted is not None:
            member = choose_sheet(members, wanted)
        stream = stack.enter_context(_open_member(archive, member))
    found = _format_of(stream)
    if stream is not file and found is not Format.TEXT:  # these are read out of order
        stream = io.BytesIO(stream.read(int(MOST_WORKBOOK_BYTES / 4) + 1))
        require_size(stream.getbuffer().nbytes, MOST_WORKBOOK_BYTES / 4, "The packed file")
    if _first_bytes(stream).startswith(_ZIP) and not _is_workbook(zipfile.ZipFile(stream)):
        raise InputError("The file is an archive within an archive. Unpack it first.")
    stream.seek(0)
    return Content(found, stream, lambda: file.tell() / max(1, size), members if len(members) > 1 else (), member)


def _first_bytes(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(512)
    stream.seek(0)
    return start


def _format_of(stream: IO[bytes]) -> Format:
    start = _first_bytes(stream)
    for magic, what in _FOREIGN.items():
        if start.startswith(magic):
            raise InputError(f"The file is {what}, which fitscope does not read. {SAVE_AS}")
    if start[257:262] == b"ustar":
        raise InputError("The file is a tar archive. Unpack it first.")
    return next(found for found in Format if re.match(found.start, start, re.DOTALL))


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    """Whether `archive` is a workbook. One that is too large is refused here, before any of it is unpacked."""
    if _ODS_MANIFEST in archive.namelist() and b"encryption-data" in archive.open(_ODS_MANIFEST).read(1 << 16):
        raise InputError(PASSWORD)
    if not any(map(WORKBOOK_PART.fullmatch, archive.namelist())):
        return False
    sizes = [part.file_size for part in archive.infolist()]
    require_size(sum(sizes), MOST_WORKBOOK_BYTES, "Unpacked, the workbook")
    require_room(2 * max(sizes))
    return True


def _tables_in(archive: zipfile.ZipFile) -> tuple[str, ...]:
    files = (name for name in archive.namelist() if not name.endswith("/"))
    names = [name for name in files if not PurePosixPath(name).name.startswith(".")]
    tables = [name for name in names if name.lower().endswith(_TABLE_SUFFIXES)] or (names if len(names) == 1 else [])
    # Beside other tables, JSON mostly describes them.
    tables = [name for name in tables if not name.lower().endswith(".json")] or tables
    if not tables:
        raise InputError(f"The file is a zip archive or a document with no table in it. {SAVE_AS}")
    return tuple(tables)


def _open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    info = archive.getinfo(name)
    if info.flag_bits & 1:
        raise InputError(PASSWORD)
    require_size(info.file_size, MOST_TEXT_BYTES, f"Unpacked, {name}")
    try:
        return archive.open(info)
    except NotImplementedError:
        raise InputError(
            "The archive is compressed by a method that fitscope does not read. Unpack it first."
        ) from None


def choose_sheet(names: tuple[str, ...], wanted: str | int) -> str:
    """The sheet with this name, in any case, or else with this index."""
    for fold in (str, str.casefold):
        for name in names:
            if isinstance(wanted, str) and fold(name).strip() == fold(wanted).strip():
                return name
    if str(wanted).isdecimal() and int(wanted) < len(names):
        return names[int(wanted)]
    raise InputError(f"There is no sheet {wanted!r}. The sheets are {', '.join(map(repr, names))}.")
