"""Findings on how the table is used, whatever the model."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from fitscope.analysis.finding import ALPHA, Finding
from fitscope.analysis.outcome import AS_CLASSES
from fitscope.analysis.problem import Problem, coded_among
from fitscope.analysis.rough import clustering, enough_for_pairs, rough_fit
from fitscope.analysis.shaping import fixed_terms
from fitscope.analysis.spec import Spec
from fitscope.data.kinds import Kind
from fitscope.data.roles import names
from fitscope.data.roles.copies import find_copies
from fitscope.data.roles.features import holds_row_numbers
from fitscope.data.roles.subjects import is_constant_within, subjects
from fitscope.data.roles.targets import can_be_exposure, holds_classes, holds_two_values, likely_frequencies
from fitscope.data.shapes import Shape, reshaped, shape_of
from fitscope.data.table import Table
from fitscope.errors import Remedy
from fitscope.wording import counted, listed, number

RARE = 10  # cases


def on_the_table(table: Table, spec: Spec, problem: Problem) -> list[Finding]:
    checks = (
        _row_numbers,
        _groups_split,
        _family,
        _rare_classes,
        _clock_left_out,
        _dropped_rows_differ,
        _codes,
        _groups_kept,
    )
    return [finding for check in checks for finding in check(table, spec, problem)]


def few_rows_dominate(problem: Problem, losses: np.ndarray) -> list[Finding]:
    """The ± of a mean holds only if many rows contribute to it."""
    known, losses = np.flatnonzero(~np.isnan(losses)), problem.plan.weighted(losses)
    count = max(3, len(known) // 100)
    if problem.target.levels or problem.plan.is_aggregated or len(known) < 30:
        return []
    if not losses[known].sum() > 1e-20 * problem.observed.var():
        return []
    worst = known[np.argpartition(losses[known], -count)[-count:]]
    share = losses[worst].sum() / losses[known].sum()
    usual = special.chdtrc(3, special.chdtri(1, count / len(known)))  # under normal noise
    if share < max(1 / 3, 2 * usual):
        return []
    text = (
        f"{counted(count, 'row')} of {len(known):,} make {share:.0%} of the validation error. Another sample could "
        "have more such rows or none, so the headline is less sure than its ± says. MAE is steadier."
    )
    rows = problem.rows[worst[np.argsort(-losses[worst])]]
    return [Finding("few_rows_dominate", (problem.target.name,), text, rows=tuple(rows[:1000].tolist()))]


def known_subject(table: Table, problem: Problem) -> str | None:
    """A subject whose rows are on both sides of the folds, so that the error holds for no new one."""
    found = subjects(table, problem.target.name)
    return found[0] if found and not problem.plan.splitter.subject and problem.features != found[:1] else None


def _groups_kept(table: Table, spec: Spec, problem: Problem) -> Iterator[Finding]:
    plan, target = problem.plan, problem.target.name
    if not (groups := plan.splitter.groups) or spec.group is not None:
        return
    counts = f"The {len(plan.rows):,} rows are"
    if (column := groups.column) is None:
        text = f"{counts} copies of {plan.group_count:,}. Copies stay together, so none vouches for another."
        yield Finding("copied_rows", (), text, (Remedy("They are separate cases", {"group": False}),), is_note=True)
        return
    text = f"{counts} from {plan.group_count:,} {groups.plural} ({column}), so they are not independent. "
    if not plan.splitter.follows_time:
        text += f"The error is for new {groups.plural}. "
    remedies: tuple[Remedy, ...] = ()
    fit = rough_fit(table, target, problem.features, problem.rows, enough_for_pairs(len(table)))
    repeats = len(plan.rows) >= 2 * plan.group_count
    if fit and repeats and table.kinds[column] is not Kind.TEXT and not is_constant_within(table, target, column):
        share, chance = clustering(fit.residuals, groups.codes[fit.rows])
        if chance < ALPHA and share > 0.1:
            text += (
                f"For known {groups.plural}, {column} as a feature would take about {share:.0%} off the squared error."
            )
            # What never changes within a subject could no longer be told from it.
            settings = {
                "features": [*(n for n in problem.features if not is_constant_within(table, n, column)), column]
            }
            terms = reshaped(fixed_terms(table, problem, spec.terms), Shape(column, "category"))
            labels = {"terms": terms} if table.kinds[column] is Kind.NUMBER else {}
            remedies = (Remedy(f"Predict for known {groups.plural}", settings | labels),)
    yield Finding("grouped", (column,), text.strip(), remedies, is_note=True)


def _groups_split(table: Table, spec: Spec, problem: Problem) -> Iterator[Finding]:
    if (subject := known_subject(table, problem)) and not problem.plan.splitter.follows_time:
        whom, others = names.plural(subject), [name for name in problem.features if name != subject]
        text = (
            f"Rows of one {subject} are on both sides of each fold, so the error is for known {whom}. "
            "For new ones it may be much larger."
        )
        settings = {"group": None, "features": others} if spec.features else {"group": None}
        yield Finding("groups_split", (subject,), text, (Remedy(f"Judge on new {whom}", settings),))
    elif spec.group is False and find_copies(table) is not None:
        text = "Many rows are exact copies of others. They vouch for each other, so the errors are too small."
        yield Finding("groups_split", (), text, (Remedy("Keep copies together", {"group": None}),))


def _row_numbers(table: Table, spec: Spec, problem: Problem) -> Iterator[Finding]:
    if found := [name for name in table.names[:3] if name in problem.features and holds_row_numbers(table, name)]:
        others = [name for name in problem.features if name not in found]
        text = f"{listed(found)} holds saved row numbers, which say nothing of new rows, and may give the target away."
        yield Finding(
            "row_numbers", tuple(found), text, (Remedy("Leave it out", {"features": others}),) if others else ()
        )


def _clock_left_out(table: Table, spec: Spec, problem: Problem) -> Iterator[Finding]:
    clock, target = problem.plan.splitter.clock, problem.target.name
    if not clock or clock.column in problem.features or table.kinds[clock.column] not in (Kind.NUMBER, Kind.DATE):
        return
    without, timed = (rough_fit(table, target, [*own, *problem.features], problem.rows) for own in ([], [clock.column]))
    if without and timed and len(timed.rows) >= 20 and timed.unexplained < 0.6 * without.unexplained > 1e-12:
        text = (
            f"{target} drifts with {clock.column}, which is no feature. Any feature that drifts too takes the credit."
        )
        remedy = Remedy(f"Add {clock.column}", {"features": [clock.column, *problem.features]})
        yield Finding("clock_left_out", (clock.column,), text, (remedy,))


def _dropped_rows_differ(table: Table, spec: Spec, problem: Problem) -> Iterator[Finding]:
    """Rows with missing cells are then no random sample, and the fit speaks only of the complete ones."""
    target, plan = table.column(problem.target.name), problem.plan
    if len(plan.rows) + len(plan.held_out) == len(table.kept):
        return
    is_dropped = np.isfinite(y := table.values(target.name)) & ~table.is_out
    is_dropped[plan.rows] = is_dropped[plan.held_out] = False
    dropped, used = y[is_dropped], y[plan.rows]
    if len(dropped) < 5:
        return
    for level in np.unique(used)[:30].tolist() if target.levels else [None]:
        own, others = (values if level is None else values == level for values in (dropped, used))
        gap, spread = abs(own.mean() - others.mean()), np.concatenate([own, others]).std()
        error = max(spread, own.std()) * np.sqrt(1 / len(own) + 1 / len(others))
        if gap > 0.2 * spread and 2 * special.ndtr(-gap / error) < ALPHA / max(len(target.levels) - 1, 1):
            how = f"averages {number(own.mean(), 3)} in them, against {number(others.mean(), 3)}"
            if level is not None:
                how = f"is {target.text(level)} in {own.mean():.0%} of them, against {others.mean():.0%}"
            text = (
                f"The {len(dropped):,} rows left out for missing cells are unlike the rest: {target.name} {how}. "
                "The fit holds for complete rows only."
            )
            ways = (Remedy("Use a forest, which keeps them", {"model": "forest"}),) if spec.uses("missing") else ()
            yield Finding("dropped_rows_differ", (target.name,), text, ways)
            return


def _rare_classes(table: Table, spec: Spec, problem: Problem) -> Iterator[Finding]:
    if not (labels := problem.target.labels):
        return
    target, plan = problem.target.name, problem.plan
    counts = np.bincount(problem.observed.astype(int), plan.weights if plan.is_aggregated else None, len(labels))
    if len(rare := np.flatnonzero((counts < RARE) & ((counts < counts.max() / 3) | (counts < 3)))):
        named = listed(f"{labels[code]} ({counted(int(counts[code]), 'case')})" for code in rare)
        text = (
            f"{target} has too few examples of {named} to learn from or to be judged on. They are fitted all the same."
        )
        yield Finding("rare_class", (target,), text)
    least = np.where(counts >= RARE, counts, counts.max()).argmin()
    if counts.max() > 4 * max(counts[least], RARE) and spec.threshold == 0.5:
        text = (
            f"The classes of {target} are unbalanced: {counts.max() / counts.sum():.1%} are {labels[counts.argmax()]} "
            f"and {counts[least] / counts.sum():.1%} are {labels[least]}. "
            "Read the AUC and each class's error, not the total."
        )
        event = getattr(problem.family, "event", 1)
        share = float(
            f"{counts[event] / counts.sum():.2g}" if event == least else round(counts[event] / counts.sum(), 4)
        )
        even = (Remedy("Weigh both classes alike", {"threshold": share}),) if len(labels) == 2 else ()
        yield Finding("unbalanced_classes", (target,), text, even)


def _family(table: Table, spec: Spec, problem: Problem) -> Iterator[Finding]:
    """A target or a column that asks to be used another way."""
    target, family = problem.target.name, problem.family
    if not family.target.levels and holds_two_values(table, target):
        text = f"{target} has only two values. As classes it would get probabilities, which stay between 0 and 1."
        yield Finding("two_values", (target,), text, (AS_CLASSES,))
    if not spec.weights and (counts := likely_frequencies(table, target)) in problem.features:
        text = f"{counts} looks like the number of cases that each row stands for, but it is used as a feature."
        yield Finding("counted_rows", (str(counts),), text, (Remedy("Use it as the weights", {"weights": counts}),))
    if family.key == "poisson" and not family.exposure:
        rows = problem.rows[problem.sample(2000)]
        for name in problem.features[:50]:
            values = table.values(name)[rows]
            if not can_be_exposure(table, name, target) or not 0 < 10 * values.min() < values.max() or len(rows) < 20:
                continue
            fifths = np.array_split(np.argsort(values), 5)
            rates = np.array([problem.y[rows[own]].sum() / values[own].sum() for own in fifths])
            if rates.max() < 2 * rates.min() and values[fifths[-1]].mean() > 8 * values[fifths[0]].mean():
                text = f"{target} grows in proportion to {name}. As the exposure, it would give ratios of rates."
                yield Finding("exposure", (name,), text, (Remedy(f"Use {name} as the exposure", {"exposure": name}),))
                return


def _codes(table: Table, spec: Spec, problem: Problem) -> Iterator[Finding]:
    target = problem.target.name
    if not problem.target.levels and holds_classes(table, target):
        text = f"{target} looks like codes for classes, but is predicted as an amount."
        yield Finding("codes", (target,), text, (AS_CLASSES,))
    coded, labels = coded_among(table, target, problem.features), problem.labels(table)
    if amounts := tuple(name for name in coded if name not in labels and shape_of(spec.terms, name).form == "line"):
        text = f"The whole numbers of {listed(amounts)} look like codes, but are fitted as amounts."
        yield Finding(
            "codes",
            amounts,
            text,
            (Remedy("Fit as labels", {"terms": reshaped(spec.terms, *(Shape(name, "category") for name in amounts))}),),
        )
    if chosen := tuple(name for name in coded if name in labels):
        text = f"Fitted the whole numbers of {listed(chosen)} as labels."
        yield Finding(
            "codes",
            chosen,
            text,
            (Remedy("Fit as amounts", {"terms": reshaped(spec.terms, *map(Shape, chosen))}),),
            is_note=True,
        )
