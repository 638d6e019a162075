"""The findings that a linear model's residuals show."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from fitscope.analysis.finding import ALPHA, Finding
from fitscope.analysis.linear import evidence, serial
from fitscope.analysis.linear.influence import ALL_LEVERAGE, could_pull, influence
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.rough import clustering
from fitscope.analysis.spec import MOST_DEGREE
from fitscope.data.curves import periods, seasons
from fitscope.data.kinds import Kind
from fitscope.data.roles.clocks import is_time
from fitscope.data.roles.values import without_trend
from fitscope.data.shapes import Shape, adding, reshaped
from fitscope.errors import Remedy
from fitscope.wording import listed, number


def correlated_in_time(result: LinearResult) -> Iterator[Finding]:
    found, splitter = serial.in_time(result), result.plan.splitter
    if not found or found.chance > ALPHA or found.correlation < 0.15 or splitter.subject:
        return
    text = (
        f"Residuals follow each other along {found.clock or 'the rows'} (correlation {found.correlation:.2f}), "
        "so the rows hold less evidence than their number suggests."
    )
    if is_allowed_for := result.spec.uses("covariance") and result.spec.covariance in (None, "hac"):
        text += " The standard errors and bands allow for it."
    if found.correlation > 0.9:
        text += " This is close to a random walk, in which a trend can be pure chance."
    column = found.clock.column if found.clock else None
    ordered = Remedy("Validate in order", {"validation": "ordered", "order_by": column})
    remedies = () if splitter.follows_time else (ordered,)
    is_note = splitter.follows_time and found.correlation <= 0.9 and (is_allowed_for or result.is_penalised)
    yield Finding("correlated_in_time", (column or result.problem.target.name,), text, remedies, is_note=is_note)


def season_left(result: LinearResult) -> Iterator[Finding]:
    clock, problem = result.plan.splitter.clock, result.problem
    if (
        not clock
        or result.table.kinds[name := clock.column] is not Kind.DATE
        or (season := Shape(name, "season"),) in result.effects
    ):
        return
    sample = problem.sample(20_000)
    days, residuals = result.table.values(name)[problem.rows[sample]], result.residuals[sample] / result.spread
    order = np.argsort(days)[: np.count_nonzero(~np.isnan(days))]
    days, residuals = days[order], without_trend(residuals[order])
    for unit in dict.fromkeys(getattr(own, "unit", "month") for own in seasons(name, np.unique(days))):
        period = periods(days, unit).astype(int)
        # Neighbours are alike in any case, so each stretch of one month or day counts once.
        starts = np.flatnonzero(np.diff(period, prepend=-1) | np.diff(np.floor(days / 365.25), prepend=0).astype(int))
        share, chance = clustering(
            np.add.reduceat(residuals, starts) / np.diff(starts, append=len(days)), period[starts]
        )
        if chance < ALPHA / 3 and share > 0.05:
            text = f"The residuals rise and fall with the {unit} of {name}: the model misses a season."
            terms = (
                adding(result.spec.terms, (season,)) if name in problem.features else (*result.spec.terms, str(season))
            )
            features = {} if name in problem.features else {"features": [*problem.features, name]}
            yield Finding(
                "season", (name,), text, (Remedy("Add the season", {"terms": terms} | features, is_cure=True),)
            )
            return


def influential(result: LinearResult) -> Iterator[Finding]:
    problem, pulling = result.problem, np.zeros(0, int)
    is_sparse = not result.is_penalised or np.count_nonzero(result.sizes) < len(problem.rows) / 4
    if len(result.outputs) == 1 and is_sparse and could_pull(result, 0.1):
        pull = influence(result)
        suspects, df_resid = np.flatnonzero(pull.cook > 0.1), pull.df_resid
        inner = pull.studentised[suspects] ** 2
        t = np.sqrt(inner * (df_resid - 1) / np.maximum(df_resid - inner, 1e-12))  # as if the row had not been fitted
        chance = 2 * special.stdtr(df_resid - 1, -t)
        cook = pull.cook[suspects]
        # A row far out pulls the fit through itself, and so can look like no outlier at all.
        is_named = ((cook > 1) & (chance < ALPHA)) | (cook > max(1, 30 / df_resid))
        is_named |= (chance < ALPHA / len(pull.cook)) & (cook > (0.5 if result.family.likelihood else 0))
        pulling = suspects[cook >= cook[is_named].min()] if is_named.any() else pulling
        if len(pulling):
            most = f"{'up to ' if len(pulling) > 1 else ''}{number(pull.cook[pulling].max(), 2)}"
            fault = f"far more pull on the fit than the others (Cook's distance {most})"
            yield _about_rows(result, pulling[np.argsort(-pull.cook[pulling])], fault, _huber(result))
        if len(alone := np.flatnonzero(pull.leverage > ALL_LEVERAGE)):
            own = "itself" if len(alone) == 1 else "themselves"
            fault = f"a term to {own}, as the only row of a level does, so the fit cannot be tested there"
            yield replace(_about_rows(result, alone, fault), is_note=True)
            pulling = np.append(pulling, alone)
    misses = result.plan.weighted(np.nan_to_num(result.honest_losses))
    if np.count_nonzero(misses) >= 20 and misses.max() > 0.8 * misses.sum() and misses.argmax() not in pulling:
        yield _about_rows(
            result, np.argmax(misses, keepdims=True), f"{misses.max() / misses.sum():.0%} of the validation error"
        )


def _about_rows(result: LinearResult, positions: np.ndarray, fault: str, more: tuple[Remedy, ...] = ()) -> Finding:
    rows, one = result.problem.rows[positions], len(positions) == 1
    them = "it" if one else "them"
    text = f"{'Row' if one else 'Rows'} {listed(rows + 1)} {'has' if one else 'have'} {fault}. Check {them} for errors."
    leave = Remedy(f"Leave {them} out", leave_out=tuple(rows.tolist()))
    return Finding("influential", (result.problem.target.name,), text, (leave, *more), leave.leave_out)


def _huber(result: LinearResult) -> tuple[Remedy, ...]:
    offered = result.spec.uses("robust") and not result.spec.robust
    return (Remedy("Show a robust fit", {"robust": True}),) if offered else ()


def _logarithm(result: LinearResult) -> tuple[Remedy, ...]:
    """Beside features that span orders of magnitude, the target's logarithm alone would make a wild exponential."""
    problem, observed = result.problem, result.problem.observed
    if result.spec.log_target or observed.min() <= 0 or observed.max() <= 3 * observed.min():
        return ()
    low, high = problem.domain.low, problem.domain.high
    vast = [
        at for at in result.ranked_features()[:10] if not problem.columns[at].levels and 0 < 100 * low[at] < high[at]
    ]
    names = [problem.features[at] for at in vast if problem.typical[at] < high[at] / 5]
    if not names or result.spec.terms:
        return (Remedy("Predict its logarithm", {"log_target": True}, is_cure=True),)
    settings = {"log_target": True, "terms": reshaped((), *(Shape(name, "log") for name in names))}
    return (Remedy(f"Log it and {listed(names, 1)}", settings, is_cure=True),)


