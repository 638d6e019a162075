"""What a careful statistician would say about a fit."""

from dataclasses import dataclass
from typing import Any

from fitscope.errors import Remedy

ALPHA = 0.005  # how often chance may raise each finding on a clean table


@dataclass(frozen=True)
class Finding:
    code: str
    columns: tuple[str, ...]
    text: str
    remedies: tuple[Remedy, ...] = ()
    rows: tuple[int, ...] = ()  # positions in the table; the text counts rows from 1

    def to_dict(self) -> dict[str, Any]:
        rows = {"rows": list(self.rows)} if self.rows else {}
        return {"code": self.code, "columns": list(self.columns), "text": self.text, **rows}
