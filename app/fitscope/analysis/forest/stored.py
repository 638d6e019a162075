"""A forest as a project keeps it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fitscope.analysis.family import Family
from fitscope.analysis.forest.predictor import ForestPredictor
from fitscope.analysis.predictor import Domain
from fitscope.analysis.spec import Spec
from fitscope.analysis.stored import Arrays, Facts, Stored, folder, require, require_array
from fitscope.forest import Branch, Curves, Forest


@dataclass(frozen=True)
class StoredForest(Stored):
    """It stands in for the grown trees."""

    predictor: ForestPredictor
    curves: Curves
    votes: np.ndarray  # out of bag
    importances: Arrays  # those that had been worked out
    ordered: np.ndarray | None  # the predictions of an ordered validation
    rows_learned: int

    @property
    def forest(self) -> Forest:
        return self.predictor.forest

    def importance(self, kind: str, threads: int | None) -> np.ndarray | None:
        return self.importances.get(kind)

    def top(self, k: int, depth: int, turns: str = "") -> Branch:
        return self.forest.top(k, depth, turns)

    def _pack(self) -> tuple[Facts, Arrays]:
        folders = {"trees": self.forest.to_arrays(), "curves": vars(self.curves), "importance": self.importances}
        arrays = {f"{prefix}/{name}": array for prefix, own in folders.items() for name, array in own.items()}
        return {"rows_learned": self.rows_learned}, arrays | {"out_of_bag": self.votes} | (
            {} if self.ordered is None else {"ordered": self.ordered}
        )

    @classmethod
    def _unpack(cls, facts: Facts, arrays: Arrays, family: Family, domain: Domain, spec: Spec) -> Self:
        levels, classes = [len(column.levels) for column in domain.columns], len(family.target.levels)
        forest = Forest.from_arrays(folder(arrays, "trees/"), len(levels), classes, levels)
        curves, importances, votes = folder(arrays, "curves/"), folder(arrays, "importance/"), arrays["out_of_bag"]
        require(len(forest) == spec.trees)
        for name, curve in curves.items():
            require_array(curve, "f", spec.trees, *([classes] if name == "class_error" else []))
        for by_tree in importances.values():
            require_array(by_tree, "f", spec.trees, len(levels))
        for predictions in (votes, arrays.get("ordered", votes)):
            require_array(predictions, "f", *family.blank(arrays["rows"].sum()).shape)
        rows = int(facts.get("rows_learned", arrays["rows"].sum()))
        require(rows > 0)
        predictor = ForestPredictor(family, domain, forest)
        return cls(arrays["rows"], predictor, Curves(**curves), votes, importances, arrays.get("ordered"), rows)
