"""Which hundred years a column's two-digit years stand for."""

import re
from datetime import date

import numpy as np

from fitscope.data.reading.cells.dates import YEARS_AHEAD, DateCells, orderliness

_FAR_AHEAD = 60
_PAST = re.compile(r"birth|born|\bdob\b|geburt|naissance|nacimiento", re.IGNORECASE)
_FUTURE = re.compile(r"matur|expir|\bdue\b|forecast|projected", re.IGNORECASE)


def last_year(name: str, cells: DateCells, order: str | None) -> int:
    """The latest year that two digits can mean: a few years ahead, unless the name or the dates suggest another."""
    now, words = date.today().year, name.replace("_", " ")
    if _PAST.search(words):
        return now
    near, far = cells.values(order), DateCells(cells.shapes, now + _FAR_AHEAD).values(order)
    if _FUTURE.search(words) or (_span(far) < _span(near) and orderliness(far) == 2):
        return now + _FAR_AHEAD
    latest = np.nanmax(near).astype("datetime64[Y]").astype(int) + 1970  # beyond the usual only if written in full
    return int(latest if now + YEARS_AHEAD < latest <= now + _FAR_AHEAD else now + YEARS_AHEAD)


def _span(dates: np.ndarray) -> np.timedelta64:
    return np.nanmax(dates) - np.nanmin(dates)
