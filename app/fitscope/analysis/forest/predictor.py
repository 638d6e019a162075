"""A fitted forest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitscope.analysis.predictor import Estimate, Predictor
from fitscope.forest import Forest


@dataclass(frozen=True)
class ForestPredictor(Predictor):
    forest: Forest
    threads: int | None = None

    @property
    def takes_missing(self) -> bool:
        return True

    def estimate(self, values: Sequence[np.ndarray], intervals: bool = False) -> Estimate:
        return Estimate(self.forest.predict(values, self.threads))
