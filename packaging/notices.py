"""The notices of all that the executable carries: samples, Python, its libraries, and the system's libraries."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from fitscope import __version__
from fitscope_resources import samples

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
COMMON = Path("/usr/share/common-licenses")  # where Debian keeps the texts that its packages only name
QT = """Qt and PySide6 are used unchanged, under the GNU Lesser General Public License, version 3. They are separate
shared libraries in the folder PySide6, and can be replaced with other builds. The Qt Company publishes their source."""

Section = tuple[str, str]


def notices(sources: Iterable[str]) -> str:
    """`sources` are the files that went into the executable, by the paths that they were taken from."""
    paths = {Path(source) for source in sources}
    sections = [*_samples(), _python(), ("Qt", QT), *_distributions(paths), *_system_packages(paths)]
    named = {"LGPL-3", "GPL-3", "GPL-2", *re.findall(rf"{COMMON.name}/([\w.-]*\w)", "".join(dict(sections).values()))}
    sections += [(name, _read(COMMON / name)) for name in sorted(named) if (COMMON / name).is_file()]
    opening = f"fitscope {__version__} carries the work of others, on these terms.\n"
    return "\n".join([opening, *(f"{'=' * 79}\n{title}\n{'=' * 79}\n\n{text.strip()}\n" for title, text in sections)])


def _samples() -> Iterator[Section]:
    for sample in samples().values():
        yield f"Sample: {sample.title}", f"{sample.source}\n{sample.terms}"


def _python() -> Section:
    places = (Path(folder, "LICENSE.txt") for folder in (sysconfig.get_path("stdlib"), sys.base_prefix))
    text = next((_read(place) for place in places if place.is_file()), "Python Software Foundation License.")
    return f"Python {platform.python_version()}", text


def _distributions(paths: set[Path]) -> Iterator[Section]:
    for library in sorted(metadata.distributions(), key=lambda library: library.name.lower()):
        files = [Path(file.locate()) for file in library.files or ()]
        if library.name != "fitscope" and not paths.isdisjoint(files):
            about = library.metadata.json
            terms = about.get("license_expression") or about.get("license") or "as below"
            texts = [_read(file) for file in files if LICENCE_FILE.match(file.name) and file.suffix != ".py"]
            yield f"{library.name} {library.version}", "\n\n".join([f"Licence: {terms}", *texts])


def _system_packages(paths: set[Path]) -> Iterator[Section]:
    """Only Debian and its relatives can be asked where a library came from."""
    taken = [path for path in paths if ".so" in path.suffixes and not path.is_relative_to(sys.prefix)]
    if taken and shutil.which("dpkg-query"):
        patterns = ["*" + str(path).removeprefix("/usr") for path in taken]  # /lib and /usr/lib are one folder
        owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
        for package in sorted({line.partition(":")[0] for line in owners.splitlines()}):
            if (terms := Path("/usr/share/doc", package, "copyright")).is_file():
                yield package, _read(terms)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
