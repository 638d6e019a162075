"""Windows' installer, which NSIS makes from the built folder on any system."""

import subprocess
from pathlib import Path

HERE = Path(__file__).absolute().parent


def make(archive: Path) -> Path:
    """It is named after the archive of the folder, and put beside it."""
    made, folder = archive.with_name(f"{archive.stem}-setup.exe"), archive.with_name("fitscope")
    given = {
        "VERSION": archive.name.split("-")[1],
        "FOLDER": folder,
        "KILOBYTES": sum(path.stat().st_size for path in folder.rglob("*")) // 1024,
        "ICON": HERE.parent / "build" / "parts" / "fitscope.ico",
        "OUTPUT": made,
    }
    options = [f"-D{name}={value}" for name, value in given.items()]
    subprocess.run(["makensis", "-V2", "-WX", *options, HERE / "installer.nsi"], check=True)
    return made
