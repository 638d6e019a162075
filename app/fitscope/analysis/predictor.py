"""What was fitted, apart from the table that it was fitted to. It predicts, and it is what a project stores."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fitscope.analysis.family import Family
from fitscope.analysis.noise import Noise
from fitscope.data.kinds import TRUTHS, Kind, label_of
from fitscope.data.reading import convert, matches
from fitscope.data.table import Column, Table
from fitscope.errors import InputError
from fitscope.wording import listed

MOST_NAMED = 2  # columns outside their range, in one row's note


@dataclass(frozen=True)
class Domain:
    """The values that each feature had in the training rows."""

    columns: tuple[Column, ...]
    low: np.ndarray
    high: np.ndarray
    seen: dict[str, list[int]]  # for each category, the levels that occurred

    @classmethod
    def of(cls, columns: tuple[Column, ...], values: Iterable[np.ndarray]) -> "Domain":
        low, high, seen = [], [], {}
        for column, held in zip(columns, values, strict=True):
            low.append(np.fmin.reduce(held))
            high.append(np.fmax.reduce(held))
            if column.kind is Kind.CATEGORY:
                seen[column.name] = np.flatnonzero(np.bincount(held[held >= 0].astype(int))).tolist()
        return cls(columns, np.array(low), np.array(high), seen)


@dataclass(frozen=True)
class Estimate:
    """Predictions (numbers, rates, or rows × classes of probabilities) and the 95% intervals that the model has."""

    value: np.ndarray
    confidence: np.ndarray | None = None  # low and high × rows, for the mean or for the event's probability
    prediction: np.ndarray | None = None  # and for one new row
    undetermined: np.ndarray | None = None  # the rows on which the training rows have no bearing

    def part(self, rows: slice) -> "Estimate":
        return Estimate(
            self.value[rows], *(None if own is None else own[:, rows] for own in (self.confidence, self.prediction))
        )

    @property
    def band(self) -> np.ndarray | None:
        """`confidence`, unless it is unknown, as for a fit to filled cells."""
        return None if self.confidence is None or np.isnan(self.confidence).all() else self.confidence


@dataclass(frozen=True)
class Predictor(ABC):
    family: Family
    domain: Domain
    noise: Noise | None = field(default=None, kw_only=True)

    @property
    def inputs(self) -> list[str]:
        """The columns that new rows need."""
        return list(
            dict.fromkeys([*(column.name for column in self.domain.columns), *filter(None, [self.family.exposure])])
        )

    @property
    def takes_missing(self) -> bool:
        return False

    @property
    def used(self) -> np.ndarray:
        """Whether each feature affects the prediction."""
        return np.ones(len(self.domain.columns), bool)

    @property
    def intervals_note(self) -> str:
        """A sentence on its intervals, unless they are the textbook ones."""
        return ""

    @abstractmethod
    def estimate(self, values: Sequence[np.ndarray], intervals: bool = False) -> Estimate:
        """Predict from a float column for each feature, on the scale on which the target is fitted."""

    def expect(self, values: Sequence[np.ndarray], intervals: bool = False, exposure: Any = None) -> Estimate:
        """The same in the target's own units. With no `exposure`, counts are rates and have no interval for a row."""
        found, family = self.estimate(values, intervals), self.family
        if exposure is not None:
            found = replace(
                found,
                value=found.value * exposure,
                confidence=None if found.confidence is None else found.confidence * exposure,
            )
        ends = found.prediction
        if intervals and self.noise and (exposure is not None or not family.exposure):
            ends = self.noise.around(values, found.value)
            if found.band is not None and not family.likelihood:  # the mean is uncertain too
                ends = found.value + np.sign(ends - found.value) * np.hypot(
                    ends - found.value, found.band - found.value
                )
        confidence = None if found.confidence is None else family.expected(found.confidence)
        return Estimate(
            family.expected(found.value),
            confidence,
            None if ends is None else family.unlogged(ends),
            found.undetermined,
        )

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """One row for each row of `frame`: the prediction, its intervals or probabilities, and a note."""
        estimate, notes = self.estimate_with_notes(frame)
        columns = self.family.columns(estimate.value)
        for name, ends in (("confidence", estimate.confidence), ("prediction", estimate.prediction)):
            if ends is not None:
                columns |= {f"{name}_low": ends[0], f"{name}_high": ends[1]}
        return pd.DataFrame({**columns, "note": pd.array(notes, dtype="str")}, index=frame.index)

    def estimate_with_notes(self, frame: pd.DataFrame) -> tuple[Estimate, np.ndarray]:
        """NaN for a row that cannot be predicted. A rate is multiplied by the row's exposure."""
        values, notes, blank = self.read(table := Table.of(frame))
        exposure = self.exposure_in(table)
        if exposure is not None:
            notes[np.isnan(exposure) & ~blank] = f"{self.family.exposure} is no usable exposure"
            blank |= np.isnan(exposure)
        estimate = self.expect(values, True, exposure)
        if estimate.undetermined is not None:
            notes[estimate.undetermined & ~blank] = "no training row had this combination of values"
            blank |= estimate.undetermined
        is_void = np.isnan(estimate.value.reshape(len(blank), -1)[:, 0]) & ~blank if len(blank) else blank
        notes[is_void] += np.where(notes[is_void] == "", "", "; ").astype(object) + "a term has no value here"
        for part in (estimate.value.T, estimate.confidence, estimate.prediction):
            if part is not None:
                part[..., blank | is_void] = np.nan
        return estimate, notes

    def exposure_in(self, table: Table) -> np.ndarray | None:
        """NaN where it cannot be used."""
        if (name := self.family.exposure) is None:
            return None
        exposure = read_like(table, matching_names(table.names, [name])[0], Column(name, Kind.NUMBER))
        return np.where(np.isfinite(exposure) & (exposure >= 0), exposure, np.nan)

    def read(self, table: Table) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """The features as they were in training, a note for each row, and the rows that cannot be predicted."""
        domain = self.domain
        notes, blank = np.full(len(table), "", dtype=object), np.zeros(len(table), bool)

        def note(rows: np.ndarray, text: Any) -> None:
            notes[rows] += np.where(notes[rows] == "", "", "; ").astype(object) + text

        features, beyond = [], np.zeros(len(table), int)
        names = matching_names(table.names, [column.name for column in domain.columns])
        for column, name, low, high, used in zip(
            domain.columns, names, domain.low, domain.high, self.used, strict=True
        ):
            values = read_like(table, name, column, domain.seen.get(column.name))
            if not np.isfinite(values).all():
                empty = np.isnan(table.values(name))
                unread = ~np.isfinite(values) & ~empty
                what = "did not occur in training" if column.kind is Kind.CATEGORY else f"is not a usable {column.kind}"
                cells = table.frame[name][unread].map(label_of).to_numpy(object)
                note(unread, f"{column.name} “" + cells + f"” {what}")
                blank |= unread
                if used and not self.takes_missing:
                    note(empty, f"{column.name} is missing")
                    blank |= empty
                values = np.where(unread | empty, np.nan if used else low, values)
            if used and column.kind is not Kind.CATEGORY and (outside := (values < low) | (values > high)).any():
                span = f"{column.text(low)} to {column.text(high)}"
                beyond += outside
                note(outside & (beyond <= MOST_NAMED), f"{column.name} is outside the training range, {span}")
            features.append(values)
        more = beyond > MOST_NAMED
        note(more, "so are " + (beyond[more] - MOST_NAMED).astype(str).astype(object) + " more")
        return features, notes, blank