def _against(result: LinearResult) -> list[tuple[str | None, np.ndarray, np.ndarray, np.ndarray]]:
    """The residuals and root weights beside each leading number, and beside the fitted values (named None)."""
    problem, sample = result.problem, result.problem.sample(20_000)
    residuals = result.residuals[sample] / result.spread
    numeric = [index for index in result.ranked_features() if problem.columns[index].kind is not Kind.CATEGORY][:50]
    rows = problem.rows[sample]
    along: list[tuple[str | None, np.ndarray]] = [
        (problem.features[index], problem.values[index][rows]) for index in numeric
    ]
    is_more = (len(problem.columns) > 1 or not numeric) and not result.family.likelihood
    along += [(None, result.fitted[sample])] if is_more else []
    roots = np.ones(len(sample)) if result.working_weights is None else np.sqrt(result.working_weights[sample])
    known: list[tuple[str | None, np.ndarray, Any]] = [
        (name, x, ~np.isnan(x) if np.isnan(x.sum()) else slice(None)) for name, x in along
    ]
    return [(name, x[at], residuals[at], roots[at]) for name, x, at in known if len(x[at]) >= 8 and np.ptp(x[at])]


def curvature(result: LinearResult) -> Iterator[Finding]:
    """A polynomial over time has a finding of its own, which this one would contradict."""
    degree, curved = result.spec.degree, []
    pairs = [
        pair
        for pair in result.kept(_against, partial(_against, result))
        if not (degree > 1 and pair[0] and is_time(result.table, pair[0]))
    ]
    for name, x, residuals, roots in pairs:
        covered = degree if name else 1
        powers = np.polynomial.legendre.legvander(2 * (x - x.min()) / np.ptp(x) - 1, covered + 2)
        basis, triangle = np.linalg.qr(powers * (roots / roots.max())[:, None])
        if len(x) < covered + 6:
            continue
        bends = basis[:, covered + 1 :][:, np.abs(triangle.diagonal()[covered + 1 :]) > 1e-8]
        explained, total = (residuals @ bends) ** 2, residuals @ residuals
        if explained.sum() > (0.01 if result.problem.target.levels else 0.03) * total:
            chance = special.betaincc(len(explained) / 2, (len(x) - covered - 3) / 2, min(explained.sum() / total, 1))
            # A few large residuals at one end, as with fanning, must not pass for a bend.
            steady = (explained / (residuals**2 @ bends**2)).max() > 4
            if chance < ALPHA / len(pairs) and steady:
                curved.append((name, 1 if explained[0] > 0.2 * explained.sum() else 2))
    if curved:
        names = tuple(name for name, _ in curved if name)
        text = f"The residuals still bend with {listed(names) or 'the fitted values'}: the model misses some curvature."
        higher = degree + max(step for _, step in curved)
        remedy = Remedy(f"Use degree {higher}", {"degree": higher})
        if not names:
            remedy = Remedy("Add interactions", {"interactions": True})
        elif len(result.problem.columns) > 1 or result.spec.terms or higher > 2:
            terms = reshaped(result.spec.terms, *(Shape(name, "spline") for name in names[:3]))
            plainer = {"degree": 1} if degree > 1 and len(result.problem.columns) == 1 else {}
            remedy = Remedy(f"Fit a curve to {listed(names[:3])}", {"terms": terms} | plainer)
        useful = (
            higher <= MOST_DEGREE
            and remedy.settings.get("terms") != result.spec.terms
            and (names or not result.spec.interactions)
        )
        in_time = [name for name in names if is_time(result.table, name)]
        if is_trend := bool(names) and len(in_time) == len(names):
            text = f"The trend along {listed(names)} is not straight. A curve would describe it, but not forecast it."
        remedies: tuple[Remedy, ...] = (replace(remedy, is_cure=True),) if useful and not in_time else ()
        if remedies and remedy.settings.keys() == {"degree"}:  # a parabola may be far from enough
            remedies += (Remedy("Fit a spline", {"terms": reshaped((), Shape(names[0], "spline"))}, is_cure=True),)
        yield Finding("curvature", names or (result.problem.target.name,), text, remedies, is_note=is_trend)


