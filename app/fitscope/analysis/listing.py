"""Small tables for people to read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fitscope.errors import Remedy
from fitscope.wording import number


class Measure(str):
    """A quantity's label, which carries a plain sentence on its meaning, and the way that its values are written."""

    meaning: str
    write: Callable[[float], str]

    def __new__(cls, label: str, meaning: str = "", write: Callable[[float], str] = number) -> "Measure":
        measure = super().__new__(cls, label)
        measure.meaning, measure.write = meaning, write
        return measure


@dataclass(frozen=True)
class Listing:
    """A name for each entry, and columns of numbers or words. A name or a column's heading may be a Measure."""

    title: str
    names: Sequence[str]
    columns: dict[str, Any]
    bars: np.ndarray | None = None  # each entry's size, comparable between entries
    note: str = ""
    terms: np.ndarray | None = None  # the term of each entry, or -1
    alternative: Remedy | None = None  # another way to work it out, one click away
    heads: np.ndarray | None = None  # for each entry, the one that it is folded under, or -1
    categories: Sequence[str | None] = ()  # and the column whose adjusted means a click on it shows
    reach: float = 0.0  # the size that fills a bar, if not the largest of `bars`
    errors: np.ndarray | None = None  # to which the first column is rounded
    texts: Mapping[str, Callable[[int], str]] = field(default_factory=dict)  # by heading, how to write each entry
    briefer: Mapping[str, Callable[[int], str]] = field(default_factory=dict)  # and how, where there is little room
    whole: "Listing | None" = None  # the same entries with every column, for copying

    def text(self, entry: int, heading: str) -> str:
        if heading in self.texts:
            return self.texts[heading](entry)
        if isinstance(value := self.columns[heading][entry], str):
            return str(value)
        return next((own.write for own in (self.names[entry], heading) if isinstance(own, Measure)), number)(value)

    def head(self, count: int) -> "Listing":
        if len(self.names) <= count:
            return self
        note = f"And {len(self.names) - count:,} more. {self.note}".strip()
        return Listing(self.title, self.names[:count], {k: v[:count] for k, v in self.columns.items()}, note=note)

    def to_frame(self) -> pd.DataFrame:
        if self.whole:
            return self.whole.to_frame()
        columns = {self.title: list(map(str, self.names)), **self.columns}
        return pd.DataFrame({str(heading): values for heading, values in columns.items()})
