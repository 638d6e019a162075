"""The command line. Each command imports only what it needs, so that none waits for the others' libraries."""

import argparse
import errno
import io
import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from fitscope import __version__
from fitscope.analysis.options import FLAG, OPTIONS, ColumnNames, Label, Range, Terms
from fitscope.analysis.spec import Spec
from fitscope.data.shapes import split
from fitscope.errors import InputError
from fitscope.project.atomic import refuse_overwriting, stamp_of

if TYPE_CHECKING:
    from fitscope.data.reading import ReadOptions
    from fitscope.project.file import Project


def main(arguments: Sequence[str] | None = None, more_help: str = "") -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console that lacks λ or ± still gets the rest
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        if not arguments or not (arguments[0] in COMMANDS or arguments[0].startswith("-")):
            return _window(arguments)
        parsed = _parser(more_help).parse_args(arguments)
        if parsed.command is None:
            return _window([])
        COMMANDS[parsed.command](parsed)
    except InputError as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("There is not enough memory for this table and model.")
    except KeyboardInterrupt:
        return 130
    return 0


def _say(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # or the reader, such as `head`, has merely had enough
            raise InputError(f"Could not write the output: {str(error.strerror).lower()}.") from error


def _refuse(reason: str) -> int:
    print(f"fitscope: {reason}", file=sys.stderr)
    return 2


def _window(files: list[str]) -> int:
    if len(files) > 1:
        raise InputError(f"“{files[0]}” is not a command. Give one file to open, or use {', '.join(COMMANDS)}.")
    if files and not Path(files[0]).exists():
        raise InputError(f"There is no file called {files[0]}.")
    from fitscope.ui.application import run

    return run(*files)


def _describe(parsed: argparse.Namespace) -> None:
    from fitscope.export import text

    state = _read(parsed).state
    _say(_json(text.description(state)) if parsed.json else text.describe(state))


def _fit(parsed: argparse.Namespace) -> None:
    from fitscope.analysis.models import finish
    from fitscope.export import text
    from fitscope.project.file import Project, require_suffix

    options = {name: getattr(parsed, name) for name in OPTIONS if hasattr(parsed, name)}
    Spec(**options)  # a mistake in these should not wait for a large file
    if parsed.save:
        require_suffix(parsed.save)
    stamp = parsed.save and stamp_of(parsed.save)
    given = _read(parsed)
    state = given.state
    if "features" in options:  # `a,b` means `a b`, unless a column has that very name
        parts = ([name] if name in state.table.kinds else split(name, ",") for name in options["features"])
        options["features"] = [name for names in parts for name in names]
    project = Project(state.asking(**options), given.view)
    result = project.result
    for ignored in project.state.spec.ignored(options):
        print(f"Warning: {ignored}", file=sys.stderr)
    clock = result.plan.splitter.clock
    state.require_certain([result.problem.target.name, *result.problem.features, *(clock.columns if clock else ())])
    finish(result)
    printed = _json(result.to_dict()) if parsed.json else text.summarise(project)
    if parsed.save:
        project.save(parsed.save, expected=stamp)
    _say(printed)


def _predict(parsed: argparse.Namespace) -> None:
    from fitscope.export import predictions
    from fitscope.export.tables import save_table
    from fitscope.project.file import open_project

    refuse_overwriting(parsed.output, parsed.file, parsed.project)
    project = open_project(parsed.project)
    project.state.source.protect(parsed.output)
    predicted = predictions.predict_file(project, parsed.file, _read_options(parsed))
    predicted.reading.require_certain(predicted.columns_used)
    save_table(predicted.frame, parsed.output)
    _say(predicted.summary)


def _export(parsed: argparse.Namespace) -> None:
    from fitscope.export.formats import export
    from fitscope.project.file import open_project

    project = open_project(parsed.project)
    refuse_overwriting(parsed.output, parsed.project)
    export(project, parsed.output)


COMMANDS: dict[str, Callable[[argparse.Namespace], None]] = {
    "describe": _describe, "fit": _fit, "predict": _predict, "export": _export,
}  # fmt: skip


def _read(parsed: argparse.Namespace) -> "Project":
    from fitscope.project.file import SUFFIX, Project, open_project
    from fitscope.project.state import State

    if Path(parsed.file).suffix.lower() == SUFFIX:
        return open_project(parsed.file)
    return Project(State.of_file(parsed.file, _read_options(parsed)))


def _read_options(parsed: argparse.Namespace) -> "ReadOptions":
    from fitscope.data.reading import ReadOptions

    options: dict[str, Any] = {field.name: getattr(parsed, field.name, None) for field in fields(ReadOptions)}
    options["missing_codes"] = parsed.missing_codes and ";".join(parsed.missing_codes)
    return ReadOptions(**options)


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False)