def fanning(result: LinearResult) -> Iterator[Finding]:
    pairs, fans = result.kept(_against, partial(_against, result)), []
    for name, x, residuals, _ in pairs:
        size, third = np.abs(residuals), (len(x) - 1) // 3
        lower, upper = np.sort(x)[[third, -1 - third]]
        low, high = size @ (below := x <= lower) / below.sum(), size @ (above := x >= upper) / above.sum()
        if max(low, high) > 1.5 * min(low, high):
            r = np.corrcoef(pd.Series(x).rank(), pd.Series(size).rank())[0, 1]
            if special.betaincc(0.5, (len(x) - 2) / 2, r**2) < ALPHA / len(pairs):
                fans.append((abs(r), r > 0, name))
    if fans:
        _, widens, name = max(fans, key=lambda fan: fan[0])
        target = result.problem.target.name
        text = (
            f"The residuals of {target} fan {'out' if widens else 'in'} as {name or 'the fitted value'} rises, "
            "so some rows are predicted much more closely than others."
        )
        yield Finding("fanning", (target, name) if name else (target,), text, _logarithm(result) if widens else ())


def overdispersed(result: LinearResult) -> Iterator[Finding]:
    ratio, chance = evidence.dispersion(result)
    if chance < ALPHA and ratio > 1.25 and not result.plan.splitter.subject:
        text = f"{result.spec.target} varies {number(ratio, 2)} times as much as Poisson counts would."
        if is_allowed_for := result.spec.uses("covariance") and result.spec.covariance != "classical":
            text += " The standard errors allow for it."
        yield Finding("overdispersed", (result.problem.target.name,), text, is_note=is_allowed_for)


def heavy_tails(result: LinearResult) -> Iterator[Finding]:
    z = (result.residuals - result.residuals.mean()) / (result.residuals.std() or 1)
    n, kurtosis = len(z), float((z**2) @ (z**2)) / len(z)
    if n >= 20 and kurtosis > 4 and _kurtosis_z(kurtosis, n) > -special.ndtri(ALPHA):
        target = result.problem.target.name
        text = f"Large misses of {target} are commoner than the intervals assume: the residuals have heavy tails."
        skewed = (z**2) @ z / n > 1
        yield Finding("heavy_tails", (target,), text, _huber(result) + (_logarithm(result) if skewed else ()))


def _kurtosis_z(kurtosis: float, n: int) -> float:
    """Anscombe and Glynn's transformation to a standard normal."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    x = (kurtosis - 3 * (n - 1) / (n + 1)) / np.sqrt(variance)
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9)) * np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    return float((1 - 2 / (9 * a) - np.cbrt((1 - 2 / a) / (1 + x * np.sqrt(2 / (a - 4))))) / np.sqrt(2 / (9 * a)))
