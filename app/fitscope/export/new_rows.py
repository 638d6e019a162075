"""Reading rows to predict: as the training columns were read for the model, and as they were written for the user."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from fitscope.analysis.predictor import matching_names
from fitscope.data.kinds import Kind
from fitscope.data.reading import AMONG_VALUES, ColumnFormat, Reading, ReadOptions, matches
from fitscope.errors import InputError
from fitscope.project.edits import names_over_time, sources_of
from fitscope.project.file import Project
from fitscope.project.state import State

Read = Callable[..., Reading]
AS_TEXT = ColumnFormat(Kind.TEXT)
# The reader's notes about cells whose values do not show how they were written.
REWRITTEN = (
    "percent", "multiples", "unit", "flags", "durations", "missing-codes", "merged", "day-numbers", "short-years",
    "time-zones", "time-of-day",
)  # fmt: skip


@dataclass(frozen=True)
class NewRows:
    reading: Reading
    given: pd.DataFrame  # every column, to be shown again
    values: pd.DataFrame  # the columns that the model reads
    found: dict[str, str]  # the input's name for each feature, and for the target if it is there
    strays: dict[str, pd.Series]  # by input column, the cells that are neither a value nor a way to say "missing"
    units: dict[str, str | None]  # by input column, what its numbers were measured in for training
    in_order: bool  # there was no header, so the columns were taken for the features


def read_new_rows(project: Project, read: Read, options: ReadOptions, may_lack_header: bool = False) -> NewRows:
    state, predictor = project.state, project.result.predictor
    features = sources_of(predictor.inputs, state.edits)
    names = {name: names_over_time(name, state.edits) for name in [*features, predictor.family.target.name]}
    formats = {name: _format(state, name, earlier[0]) for name, earlier in names.items()}
    like = {name: AS_TEXT for name, was in state.source.formats.items() if was.kind in (Kind.CATEGORY, Kind.TEXT)}
    like |= {alias: formats[name] for name, earlier in names.items() for alias in earlier}
    like |= {earlier[0]: formats[name] for name, earlier in names.items()}
    reading = read(options, like=like)

    offered = list(reading.frame.columns)
    found = _find(offered, names)
    in_order = may_lack_header and reading.options.header_row == 0 and len(offered) == len(features) and not found
    renaming = {}
    if in_order:
        like = {place: formats[name] for place, name in zip(offered, features, strict=True)}
        reading = read(replace(options, header_row=0), like=like)
        found = {name: names[name][0] for name in features}
        renaming = dict(zip(offered, found.values(), strict=True))
    elif lacking := [names[name][0] for name in features if name not in found]:
        # Raises, naming the columns that are lacking.
        matching_names(offered, [*lacking, *(found[name] for name in features if name in found)])
    elif None in matches(list(like), list(found.values())):  # `SIZE`, for a column that was `Size` and is `size`
        like |= {column: formats[name] for name, column in found.items()}
        reading = read(options, like=like)

    given, strays = _as_given(reading, read, options, like)
    given, values = (frame.rename(columns=renaming) for frame in (given, reading.frame))
    values = values.drop(columns=values.columns.difference(list(found.values())))
    strays = {renaming.get(name, name): cells for name, cells in strays.items()}
    units = {column: formats[name].unit for name, column in found.items()}
    return NewRows(reading, given, values, found, strays, units, in_order)


def _format(state: State, name: str, first_name: str) -> ColumnFormat:
    """Numbers and dates whose kind was changed are read as they first were, and then changed likewise."""
    first, now = state.source.formats.get(first_name), state.format_of(name)
    return first if first and first.kind in (Kind.NUMBER, Kind.DATE) and now.kind is not Kind.DATE else now


def _find(offered: list[str], names: Mapping[str, list[str]]) -> dict[str, str]:
    """A name that is one column's exactly is no other's loosely: `t` is not the target `T`."""
    aliases = dict.fromkeys(alias for earlier in names.values() for alias in earlier)
    unclaimed = [name for name in offered if name not in aliases]
    loose = zip(aliases, matches(unclaimed, list(aliases)), strict=True)
    columns = {alias: unclaimed[at] for alias, at in loose if at is not None} | {name: name for name in offered}
    # The earliest name wins, since the edits are repeated from there.
    return {name: columns[alias] for name, earlier in names.items() for alias in reversed(earlier) if alias in columns}


def _as_given(
    reading: Reading, read: Read, options: ReadOptions, like: Mapping[str, ColumnFormat]
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The table and its stray cells. Only if the reader changed or dropped something is the text read again."""
    rewritten = {name for note in reading.notes if note.code in REWRITTEN or note.doubt for name in note.columns}
    with_strays = {name for note in reading.notes if note.code == "strays" for name in note.columns}
    given, strays = reading.frame.copy(deep=False), {}
    if rewritten or with_strays:
        same_rows = replace(options, header_row=reading.options.header_row, missing_codes=())
        texts = read(same_rows, like={**like, **dict.fromkeys(rewritten | with_strays, AS_TEXT)}).frame
        if len(texts) < len(given):
            raise InputError("The last rows could be data or notes. Remove them, or keep the footer.")
        for name in rewritten | with_strays:
            text = texts[name].iloc[: len(given)]
            if name in with_strays:
                is_code = pd.to_numeric(text, errors="coerce").isin(reading.formats[name].missing_codes)
                strays[name] = text[given[name].isna() & text.notna() & ~text.isin(AMONG_VALUES) & ~is_code]
            given[name] = text if name in rewritten else given[name].astype(object).fillna(strays[name])
    return given, strays
