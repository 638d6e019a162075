"""A table or a fit as plain text, for the command line."""

from typing import Any

from fitscope.analysis.listing import Listing
from fitscope.analysis.overview import overview
from fitscope.analysis.plot_data.columns import profile
from fitscope.project.file import Project
from fitscope.project.state import State
from fitscope.wording import counted, number, shortened

MOST_LINES = 60  # of coefficients or importances; --json has them all


def description(state: State) -> dict[str, Any]:
    table, source = state.table, state.source
    return {
        "rows": len(table),
        "columns": [{"name": n, "kind": kind, "missing": table.gaps(n).missing} for n, kind in table.kinds.items()],
        "options": vars(source.options),
        "sheets": source.sheets,
        "notes": [{"code": n.code, "columns": n.columns, "text": n.text, "doubt": n.doubt} for n in source.notes],
    }


def describe(state: State) -> str:
    table, notes = state.table, state.source.notes
    profiles = [profile(table, name) for name in table.names]
    columns = {name: [getattr(each, name) for each in profiles] for name in ("kind", "missing", "text")}
    columns["values"] = columns.pop("text")
    if any(each.description for each in profiles):
        columns["description"] = [each.description for each in profiles]
    parts = [
        f"{counted(len(table), 'row')}, {counted(len(table.names), 'column')}",
        _aligned(Listing("column", table.names, columns)),
    ]
    told = [
        note.text + (f" Settle it with --{note.choices[0].option.replace('_', '-')}." if note.doubt else "")
        for note in notes
    ]
    return "\n\n".join(
        [*parts, _bullets("How this file was read", told or ["As it stands: nothing was skipped or assumed."])]
    )


def summarise(project: Project) -> str:
    seen = overview(project.result)
    tests = project.result.test_listing()
    guess = " (a guess: choose with --target)" if project.state.target_is_guess else ""
    parts = [
        f"{seen.title}, predicting {project.state.spec.target}{guess}",
        f"{project.result.answer}\n{seen.headline}. {seen.detail} {seen.method}",
        _bullets("Findings", [finding.text for finding in seen.findings or ()]),
        seen.all_clear,
        _aligned(seen.errors),
        _aligned(seen.listing.head(MOST_LINES)),
        _aligned(tests.head(MOST_LINES)) if tests else "",
        ", ".join(f"{name} {number(value)}" for name, value in seen.statistics.items()),
        _bullets("How this file was read", [note.text for note in project.state.source.notes]),
    ]
    return "\n\n".join(filter(None, parts))


def _bullets(title: str, lines: list[str]) -> str:
    return "\n".join([f"{title}:", *(f"- {line}" for line in lines)]) if lines else ""


def _aligned(listing: Listing) -> str:
    columns = []
    for heading, values in {listing.title: listing.names, **listing.columns}.items():
        worded = all(isinstance(value, str) for value in values)
        cells = [heading, *(shortened(value, 60) if worded else number(value, 6) for value in values)]
        width = max(map(len, cells))
        columns.append([cell.ljust(width) if worded else cell.rjust(width) for cell in cells])
    lines = ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]
    return "\n".join(filter(None, [*lines, listing.note]))
