"""Telling the user's desktop about the executable and about .fitscope files. It needs no administrator."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def main(program: Path, installing: bool) -> int:
    if sys.platform == "darwin":
        print("There is nothing to do: macOS reads this from fitscope.app itself.")
        return 0
    try:
        (_windows if sys.platform == "win32" else _freedesktop)(program, installing)
    except OSError as error:
        print(f"fitscope: The desktop's settings could not be changed: {error}", file=sys.stderr)
        return 2
    print("fitscope now opens .fitscope files." if installing else "fitscope no longer opens .fitscope files.")
    return 0


def _freedesktop(program: Path, installing: bool) -> None:
    shipped, home = program.parent / "share", Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    for source in shipped.rglob("fitscope.*"):
        target = home / source.relative_to(shipped)
        if installing:
            text = source.read_text(encoding="utf-8").replace("Exec=fitscope", f"Exec={_quoted(program)}")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, encoding="utf-8")
        else:
            target.unlink(missing_ok=True)
    # The system's programs must load the system's libraries, and not the executable's.
    usual = os.environ | {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH_ORIG", "")}
    for tool, folder in (("update-mime-database", home / "mime"), ("update-desktop-database", home / "applications")):
        if shutil.which(tool) and folder.is_dir():
            subprocess.run([tool, folder], env=usual, capture_output=True)


def _quoted(program: Path) -> str:
    """A desktop entry is unescaped twice: as a string, and then as a command line."""
    argument = re.sub(r'["`$\\]', r"\\\g<0>", str(program))
    return '"' + argument.replace("\\", "\\\\").replace("%", "%%") + '"'


def _windows(program: Path, installing: bool) -> None:
    if sys.platform != "win32":
        return
    import winreg

    program = program.with_suffix(".exe")  # fitscope.com would open a console too
    values = {
        ".fitscope": "fitscope.project",
        "fitscope.project": "fitscope project",
        r"fitscope.project\DefaultIcon": f"{program},0",
        r"fitscope.project\shell": "open",
        r"fitscope.project\shell\open": "&Open",
        r"fitscope.project\shell\open\command": f'"{program}" "%1"',
    }
    for key, value in reversed(values.items()):  # a key can be deleted only after those below it
        path = rf"Software\Classes\{key}"
        if installing:
            winreg.SetValue(winreg.HKEY_CURRENT_USER, path, winreg.REG_SZ, value)
        else:
            with suppress(FileNotFoundError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, path)
