"""The findings of linear models.

A test must pass two bars: chance must explain it less than once in 200 clean tables, and it must be large enough to
matter, since with a million rows everything is significant.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from fitscope.analysis.finding import ALPHA, GIVEN_AWAY, Finding
from fitscope.analysis.linear import evidence, replicates, serial
from fitscope.analysis.linear.influence import ALL_LEVERAGE, correlations, could_pull, influence, precision
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.rough import clustering
from fitscope.analysis.spec import MOST_DEGREE
from fitscope.data.curves import periods, seasons
from fitscope.data.kinds import Kind
from fitscope.data.roles.clocks import is_time
from fitscope.data.roles.values import without_trend
from fitscope.data.shapes import Shape, adding, reshaped
from fitscope.errors import NotApplicable, Remedy
from fitscope.linear.ols import LeastSquares
from fitscope.progress import steps
from fitscope.wording import counted, listed, number

HIGH_VIF = 10
RIDGE = Remedy("Use ridge", {"model": "ridge", "penalty": "min"}, is_cure=True)
LASSO = Remedy("Use lasso", {"model": "lasso", "penalty": "min"}, is_cure=True)
Check = Callable[[LinearResult], Iterator[Finding]]


def of_any_linear_model(result: LinearResult) -> list[Finding]:
    findings: list[Finding] = []
    for check in steps("Checking the fit", list(checks_for(result))):
        with suppress(NotApplicable):
            findings += check(result)
    return findings


def checked(result: LinearResult) -> list[str]:
    return list(filter(None, checks_for(result).values()))


def checks_for(result: LinearResult) -> dict[Check, str]:
    """Those that apply, each with what it looks for if that is worth saying."""
    # A tuned penalty is the cure for overfitting, so such a fit is not checked for it.
    checks: dict[Check, str] = {} if result.spec.is_tuned else {_overfitting: "overfitting"}
    checks |= {_wild_between_values: "", _polynomial_over_time: ""}
    can_overlap = len(result.problem.columns) > 1 and len(result.design.basis.source) <= min(
        len(result.problem.rows) - 3, 1000
    )
    checks |= {_collinear: "overlapping columns"} if result.on_overlap and can_overlap else {}
    if serial.is_perfect(result):
        return checks | {_exact: ""}
    if len(result.problem.rows) < 8:
        return checks
    is_single, family = len(result.outputs) == 1, result.family.key
    checks |= {_correlated_in_time: ""}
    checks |= {} if result.plan.is_aggregated else {_influential: "outliers" if is_single else ""}
    checks |= {_season_left: "", _curvature: "curves"} if is_single else {}
    checks |= {_fanning: "uneven spread", _heavy_tails: "heavy tails"} if family == "gaussian" else {}
    return checks | ({_overdispersed: "extra variation"} if family == "poisson" else {})


def inestimable(result: LinearResult, path: LeastSquares) -> list[Finding]:
    terms, names = result.design.basis, result.term_names
    rows, kept = len(result.problem.rows), set(path.terms.tolist())
    lost = [term for term in range(len(terms)) if term not in kept]
    if len(kept) + result.spec.intercept >= rows and not result.plan.is_aggregated:
        text = (
            f"There are {counted(len(terms), 'term')} and only {counted(rows, 'row')}, so the fit passes through "
            f"every row and learns nothing general. No standard error can be estimated"
            + (f", and {counted(len(lost), 'term')} had to be left out." if lost else ".")
        )
        return [Finding("too_few_rows", _columns(result, lost or sorted(kept)), text, (RIDGE, LASSO))]
    if not lost:
        return []
    causes = [
        f"{names[term]} follows exactly from {listed(names[other] for other in path.spanned_by[term])}"
        if len(path.spanned_by.get(term, ()))
        else f"{names[term]} is constant"
        for term in lost
    ]
    involved = [*lost, *(other for others in path.spanned_by.values() for other in others)]
    text = f"{'; '.join(causes[:3])}{'; and so on' if len(causes) > 3 else ''}. "
    text += f"The fit does without {listed(names[term] for term in lost)}. Its predictions are unaffected, "
    text += "but the effects of these terms cannot be told apart."
    return [Finding("redundant", _columns(result, involved), text, (RIDGE, LASSO))]


def classical_errors(result: LinearResult, called_for: str) -> list[Finding]:
    """For a fit that was told to use weaker errors, against the evidence. A weak sign of it is not worth a finding."""
    sign = _correlated_in_time if called_for == "hac" else _fanning if not result.family.likelihood else _overdispersed
    if called_for != "cluster" and ((result.problem.target.levels and called_for == "hc3") or not any(sign(result))):
        return []
    why = {"cluster": "come in groups", "hac": "follow each other in time", "hc3": "differ in spread"}[called_for]
    text = f"The rows {why}, which the chosen standard errors do not allow for. The p values mislead."
    better = Remedy("Go by the evidence", {"covariance": None})
    return [Finding("classical_errors", (result.problem.target.name,), text, (better,))]


def _columns(result: LinearResult, terms: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for term in terms for name in result.design.basis[term].features))


def _exact(result: LinearResult) -> Iterator[Finding]:
    size = result.sizes
    used = np.flatnonzero(size > 1e-8 * size.max())
    if len(columns := _columns(result, used)) > 1 and len(used) < len(result.problem.rows) / 3:
        text = (
            f"{result.spec.target} follows exactly from {listed(columns)}, which give it away: "
            "the fit has found the formula that made it."
        )
        yield Finding(GIVEN_AWAY, columns, text)


def _collinear(result: LinearResult) -> Iterator[Finding]:
    """Between columns. The powers of one number, or the dummies of one category, are expected to overlap."""
    source, rows = result.design.basis.source, len(result.problem.rows)
    high = HIGH_VIF * max((rows - 1) / (rows - len(source)) / 2, 1)  # with few rows, chance alone inflates
    kept = result.estimable[result.estimable < len(source)]  # redundant terms have a finding of their own
    correlation, source = correlations(result, len(source))[np.ix_(kept, kept)], source[kept]
    if len(kept) < 2:
        return
    inverse = precision(correlation)
    inflation = inverse.diagonal() / precision(correlation * (source[:, None] == source)).diagonal()
    if inflation.max() < high or not result.sizes[kept[inflation >= high]].any():
        return
    worst = int(inflation.argmax())
    partner = int((np.abs(inverse[worst]) * (source != source[worst])).argmax())
    columns = _columns(result, kept[np.union1d(np.flatnonzero(inflation >= high), [partner])])
    how = "nearly" if inflation.max() < 1e10 else "exactly"
    text = f"{listed(columns)} carry {how} the same information, so {result.on_overlap}."
    yield Finding(
        "collinear", columns, text, (replace(RIDGE, settings={"model": "ridge"}) if result.spec.is_tuned else RIDGE,)
    )


def _overfitting(result: LinearResult) -> Iterator[Finding]:
    spec, family, plan, training = result.spec, result.family, result.plan, result.training_error
    rows, used = len(result.problem.rows), np.count_nonzero(result.standardised)
    # With few terms the cause is something else, such as drift over time.
    if not (result.design.basis.products or (used > 2 and rows < 15 * used)):
        return
    if result.falls_off(unseen := plan.score(family.deviances(result.problem.observed, result.honest)).error):
        ratio = (unseen / training) ** (1 if family.likelihood else 0.5) if training > 1e-9 * unseen else None
        how = f"errs {number(ratio, 2)} times as much on new rows as on its own" if ratio else "fits only its own rows"
        text = f"The model {how}: it is overfitting {spec.target}."
        remedies = [_lower_degree(result)] if spec.degree > 1 else []
        remedies += (
            [Remedy("Use the best λ", {"penalty": "min"}, is_cure=True)] if result.is_penalised else [RIDGE, LASSO]
        )
        yield Finding("overfitting", (result.problem.target.name,), text, tuple(remedies))


def _lower_degree(result: LinearResult) -> Remedy:
    """No cure, since folds that a wild curve fools would speak against it."""
    return Remedy("Lower the degree", {"degree": max(result.spec.degree // 2, 1)})


def _wild_between_values(result: LinearResult) -> Iterator[Finding]:
    if name := replicates.wild_along(result):
        text = (
            f"Between the values of {name} that the rows have, this curve cannot be trusted, and rows at one value "
            f"vouch for each other in validation: it is overfitting {result.spec.target}."
        )
        lower = _lower_degree(result)
        if result.spec.degree == 1:
            lower = Remedy("Use a spline", {"terms": reshaped(result.spec.terms, Shape(name, "spline"))})
        yield Finding("overfitting", (result.problem.target.name, name), text, (lower,))


def _polynomial_over_time(result: LinearResult) -> Iterator[Finding]:
    if result.spec.degree > 1:
        splitter = result.plan.splitter
        clock = splitter.clock.column if splitter.follows_time and splitter.clock else None
        powered = {term.features[0] for term in result.design.basis.products if len(term.features) == 1}
        names = tuple(n for n in result.problem.features if n in powered and (n == clock or is_time(result.table, n)))
        if names:
            text = f"A polynomial in {listed(names)} describes the past, but shoots off if it is carried far ahead."
            straight = Remedy("Use a straight line", {"degree": 1}, is_cure=splitter.follows_time)
            yield Finding("polynomial_over_time", names, text, (straight,))


def _correlated_in_time(result: LinearResult) -> Iterator[Finding]:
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


def _season_left(result: LinearResult) -> Iterator[Finding]:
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


def _influential(result: LinearResult) -> Iterator[Finding]:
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


def _curvature(result: LinearResult) -> Iterator[Finding]:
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


def _fanning(result: LinearResult) -> Iterator[Finding]:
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


def _overdispersed(result: LinearResult) -> Iterator[Finding]:
    ratio, chance = evidence.dispersion(result)
    if chance < ALPHA and ratio > 1.25 and not result.plan.splitter.subject:
        text = f"{result.spec.target} varies {number(ratio, 2)} times as much as Poisson counts would."
        if is_allowed_for := result.spec.uses("covariance") and result.spec.covariance != "classical":
            text += " The standard errors allow for it."
        yield Finding("overdispersed", (result.problem.target.name,), text, is_note=is_allowed_for)


def _heavy_tails(result: LinearResult) -> Iterator[Finding]:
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
