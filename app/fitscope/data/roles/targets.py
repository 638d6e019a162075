"""A guess at the column that the user wants to predict."""

import numpy as np

from fitscope.data.kinds import Kind
from fitscope.data.roles import names
from fitscope.data.roles.clocks import find_series, tells_time
from fitscope.data.roles.features import FEW_KINDS, holds_codes, unsuitable
from fitscope.data.roles.subjects import is_constant_within, subjects
from fitscope.data.roles.values import are_whole, distinct, present, runs_one_way
from fitscope.data.table import Table

TARGETS = names.vocabulary("y target label outcome response result dependent")
OUTCOMES = names.vocabulary(
    "price sales revenue profit cost charges salary wage demand yield score rating quality mpg close average loss "
    "survived survival churn default attrition fraud diagnosis disease relapse death deaths died killed mortality "
    "claims incidents cases count cnt strength performance perf progression satisfaction value rate conc"
)
BACKGROUND = names.vocabulary(
    "age sex gender race ethnicity lat latitude lon long longitude se sd total trials n index stratum cens start "
    "enum prior"
)
COUNTED = names.vocabulary(
    "count counts cnt claims cases ncases incidents accidents deaths visits events defects errors"
)
EXPOSURES = names.vocabulary("exposure holders policyholders policies population pop pyears personyears service")
FREQUENCIES = names.vocabulary("freq frequency count counts n cases")
MOST_WEIGHED = 60  # columns at each end
SAMPLE = 5000


def likely_target(table: Table) -> str | None:
    """What was measured, and not what was set or noted: never a group, a clock or a design factor if there is more."""
    reasons = unsuitable(table)
    usable = [name for name in table.names if name not in reasons and table.kinds[name] is not Kind.DATE]
    named = [name for name in usable if name.casefold() in TARGETS]
    if named and not {"x", "z"} <= {name.casefold() for name in usable}:  # those are coordinates
        return named[0]
    if len(usable) > 2 * MOST_WEIGHED:
        usable = usable[:MOST_WEIGHED] + usable[-MOST_WEIGHED:]
    if not usable:
        numbers = [name for name, kind in table.kinds.items() if kind is Kind.NUMBER]
        return next(reversed(numbers or table.names), None)
    groups = subjects(table, None)
    series = find_series(table, None, next(iter(groups), None), False)
    structural = {*groups, *(series.clock.columns + series.units if series else ())}
    doubts = {name: 100 * (name in structural) + _doubt(table, name, groups) for name in usable}
    measured = [name for name in usable if doubts[name] < 10] or usable

    def appeal(name: str) -> float:
        place = 3 if name == measured[-1] else 2 if name == measured[0] == usable[0] else 0
        return place + 4 * names.has(name, OUTCOMES) + 5 * names.has(name, TARGETS - {"y"}) - doubts[name]

    return max(reversed(usable), key=appeal)


def _doubt(table: Table, name: str, groups: list[str]) -> float:
    """10 or more for what was set by design, or says when or who."""
    values = present(table.values(name)[:SAMPLE])
    counts = np.unique(values, return_counts=True)[1]
    is_class = names.noun(name) in names.CLASSES and len(names.words(name)) == 1
    if tells_time(table, name) or len(table.column(name).levels) > 30 or names.noun(name) in names.TREATMENTS:
        return 50
    if names.noun(name) in names.CLOCKS - (set() if groups else {"time"}) or (
        groups and is_constant_within(table, name, groups[0])
    ):
        return 30
    is_few = len(counts) <= max(len(values) / 4, 2)
    is_last = is_few and len(counts) <= 10 and name == table.names[-1] and not names.has(name, BACKGROUND)
    if (is_class or is_last) and _beside_measurements(table, name):
        return -4 if is_class else 0
    is_balanced = is_few and np.ptp(counts) <= 0.1 * counts.max() and (len(counts) > 2 or np.ptp(counts) == 0)
    is_stepped = len(values) > 4 and np.ptp(np.diff(values)) <= 1e-9 * np.ptp(values)
    if is_balanced or is_stepped:
        return 20
    if names.has(name, BACKGROUND) or names.is_subject(name) or holds_codes(table, name):
        return 10
    is_coarse = len(counts) <= 10 and len(values) > 20
    doubt = 1.5 * is_coarse + 2 * (table.kinds[name] is Kind.CATEGORY and len(counts) > 2)
    is_set = runs_one_way(values, 0) and (is_few or are_whole(values))
    return (
        doubt
        + 2 * bool(names.is_about_time(name) and (groups or name != table.names[-1]))
        + 1.5 * bool(is_set)
        + 3 * (len(values) < 0.8 * min(len(table), SAMPLE))
    )


