"""The table as the Data tab lists it: filtered, sorted, and with the fit's predictions alongside."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitscope.analysis.plot_data.rows import by_table_row
from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind
from fitscope.data.table import Table
from fitscope.errors import InputError
from fitscope.project.filtering import matching
from fitscope.project.state import State
from fitscope.project.view import View


@dataclass(frozen=True)
class Sheet:
    table: Table
    frame: pd.DataFrame  # the fit's columns, then the table's
    added: int  # how many are the fit's
    order: np.ndarray | None  # the rows shown; None for all, as they stand
    trouble: str = ""  # why the filter was not applied

    def __len__(self) -> int:
        return len(self.frame if self.order is None else self.order)

    def rows(self, places: np.ndarray) -> np.ndarray:
        return places if self.order is None else self.order[places]


def sheet_of(state: State, result: Result | None, view: View) -> Sheet:
    table, added = state.table, {}
    for name, values in by_table_row(result).items() if result else ():
        if result and (labels := result.problem.target.labels):
            values = pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), labels)
        while name in table.kinds:
            name += "′"
        added[name] = values
    frame = pd.concat([pd.DataFrame(added, table.frame.index), table.frame], axis="columns")

    order, trouble = None, ""
    if view.filter and view.filter[0] in table.kinds:
        try:
            order = np.flatnonzero(matching(table, *view.filter, state.format_of(view.filter[0])))
        except InputError as error:
            trouble = str(error)
    if view.sort and view.sort[0] in frame:
        name, falling = view.sort
        cells = frame[name] if order is None else frame[name].take(order)
        cells = cells.str.casefold() if table.kinds.get(name) is Kind.TEXT else cells
        order = cells.sort_values(ascending=not falling, kind="stable").index.to_numpy()
    return Sheet(table, frame, len(added), order, trouble)