def matching_names(offered: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """For each wanted column, the offered one of that name, whatever its case or padding."""
    found = matches(offered, wanted)
    uses = Counter(found)  # features called `t` and `T` cannot both be read from one column
    pairs = zip(wanted, found, strict=True)
    if missing := [name for name, match in pairs if match is None or (uses[match] > 1 and offered[match] != name)]:
        raise InputError(
            f"The new rows lack {'a column' if len(missing) == 1 else 'the columns'} called {listed(missing, 10)}, "
            f"which the model needs. Their columns are {listed(offered, 10)}."
        )
    return [offered[match] for match in found if match is not None]


def read_like(table: Table, name: str, column: Column, levels: Sequence[int] | None = None) -> np.ndarray:
    """A column of `table` coded as `column` is, NaN where it cannot be. Only `levels` count, if they are given."""
    if column.kind is Kind.CATEGORY:
        levels = range(len(column.levels)) if levels is None else levels
        codes, cells = pd.factorize(table.frame[name])
        known, given = [label_of(column.levels[level]) for level in levels], [label_of(cell) for cell in cells]
        if {label.casefold() for label in known} <= set(TRUTHS):  # a DataFrame's truths are 0 and 1 by now
            given = [TRUTHS[int(label)] if label in ("0", "1") else label for label in given]
        found = matches(known, given)
        return np.array([np.nan if match is None else levels[match] for match in found] + [np.nan])[codes]
    if table.kinds[name] is column.kind or table.gaps(name).missing == len(table):
        return table.values(name)
    try:
        return Table(convert(table.frame[name], column.kind).to_frame(name)).values(name)
    except InputError:  # no cell could be read, and each row's note will say so
        return np.full(len(table), np.nan)
