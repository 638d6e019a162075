"""The rows that come after a series."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitscope.analysis.options import Range
from fitscope.analysis.problem import Problem
from fitscope.data.kinds import Kind, dates_of, days_of
from fitscope.data.roles.values import present
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.wording import listed

STEPS = Range(int, 1, 100_000)
MONTH = 365.25 / 12


def clock_of(table: Table, problem: Problem) -> str | None:
    """The one column of dates or numbers that the rows run along, if they are a single series."""
    splitter = problem.plan.splitter
    clock = splitter.clock.column if splitter.clock and not (splitter.clock.then_by or splitter.units) else None
    return clock if clock and table.kinds[clock] in (Kind.DATE, Kind.NUMBER) else None


def future(table: Table, problem: Problem, inputs: Sequence[str], steps: int) -> pd.DataFrame:
    """The clock, and then the other `inputs`, as the table's rows with a blank target give them."""
    steps = STEPS.checked("steps", steps)
    if (clock := clock_of(table, problem)) is None:
        raise InputError(
            "A forecast needs one series, along one column of dates or numbers: choose it with order_by. "
            "For several series, add rows with a blank target and predict those."
        )
    times, is_known = table.values(clock), ~np.isnan(table.values(problem.target.name))
    past = np.unique(present(times[is_known]))
    coming = _next_days(past, steps) if table.kinds[clock] is Kind.DATE else _next_numbers(past, steps)
    frame = pd.DataFrame({clock: dates_of(coming) if table.kinds[clock] is Kind.DATE else coming})
    if not (others := [name for name in inputs if name != clock and name not in problem.formulas]):
        made = problem.followed([coming] * len(problem.features))
        return frame.assign(**{name: made[problem.features.index(name)] for name in problem.formulas})
    planned = np.flatnonzero(~is_known & (times > past[-1]))
    _, first = np.unique(times[planned], return_index=True)
    if len(first) < steps:
        raise InputError(
            f"The future of {listed(others)} is unknown{f' after {len(first):,} steps' if len(first) else ''}. "
            f"Add rows that give it, with {problem.target.name} blank, or predict from {clock} alone."
        )
    return table.frame[list(dict.fromkeys([clock, *inputs]))].take(planned[first[:steps]]).reset_index(drop=True)


def _next_numbers(past: np.ndarray, steps: int) -> np.ndarray:
    ahead, months = np.arange(1, steps + 1), past % 100
    if past[0] > 1e5 and past[-1] < 3e5 and months.min() >= 1 and months.max() <= 12:  # written like 202412
        years, month = np.divmod(past[-1] // 100 * 12 + months[-1] - 1 + ahead, 12)
        return years * 100 + month + 1
    return past[-1] + float(np.median(np.diff(past))) * ahead


def _next_days(past: np.ndarray, steps: int) -> np.ndarray:
    """By calendar months if the rows go by those, and otherwise passing over weekdays that never occur."""
    step, ahead = float(np.median(np.diff(past))), np.arange(1, steps + 1)
    if step * steps + past[-1] > 2.9e6:
        raise InputError(f"{steps:,} steps would run past the year 9999. Choose fewer.")
    if (months := round(step / MONTH)) and abs(step - months * MONTH) < 2.5 and (step != 28 or np.ptp(np.diff(past))):
        recent = pd.DatetimeIndex(dates_of(past[-3:]))
        offset = pd.offsets.MonthEnd if recent.is_month_end.all() else lambda n: pd.DateOffset(months=n)
        return days_of(pd.DatetimeIndex([recent[-1] + offset(months * n) for n in ahead.tolist()]).to_numpy())
    step = round(step * 86_400_000) / 86_400_000
    coming = past[-1] + step * np.arange(1, 7 * steps + 8)
    if step <= 1 and past[-1] - past[0] >= 21:
        usual = coming[np.isin(np.floor(coming + 1e-6) % 7, np.floor(past + 1e-6) % 7)]
        coming = usual if len(usual) >= steps else coming
    return coming[:steps]
