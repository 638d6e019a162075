"""What a report says about a project."""

import platform
from collections import deque
from dataclasses import replace
from importlib import import_module

from fitscope import __version__
from fitscope.analysis.compare import compare
from fitscope.analysis.family import Classes
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.models import finish
from fitscope.analysis.overview import overview
from fitscope.analysis.plot_data.columns import profile
from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind
from fitscope.errors import NotApplicable
from fitscope.export.document import Block, Bullets, Document, Equation, Facts, Figures, Table
from fitscope.plots.catalogue import every_plot_of
from fitscope.plots.comparing.comparison import overlay_plot
from fitscope.plots.plot import Cost, Scene
from fitscope.progress import report, steps
from fitscope.project.file import Project
from fitscope.project.state import State
from fitscope.project.view import Tab
from fitscope.wording import counted, listed, number
from fitscope_resources import samples

MOST_COLUMNS, MOST_TERMS, MOST_EDITS = 40, 30, 40
LIBRARIES = ("numpy", "scipy", "pandas")


def contents(project: Project) -> Document:
    state, result = project.state, finish(project.result)
    report("Gathering the results")
    seen = overview(result)
    scene = Scene(state, replace(project.view, enlarged=None, editing=False, trial=None), result)
    plots = every_plot_of(Tab.FIT, scene)
    diagnostics = [
        plot for plot in every_plot_of(Tab.DIAGNOSTICS, scene) if plot.cost is not Cost.SLOW and plot not in plots
    ]
    worries, notes = ([own.text for own in seen.findings or () if own.is_note == kind] for kind in (False, True))
    remarks = [Bullets("", worries, warns=True), Bullets("", list(filter(None, [seen.all_clear, *notes])))]
    errors = replace(seen.errors, note=" ".join(own.meaning for own in seen.errors.columns if isinstance(own, Measure)))
    name, note = result.listing_name, result.listing_help
    sections: dict[str, list[Block]] = {
        "Findings": [each for each in remarks if each.items],
        "Model": [*_equation(result), Facts(_model(result, seen.statistics)), Figures(plots, scene)],
        "Errors": [Table("Errors", errors)],
        name: [Table(name, replace(seen.listing, note=f"{seen.listing.note} {note}".strip()))],
        "Tests": [Table("Tests", tests)] if (tests := result.test_listing()) else [],
        "Diagnostics": [Figures(diagnostics, scene)],
        "Comparison": _comparison(scene),
        "Data": _data(state, result),
        "Versions and seed": [Facts(_versions(result))],
    }
    title, subtitle = f"Predicting {result.spec.target}", f"{seen.title} · {state.source.name}"
    detail = f"{seen.detail} {seen.method}"
    return Document(title, subtitle, result.answer, seen.headline, detail, {k: v for k, v in sections.items() if v})


def _equation(result: Result) -> list[Block]:
    if not isinstance(result, LinearResult):
        return []
    return [_equation_of(result, output) for output in range(min(len(result.outputs), 10))]


def _equation_of(result: LinearResult, output: int) -> Equation:
    intercept, *slopes = result.coefficients.reshape(len(result.outputs), -1)[output].tolist()
    multiples = dict(zip(result.term_names, slopes, strict=True))
    sizes = dict(zip(multiples, abs(result.standardised).reshape(len(result.outputs), -1)[output], strict=True))
    used = [name for name, multiple in multiples.items() if multiple]
    shown = set(sorted(used, key=lambda name: -sizes[name])[:MOST_TERMS])
    kinds = {column.kind for column in result.problem.columns}
    notes = {
        f"Only the leading {len(shown)} of the {len(used):,} terms in use are shown.": len(shown) < len(used),
        "A term written column[level] is 1 for that level and 0 otherwise.": Kind.CATEGORY in kinds,
        "A date counts as days since 1970-01-01.": Kind.DATE in kinds,
        "The numbers are rounded; the exported workbook predicts with every digit.": True,
    }
    terms = ([(intercept, "")] if result.spec.intercept or not used else []) + [
        (multiples[n], n) for n in used if n in shown
    ]
    said = " ".join(note for note, holds in notes.items() if holds)
    is_last = output == min(len(result.outputs), 10) - 1
    return Equation(result.link_name(output), terms, len(shown) == len(used), said if is_last else "")


