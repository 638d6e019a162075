"""Made-up tables whose true function is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

SHAPES = {
    "line": "Line",
    "curve": "Curve",
    "step": "Step",
    "classes": "Two classes",
    "event": "Yes or no",
    "counts": "Counts",
    "visits": "Visits",
    "blank": "Blank canvas",
}
LOW, HIGH = 0.0, 10.0
VISITS = 5  # of each patient


@dataclass(frozen=True)
class Recipe:
    shape: str = "line"
    rows: int = 40
    noise: float = 1.0
    outliers: int = 0
    useless: int = 0
    correlation: float = 0.0  # of the useless features with x
    seed: int = 0

    @property
    def has_normal_noise(self) -> bool:
        return self.shape in ("line", "curve", "step")

    def truth(self, x: np.ndarray) -> np.ndarray:
        """The mean of y at x; for two classes, the value of x2 at which they meet."""
        match self.shape:
            case "line" | "visits":
                return 2 + 0.6 * x
            case "step":
                return np.where(x < 4, 2.5, np.where(x < 7, 7.5, 4.5))
            case "classes":
                return 5 + 2.2 * np.sin(0.7 * x)
            case "event":
                return (1 + np.tanh((x - 5) / (2 * max(self.noise, 1e-3)))) / 2
            case "counts":
                return np.exp(0.25 * x - 0.7)
            case "curve":
                return 5 + 3 * np.sin(0.75 * x)
        return np.full(np.shape(x), np.nan)

    def make(self) -> pd.DataFrame:
        """Each ingredient has random numbers of its own, so that moving one slider changes nothing else."""
        rows = 0 if self.shape == "blank" else self.rows
        streams = (np.random.default_rng([self.seed, stream]) for stream in range(4 + self.useless))
        x, x2 = (next(streams).uniform(LOW, HIGH, rows) for _ in range(2))
        noise = self.noise * next(streams).normal(size=rows)
        wild = np.argsort(-(x + next(streams).uniform(0, 6, rows)))[: self.outliers]  # mostly on the right
        columns: dict[str, object] = {"x": x}
        if self.shape == "classes":
            above = x2 + noise > self.truth(x)
            above[wild] = ~above[wild]
            columns["x2"], y = x2, pd.Categorical.from_codes(above.astype(int), ["A", "B"])
        elif self.shape == "event":
            y = 1.0 * (np.random.default_rng([self.seed, 0, 1]).random(rows) < self.truth(x))
            y[wild] = 1 - y[wild]
        elif self.shape == "counts":  # noise above 1 adds to what a Poisson has
            extra = 0.3 * max(self.noise - 1, 0)
            mean = self.truth(x) * np.exp(extra * noise / (self.noise or 1) - extra**2 / 2)
            y = 1.0 * np.random.default_rng([self.seed, 0, 1]).poisson(mean)
            y[wild] = 0
        elif self.shape == "visits":  # x barely changes between a patient's visits, and nor does their luck
            first = np.arange(rows) // VISITS * VISITS
            x = (x[first] + (x2 - 5) / 200).clip(LOW, HIGH)
            columns = {"patient": pd.Categorical(first // VISITS + 1).rename_categories("P{:03}".format), "x": x}
            y = self.truth(x) + 1.5 * noise[first] + 0.3 * np.random.default_rng([self.seed, 0, 1]).normal(size=rows)
            y[wild] -= 10
        else:
            y = self.truth(x) + noise
            y[wild] -= 10
        spread = (HIGH - LOW) / np.sqrt(12)
        for number, stream in enumerate(streams, 1):
            own = 5 + spread * stream.normal(size=rows)
            columns[f"useless{number}"] = 5 + self.correlation * (x - 5) + np.sqrt(1 - self.correlation**2) * (own - 5)
        return pd.DataFrame({**columns, "y": y})
