"""Explore regression by point and click. The public names are imported on first use, so the window opens fast."""

from importlib import import_module
from typing import Any

__version__ = "2.0.0"

_HOMES = {
    "InputError": "fitscope.errors",
    "fit": "fitscope.analysis.models",
    "open_project": "fitscope.project.file",
    "read_table": "fitscope.data.reading",
    "show": "fitscope.ui.application",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fitscope' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
