"""What is remembered between runs, and where."""

import os
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

MOST_RECENT = 8


def settings() -> QSettings:
    return QSettings(str(data_folder() / "settings.ini"), QSettings.Format.IniFormat)


def data_folder() -> Path:
    """For the settings, the log and copies of unsaved work. FITSCOPE_HOME names another."""
    usual = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)) / "fitscope"
    folder = Path(os.environ.get("FITSCOPE_HOME") or usual)
    with suppress(OSError):  # whoever writes there will say so
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def log_path() -> Path:
    return data_folder() / "fitscope.log"


def recent_files() -> list[str]:
    stored = settings().value("recent", [], list)
    return [str(path) for path in stored if path] if isinstance(stored, list) else []


def remember_file(path: str) -> None:
    settings().setValue("recent", list(dict.fromkeys(map(os.path.abspath, [path, *recent_files()])))[:MOST_RECENT])


def last_folder() -> Path:
    recent = recent_files()
    return Path(recent[0]).parent if recent else Path.home()
