"""Writing a file so that it is either whole or as it was."""

import itertools
import os
import platform
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from fitscope.errors import InputError, reason_of

Stamp = tuple[int, ...]  # differs once a file has been written again

_DRAFT = f".fitscope-{zlib.crc32(platform.node().encode()):08x}-"  # a shared folder also has other machines' drafts
_OPEN_FILES = "/proc/self/fd"
_drafts = itertools.count()


class Overtaken(InputError):
    """Someone else has written the file meanwhile."""


def stamp_of(path: str | Path) -> Stamp | None:
    with suppress(OSError):
        found = os.stat(path)
        return found.st_mtime_ns, found.st_size, found.st_ino
    return None


@contextmanager
def replacing(path: str | Path, expected: Stamp | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is all on the disk, and if that has the `expected` stamp."""
    path = Path(os.path.realpath(path))
    draft = path.with_name(f"{_DRAFT}{os.getpid()}-{next(_drafts)}.part")
    try:
        remove_dead_drafts(path.parent)
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise InputError(f"Could not write {path.name}: it is {'read-only' if path.is_file() else 'not a file'}.")
        _require_stamp(path, expected)
        with _drafting(draft) as file:
            with suppress(OSError, AttributeError):  # it may be new, and some systems have no modes
                os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
            yield file
            file.flush()
            _sync(file.fileno())
        _require_stamp(path, expected)
        _rename(draft, path)
        _sync_folder(path.parent)
    except OSError as error:
        reason = "its folder does not exist" if not path.parent.is_dir() else reason_of(error, error.filename2)
        raise InputError(f"Could not write {path.name}: {reason}. Nothing was changed.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def remove_dead_drafts(folder: Path) -> None:
    """Those of processes that were killed."""
    for draft in folder.glob(f"{_DRAFT}*.part"):
        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(draft.name.split("-")[2])):
                draft.unlink()


def refuse_overwriting(output: str | Path, *inputs: str | Path | None) -> None:
    """A file that was read is never written."""
    for source in map(os.path.expanduser, filter(None, inputs)):
        if os.path.exists(output) and os.path.exists(source) and os.path.samefile(output, source):
            raise InputError(
                f"{Path(output).name} is what this was read from, so it is not written. Choose another name."
            )


def _rename(draft: Path, path: Path) -> None:
    """On Windows a virus scanner or the search index holds a new file for a moment."""
    for _ in range(10 * (sys.platform == "win32")):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.1)
    draft.replace(path)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # there, fsync stops at the drive's cache
        import fcntl

        with suppress(OSError):  # as on a network drive
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    """Or a power cut could undo the renaming. Windows and some file systems do not allow it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def _require_stamp(path: Path, expected: Stamp | None) -> None:
    if expected is not None and stamp_of(path) not in (None, expected):
        raise Overtaken(f"{path.name} was changed by another window or program meanwhile, so it was not written.")


@contextmanager
def _drafting(draft: Path) -> Iterator[BinaryIO]:
    """Where Linux allows it, the file gets its name only at the end, so that a kill leaves nothing behind."""
    nameless = None
    with suppress(OSError, AttributeError):
        if os.path.isdir(_OPEN_FILES):
            nameless = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    with open(draft if nameless is None else nameless, "wb") as file:
        yield file
        if nameless is not None:  # only when given a descriptor does Python have the link followed
            os.link(f"{_OPEN_FILES}/{nameless}", draft, src_dir_fd=nameless)
