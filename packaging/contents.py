"""What goes into the executable beyond what PyInstaller finds, and what it finds that is not needed."""

import re
import sys
from pathlib import PurePath

from PyInstaller.depend.bindepend import get_imports

Entry = tuple[str, str, str]  # a path inside the executable's folder, its source, and its kind

HIDDEN_PACKAGES = ["fitscope", "chardet", "pyreadstat"]  # they import by name, or from compiled code
DATA_PACKAGES = ["fitscope_resources", "chardet", "latex2mathml", "ziafont", "ziamath"]

# Optional parts of the libraries, which fitscope never reaches. `ssl` is not one: pyarrow imports it.
EXCLUDED_MODULES = [
    "scipy.cluster", "scipy.constants", "scipy.fft", "scipy.integrate", "scipy.interpolate", "scipy.io",
    "scipy.ndimage", "scipy.optimize", "scipy.signal", "scipy.sparse", "scipy.spatial", "scipy.stats",
    "pyarrow._azurefs", "pyarrow._flight", "pyarrow._gcsfs", "pyarrow._hdfs", "pyarrow._orc", "pyarrow._s3fs",
    "pyarrow._dataset", "pyarrow._dataset_orc", "pyarrow._dataset_parquet", "pyarrow._dataset_parquet_encryption",
    "pyarrow._parquet_encryption", "pyarrow._substrait", "pyarrow.flight", "pyarrow.orc", "pyarrow.tests",
    "PySide6.QtDBus", "PySide6.QtNetwork", "PySide6.QtQml", "PySide6.QtQuick", "PySide6.QtSql", "PySide6.QtUiTools",
    "numba.np.ufunc.omppool", "numba.np.ufunc.tbbpool", "numba.pycc", "pyqtgraph.examples", "pyqtgraph.opengl",
    "_distutils_hack", "curses", "pydoc_data", "readline", "setuptools", "sqlite3", "tkinter",
    "PySide6.QtTest", "PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets",  # launch.py stands in for these two
]  # fmt: skip

UNUSED_QT_PLUGINS = re.compile(
    r"egldeviceintegrations|generic|networkinformation|tls|gtk3|virtualkeyboard|qpdf|qtga|qtiff|qwbmp|qwebp"
    r"|eglfs|linuxfb|qminimal|vkkhr|qvnc"
)
UNUSED_FILES = re.compile(
    r"PySide6/(Qt/)?translations/|opengl32sw|pyqtgraph/icons/peegee/"
    r"|pyarrow/(include|includes|src|tests)/|pyarrow/.*\.(pxd|pxi|pyx|lib)$"
    r"|arrow_(python_)?(azure|flight|gcs|s3)|libarrow_python\w*\.so(\.\d+\.0\.0)?$"
    # Every Linux has these, and its graphics drivers may need newer ones than the building machine's.
    r"|^lib(stdc\+\+|gcc_s)\.so"
)


def needed(files: list[Entry]) -> list[Entry]:
    """Less the unused ones, and the libraries that only those link to, such as GTK."""
    kept = [entry for entry in files if not _is_unused(PurePath(entry[0]).as_posix())]
    if sys.platform != "linux":  # only there does `get_imports` list indirect links too
        return kept
    links = {
        PurePath(name).name: {PurePath(library).name for library, _ in get_imports(source)}
        for name, source, kind in files
        if kind in ("BINARY", "EXTENSION")
    }
    names = {PurePath(name).name for name, _, _ in kept}
    suspects = {library for name in links.keys() - names for library in links[name]}
    orphans = suspects - {library for name in names - suspects for library in links.get(name, ())}
    return [entry for entry in kept if PurePath(entry[0]).name not in orphans]


def _is_unused(name: str) -> bool:
    _, _, plugin = name.partition("/plugins/")
    return bool(UNUSED_FILES.search(name) or (name.startswith("PySide6") and UNUSED_QT_PLUGINS.search(plugin)))
