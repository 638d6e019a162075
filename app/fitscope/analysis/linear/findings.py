"""The findings of linear models.

A test must pass two bars: chance must explain it less than once in 200 clean tables, and it must be large enough to
matter, since with a million rows everything is significant.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.analysis.finding import GIVEN_AWAY, Finding
from fitscope.analysis.linear import replicates, residuals, serial
from fitscope.analysis.linear.influence import correlations, precision
from fitscope.analysis.linear.result import LinearResult
from fitscope.data.roles.clocks import is_time
from fitscope.data.shapes import Shape, reshaped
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
    checks |= {residuals.correlated_in_time: ""}
    checks |= {} if result.plan.is_aggregated else {residuals.influential: "outliers" if is_single else ""}
    checks |= {residuals.season_left: "", residuals.curvature: "curves"} if is_single else {}
    checks |= {residuals.fanning: "uneven spread", residuals.heavy_tails: "heavy tails"} if family == "gaussian" else {}
    return checks | ({residuals.overdispersed: "extra variation"} if family == "poisson" else {})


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
    sign = (
        residuals.correlated_in_time
        if called_for == "hac"
        else residuals.fanning
        if not result.family.likelihood
        else residuals.overdispersed
    )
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
