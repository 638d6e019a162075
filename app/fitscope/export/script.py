"""A Python script that repeats the analysis."""

import os
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from fitscope import __version__
from fitscope.analysis.options import Stage
from fitscope.analysis.result import Result
from fitscope.data.reading import read_table
from fitscope.data.shapes import effect_of
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.export.equivalent import equivalent
from fitscope.export.literals import call, literal, names_among
from fitscope.progress import report
from fitscope.project.atomic import replacing
from fitscope.project.file import Project
from fitscope.project.state import State

SCRIPT = '''\
"""Repeats an analysis that was made with fitscope {version}."""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd

import fitscope

{reading}
target = {target}
features = {features}

{fit}
print("fitscope validation error:", result.validation_error)
print(result.listing().to_frame().to_string(index=False, max_rows=60))

{equivalent}
'''


def save_script(project: Project, path: Path) -> None:
    """If the source file no longer gives the table, the rows are written beside the script."""
    state, result = project.state, project.result
    report("Writing the script")
    with replacing(path) as file, ExitStack() as others:
        if reading := _reading_the_source(state, path):
            columns = state.table.names
        else:
            rows, left_out = result.table.labelled_frame(), result.table.left_out
            rows = rows if left_out is None else rows[~left_out]
            content = rows.to_parquet(index=False)
            data = _place_for(content, path)
            if not data.exists():
                others.enter_context(replacing(data)).write(content)
            columns = list(rows.columns)
            reading = "# The table as it was fitted: with every edit, and without the rows that were left out.\n"
            reading += f"frame = pd.read_parquet(Path(__file__).parent / {literal(data.name)})"
        file.write(_script(result, reading, columns).encode())
        file.flush()  # a full disk must show before the rows take their place


def _place_for(content: bytes, script: Path) -> Path:
    """A name that is free or holds `content` already. The user agreed to replace the script, and no other file."""
    places = (script.with_name(f"{script.stem}_data{f'_{n}' if n > 1 else ''}.parquet") for n in count(1))
    return next(place for place in places if not os.path.lexists(place) or _holds(place, content))


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def _script(result: Result, reading: str, columns: list[str]) -> str:
    spec, splitter = result.spec, result.plan.splitter
    # Named features, or the rows that remain, could suggest another way.
    if splitter.clock or splitter.groups or result.table.left_out is not None:
        spec = spec.but(**splitter.options)
    spec = spec.but(
        terms=[
            text
            for text in result.asked["terms"]
            if all(own.column in result.problem.features for own in effect_of(text))
        ]
    )
    options = (
        {"model": spec.model}
        | spec.effective.until(Stage.DECISION).changed
        | ({"penalty": spec.penalty} if spec.is_tuned else {})
    )
    options = {name: value for name, value in options.items() if name not in ("target", "features")}
    return SCRIPT.format(
        version=__version__,
        reading=reading,
        target=literal(result.problem.target.name),
        features=names_among(result.problem.features, columns, "frame"),
        fit=call("result = fitscope.fit", "frame", "target=target", "features=features", **options),
        equivalent=equivalent(result),
    )


def _reading_the_source(state: State, script: Path) -> str | None:
    """The line that reads the source file, if that still gives this very table."""
    source, table = state.source, state.table
    if not source.path or state.edits or state.table.left_out is not None:
        return None
    options = {name: value for name, value in vars(source.asked).items() if value is not None}
    options |= {note.choices[0].option: note.choices[0].value for note in source.notes if note.doubt}
    if source.asked.missing_codes is not None:
        options["missing_codes"] = {name: list(codes) for name, codes in source.asked.missing_codes}
    if len(source.sheets) > 1:
        options["sheet"] = source.options.sheet
    if options.pop("keep_footer", False):  # read_table has no such option
        return None
    try:
        # From a folder that is a link, ".." leads to the parent of the real one.
        place = Path(os.path.relpath(os.path.realpath(source.path), script.parent.resolve())).as_posix()
        fresh = Table.of(read_table(source.path, **options))  # frames are equal whatever the order of their levels
        if not fresh.frame.equals(table.frame) or any(fresh.column(name) != table.column(name) for name in table.names):
            return None
    except (InputError, ValueError):  # it has gone, or is on another drive
        return None
    return call("frame = fitscope.read_table", f"Path(__file__).parent / {literal(place)}", **options)
