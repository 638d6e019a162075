"""Writing a file so that it is either whole or as it was."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from fitscope.errors import InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A file beside `path`, which takes its place only once it is all on the disk."""
    path = Path(os.path.realpath(path))
    stem = f".{path.name[:50]}."
    draft = path.with_name(f"{stem}{os.getpid()}.part")
    try:
        for left in path.parent.glob(f"{glob.escape(stem)}*.part"):  # by a process that was killed
            if (pid := left.name[len(stem) : -len(".part")]).isdigit() and not psutil.pid_exists(int(pid)):
                left.unlink(missing_ok=True)
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise InputError(f"Could not write {path.name}: it is {'read-only' if path.is_file() else 'not a file'}.")
        with draft.open("wb") as file:
            with suppress(OSError):  # it may be new, and some file systems have no modes
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        reason = "its folder does not exist" if not path.parent.is_dir() else (error.strerror or str(error)).lower()
        raise InputError(f"Could not write {path.name}: {reason}. Nothing was changed.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def refuse_overwriting(output: str | Path, *inputs: str | Path | None) -> None:
    """A user's source file is never written."""
    for source in filter(None, inputs):
        if os.path.exists(output) and os.path.exists(source) and os.path.samefile(output, source):
            raise InputError(
                f"{Path(output).name} is what this was read from, so it is not written. Choose another name."
            )
