"""What was fitted, as JSON and plain arrays. docs/project-format.md describes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fitscope.analysis.linear.design import Weights
from fitscope.analysis.linear.predictor import LinearPredictor, Uncertainty
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.predictor import Domain
from fitscope.analysis.spec import Spec
from fitscope.data.kinds import Kind
from fitscope.data.table import Column, Table
from fitscope.data.terms import NUMBER, Terms
from fitscope.progress import Progress, if_at_hand, watching

if TYPE_CHECKING:  # the forest brings in Numba, which a linear model does without
    from fitscope.forest import Branch, Curves, Forest

Arrays = Mapping[str, np.ndarray]
Parts = dict[str, Any]  # of a result, by the names of its attributes
Packed = tuple[dict[str, Any], dict[str, np.ndarray]]
TERM_ARRAYS = ("source", "level", "centre", "scale", "products")


def parts_of(result: Any) -> Parts:
    parts = {"rows": result.problem.rows, "predictor": result.predictor}
    if isinstance(result, LinearResult):
        return parts | {"penalty": result.penalty}
    from fitscope.analysis.forest.result import IMPORTANCES

    trees, threads = result.trees, result.spec.threads
    known = {str(kind): if_at_hand(partial(trees.importance, kind, threads)) for kind in IMPORTANCES}
    importances = {kind: values for kind, values in known.items() if values is not None}
    ordered = if_at_hand(lambda: result.cross_validated) if result.problem.plan.order.ordered else None
    with watching(Progress()):  # counting the votes takes no longer than writing the trees
        parts["trees"] = StoredTrees(trees.forest, trees.curves, result.out_of_bag, importances)
    return parts | ({} if ordered is None else {"cross_validated": ordered})


def pack(parts: Parts, table: Table) -> Packed:
    predictor, used = parts["predictor"], np.zeros(len(table), bool)
    used[parts["rows"]] = True
    facts = {"target": predictor.target, "features": predictor.domain.columns, "seen": predictor.domain.seen}
    own_facts, own_arrays = (_pack_forest if "trees" in parts else _pack_linear)(parts)
    return facts | own_facts, {"rows": used, "low": predictor.domain.low, "high": predictor.domain.high, **own_arrays}


def unpack(facts: Mapping[str, Any], arrays: Arrays, table: Table, spec: Spec) -> Parts:
    """Raises ValueError, TypeError or LookupError if they do not agree with each other, or with the table."""
    target, *columns = (
        Column(name, Kind(kind), tuple(levels)) for name, kind, levels in [facts["target"], *facts["features"]]
    )
    _require(columns == [table.column(column.name) for column in columns] != [])
    _require(spec.features is None or {column.name for column in columns} <= set(spec.features))
    _require(target.name == spec.target and target.kind in (table.kinds[target.name], Kind.CATEGORY))
    _require(all(isinstance(level, str | int | float) for level in target.levels))
    _require(len(set(target.labels)) == len(target.levels) and bool(target.levels) == (target.kind is Kind.CATEGORY))
    _require_array(arrays["rows"], "b", len(table))
    for ends in (arrays["low"], arrays["high"]):
        _require_array(ends, "f", len(columns))
    seen = {column.name: facts["seen"][column.name] for column in columns if column.kind is Kind.CATEGORY}
    _require(all(set(codes) <= set(range(len(table.column(name).levels))) for name, codes in seen.items()))
    seen = {name: list(map(int, codes)) for name, codes in seen.items()}
    domain = Domain(tuple(columns), arrays["low"], arrays["high"], seen)
    own = (
        _unpack_linear(target, domain, facts, arrays)
        if spec.is_linear
        else _unpack_forest(target, domain, spec, arrays)
    )
    return {"rows": np.flatnonzero(arrays["rows"]), **own}


def _pack_linear(parts: Parts) -> Packed:
    predictor: LinearPredictor = parts["predictor"]
    weights, uncertainty = predictor.weights, predictor.uncertainty
    facts: dict[str, Any] = {"penalty": parts["penalty"]}
    arrays = {name: getattr(predictor.terms, name) for name in TERM_ARRAYS} | {"weights": weights.values}
    if weights.fill is not None:
        arrays["fill"] = weights.fill
    if predictor.null is not None:
        arrays["null"] = predictor.null
    if uncertainty is not None:
        facts |= {"sigma": uncertainty.sigma, "freedom": uncertainty.freedom}
        arrays |= {"lines": uncertainty.lines, "spread": uncertainty.spread}
    return facts, arrays


def _unpack_linear(target: Column, domain: Domain, facts: Mapping[str, Any], arrays: Arrays) -> Parts:
    terms = Terms(domain.columns, *(arrays[name] for name in TERM_ARRAYS))
    for name, kind in zip(TERM_ARRAYS[:4], "iiff", strict=True):
        _require_array(arrays[name], kind, len(terms.source))
    _require_array(terms.products, "i", len(terms.products), 2)
    _require_array(arrays["weights"], "f", len(terms) + 1)
    levels = np.array([len(column.levels) for column in domain.columns])[terms.source]
    _require((np.diff(terms.source, prepend=0) >= 0).all() and (terms.scale > 0).all() and not target.levels)
    _require(np.where(levels > 0, (terms.level >= 0) & (terms.level < levels), terms.level == NUMBER).all())
    _require(len(terms.factors) == len(terms) and (terms.products >= 0).all() and float(facts["penalty"]) >= 0)
    _require((terms.products[:, 1] < len(terms.source)).all())
    uncertainty = None
    if "spread" in arrays:
        uncertainty = Uncertainty(arrays["lines"], arrays["spread"], float(facts["sigma"]), int(facts["freedom"]))
        _require_array(uncertainty.lines, "i", len(uncertainty.spread))
    weights = Weights(arrays["weights"], arrays.get("fill"))
    if weights.fill is not None:
        _require_array(weights.fill, "f", len(terms))
    predictor = LinearPredictor(target, domain, terms, weights, uncertainty, arrays.get("null"))
    predictor.estimate(list(domain.low[:, None]), intervals=True)  # whatever else disagrees fails here, not later
    return {"predictor": predictor, "penalty": float(facts["penalty"])}


def _pack_forest(parts: Parts) -> Packed:
    trees: StoredTrees = parts["trees"]
    folders = {"trees": trees.forest.to_arrays(), "curves": vars(trees.curves), "importance": trees.importances}
    arrays = {f"{prefix}/{name}": array for prefix, own in folders.items() for name, array in own.items()}
    ordered = {"ordered": parts["cross_validated"]} if "cross_validated" in parts else {}
    return {}, {**arrays, "out_of_bag": trees.votes, **ordered}


def _unpack_forest(target: Column, domain: Domain, spec: Spec, arrays: Arrays) -> Parts:
    from fitscope.analysis.forest.predictor import ForestPredictor
    from fitscope.forest import Curves, Forest

    levels, classes = [len(column.levels) for column in domain.columns], len(target.levels)
    forest = Forest.from_arrays(folder(arrays, "trees/"), len(levels), classes, levels)
    curves, importances = folder(arrays, "curves/"), folder(arrays, "importance/")
    _require(len(forest) == spec.trees)
    for name, curve in curves.items():
        _require_array(curve, "f", spec.trees, *([classes] if name == "class_error" else []))
    for by_tree in importances.values():
        _require_array(by_tree, "f", spec.trees, len(levels))
    ordered = {"cross_validated": arrays["ordered"]} if "ordered" in arrays else {}
    for predictions in (arrays["out_of_bag"], *ordered.values()):
        _require_array(predictions, "f", int(arrays["rows"].sum()), *([classes] if classes else []))
    trees = StoredTrees(forest, Curves(**curves), arrays["out_of_bag"], importances)
    return {"predictor": ForestPredictor(target, domain, forest), "trees": trees, **ordered}


@dataclass(frozen=True)
class StoredTrees:
    forest: "Forest"
    curves: "Curves"
    votes: np.ndarray
    importances: Arrays

    def out_of_bag(self) -> np.ndarray:
        return self.votes

    def importance(self, kind: str, threads: int | None) -> np.ndarray | None:
        return self.importances.get(kind)

    def top(self, k: int, depth: int) -> "Branch":
        return self.forest.top(k, depth)


def folder(arrays: Arrays, prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _require_array(array: np.ndarray, kind: str, *shape: int) -> None:
    _require(array.dtype.kind == kind and array.shape == shape)


def _require(agree: bool | np.bool_) -> None:
    if not agree:
        raise ValueError("the parts of a model do not agree")
