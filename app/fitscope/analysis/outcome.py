"""Which family a spec means for its target, and the target's values as that family has them."""

import numpy as np

from fitscope.analysis.family import Classes, Counts, Family, Gaussian, LogNormal
from fitscope.analysis.finding import Finding
from fitscope.analysis.registry import ModelKind
from fitscope.analysis.selection import USE_FOREST
from fitscope.analysis.spec import FAMILY_KEYS, Spec
from fitscope.data.kinds import TRUTHS, Kind, nearly_unique
from fitscope.data.reading import matches
from fitscope.data.roles.targets import holds_classes, holds_two_values
from fitscope.data.roles.values import are_whole, distinct, present
from fitscope.data.table import Column, Table
from fitscope.errors import InputError, Remedy
from fitscope.wording import listed

LARGEST = 1e140  # sums of squares overflow soon after
AS_NUMBER, AS_CLASSES = (
    Remedy("Predict a number", {"family": "gaussian"}),
    Remedy("Predict classes", {"family": "multinomial"}),
)
AS_IT_IS = Remedy("Predict it as it is", {"log_target": False})


def family_key(table: Table, spec: Spec, kind: ModelKind) -> str:
    """It may be one that `kind` lacks, or that the target cannot have."""
    name = str(spec.target)
    if spec.log_target and not (spec.family or spec.task):
        return Gaussian.key
    if spec.family or spec.task:
        return FAMILY_KEYS[spec.family] if spec.family else Classes.key if spec.task == Classes.task else Gaussian.key
    if table.kinds.get(name) is not Kind.NUMBER:
        return Classes.key
    if spec.exposure:
        return Counts.key
    is_spotted = kind.spots_classes and (holds_two_values(table, name) or holds_classes(table, name))
    return Classes.key if is_spotted else kind.families[0]


def outcome(table: Table, spec: Spec, key: str, rows: np.ndarray) -> tuple[Family, np.ndarray, list[Finding]]:
    column, y = table.column(str(spec.target)), table.values(str(spec.target))
    if spec.exposure and key != Counts.key:
        raise InputError(
            f"{spec.exposure} is set as the exposure, which only counts have.", Remedy("Use none", {"exposure": None})
        )
    if spec.log_target and key != Gaussian.key:
        raise InputError(f"Only a number has a logarithm, and {column.name} is not fitted as one.", AS_IT_IS)
    if key == Classes.key:
        return *_classes(column, y, spec, rows), []
    if max(np.fmax.reduce(y), -np.fmin.reduce(y)) > LARGEST and np.abs(y[rows]).max() > LARGEST:
        raise InputError(f"The target {column.name} has values above {LARGEST:g}, whose squares overflow. Rescale it.")
    if spec.log_target and len(low := rows[y[rows] <= 0]):
        raise InputError(
            f"{column.name} is 0 or negative in {'row' if len(low) == 1 else 'rows'} {listed(low + 1)}, which has no "
            "logarithm. Predict it as it is, or leave those rows out.",
            AS_IT_IS,
            Remedy("Leave those rows out", leave_out=tuple(low.tolist())),
        )
    if spec.log_target:
        return LogNormal(column), np.log(np.where(y > 0, y, np.nan)), []
    if key == Gaussian.key:
        return Gaussian(column), y, []
    if len(negative := rows[y[rows] < 0]):
        raise InputError(
            f"{column.name} is negative in {'row' if len(negative) == 1 else 'rows'} {listed(negative + 1)}, which a "
            "count cannot be. Correct it, leave those rows out, or predict a number.",
            Remedy("Leave those rows out", leave_out=tuple(negative.tolist())),
            AS_NUMBER,
        )
    text = f"{column.name} holds fractions, which counts do not. Its mean is modelled as a count's would be."
    fractions = [Finding("fractional_counts", (column.name,), text, (AS_NUMBER,))] if (y[rows] % 1).any() else []
    return Counts(column, spec.exposure), y, fractions


def refuse_mismatch(table: Table, spec: Spec, kind: ModelKind, key: str) -> None:
    if table.kinds.get(str(spec.target)) is Kind.CATEGORY and (key != Classes.key or key not in kind.families):
        raise InputError(
            f"The target {spec.target} holds labels ({listed(table.column(str(spec.target)).labels, 3)}), "
            "and this model predicts numbers. Use logistic regression or a forest, or choose a numeric target.",
            AS_CLASSES,
            USE_FOREST,
        )


def _classes(column: Column, y: np.ndarray, spec: Spec, rows: np.ndarray) -> tuple[Classes, np.ndarray]:
    values, name = np.unique(y[rows]), column.name
    as_number = [AS_NUMBER] if column.kind is Kind.NUMBER else []
    if as_number and len(values) > (2 if spec.weights else 20) and values[0] >= 0 and values[-1] <= 1:
        raise InputError(
            f"The target {name} holds proportions, not classes. Give each outcome a row of its own, with its number of "
            "cases as the weights, or predict a number.",
            *as_number,
        )
    if len(values) > 20 and nearly_unique(len(values), len(rows)):
        raise InputError(
            f"The target {name} has {len(values):,} different values in {len(rows):,} rows, too many to be classes.",
            *as_number,
        )
    if spec.family == "binomial" and len(values) > 2:
        raise InputError(
            f"The target {name} has {len(values):,} classes, and the binomial family takes two.", AS_CLASSES
        )
    classes = [column.levels[int(value)] for value in values] if column.levels else values.tolist()
    target, coded = Column(name, Kind.CATEGORY, tuple(classes)), np.full(len(y), np.nan)
    coded[rows] = np.searchsorted(values, y[rows])
    return classes_of(target, spec.event), coded


def classes_of(target: Column, event: str | None) -> Classes:
    if event is None or len(target.levels) != 2:
        return Classes(target)
    spellings = [event, str(TRUTHS.index(event.casefold())) if event.casefold() in TRUTHS else event]
    if not (found := [at for at in matches(target.labels, spellings) if at is not None]):
        raise InputError(
            f"The event must be a class of {target.name}, {listed(target.labels, last='or')}, not “{event}”.",
            Remedy("Use the second", {"event": None}),
        )
    return Classes(target, event=found[0])


def plainly(table: Table, spec: Spec) -> Spec:
    """With no family named, where that changes nothing."""
    open_ended = spec.but(family=None)
    keys = (family_key(table, own.effective, spec.kind) for own in (spec, open_ended))
    return open_ended if len(set(keys)) == 1 else spec


def families_for(table: Table, target: str | None) -> list[str]:
    """Those that suit it, as far as a glimpse can tell."""
    if target is None or table.kinds.get(target) is not Kind.NUMBER:
        return [Classes.key]
    values = present(table.values(target)[:5000])
    are_few, may_count = distinct(values) <= min(20, max(len(values) / 3, 2)), are_whole(values) and (values >= 0).all()
    return [Gaussian.key, *([Classes.key] if are_few else []), *([Counts.key] if may_count else [])]
