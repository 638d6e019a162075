"""Try Windows' fitscope on Debian, under Wine. Run it as root, with micromamba and uv on the path.

python3 packaging/wine.py               all the steps below, in order
python3 packaging/wine.py setup         Wine, Windows' Python and the pinned libraries, in build/wine
python3 packaging/wine.py test [...]    the tests; the other arguments go to pytest
python3 packaging/wine.py build         the executable and its installer, in dist
python3 packaging/wine.py install       install it, run its self-test in a window, and uninstall it
python3 packaging/wine.py run PROGRAM   any Windows program, with its arguments
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import installer

ROOT = Path(__file__).absolute().parent.parent
HOME = ROOT / "build" / "wine"
PYTHON, DRIVE = HOME / "python", HOME / "prefix" / "drive_c"
SYSTEM = DRIVE / "windows" / "system32"
FOR_BUILD, FOR_TESTS = PYTHON / "Lib" / "site-packages", HOME / "tests"  # apart, or pytest would be shipped
VERSION, PINS = "3.12", "packaging/requirements.txt"
PACKAGES = ["wine", "wine64", "binutils-mingw-w64-x86-64", "fonts-dejavu-core", "fonts-wine", "nsis", "xvfb", "xauth"]
SETTINGS = {
    "WINEPREFIX": str(DRIVE.parent),
    "WINEDEBUG": "-all",
    "WINEQT_QPA_PLATFORM": "windows:fontengine=gdi",  # Wine's DirectWrite takes whichever font comes first
    "LC_ALL": "C.UTF-8",
    "WINEPATH": f"Z:{PYTHON};Z:{PYTHON}/Library/bin".replace("/", "\\"),
    # No offers to download .NET or a browser, no crash dialog, and the libraries of `_fill_gaps` before Wine's own.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase,mscms=n,b",
}
ON_A_SCREEN = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 1500x950x24")


def setup() -> None:
    _run("apt-get", "install", "-y", "-qq", "--no-install-recommends", *PACKAGES)
    shutil.rmtree(HOME, ignore_errors=True)
    for folder, package in ((PYTHON, f"python={VERSION}"), (HOME / "icu", "icu")):
        _run("micromamba", "create", "-qy", "--platform=win-64", "--channel=conda-forge", f"--prefix={folder}", package)
    _run("wine", "winecfg", "-v", "win10")
    _run("wineserver", "--wait")
    _fill_gaps()
    _pip(FOR_BUILD, "--requirement", PINS)


def test(*arguments: str) -> None:
    _pip(FOR_TESTS, "--constraint", PINS, "--reinstall-package=fitscope", ".[test]")
    settings = ("env", f"PYTHONPATH=Z:{FOR_TESTS}", "WINEQT_QPA_PLATFORM=offscreen")
    wine(PYTHON / "python.exe", "-m", "pytest", "-n", "auto", *arguments, before=settings)


def build() -> None:
    _pip(FOR_BUILD, "--no-deps", "--reinstall", ".")
    wine(PYTHON / "python.exe", "packaging/build.py")
    installer.make(max(ROOT.glob("dist/fitscope-*-windows-*.zip"), key=os.path.getmtime))


def install() -> None:
    folder, there = DRIVE / "Мои-программы", "C:\\Мои-программы"
    left: dict[str, Callable[[], bool]] = {
        "the program": lambda: (folder / "fitscope.exe").exists(),
        "the Start menu's entry": lambda: any(DRIVE.glob("users/*/AppData/**/Start Menu/Programs/fitscope.lnk")),
        "the file type": lambda: "fitscope.project" in (DRIVE.parent / "user.reg").read_text(),
    }

    def require(present: bool) -> None:
        _run("wineserver", "--wait")  # for the installer's children, and for the registry to be written
        if wrong := [name for name, is_there in left.items() if is_there() != present]:
            raise SystemExit(f"{'Missing' if present else 'Left behind'}: {', '.join(wrong)}.")

    wine(max(ROOT.glob("dist/*-setup.exe"), key=os.path.getmtime), "/S", f"/D={there}", before=ON_A_SCREEN)
    require(present=True)
    wine("cmd", "/c", f"{there}\\fitscope", "--self-test", before=ON_A_SCREEN)
    wine(folder / "uninstall.exe", "/S", before=ON_A_SCREEN)
    require(present=False)
    print("It installs, passes its self-test and uninstalls.")


def wine(*command: str | Path, before: tuple[str, ...] = ()) -> None:
    """Windows' Python cannot use a Linux file or terminal as a standard stream, so it gets pipes."""
    pipe, settings = subprocess.PIPE, os.environ | SETTINGS
    with subprocess.Popen(
        [*before, "wine", *command], cwd=ROOT, env=settings, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT
    ) as child:
        for line in child.stdout or ():
            print(line.decode(errors="replace").rstrip(), flush=True)
    if child.returncode:
        raise SystemExit(child.returncode)


def _fill_gaps() -> None:
    """What Windows 10 has and Wine 8 lacks."""
    icu = next(HOME.glob("icu/Library/bin/icuuc[0-9]*.dll"))
    for library in (PYTHON / "ucrtbase.dll", icu, icu.with_name(icu.name.replace("icuuc", "icudt"))):
        shutil.copy(library, SYSTEM)
    for font in Path("/usr/share/fonts/truetype/dejavu").iterdir():
        shutil.copy(font, DRIVE / "windows" / "Fonts")
    (PYTHON / "DLLs" / "_wmi.pyd").unlink()
    converters = re.findall(rf"\0((?i:ucnv)_\w+)(?=_{icu.stem[5:]}\0)", icu.read_bytes().decode("latin-1"))
    _forward("icuuc", {name: f"{icu.stem}.{name}_{icu.stem[5:]}" for name in converters})
    _forward("bcryptprimitives", {"ProcessPrng": "advapi32.SystemFunction036"})
    profiles = ("OpenColorProfileW", "CloseColorProfile", "GetColorProfileFromHandle", "WcsCreateIccProfile")
    _forward("mscms", dict.fromkeys(profiles, "kernel32.IsDebuggerPresent"))  # any function that returns 0 will do


def _forward(library: str, targets: dict[str, str]) -> None:
    """A library with no code, whose functions are those of others."""
    exports, made = HOME / f"{library}.def", SYSTEM / f"{library}.dll"
    exports.write_text("EXPORTS\n" + "".join(f"{name}={target}\n" for name, target in targets.items()))
    made.unlink(missing_ok=True)
    _run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", f"--output={made}", exports)


def _pip(target: Path, *arguments: str) -> None:
    windows = ["--python-platform=windows", f"--python-version={VERSION}", f"--target={target}"]
    _run("uv", "pip", "install", "--quiet", f"--python={sys.executable}", *windows, *arguments)


def _run(*command: str | Path) -> None:
    subprocess.run(command, cwd=ROOT, env=os.environ | SETTINGS, check=True)


STEPS: dict[str, Callable[..., None]] = {"setup": setup, "test": test, "build": build, "install": install}

if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            for step in STEPS.values():
                step()
        case ["run", *program]:
            wine(*program)
        case [name, *rest] if name in STEPS:
            STEPS[name](*rest)
        case _:
            raise SystemExit(__doc__)
