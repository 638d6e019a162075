"""Undo and redo."""

from dataclasses import dataclass

from fitscope.project.state import State

MOST_STEPS = 200
MOST_CELLS = 2e8  # an edit may copy a column, so long tables keep fewer steps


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

    def push(self, name: str, state: State, gesture: object | None = None) -> None:
        """Changes with the same `gesture`, such as those of one drag, make one step."""
        merges = gesture is not None and gesture is self._gesture
        most = int(max(min(MOST_STEPS, MOST_CELLS / (len(state.table) + 1)), 20))
        self._steps = [*self._steps[: self._now + 1 - merges], Step(name, state)][-most:]
        self._now, self._gesture = len(self._steps) - 1, gesture

    def amend(self, state: State) -> None:
        self._steps[self._now] = Step(self._steps[self._now].name, state)

    def undo(self) -> None:
        self._now, self._gesture = max(self._now - 1, 0), None

    def redo(self) -> None:
        self._now, self._gesture = min(self._now + 1, len(self._steps) - 1), None
