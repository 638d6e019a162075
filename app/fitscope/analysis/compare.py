"""Models side by side, on the same rows and the same folds."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, cast

import numpy as np

from fitscope.analysis import baseline
from fitscope.analysis.family import Family, Gaussian
from fitscope.analysis.linear.replicates import wild_along
from fitscope.analysis.linear.result import LinearResult, nested_among
from fitscope.analysis.listing import Listing, Measure
from fitscope.analysis.metrics import Score, simplest_best
from fitscope.analysis.models import start
from fitscope.analysis.options import OPTIONS, Stage
from fitscope.analysis.outcome import family_key, plainly
from fitscope.analysis.plot_data.degrees import degree_errors, ladder
from fitscope.analysis.problem import prepare
from fitscope.analysis.registry import KINDS, MOST_REFITS, kind_for
from fitscope.analysis.result import Result
from fitscope.analysis.selection import check_columns, check_target
from fitscope.analysis.shaping import fixed_terms
from fitscope.analysis.spec import LEAVE_ONE_OUT, Spec
from fitscope.analysis.splitting import Plan
from fitscope.analysis.structure import splitter_for
from fitscope.data.shapes import is_plain, spoken
from fitscope.data.table import Table
from fitscope.errors import InputError, NotApplicable
from fitscope.wording import alike, counted, listed

BEHIND = ("behind best", "How much larger this model's error is than the best one's, on the same rows.")
MARGIN = ("give or take", "One standard error of that difference.")
VERDICT = Measure("verdict", "Worse is over two standard errors behind. Of models within 1%, the simplest is best.")
UNKNOWN = Score(np.nan)


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    pin: int | None = None  # its position among the pinned models; None for the baseline
    spec: Spec | None = None  # as it was pinned
    result: Result | None = None
    nested: bool = False
    is_wild: bool = False  # between the few values of a feature, where these folds do not look
    score: Score = UNKNOWN  # RMSE, log loss or deviance
    behind: Score = UNKNOWN  # how far behind the best, with the standard error of that difference


@dataclass(frozen=True)
class Comparison:
    entries: list[Entry]  # the best first
    skipped: dict[int, str]  # the pinned models that could not take part, with the reason
    measure: Measure
    basis: str

    def listing(self) -> Listing:
        entries = self.entries
        columns: dict[str, list[Any]] = {
            self.measure: [entry.score.error for entry in entries],
            Measure(*BEHIND, self.measure.write): [entry.behind.error for entry in entries],
            Measure(*MARGIN, self.measure.write): [entry.behind.standard_error for entry in entries],
            VERDICT: [_verdict(entry, entries[0]) for entry in entries],
        }
        numbers = list(columns)[:3]
        texts = {heading: partial(_figure, entries, at) for at, heading in enumerate(numbers)}
        return Listing("model", [entry.name for entry in entries], columns, note=self.basis, texts=texts)


def compare(table: Table, current: Spec, pins: Sequence[Spec]) -> Iterator[Comparison]:
    """Score `pins` by the folds of `current`, on the rows that all of them can use. Yields after each model."""
    skipped: dict[int, str] = {}
    folds = _folds_of(table, current, pins) if pins else {}
    specs = {pin: spec.but(**_features_of(table, spec), **folds) for pin, spec in enumerate(pins)}
    results = _started(table, specs, current, skipped)
    used = np.zeros(len(table), int)
    for result in results.values():
        used[result.problem.rows] += 1
        used[result.problem.plan.held_out] += 1
    if ((used > 0) & (used < len(results))).any():
        specs = {pin: specs[pin].but(**result.asked) for pin, result in results.items()}
        results = _started(table.leaving_out(used < len(results)), specs, current, skipped)
    if not results:
        raise NotApplicable(" ".join(dict.fromkeys(skipped.values())) or "Pin a fit, or try all, to compare models.")

    first = min(results.values(), key=lambda own: own.spec.exposure != current.exposure)
    problem = first.problem.in_units
    plain = baseline.best(first.table, problem, problem.plan)
    # Least squares may expect a negative count, which has no deviance, so beside it all go by squared error.
    squares = Gaussian(problem.target) if any(not own.family.likelihood for own in results.values()) else None

    def losses(family: Family, predicted: np.ndarray) -> np.ndarray:
        return problem.plan.shares.by_row((squares or family).deviances, problem.observed, family.expected(predicted))

    scored = {Entry(f"Baseline: {plain.name}"): losses(problem.family, plain.predicted)}
    for pin, result in results.items():
        try:
            predictions, nested = _predictions(result)
            is_wild = isinstance(result, LinearResult) and bool(wild_along(result))
            scored[Entry(name_of(result), pin, pins[pin], result, nested, is_wild)] = losses(result.family, predictions)
        except InputError as error:
            skipped[pin] = str(error)
        basis = f"On the same {counted(len(problem.rows), 'row')}, by {problem.plan.describe()}"
        basis += ", with any tuning done afresh in each." if any(entry.nested for entry in scored) else "."
        if any(entry.result and not entry.result.validates_by_folds for entry in scored):
            basis += " A forest's own headline is out of bag, and so differs a little."
        yield Comparison(
            _ranked(scored, problem.plan, squares),
            dict(skipped),
            squares.headline if squares else problem.family.criterion,
            basis,
        )


def all_models(table: Table, spec: Spec) -> list[Spec]:
    """One of each kind for the target, family and features of `spec`, and a polynomial."""
    family = start(table, spec).family
    spec = spec.but(degree=1, interactions=False, penalty="min", ridge_penalty=0, robust=False, task=None)
    specs = {
        model: spec.but(model=model, family=family.name) for model, kind in KINDS.items() if family.key in kind.families
    }
    specs = {"plain": specs.pop(kind_for("ols", family.key))} | specs
    with suppress(InputError, NotApplicable):  # these features have no polynomial, and the others still compare
        straight = _linear(table, specs["plain"])
        is_crowded = (40 if family.target.levels else 4) * len(straight.design.basis) > len(straight.problem.rows)
        curved = specs["ridge" if is_crowded else "plain"].but(degree=2)
        specs["polynomial"] = curved.but(degree=degree_errors(_linear(table, curved)).best_curved)
        specs["forest"] = specs.pop("forest")  # the slowest goes last
    return [plainly(table, own) for own in specs.values()]


def name_of(result: Result) -> str:
    changed, features = result.spec.changed, result.problem.features
    named = [(name.replace("_", " "), value) for name, value in changed.items() if name in result.untitled_options]
    extras = [f"no {name}" if value is False else f"{name} {value}" for name, value in named]
    extras += [f"per {result.spec.exposure}"] if result.spec.exposure else []
    extras += [f"log({result.spec.target})"] if result.spec.log_target else []
    shaped = [spoken(own) for own in result.effects if not is_plain(own)]
    chosen = listed(features) if len(features) <= 2 else counted(len(features), "feature")
    if len(effects := result.effects) <= 2:
        chosen = listed(map(spoken, effects))
    elif shaped:
        chosen += f" with {listed(shaped, 2)}"
    return f"{', '.join([result.title, *extras])} on {chosen}"


def _features_of(table: Table, spec: Spec) -> dict[str, Any]:
    """As the pin had them, before another group can change the defaults."""
    with suppress(InputError):
        problem = prepare(table, spec)
        return {"features": problem.features, "terms": fixed_terms(table, problem, spec.terms)}
    return {}


def _folds_of(table: Table, spec: Spec, pins: Sequence[Spec]) -> dict[str, Any]:
    """The options that divide the rows, with no more folds than every pin will use. Tuning is nested in few."""
    names = [name for name, option in OPTIONS.items() if option.is_common and option.stage is Stage.ROWS]
    most = min(
        MOST_REFITS
        if pin.is_tuned or pin.is_polynomial or pin.terms or _has_likelihood(table, pin)
        else pin.kind.most_folds
        for pin in pins
    )
    is_many = (math.inf if spec.folds == LEAVE_ONE_OUT else int(spec.folds)) > most
    options = {name: getattr(spec, name) for name in names if name != "target"} | ({"folds": most} if is_many else {})
    with suppress(InputError):  # each pin will say what is wrong
        check_target(table, spec)
        check_columns(table, spec)
        options |= splitter_for(table, spec).options  # other features might suggest another group
    return options | {"covariance": None}


def _has_likelihood(table: Table, spec: Spec) -> bool:
    return family_key(table, spec.effective, spec.kind) != Gaussian.key


def _started(table: Table, specs: dict[int, Spec], current: Spec, skipped: dict[int, str]) -> dict[int, Result]:
    results: dict[int, Result] = {}
    for pin, spec in specs.items():
        try:
            if spec.target != current.target:
                raise InputError(f"A pinned {spec.kind.label} predicts {spec.target}, not {current.target}.")
            result = start(table, spec)
            if any(other.problem.family.task != result.problem.family.task for other in results.values()):
                raise InputError(f"A pinned {spec.kind.label} has another task than the rest.")
            results[pin] = result
        except InputError as error:
            skipped[pin] = str(error)
    return results


def _linear(table: Table, spec: Spec) -> LinearResult:
    return cast(LinearResult, start(table, spec))


def _predictions(result: Result) -> tuple[np.ndarray, bool]:
    """A degree that is the best by these same folds counts as tuned, however it was reached."""
    if isinstance(result, LinearResult) and result.design.basis.products and result.spec.degree > 1:
        errors = degree_errors(result)
        candidates = list(compress(ladder(result), ~errors.is_wild))[1:]
        if len(candidates) > 1 and not errors.by_value and result.spec.degree == errors.best_curved:
            return nested_among(candidates), True
    return result.cross_validated, result.is_tuned


def _ranked(scored: dict[Entry, np.ndarray], plan: Plan, squares: Gaussian | None) -> list[Entry]:
    unknown = np.isnan(list(scored.values())).any(axis=0)
    losses = {entry: np.where(unknown, np.nan, own) for entry, own in scored.items()}
    totals = {entry: math.inf if entry.is_wild else plan.score(own).error for entry, own in losses.items()}
    simplest = sorted(scored, key=_flexibility)
    best, entries = simplest[simplest_best([totals[entry] for entry in simplest])], list[Entry]()
    for entry in sorted(simplest, key=lambda entry: (entry is not best, totals[entry])):
        score, gap, unit = plan.score(losses[entry]), plan.score(losses[entry] - losses[best]), 1.0
        if squares:  # for their roots, a − b = (a² − b²) / (a + b)
            score = squares.in_units(score)
            unit = score.error + (entries[0].score.error if entries else 0) or 1
        behind = Score(gap.error / unit, gap.standard_error / unit) if entries else Score(0.0)
        entries.append(replace(entry, score=score, behind=behind))
    return entries


def _flexibility(entry: Entry) -> float:
    if isinstance(entry.result, LinearResult):
        return int(np.count_nonzero(entry.result.sizes))
    return -1 if entry.result is None else math.inf


def _figure(entries: list[Entry], column: int, at: int) -> str:
    """To the digits of the closest contest, but no more than four of its own."""
    own, best = entries[at], entries[0].score
    doubt = min(
        [best.standard_error, *(entry.behind.standard_error for entry in entries[1:])], key=lambda e: e or np.inf
    )
    row = [own.score.error, own.behind.error, own.behind.standard_error]
    return alike(row, float(np.fmax(doubt, own.score.error / 100)))[column] if at or not column else ""


def _verdict(entry: Entry, best: Entry) -> str:
    if entry is best:
        verdict = "best"
    elif entry.behind.error < 0 and not entry.is_wild:
        verdict = "as good, but less simple"
    elif entry.is_wild:
        verdict = "wild between the values"
    elif entry.behind.error > 2 * entry.behind.standard_error:
        verdict = "worse"
    else:  # a large gap with a large standard error comes from a few very bad misses
        verdict = "worse on a few rows" if entry.behind.error > 0.5 * best.score.error else "too close to call"
    return verdict
