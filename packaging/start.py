"""Set fitscope up in .venv and open it. This needs Python 3.11 or later, on a system in `FLOORS`.

python3 packaging/start.py [FILE]        open the app; the command line's arguments work too
python3 packaging/start.py --test [...]  run the tests; the other arguments go to pytest
python3 packaging/start.py --setup       only set up, with the tools for tests and linting
python3 packaging/start.py --system      only install the system packages, on Linux
python3 packaging/start.py --build       make the executable, in dist
"""

from __future__ import annotations  # so that an old Python gets as far as being told so

import ctypes
import importlib.util
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).absolute().parent.parent
PINS = ROOT / "packaging" / "requirements.txt"

# What Qt expects of Linux, by Debian's names: to draw at all, and to open a window.
DRAWING = {
    "libgl1": "libGL.so.1",
    "libegl1": "libEGL.so.1",
    "libglib2.0-0": "libglib-2.0.so.0",
    "libfontconfig1": "libfontconfig.so.1",
    "libdbus-1-3": "libdbus-1.so.3",
    "libxkbcommon0": "libxkbcommon.so.0",
}
WINDOW = {
    **DRAWING,
    "libxkbcommon-x11-0": "libxkbcommon-x11.so.0",
    "libxcb-cursor0": "libxcb-cursor.so.0",
    "libxcb-icccm4": "libxcb-icccm.so.4",
    "libxcb-image0": "libxcb-image.so.0",
    "libxcb-keysyms1": "libxcb-keysyms.so.1",
    "libxcb-render-util0": "libxcb-render-util.so.0",
    "libxcb-shape0": "libxcb-shape.so.0",
    "libxcb-util1": "libxcb-util.so.1",
    "libxcb-xkb1": "libxcb-xkb.so.1",
}

# The oldest of each system that all the libraries are built for: its version, or on Linux its C library's.
FLOORS = {
    ("win32", "amd64"): (10,),
    ("darwin", "arm64"): (14,),
    ("linux", "x86_64"): (2, 34),
    ("linux", "aarch64"): (2, 39),
}


def main(arguments: list[str]) -> int:
    mode, *rest = arguments or [""]
    if mode in ("-h", "--help"):
        print(__doc__)
        return 0
    require_system()
    install_system_packages(missing_packages(DRAWING if mode == "--test" else WINDOW, to_build=mode == "--build"))
    if mode == "--system":
        return 0
    if mode == "--setup":
        set_up("test", "lint")
        return 0
    if mode == "--build":
        return subprocess.call([set_up_build(), ROOT / "packaging" / "build.py"])
    if mode == "--test":
        return subprocess.call([set_up("test"), "-m", "pytest", "-n", "auto", *rest], cwd=ROOT)
    return subprocess.call([set_up(), "-m", "fitscope", *arguments])


def require_system() -> None:
    """Or pip would try to compile the libraries, and fail at length."""
    machine = sysconfig.get_platform()[4:] if sys.platform == "win32" else platform.machine()  # Python's, if emulated
    ask = {"win32": platform.version, "darwin": lambda: platform.mac_ver()[0]}.get(sys.platform)
    version = tuple(map(int, re.findall(r"\d+", ask() if ask else platform.libc_ver()[1])))
    if not (floor := FLOORS.get((sys.platform, machine))) or version < floor:
        raise SystemExit(
            "fitscope's libraries need Windows 10 with x86-64 Python, macOS 14 with arm64 Python, "
            "or Linux with glibc 2.34 on x86-64 or 2.39 on Arm."
        )


def set_up(*extras: str) -> Path:
    """The Python of .venv, with fitscope and these extras installed."""
    folder, wanted = ROOT / ".venv", (ROOT / "pyproject.toml").read_bytes()
    python, stamps = environment(folder), [folder / f"installed-{part}" for part in ("app", *extras)]
    if not all(stamp.exists() and stamp.read_bytes() == wanted for stamp in stamps):
        say("Installing fitscope and its libraries in .venv. This happens once.")
        pip(python, "--editable", f".[{','.join(extras)}]" if extras else ".")
        say("Compiling the kernels.")
        run(python, "-c", "from fitscope.analysis.warming import warm_up; warm_up()")
        for stamp in stamps:
            stamp.write_bytes(wanted)
    return python


def set_up_build() -> Path:
    """A Python with the pinned versions alone, so that nothing else finds its way into the executable."""
    python = environment(ROOT / "build" / "venv")
    say("Installing the pinned libraries in build/venv.")
    pip(python, "--no-compile", "--requirement", PINS)
    pip(python, "--no-compile", "--no-build-isolation", "--no-index", ".")
    return python


def environment(folder: Path) -> Path:
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, clear=True, symlinks=os.name != "nt")
    if not any(python.parent.glob("pip*")):  # also where uv made the folder
        run(python, "-m", "ensurepip", "--default-pip")
    return python


def missing_packages(libraries: dict[str, str], to_build: bool = False) -> list[str]:
    if sys.platform != "linux":
        return []
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    present = {package: can_load(library) for package, library in libraries.items()}
    present["fonts-dejavu-core"] = any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]"))
    present[f"python{version}-venv"] = importlib.util.find_spec("ensurepip") is not None
    if to_build:
        present["binutils"] = shutil.which("objdump") is not None
        present[f"libpython{version}"] = sys.base_prefix != "/usr" or can_load(f"libpython{version}.so.1.0")
    return [package for package, found in present.items() if not found]


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_packages(packages: list[str]) -> None:
    if not packages:
        return
    if not shutil.which("apt-get"):
        say(f"If fitscope does not start, install what Debian calls {', '.join(packages)}.")
        return
    sudo = [] if is_root() else ["sudo"]
    commands = [[*sudo, "apt-get", "update"], [*sudo, "apt-get", "install", "-y", "--no-install-recommends", *packages]]
    say(f"fitscope needs some system packages:\n\n    {' && '.join(map(shlex.join, commands))}\n")
    if sudo and not (shutil.which("sudo") and agrees("Run that now?")):
        raise SystemExit("Run that, or have an administrator run it, and then start again.")
    subprocess.call(commands[0])  # one stale source among many fails this, and does no harm
    run(*commands[1])


def is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


def agrees(question: str) -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")


def pip(python: Path, *arguments: str | Path) -> None:
    run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments)


def run(*command: str | Path) -> None:
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        raise SystemExit(f"Setting up stopped, because this failed: {shlex.join(map(str, command))}")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)  # standard output is the app's, and may be JSON


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        raise SystemExit(f"fitscope needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    try:
        raise SystemExit(main(sys.argv[1:]))
    except (KeyboardInterrupt, EOFError):
        raise SystemExit(130) from None
