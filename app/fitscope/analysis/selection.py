"""Which columns and rows a fit uses, and why it leaves the others out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fitscope.analysis.finding import Finding
from fitscope.analysis.spec import Spec
from fitscope.data.kinds import Kind
from fitscope.data.roles.features import IDENTIFIER, INDEX, MOSTLY_MISSING, constants
from fitscope.data.table import Table
from fitscope.errors import InputError, Remedy
from fitscope.wording import counted, listed

LEAST_ROWS = 3
GROUP = "the group"  # why a column is no feature; a finding of its own says more
WEIGHING = "the weights or the exposure"
USE_FOREST = Remedy("Use a forest", {"model": "forest"})
FILL = Remedy("Fill missing cells", {"missing": "fill"})


@dataclass(frozen=True)
class Selection:
    target: str
    features: list[str]
    rows: np.ndarray
    incomplete: frozenset[str]  # the columns whose missing cells cost rows: these alone decide `rows`
    takes_missing: bool
    findings: list[Finding]


def select(table: Table, spec: Spec, reasons: dict[str, str], placing: list[str], takes_missing: bool) -> Selection:
    """`reasons` say why columns are no default features. `placing` are those that the splitter needs in every row."""
    target = str(spec.target)
    features, findings = _features(table, spec, target, reasons)
    placing = [*placing, *filter(None, [spec.weights, spec.exposure])]
    needed = [target, *placing, *([] if takes_missing or spec.missing == "fill" else features)]
    missing = {name: np.isnan(table.values(name)) for name in needed if table.gaps(name).missing}

    usable = ~table.is_out
    offered = int(np.count_nonzero(usable))
    counts = {name: int(np.count_nonzero(mask & usable)) for name, mask in missing.items()}
    for mask in missing.values():
        usable &= ~mask
    complete = int(np.count_nonzero(usable))
    findings += _leave_out_zeros(table, spec, usable)
    rows = np.flatnonzero(usable)

    causes = sorted(filter(counts.get, counts), key=lambda name: -counts[name])
    because = listed(f"{name} ({counts[name]:,})" for name in causes)
    remedies = (FILL,) if set(causes) - {target, *placing} else ()
    if len(rows) < LEAST_ROWS:
        why = f" The others have missing cells in {because}." if causes else ""
        why += (
            f" {listed(filter(None, [spec.weights, spec.exposure]), last='or')} is 0 in some."
            if complete > len(rows)
            else ""
        )
        way_out = " Fill the missing cells or leave those columns out." if remedies else ""
        raise InputError(
            f"Too few rows: {len(rows)} of {len(table):,} can be used, and a fit needs {LEAST_ROWS}.{why}{way_out}",
            *remedies,
        )
    if causes:
        text = f"Left out {counted(offered - complete, 'row')} with missing cells in {because}."
        findings.append(Finding("rows_left_out", tuple(causes), text, remedies, is_note=2 * complete > offered))
    if offered < len(table):
        text = f"Left out {counted(len(table) - offered, 'row')} by choice."
        findings.append(Finding("rows_left_out", (), text, is_note=True))
    if gappy := tuple(name for name in features if spec.missing == "fill" and table.gaps(name).missing):
        text = f"Filled the missing cells of {listed(gappy)} with means."
        findings.append(Finding("cells_filled", gappy, text, is_note=True))
    _refuse_infinities(table, [target, *features, *filter(None, [spec.weights, spec.exposure])], usable)
    return Selection(target, features, rows, frozenset(causes), takes_missing, findings)


def drop_constants(table: Table, spec: Spec, selection: Selection, rows: np.ndarray) -> tuple[list[str], list[Finding]]:
    """The features that vary among the training `rows`, and a finding on the others."""
    target, features = selection.target, selection.features
    if constants(table, [target], table.glimpse([target], rows), rows):
        value = table.column(target).text(table.values(target)[rows[0]])
        kind = "class" if table.kinds[target] is Kind.CATEGORY else "value"
        raise InputError(f"The target {target} has only one {kind} ({value}), so there is nothing to predict.")
    constant = constants(table, features, table.glimpse(features, rows), rows)
    constant = [name for name in constant if not _informative_anyway(table, spec, name, rows, selection.takes_missing)]
    if len(constant) == len(features):
        raise InputError(f"No feature varies: {listed(constant)} never changes in the rows used. Choose another.")
    text = f"Left out {listed(constant)}: only one value in the rows used."
    dropped = set(constant)
    findings = [Finding("columns_left_out", tuple(constant), text, is_note=True)] if constant else []
    return [name for name in features if name not in dropped], findings


def _informative_anyway(table: Table, spec: Spec, name: str, rows: np.ndarray, takes_missing: bool) -> bool:
    """A constant can stand in for an intercept, and a forest can split on whether a cell is missing."""
    values = table.values(name)[rows]
    if not takes_missing:
        return not spec.intercept and table.kinds[name] is Kind.NUMBER and bool(np.nan_to_num(values).any())
    return 0 < int(np.isnan(values).sum()) < len(values)


def check_target(table: Table, spec: Spec) -> None:
    target = spec.target
    if not len(table) or not table.names:
        raise InputError("The table has no rows." if table.names else "The table has no columns.")
    if len(table) < LEAST_ROWS:
        raise InputError(f"Too few rows: the table has {len(table)}, and a fit needs {LEAST_ROWS}.")
    if target is None:
        raise InputError(f"Choose the target, the column to predict, from {listed(table.names, 12, 'or')}.")
    table.require([target])
    kind = table.kinds[target]
    if table.gaps(target).missing == len(table):
        raise InputError(f"The target {target} has no values. Choose another column.")
    if kind is Kind.TEXT:
        raise InputError(f"The target {target} is free text, which cannot be predicted. Choose a number or a category.")
    if kind is Kind.DATE:
        raise InputError(f"The target {target} holds dates. Choose a number or a category.")


def check_columns(table: Table, spec: Spec) -> None:
    """Refuse other columns that no model could use as the spec asks."""
    target = spec.target
    if spec.group == target:
        raise InputError(
            f"{target} is the target, so it cannot also be the group.", Remedy("Find the group", {"group": None})
        )
    for role, name in (("weights", spec.weights), ("exposure", spec.exposure)):
        table.require([name] if name else [])
        if name and (name == target or table.kinds[name] is not Kind.NUMBER):
            why = "is the target" if name == target else "holds no numbers"
            raise InputError(f"{name} {why}, so it cannot be the {role}.", Remedy("Use none", {role: None}))
    if spec.features is None:
        return
    table.require(spec.features)
    if target in spec.features:
        raise InputError(f"{target} is the target, so it cannot also be a feature.")
    if not spec.features:
        raise InputError(
            "There are no features. Choose at least one column to predict from.",
            Remedy("Use the suggested features", {"features": None}),
        )
    if text := [name for name in spec.features if table.kinds[name] is Kind.TEXT]:
        raise InputError(
            f"{listed(text)} holds free text, which hardly repeats. Leave it out, or change its kind to category.",
            Remedy("Leave it out", {"features": [name for name in spec.features if name not in text]}),
        )


def _features(table: Table, spec: Spec, target: str, reasons: dict[str, str]) -> tuple[list[str], list[Finding]]:
    if spec.features is not None:
        return list(spec.features), []
    features = [name for name in table.names if name != target and name not in reasons]
    if not features:
        why = listed(f"{name} is {reason}" for name, reason in reasons.items()) or "it is the only column"
        raise InputError(f"There are no features to predict {target} from: {why}.")
    return features, list(
        _unsuitable({n: why for n, why in reasons.items() if why not in (GROUP, INDEX, WEIGHING)}, features)
    )


def _unsuitable(reasons: dict[str, str], features: list[str]) -> Iterator[Finding]:
    for reason in dict.fromkeys(reasons.values()):
        names = tuple(name for name in reasons if reasons[name] == reason)
        usable = reason in (IDENTIFIER, MOSTLY_MISSING)
        remedies = (Remedy("Use anyway", {"features": (*features, *names)}),) if usable else ()
        yield Finding("columns_left_out", names, f"Left out {listed(names)}: {reason}.", remedies, is_note=True)


def _leave_out_zeros(table: Table, spec: Spec, usable: np.ndarray) -> Iterator[Finding]:
    """A row with no weight, or no exposure, tells nothing."""
    for role, name in (("weight", spec.weights), ("exposure", spec.exposure)):
        values = table.values(name) if name else None
        if name is None or values is None:
            continue
        impossible = (values < 0) | ((values == 0) & (table.values(str(spec.target)) > 0) & (role == "exposure"))
        if len(rows := np.flatnonzero(impossible & usable)):
            what = "negative" if (values[rows] < 0).all() else f"not above 0 though {spec.target} is"
            raise InputError(
                f"The {role} {name} is {what}, in {'row' if len(rows) == 1 else 'rows'} {listed(rows + 1)}. "
                "Correct it, or leave those rows out.",
                Remedy("Leave those rows out", leave_out=tuple(rows.tolist())),
            )
        if count := int(np.count_nonzero((values == 0) & usable)):
            usable &= values != 0
            yield Finding(
                "rows_left_out", (name,), f"Left out {counted(count, 'row')} whose {role}, {name}, is 0.", is_note=True
            )


def _refuse_infinities(table: Table, names: list[str], usable: np.ndarray) -> None:
    for name in names:
        if table.gaps(name).infinite and len(rows := np.flatnonzero(np.isinf(table.values(name)) & usable)):
            raise InputError(
                f"{name} has infinite values, in {'row' if len(rows) == 1 else 'rows'} {listed(rows + 1)}. "
                "Correct them, or leave those rows out.",
                Remedy("Leave those rows out", leave_out=tuple(rows.tolist())),
            )