def _model(result: Result, statistics: dict[Measure, float]) -> dict[str, str]:
    facts = {"Model": result.title, "Features": listed(result.problem.features, 20), **result.facts()}
    facts["Classes"] = listed(result.problem.target.labels, 20)
    facts |= {"Weights": result.spec.weights or "", "Exposure": result.spec.exposure or ""}
    if isinstance(family := result.family, Classes) and family.are_two:
        facts["Threshold"] = f"{family.event_text} is predicted from a probability of {number(family.threshold)}"
    facts["Validation"] = result.validation_name[0].upper() + result.validation_name[1:]
    facts["Statistics"] = "; ".join(
        f"{name} = {name.write(value)}".replace("= <", "<") for name, value in statistics.items()
    )
    return {name: fact for name, fact in facts.items() if fact}


def _comparison(scene: Scene) -> list[Block]:
    state = scene.state
    if not state.pins:
        return []
    try:
        (found,) = deque(compare(state.table, state.spec, state.pins), maxlen=1)
    except NotApplicable as reason:
        return [Bullets("", [str(reason)])]
    skipped = [Bullets("Not compared", list(found.skipped.values()))] if found.skipped else []
    overlay = replace(overlay_plot, tip="Each pinned model's curve along one feature.")
    return [Table("Comparison", found.listing()), *skipped, Figures([overlay], scene)]


def _data(state: State, result: Result) -> list[Block]:
    table, source, problem = state.table, state.source, result.problem
    held, left = len(problem.plan.held_out), int(table.is_out.sum())
    uses = {"fitted": len(problem.rows), "held out": held, "left out": left}
    uses["incomplete"] = len(table) - sum(uses.values())
    facts = {"Source": source.name + (f", sheet {source.options.sheet}" if len(source.sheets) > 1 else "")}
    if sample := samples().get(source.sample or ""):
        facts |= {"Credit": sample.source, "Terms": sample.terms}
    facts["Size"] = f"{counted(len(table), 'row')}, {counted(len(table.names), 'column')}"
    facts["Rows"] = listed(f"{count:,} {use}" for use, count in uses.items() if count)

    splitter, roles = (
        problem.plan.splitter,
        {problem.target.name: "target"} | dict.fromkeys(problem.features, "feature"),
    )
    placing = dict.fromkeys(splitter.clock.columns if splitter.clock and splitter.follows_time else (), "clock")
    placing |= {splitter.subject: "group"} if splitter.subject else {}
    placing |= {
        name: role for role, name in (("weights", result.spec.weights), ("exposure", result.spec.exposure)) if name
    }
    roles |= {name: f"{roles[name]} and {role}" if name in roles else role for name, role in placing.items()}
    names = [*roles, *(name for name in table.names if name not in roles)][:MOST_COLUMNS]
    profiles = [profile(table, name) for name in steps("Describing the columns", names)]
    columns = {
        "role": [roles.get(name, "not used") for name in names],
        "kind": [str(each.kind) for each in profiles],
        "values": [each.text for each in profiles],
        "missing": [each.missing for each in profiles],
    }
    cut = f"The first {len(names)} of {len(table.names):,} columns." if len(names) < len(table.names) else ""
    edits = [edit.text for edit in state.edits]
    if len(edits) > MOST_EDITS + 1:
        edits[MOST_EDITS:] = [f"and {len(edits) - MOST_EDITS:,} more changes"]
    done = [Bullets("How it was read", [note.text for note in source.notes]), Bullets("What was changed", edits)]
    described = Table("Columns", Listing("column", names, columns, note=cut))
    return [Facts(facts), *(each for each in done if each.items), described]


def _versions(result: Result) -> dict[str, str]:
    libraries = [f"{name} {import_module(name).__version__}" for name in LIBRARIES]
    software = ", ".join([f"fitscope {__version__}", f"Python {platform.python_version()}", *libraries])
    return {"Software": software, "Seed": str(result.spec.seed)}
