"""The refusals that fitscope gives."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Remedy:
    """A way out that one click can take."""

    label: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    leave_out: tuple[int, ...] = ()
    is_cure: bool = False  # it should fit better, so it is not offered if it turns out to fit worse


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and, where there is one, the way out."""

    def __init__(self, message: str, *remedies: Remedy) -> None:
        super().__init__(message)
        self.remedies = remedies


class NotApplicable(Exception):
    """A picture that this fit does not have. The message says why, and is shown in its place."""


def reason_of(error: OSError, path: str | Path | None) -> str:
    """In words that can end a sentence. Windows denies access to a file that is merely in use."""
    if sys.platform == "win32" and isinstance(error, PermissionError) and path and Path(path).is_file():
        return "another program, such as Excel, has it open, or you may not use it. Close it there and try again"
    return (error.strerror or str(error)).lower()
