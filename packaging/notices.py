"""The notices of all that the executable carries: samples, Python, its libraries, and the system's libraries."""

import json
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import ziafont

from fitscope import __version__
from fitscope_resources import samples

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
COMMON = Path("/usr/share/common-licenses")  # where Debian keeps the texts that its packages only name
LICENCES = Path(__file__).with_name("licences")  # those that the libraries are under and do not bring

Section = tuple[str, str]


def notices(sources: Iterable[str]) -> str:
    """`sources` are the files that went into the executable, by the paths that they were taken from."""
    paths = {Path(source) for source in sources}
    sections = [
        *_samples(),
        _python(),
        *_conda_packages(paths),
        *_distributions(paths),
        *_fonts(paths),
        *_system_packages(paths),
    ]
    named = set(re.findall(rf"{COMMON.name}/([\w.-]*\w)", "".join(dict(sections).values())))
    sections.append(("Qt", _read(LICENCES / "Qt.txt").format(version=metadata.version("PySide6-Essentials"))))
    sections += [(path.stem, _read(path)) for path in sorted(LICENCES.iterdir()) if path.stem != "Qt"]
    sections += [(name, _read(COMMON / name)) for name in sorted(named) if (COMMON / name).is_file()]
    opening = f"fitscope {__version__} carries the work of others, on these terms.\n"
    return "\n".join([opening, *(f"{'=' * 79}\n{title}\n{'=' * 79}\n\n{text.strip()}\n" for title, text in sections)])


def _samples() -> Iterator[Section]:
    for sample in samples().values():
        yield f"Sample: {sample.title}", f"{sample.source}\n{sample.terms}"


def _python() -> Section:
    folders = map(Path, (sysconfig.get_path("stdlib"), sys.base_prefix))
    return f"Python {platform.python_version()}", _read(
        next(own for each in folders for own in each.glob("LICENSE*.txt"))
    )


def _conda_packages(paths: set[Path]) -> Iterator[Section]:
    """Such a Python keeps its libraries, as OpenSSL, in packages of their own."""
    for record in sorted(Path(sys.base_prefix).glob("conda-meta/*.json")):
        about = json.loads(_read(record))
        if about["name"] != "python" and not paths.isdisjoint(Path(sys.base_prefix, own) for own in about["files"]):
            texts = [
                _read(own)
                for own in Path(about["extracted_package_dir"]).glob("info/licenses/**/*")
                if own.is_file() and own.suffix != ".docx"
            ]
            yield f"{about['name']} {about['version']}", "\n\n".join([f"Licence: {about['license']}", *texts])


def _distributions(paths: set[Path]) -> Iterator[Section]:
    for library in sorted(metadata.distributions(), key=lambda library: library.name.lower()):
        files = [Path(file.locate()) for file in library.files or ()]
        if library.name != "fitscope" and not paths.isdisjoint(files):
            about = library.metadata.json
            terms = about.get("license_expression") or about.get("license") or "as below"
            texts = dict.fromkeys(_read(file.locate()) for file in library.files or () if _is_licence(file))
            yield f"{library.name} {library.version}", "\n\n".join([f"Licence: {terms}", *texts])


def _is_licence(file: metadata.PackagePath) -> bool:
    return bool(LICENCE_FILE.search(file.as_posix())) and file.suffix not in (".py", ".pyc")


def _fonts(paths: set[Path]) -> Iterator[Section]:
    for path in sorted(path for path in paths if path.suffix in (".ttf", ".otf")):
        names = ziafont.Font(str(path)).info.names
        yield f"Font: {names.family}", f"{names.copyright}\n\n{names.license}"


def _system_packages(paths: set[Path]) -> Iterator[Section]:
    """Only Debian and its relatives can be asked where a library came from."""
    taken = [path for path in paths if ".so" in path.suffixes and not path.is_relative_to(sys.prefix)]
    if taken and shutil.which("dpkg-query"):
        patterns = ["*" + str(path).removeprefix("/usr") for path in taken]  # /lib and /usr/lib are one folder
        owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
        for package in sorted({line.partition(":")[0] for line in owners.splitlines()}):
            if (terms := Path("/usr/share/doc", package, "copyright")).is_file():
                yield package, _read(terms)


def _read(path: Any) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