def _beside_measurements(table: Table, name: str) -> bool:
    """A class beside several numbers, and hardly any other labels, is what those were measured to tell."""
    reasons = unsuitable(table)
    others = [at for at, own in enumerate(table.names[:MOST_WEIGHED]) if own != name and own not in reasons]
    others = [at for at in others if table.kinds[table.names[at]] is not Kind.DATE]
    measured = [at for at in others if table.kinds[table.names[at]] is Kind.NUMBER and distinct(table.overview[at]) > 4]
    return len(measured) >= max(2, 0.7 * len(others))


def holds_two_values(table: Table, name: str) -> bool:
    values = table.values(name)
    return distinct(values[table.kept[:100]]) <= 2 and distinct(values[table.kept]) <= 2


def holds_classes(table: Table, name: str) -> bool:
    """Whether a numeric target is codes, and few enough of them to predict."""
    return holds_codes(table, name) and distinct(table.values(name)) <= FEW_KINDS


def holds_counts(table: Table, name: str) -> bool:
    """Whole numbers that are named like counts, or that pile up towards 0 as counts do and ratings do not."""
    values = present(table.values(name)[table.kept[:SAMPLE]])
    if table.kinds[name] is not Kind.NUMBER or len(values) < 5 or values.min() < 0 or not are_whole(values):
        return False
    if names.has(name, COUNTED) or (
        names.words(name)[:1] in (("n",), ("num",), ("number",)) and len(names.words(name)) > 1
    ):
        return True
    centred, is_amount = values - values.mean(), names.has(name, names.AMOUNTS)
    is_skewed = (centred**3).mean() > 0.5 * values.std() ** 3 and values.var() > 0.8 * values.mean()
    return bool(not is_amount and is_skewed and (values == 0).mean() > 0.05 and values.mean() < 50)


def likely_exposure(table: Table, target: str) -> str | None:
    named = (name for name in table.names[:200] if name != target and names.has(name, EXPOSURES))
    varied = (
        name for name in named if not 1 < distinct(table.values(name)[:SAMPLE]) <= min(5, len(table) / 2)
    )  # unlike doses
    return next((name for name in varied if can_be_exposure(table, name, target)), None)


def can_be_exposure(table: Table, name: str, target: str) -> bool:
    values = table.values(name)
    return table.kinds[name] is Kind.NUMBER and not ((values < 0) | ((values == 0) & (table.values(target) > 0))).any()


def likely_frequencies(table: Table, target: str | None) -> str | None:
    """The column that counts the cases of an aggregated table, whose other columns all have few values."""
    named = [name for name in table.names[:30] if name != target and name.strip().casefold() in FREQUENCIES]
    if len(named) != 1 or table.kinds[named[0]] is not Kind.NUMBER or len(table.names) > 30:
        return None
    values, others = table.values(named[0]), [name for name in table.names if name not in (*named, *unsuitable(table))]
    is_coarse = all(table.kinds[n] is Kind.CATEGORY or distinct(table.values(n)) <= len(table) / 2 for n in others)
    return named[0] if is_coarse and are_whole(values) and np.fmin.reduce(values, initial=0) >= 0 else None
