"""Where the executable starts: fitscope's own command line, and three options that only the executable has."""

import os
import sys
from pathlib import Path

from processors import ChooseOnImport

OPTIONS = """\
options of the executable:
  --install             have the desktop open .fitscope files with it
  --uninstall           undo that
  --self-test [FOLDER]  check that everything works on this computer"""


def main(arguments: list[str]) -> int:
    if sys.stdout is None:  # a double click on Windows gives it no console
        sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    sys.meta_path.insert(0, ChooseOnImport(Path(__file__).with_name("kernels")))
    match arguments:
        case ["--install" | "--uninstall" as option]:
            import desktop

            return desktop.main(Path(sys.executable), installing=option == "--install")
        case ["--self-test", *folder] if len(folder) <= 1:
            import self_test

            return self_test.main(*folder)
        case _:
            from fitscope import cli

            return cli.main(arguments, more_help=OPTIONS)


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
