"""Where the executable starts: fitscope's own command line, and three options that only the executable has."""

import ctypes
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from processors import ChooseOnImport

OPTIONS = """\
options of the executable:
  --install             have the desktop open .fitscope files with it
  --uninstall           undo that
  --self-test [FOLDER]  check that everything works on this computer"""


def main(arguments: list[str]) -> int:
    has_console = sys.stderr is not None  # a double click on Windows gives it none
    sys.stdout, sys.stderr = (own or tempfile.TemporaryFile("w+", encoding="utf-8") for own in (sys.stdout, sys.stderr))  # noqa: SIM115
    sys.meta_path.insert(0, ChooseOnImport(Path(__file__).with_name("kernels")))
    _do_without_opengl()
    match arguments:
        case ["--install" | "--uninstall" as option]:
            import desktop

            return desktop.main(Path(sys.executable), installing=option == "--install")
        case ["--self-test", *folder] if len(folder) <= 1:
            import self_test

            return self_test.main(*folder)
        case _:
            from fitscope import cli

            status = cli.main(arguments, more_help=OPTIONS)
            if sys.platform == "win32" and status == 2 and not has_console:
                sys.stderr.seek(0)
                ctypes.windll.user32.MessageBoxW(None, sys.stderr.read().removeprefix("fitscope: "), "fitscope", 0)
            return status


def _do_without_opengl() -> None:
    """pyqtgraph imports these 10 MB, and derives one class from them, for a mode that fitscope never turns on."""
    for name in ("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"):
        vars(sys.modules.setdefault(name, ModuleType(name))).setdefault("QOpenGLWidget", type("QOpenGLWidget", (), {}))


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
