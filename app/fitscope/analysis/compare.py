"""Models side by side, on the same rows and the same folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitscope.analysis import checks
from fitscope.analysis.linear.result import LinearResult, nested_predictions
from fitscope.analysis.metrics import Score, losses, score_of
from fitscope.analysis.models import start
from fitscope.analysis.overview import in_units
from fitscope.analysis.plot_data.degrees import degree_errors, ladder
from fitscope.analysis.result import Listing, Result
from fitscope.analysis.spec import MODELS, Spec
from fitscope.data.table import Table
from fitscope.errors import InputError, NotApplicable
from fitscope.wording import counted, listed

FOLD_SETTINGS = ("validation", "order_by", "folds", "holdout", "seed")
UNKNOWN = Score(np.nan)


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    pin: int | None = None  # its position among the pinned models; None for the baseline
    spec: Spec | None = None  # as it was pinned
    result: Result | None = None
    nested: bool = False
    score: Score = UNKNOWN  # RMSE or error rate
    behind: Score = UNKNOWN  # how far behind the best, with the standard error of that difference


@dataclass(frozen=True)
class Comparison:
    entries: list[Entry]  # the best first
    skipped: dict[int, str]  # the pinned models that could not take part, with the reason
    classifies: bool
    basis: str

    def listing(self) -> Listing:
        entries = self.entries
        columns = {
            "error rate" if self.classifies else "RMSE": [entry.score.error for entry in entries],
            "behind best": [entry.behind.error for entry in entries],
            "± (1 SE)": [entry.behind.standard_error for entry in entries],
            "verdict": [_verdict(entry, entries[0]) for entry in entries],
        }
        return Listing("model", [entry.name for entry in entries], columns, note=self.basis)


def compare(table: Table, current: Spec, pins: Sequence[Spec]) -> Iterator[Comparison]:
    """Score `pins` by the folds of `current`, on the rows that all of them can use. Yields after each model."""
    skipped: dict[int, str] = {}
    specs = {pin: spec.but(**{name: getattr(current, name) for name in FOLD_SETTINGS}) for pin, spec in enumerate(pins)}
    results = _started(table, specs, current, skipped)
    used = np.zeros(len(table), int)
    for result in results.values():
        used[result.problem.rows] += 1
        used[result.problem.plan.held_out] += 1
    if ((used > 0) & (used < len(results))).any():
        specs = {pin: specs[pin].but(features=result.problem.features) for pin, result in results.items()}
        results = _started(table.leaving_out(used < len(results)), specs, current, skipped)
    if not results:
        raise NotApplicable(" ".join(dict.fromkeys(skipped.values())) or "Pin a fit, or try all, to compare models.")

    problem = next(iter(results.values())).problem
    guess = "the commonest class" if problem.classifies else "the mean"
    scored = {Entry(f"Baseline: {guess}"): losses(problem.observed, checks.baseline(problem))}
    for pin, result in results.items():
        try:
            predictions, nested = _predictions(result)
            scored[Entry(name_of(result), pin, pins[pin], result, nested)] = losses(problem.observed, predictions)
        except InputError as error:
            skipped[pin] = str(error)
        basis = f"On the same {counted(len(problem.rows), 'row')}, by {problem.plan.describe()}."
        yield Comparison(_ranked(scored, problem.classifies), dict(skipped), problem.classifies, basis)


def all_models(result: Result) -> list[Spec]:
    """One of each kind for the target and features of `result`. For classes, forests of different m and depth."""
    spec = result.spec.but(degree=1, interactions=False, penalty="min", ridge_penalty=0, robust=False)
    if result.problem.classifies:
        forest, count = spec.but(m=None, max_depth=None), len(result.problem.columns)
        return [forest, forest.but(max_depth=3), *(forest.but(m=m) for m in sorted({1, count}) if count > 1)]
    specs = [spec.but(model=model, task="regression" if model == "forest" else None) for model in MODELS]
    try:
        line = start(result.table, specs[0])
        crowded = isinstance(line, LinearResult) and 4 * len(line.design.terms) > len(line.problem.rows)
        polynomial = specs[1 if crowded else 0].but(degree=2)
        specs.insert(3, polynomial.but(degree=_best_degree(start(result.table, polynomial))))
    except (InputError, NotApplicable):
        pass  # these features have no polynomial, and the other four still compare
    return specs


def name_of(result: Result) -> str:
    spec, features = result.spec, result.problem.features
    changed = {name: value for name, value in spec.options().items() if name in ("max_depth", "min_leaf", "min_split")}
    extras = [] if spec.is_linear else [f"{name.replace('_', ' ')} {value}" for name, value in changed.items()]
    chosen = listed(features) if len(features) <= 2 else counted(len(features), "feature")
    return f"{', '.join([result.title, *extras])} on {chosen}"


def _started(table: Table, specs: dict[int, Spec], current: Spec, skipped: dict[int, str]) -> dict[int, Result]:
    results: dict[int, Result] = {}
    for pin, spec in specs.items():
        try:
            if spec.target != current.target:
                raise InputError(f"A pinned {MODELS[spec.model]} predicts {spec.target}, not {current.target}.")
            result = start(table, spec)
            if any(other.problem.classifies != result.problem.classifies for other in results.values()):
                raise InputError(f"A pinned {MODELS[spec.model]} has another task than the rest.")
            results[pin] = result
        except InputError as error:
            skipped[pin] = str(error)
    return results


def _best_degree(result: Result) -> int:
    """Of the curved ones."""
    assert isinstance(result, LinearResult)
    errors = degree_errors(result)
    return int(errors.degrees[1:][np.argmin(errors.validation[1:])])


def _predictions(result: Result) -> tuple[np.ndarray, bool]:
    """A degree that is the best by these same folds counts as tuned, however it was reached."""
    if isinstance(result, LinearResult) and len(result.design.terms.products) and result.spec.degree > 1:
        candidates = ladder(result)[1:]
        if len(candidates) > 1 and result.spec.degree == _best_degree(result):
            return nested_predictions(candidates), True
    return result.cross_validated, result.spec.is_tuned


def _ranked(scored: dict[Entry, np.ndarray], classifies: bool) -> list[Entry]:
    known = ~np.isnan(list(scored.values())).any(axis=0)
    ranked = sorted(scored, key=lambda entry: scored[entry][known].sum())
    best, entries = scored[ranked[0]][known], list[Entry]()
    for entry in ranked:
        score, gap = in_units(score_of(scored[entry][known]), classifies), score_of(scored[entry][known] - best)
        # a − b = (a² − b²) / (a + b) turns a gap in MSE into one in RMSE.
        unit = 1 if classifies else (score.error + in_units(score_of(best), False).error) or 1
        behind = Score(gap.error / unit, gap.standard_error / unit if entries else np.nan)
        entries.append(replace(entry, score=score, behind=behind))
    return entries


def _verdict(entry: Entry, best: Entry) -> str:
    if entry is best:
        verdict = "best"
    elif entry.behind.error > 2 * entry.behind.standard_error:
        verdict = "worse"
    else:  # a large gap with a large standard error comes from a few very bad misses
        verdict = "worse on a few rows" if entry.behind.error > 0.5 * best.score.error else "too close to call"
    return verdict + ", nested" * entry.nested
