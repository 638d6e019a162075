"""The samples, lessons and icons that ship with fitscope."""

import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

ROOT = Path(str(files(__name__)))
ICON = ROOT / "icons" / "fitscope.svg"
MANUAL = ROOT / "docs" if (ROOT / "docs").is_dir() else ROOT.parent.parent / "docs"  # installed, or in a checkout


@dataclass(frozen=True)
class Sample:
    key: str
    title: str
    shows: str
    source: str
    terms: str
    spec: dict[str, Any]
    view: dict[str, Any] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return ROOT / "samples" / f"{self.key}.csv"


def samples() -> dict[str, Sample]:
    entries = tomllib.loads((ROOT / "samples" / "samples.toml").read_text(encoding="utf-8"))
    return {key: Sample(key, **entry) for key, entry in entries.items()}


def lesson_titles() -> dict[str, str]:
    """By key, in order. A lesson's file is NN-key.toml."""
    paths = sorted((ROOT / "lessons").glob("*.toml"))
    return {path.stem.partition("-")[2]: tomllib.loads(path.read_text(encoding="utf-8"))["title"] for path in paths}
