"""Where the executable starts: fitscope's own command line, and three options that only the executable has."""

import sys
from pathlib import Path

from processors import ChooseOnImport


def main(arguments: list[str]) -> int:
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

            return cli.main(arguments)


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
