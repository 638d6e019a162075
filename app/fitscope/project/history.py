"""Undo and redo."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from fitscope.data.table import Table
from fitscope.project.edits import Edit
from fitscope.project.state import State

MOST_STEPS = 200
MOST_CELLS = 3e8  # that earlier steps may hold of their own


@dataclass(frozen=True)
class Step:
    name: str
    state: State


class History:
    def __init__(self, state: State) -> None:
        self._steps, self._now = [Step("", state)], 0
        self._gesture: object | None = None

    @property
    def state(self) -> State:
        return self._steps[self._now].state

    @property
    def undo_name(self) -> str | None:
        return self._steps[self._now].name if self._now else None

    @property
    def redo_name(self) -> str | None:
        return self._steps[self._now + 1].name if self._now + 1 < len(self._steps) else None

    @property
    def latest_edit(self) -> Edit | None:
        """The one that the newest step added, if that step has not been undone."""
        is_new = 0 < self._now == len(self._steps) - 1 and len(self.state.edits) > len(self._steps[-2].state.edits)
        return self.state.edits[-1] if is_new else None

    def push(self, name: str, state: State, gesture: object | None = None) -> None:
        """Changes with the same `gesture`, such as those of one drag, make one step."""
        merges = gesture is not None and gesture is self._gesture
        steps = [*self._steps[: self._now + 1 - merges], Step(name, state)][-MOST_STEPS:]
        held = accumulate(_own_cells(old.state.table, new.state.table) for new, old in pairwise(reversed(steps)))
        self._steps = steps[-max(1 + sum(cells <= MOST_CELLS for cells in held), 2) :]
        self._now, self._gesture = len(self._steps) - 1, gesture

    def undo(self) -> None:
        self._now, self._gesture = max(self._now - 1, 0), None

    def redo(self) -> None:
        self._now, self._gesture = min(self._now + 1, len(self._steps) - 1), None


def _own_cells(old: Table, new: Table) -> int:
    """An edit copies a column or, if it adds or deletes rows, all of them."""
    if old.frame is new.frame:
        return 0
    return len(old) * (1 if old.numbering is new.numbering else len(old.names))
