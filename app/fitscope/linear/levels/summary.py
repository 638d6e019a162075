"""Summaries of rows by level, and the standardised problem that they give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fitscope.lazy import lazy
from fitscope.linear.levels.arrow import Arrow, about_means
from fitscope.linear.levels.coded import Coded, Run
from fitscope.linear.summary import Gram, Rows, fill, fill_values, merge, runs_of
from fitscope.linear.system import Scaling, System, gain_of


@dataclass(frozen=True)
class ByLevel:
    """The other columns about each level's means, with those means and the levels' weights."""

    within: Gram | Rows
    means: np.ndarray
    sizes: np.ndarray
    run: Run
    count: int

    @property
    def sums(self) -> np.ndarray:
        return self.run.join(self.sizes @ self.means, self.sizes)

    @property
    def nbytes(self) -> int:
        return self.within.nbytes + self.means.nbytes

    def filled(self, holes: np.ndarray, values: np.ndarray) -> "ByLevel":
        holes = self.run.among_others(holes + 1) - 1
        means = np.ascontiguousarray(fill(self.means.T, holes, values).T)
        return ByLevel(self.within.filled(holes, values), means, self.sizes, self.run, self.count)

    def squares(self, coefficients: np.ndarray) -> np.ndarray:
        others, levels = self.run.split(coefficients.T)
        levels += others @ self.means.T
        return self.within.squares(others.T) + np.square(levels, out=levels) @ self.sizes


def _merged(summaries: Sequence[ByLevel], precise: bool) -> ByLevel:
    """How far each one's means lie from those of all is variation within the levels too."""
    if len(summaries) == 1:
        return summaries[0]
    sizes, means = np.array([own.sizes for own in summaries]), np.array([own.means for own in summaries])
    whole = np.einsum("sl,slk->lk", sizes, means) / np.maximum(sizes.sum(axis=0), 1e-300)[:, None]
    means -= whole
    means *= np.sqrt(sizes)[..., None]
    within = merge([*(own.within for own in summaries), Rows(means.reshape(-1, whole.shape[1]).T, 0)], precise)
    return ByLevel(within, whole, sizes.sum(axis=0), summaries[0].run, sum(own.count for own in summaries))


@dataclass(frozen=True)
class LevelSummaries:
    """As `Summaries`."""

    parts: list[ByLevel]
    holes: np.ndarray
    precise: bool

    @classmethod
    def of_blocks(
        cls, blocks: Iterable[tuple[Coded, np.ndarray | None, np.ndarray]], holes: np.ndarray, precise: bool
    ) -> "LevelSummaries":
        parts: dict[int, ByLevel] = {}
        for block, weights, part_of_row in blocks:
            for part, rows in runs_of(part_of_row):
                deviations, means, sizes = about_means(block[:, rows], None if weights is None else weights[rows])
                new = ByLevel(merge([deviations], precise), means, sizes, block.run, deviations.count)
                parts[part] = _merged([parts[part], new], precise) if part in parts else new
        return cls([parts[part] for part in range(len(parts))], holes, precise)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self.parts)

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(part.within.matrix.sum() + np.square(part.means).sum()) for part in self.parts)

    def union(self, parts: np.ndarray) -> ByLevel:
        return _merged([self.parts[part] for part in parts], self.precise)


class LevelSystem(System):
    """There is always an intercept. `arrow` and `pull` are means over the rows, in the units of the summary."""

    def __init__(self, summary: ByLevel, holes: np.ndarray) -> None:
        self.summary = summary = summary.filled(holes, fill_values(summary.sums, holes)) if len(holes) else summary
        run, total, within = summary.run, float(summary.sizes.sum()), summary.within.matrix
        within = (within @ within.T if isinstance(summary.within, Rows) else within) / total
        shares, means = summary.sizes / total, summary.means
        centred = means - (mean := shares @ means)
        variance = run.join(within.diagonal() + shares @ centred**2, shares * (1 - shares))
        mean = run.join(mean, shares)
        scaling = Scaling(summary.count, total, True, mean[1:], gain_of(variance[1:].clip(0), mean[1:], True), holes)
        self.arrow = Arrow(within[:-1, :-1], np.ascontiguousarray(means[:, :-1]), shares, run)
        by_level = shares * centred[:, -1]
        self.pull = run.join(within[-1, :-1] + by_level @ centred[:, :-1], by_level)  # with the centred target
        super().__init__(scaling, self.pull[1:] * scaling.gain, float(variance[-1]))

    @property
    def nbytes(self) -> int:
        return 2 * self.summary.nbytes

    @lazy
    def deviations(self) -> np.ndarray:
        """Of the constant and the terms."""
        gain = self.scaling.gain
        return np.append(0, np.divide(1, gain, out=np.zeros(len(gain)), where=gain > 0))

    def gram_times(self, vector: np.ndarray) -> np.ndarray:
        slopes = vector * self.scaling.gain
        return self.arrow.times(np.append(-slopes @ self.scaling.mean[:-1], slopes))[1:] * self.scaling.gain

    def gram(self, terms: np.ndarray) -> np.ndarray:
        arrow, run, gain = self.arrow, self.arrow.run, self.scaling.gain[terms]
        is_level, others = run.holds(terms + 1), run.among_others(terms + 1)
        means, level = arrow.means[:, others], terms[is_level] + 2 - run.start
        centred, shares, gram = means - arrow.sizes @ means, arrow.sizes[level], np.empty((len(terms),) * 2)
        gram[np.ix_(~is_level, ~is_level)] = arrow.within[np.ix_(others, others)] + (centred.T * arrow.sizes) @ centred
        gram[np.ix_(is_level, ~is_level)] = cross = shares[:, None] * centred[level]
        gram[np.ix_(~is_level, is_level)] = cross.T
        gram[np.ix_(is_level, is_level)] = np.diag(shares) - np.outer(shares, shares)
        return gram * gain * gain[:, None]
