"""Make dist/fitscope and an archive of it. `start.py --build` runs this with the pinned libraries."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
from hashlib import sha256
from pathlib import Path

import installer
from processors import numba_settings, usable_levels
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from fitscope import __version__
from fitscope_resources import ICON

HERE = Path(__file__).absolute().parent
BUILD, DIST = HERE.parent / "build", HERE.parent / "dist"
PARTS, FOLDER = BUILD / "parts", DIST / "fitscope"
SHIPPED = DIST / "fitscope.app" if sys.platform == "darwin" else FOLDER
SYSTEM = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
ARCHIVE = DIST / f"fitscope-{__version__}-{SYSTEM}-{platform.machine().lower()}"
MOST_BYTES = 500_000_000

# These come with their debugging symbols. Others are left alone, since `strip` breaks a library that was relinked.
STRIPPED = re.compile(
    r"(libpython|python3\.\d+/|(chardet|llvmlite|numba|pyarrow|pyreadstat|python_calamine)/).*\.so[.\d]*$"
)


def main() -> None:
    for stale in DIST.glob(f"{ARCHIVE.name}*"):  # or a failed build would seem to have made it
        stale.unlink()
    shutil.rmtree(PARTS, ignore_errors=True)
    PARTS.mkdir(parents=True)
    print("Compiling the kernels.", flush=True)
    compile_kernels()
    draw_icons()
    print("Running PyInstaller.", flush=True)
    options = ["--noconfirm", "--clean", "--log-level=WARN", f"--distpath={DIST}", f"--workpath={BUILD}"]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, "fitscope.spec"], cwd=HERE, check=True)
    if sys.platform == "linux":
        strip_symbols()
        link_twins()
    elif sys.platform == "win32":  # typing `fitscope` finds a .com before an .exe
        (FOLDER / "console.exe").rename(FOLDER / "fitscope.com")
    add_papers()
    size, packed = checked_size(SHIPPED), archive()
    if sys.platform == "win32" and shutil.which("makensis"):
        installer.make(Path(packed))
    print(f"Made {SHIPPED} ({size / 1e6:.0f} MB) and {packed}.")


def compile_kernels() -> None:
    """A process for each level, since Numba has one target at a time. Warming up runs the code that it compiles."""
    command = [sys.executable, "-c", "from fitscope.analysis.warming import warm_up; warm_up()"]
    settings = [os.environ | numba_settings(PARTS / "kernels", level) for level in usable_levels()]
    children = [subprocess.Popen(command, cwd=HERE, env=each) for each in settings]
    if sum(child.wait() != 0 for child in children):
        raise SystemExit("The kernels did not compile.")


def draw_icons() -> None:
    for suffix, side in (("ico", 256), ("icns", 512)):
        reader = QImageReader(str(ICON))
        reader.setScaledSize(QSize(side, side))
        if not reader.read().save(str(PARTS / f"fitscope.{suffix}")):
            raise SystemExit(f"Qt could not draw the icon as {suffix}.")


def strip_symbols() -> None:
    inside = FOLDER / "_internal"
    files = [path for path in inside.rglob("*") if STRIPPED.match(path.relative_to(inside).as_posix())]
    subprocess.run(["strip", "--strip-unneeded", *(path for path in files if not path.is_symlink())], check=True)


def link_twins() -> None:
    """NumPy and SciPy each bring the same Fortran libraries."""
    first: dict[bytes, Path] = {}
    for path in sorted(FOLDER.glob("_internal/*.libs/*")):
        if not path.is_symlink() and (twin := first.setdefault(sha256(path.read_bytes()).digest(), path)) != path:
            path.unlink()
            path.symlink_to(os.path.relpath(twin, path.parent))


def add_papers() -> None:
    shutil.copy(PARTS / "NOTICES.txt", FOLDER)
    (FOLDER / "README.txt").write_text(
        (HERE / "README.txt").read_text(encoding="utf-8").format(version=__version__), encoding="utf-8"
    )
    if sys.platform == "linux":
        share = shutil.copytree(HERE / "share", FOLDER / "share")
        (icons := share / "icons" / "hicolor" / "scalable" / "apps").mkdir(parents=True)
        shutil.copy(ICON, icons)


def checked_size(folder: Path) -> int:
    size = sum(path.lstat().st_size for path in folder.rglob("*"))
    if size > MOST_BYTES:
        raise SystemExit(
            f"{folder} takes {size / 1e6:.1f} MB, and the limit is {MOST_BYTES / 1e6:.0f} MB. "
            "See what contents.py could leave out."
        )
    return size


def archive() -> str:
    if SYSTEM == "windows":
        return shutil.make_archive(str(ARCHIVE), "zip", DIST, SHIPPED.name)
    with tarfile.open(path := f"{ARCHIVE}.tar.gz", "w:gz", compresslevel=6) as tar:  # 9 is far slower, for little
        tar.add(SHIPPED, SHIPPED.name, filter=without_owner)
    return path


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


if __name__ == "__main__":
    main()
