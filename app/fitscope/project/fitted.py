"""What was fitted, as JSON and plain arrays. docs/project-format.md describes them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from fitscope.analysis.linear.design import Weights
from fitscope.analysis.linear.predictor import LinearPredictor, Uncertainty
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.predictor import Domain
from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind
from fitscope.data.table import Column
from fitscope.data.terms import Terms

if TYPE_CHECKING:  # the forest brings in Numba, which a linear model does without
    from fitscope.forest import Branch, Curves, Forest

Arrays = Mapping[str, np.ndarray]
TERM_ARRAYS = ("source", "level", "centre", "scale", "products")


def pack(result: Result) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    domain = result.predictor.domain
    facts = {"target": result.problem.target, "features": domain.columns, "seen": domain.seen}
    used = np.zeros(len(result.table), bool)
    used[result.problem.rows] = True
    own_facts, own_arrays = _pack_linear(result) if isinstance(result, LinearResult) else _pack_forest(result)
    return facts | own_facts, {"rows": used, "low": domain.low, "high": domain.high, **own_arrays}


def unpack(facts: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    """The parts of a result, by the names of its attributes. Raises ValueError or KeyError if they do not agree."""
    target, *columns = (
        Column(name, Kind(kind), tuple(levels)) for name, kind, levels in [facts["target"], *facts["features"]]
    )
    domain = Domain(tuple(columns), arrays["low"], arrays["high"], facts["seen"])
    _require(domain.low.shape == domain.high.shape == (len(columns),))
    own = _unpack_linear if "weights" in arrays else _unpack_forest
    return {"rows": np.flatnonzero(arrays["rows"]), **own(target, domain, facts, arrays)}


def _pack_linear(result: LinearResult[Any]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    weights, uncertainty = result.predictor.weights, result.predictor.uncertainty
    facts: dict[str, Any] = {"penalty": result.penalty}
    arrays = {name: getattr(result.predictor.terms, name) for name in TERM_ARRAYS} | {"weights": weights.values}
    if weights.fill is not None:
        arrays["fill"] = weights.fill
    if result.predictor.null is not None:
        arrays["null"] = result.predictor.null
    if uncertainty is not None:
        facts |= {"sigma": uncertainty.sigma, "freedom": uncertainty.freedom}
        arrays |= {"lines": uncertainty.lines, "spread": uncertainty.spread}
    return facts, arrays


def _unpack_linear(target: Column, domain: Domain, facts: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    terms = Terms(domain.columns, *(arrays[name] for name in TERM_ARRAYS))
    uncertainty = None
    if "spread" in arrays:
        uncertainty = Uncertainty(arrays["lines"], arrays["spread"], facts["sigma"], facts["freedom"])
    weights = Weights(arrays["weights"], arrays.get("fill"))
    predictor = LinearPredictor(target, domain, terms, weights, uncertainty, arrays.get("null"))
    predictor.estimate(list(domain.low[:, None]), intervals=True)  # arrays that do not agree fail here, not later
    return {"predictor": predictor, "penalty": float(facts["penalty"])}


def _pack_forest(result: Result) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    from fitscope.analysis.forest.result import IMPORTANCES, ForestResult

    assert isinstance(result, ForestResult)
    arrays = {f"trees/{name}": array for name, array in result.trees.forest.to_arrays().items()}
    arrays |= {
        f"curves/{field.name}": getattr(result.trees.curves, field.name) for field in fields(result.trees.curves)
    }
    arrays |= {f"importance/{kind}": result.trees.importance(kind, result.spec.threads) for kind in IMPORTANCES}
    ordered = {"ordered": result.cross_validated} if result.problem.plan.order.ordered else {}
    return {}, {**arrays, "out_of_bag": result.out_of_bag, **ordered}


def _unpack_forest(target: Column, domain: Domain, _: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    from fitscope.analysis.forest.predictor import ForestPredictor
    from fitscope.forest import Curves, Forest

    levels = [len(column.levels) for column in domain.columns]
    forest = Forest.from_arrays(folder(arrays, "trees/"), len(levels), len(target.levels), levels)
    trees = StoredTrees(
        forest, Curves(**folder(arrays, "curves/")), arrays["out_of_bag"], folder(arrays, "importance/")
    )
    _require(len(trees.curves.error) == len(forest) and len(trees.votes) == np.count_nonzero(arrays["rows"]))
    ordered = {"cross_validated": arrays["ordered"]} if "ordered" in arrays else {}
    return {"predictor": ForestPredictor(target, domain, forest), "trees": trees, **ordered}


@dataclass(frozen=True)
class StoredTrees:
    forest: "Forest"
    curves: "Curves"
    votes: np.ndarray
    importances: Arrays

    def out_of_bag(self) -> np.ndarray:
        return self.votes

    def importance(self, kind: str, threads: int | None) -> np.ndarray:
        return self.importances[kind]

    def top(self, k: int, depth: int) -> "Branch":
        return self.forest.top(k, depth)


def folder(arrays: Arrays, prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _require(agree: bool) -> None:
    if not agree:
        raise ValueError("the arrays of a model do not agree")