def _number_or_word(text: str) -> float | str:
    try:
        return int(text) if text.lstrip("-").isdigit() else float(text)
    except ValueError:
        return text


def _separator(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so that -99,-999 is a value, and no option

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")

    def _print_message(self, message: str, file: Any = None) -> None:
        _say(message.removesuffix("\n"))


def _parser(more_help: str = "") -> argparse.ArgumentParser:
    about = "Explore regression by point and click.\n`fitscope [FILE]` opens the window, on a table or a project."
    as_written = argparse.RawDescriptionHelpFormatter
    parser = _Parser(prog="fitscope", description=about, epilog=more_help, formatter_class=as_written)
    parser.add_argument("--version", action="version", version=f"fitscope {__version__}")
    commands = parser.add_subparsers(dest="command")

    describe = commands.add_parser("describe", help="list a table's columns, and how the file was read")
    fit = commands.add_parser("fit", help="fit and validate a model")
    predict = commands.add_parser("predict", help="apply a project's model to new rows")
    export = commands.add_parser("export", help="write a project's report, script or tables")
    for command, formats in ((predict, ".csv or .xlsx"), (export, ".html, .pdf, .py, .xlsx or .csv")):
        command.add_argument("project", help="a .fitscope file")
        command.add_argument("-o", "--output", required=True, help=f"the file to write: {formats}")
    for command in (describe, fit):
        command.add_argument("--json", action="store_true", help="print JSON")
    fit.add_argument("--save", metavar="P.fitscope", help="save the table and the model as a project")
    _add_model_options(fit.add_argument_group("the model", argument_default=argparse.SUPPRESS).add_argument)
    for command in (describe, fit, predict):
        command.add_argument(
            "file", help="a table: text, a workbook, Parquet, JSON, or a file of SPSS, Stata, SAS or R"
        )
        _add_reading_options(command.add_argument_group("reading the file (worked out unless given)").add_argument)
    return parser


def _add_model_options(add: Callable[..., Any]) -> None:
    for name, option in OPTIONS.items():
        flag, values, tip = name.replace("_", "-"), option.values, option.tip.replace("%", "%%")
        if values is FLAG:
            flag, action = (f"no-{flag}", "store_false") if option.default else (flag, "store_true")
            add(f"--{flag}", dest=name, action=action, help=tip)
        elif isinstance(values, ColumnNames):
            add(f"--{flag}", nargs="+" if values.many else None, metavar="NAME", help=tip)
            if values.off:
                add(f"--no-{flag}", dest=name, action="store_false", help=f"Look for no such column: {values.off}.")
        elif isinstance(values, Terms):
            add(flag, nargs="*", metavar="TERM", help=option.tip)
        elif isinstance(values, Label):
            add(f"--{flag}", metavar="CLASS", help=tip)
        else:
            words = ["N", *values.words] if isinstance(values, Range) else filter(None, values.labels)
            default = values.unset if isinstance(values, Range) and option.default is None else option.default
            tip += f" Default: {default}." if default and name != "model" else ""
            add(f"--{flag}", type=_number_or_word, metavar="|".join(words), help=tip)


def _add_reading_options(add: Callable[..., Any]) -> None:
    add("--sheet", help="a workbook's sheet, or one of a file's tables, by name")
    add("--encoding", help="such as utf-8 or cp1252")
    add("--separator", type=_separator, help="one character, tab or space")
    add("--header-row", type=int, help="counted from 1; 0 if there is none")
    add("--decimal", help="the decimal mark: . or ,")
    add("--date-order", help="day-first or month-first")
    add("--durations", help="h:mm or m:ss: what a duration such as 12:30 holds")
    add("--as-labels", action="append", metavar="NAME", help="read this column as labels; may be repeated")
    codes = "numbers that mean missing: 999,-99 for all columns, age=999 for one, or none; may be repeated"
    add("--missing-codes", action="append", metavar="CODES", help=codes)
    add("--keep-footer", action="store_true", default=None, help="read notes and totals below the table as rows")
