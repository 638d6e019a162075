"""The guided lessons. Each step is data that sets the window up, with the words that go with it."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fitscope.analysis.structure import default_features
from fitscope.data.sandbox import Recipe
from fitscope.project.state import State
from fitscope.project.view import View
from fitscope_resources import ROOT


@dataclass(frozen=True)
class Goal:
    """One thing that the learner is to do. It can be noticed, and it can be done for them."""

    controls: Sequence[str]  # by name: the first of them that is on screen is pointed out
    sandbox: Mapping[str, Any] = field(default_factory=dict)
    spec: Mapping[str, Any] = field(default_factory=dict)
    view: Mapping[str, Any] = field(default_factory=dict)
    untick: str | None = None
    edit: Mapping[str, Any] = field(default_factory=dict)  # an action, with its arguments. Any edit will do
    roughly: bool = False  # as for a drag: halfway will do for a number, and any change for the rest

    def is_reached(self, start: tuple[State, View], now: tuple[State, View]) -> bool:
        (before, seen), (state, view) = start, now
        parts = (
            (self.sandbox, before.source.recipe, state.source.recipe),
            (self.spec, before.spec, state.spec),
            (self.view, seen, view),
        )
        return (
            all(
                self._has_come(getattr(old, name), getattr(new, name), value)
                for wanted, old, new in parts
                for name, value in wanted.items()
            )
            and (not self.untick or self.untick not in (state.spec.features or [self.untick]))
            and (not self.edit or state.edits != before.edits)
        )

    def done_in(self, state: State) -> State:
        if self.sandbox and state.source.recipe:
            state = state.remade(replace(state.source.recipe, **self.sandbox))
        if self.untick:
            features = state.spec.features or default_features(state.table, state.spec.effective)
            state = state.setting(features=[name for name in features if name != self.untick])
        state = state.editing(**self.edit) if self.edit else state
        return state.setting(**self.spec) if self.spec else state

    def seen_in(self, view: View) -> View:
        return View.of(vars(view) | dict(self.view))

    def _has_come(self, old: Any, new: Any, wanted: Any) -> bool:
        if not all(type(own) in (int, float) for own in (new, wanted)) or isinstance(old, str):
            return new != old if self.roughly else new == (tuple(wanted) if isinstance(wanted, list) else wanted)
        if old is None:
            return self.roughly or new >= wanted
        if self.roughly and min(old, new, wanted) > 0:  # as λ's own slider goes
            old, new, wanted = map(math.log, (old, new, wanted))
        return (new - old) * (wanted - old) >= (0.5 if self.roughly else 1) * (wanted - old) ** 2


@dataclass(frozen=True)
class Step:
    """An idea, a guess, an experiment, and only then what to notice.

    It starts from a `sample` or a `sandbox`, and owes nothing to the step before it.
    """

    title: str
    idea: str
    ask: str
    guesses: Sequence[str]
    answer: str
    do: str
    goals: Sequence[Goal]
    notice: str
    formula: str = ""  # LaTeX
    is_veiled: bool = False  # until the guess, since the window would give the answer away
    sample: str | None = None
    sandbox: Mapping[str, Any] = field(default_factory=dict)
    spec: Mapping[str, Any] = field(default_factory=dict)
    view: Mapping[str, Any] = field(default_factory=dict)
    pins: Sequence[Mapping[str, Any]] = ()  # each as its differences from `spec`
    left_out: Sequence[Sequence[int]] = ()  # the first and last row of each run, counted from 1 as the window does

    def make_state(self) -> State:
        state = State.of_sample(self.sample) if self.sample else State.of_recipe(Recipe(**self.sandbox))
        if self.left_out:
            rows = [row for first, last in self.left_out for row in range(first - 1, last)]
            state = state.editing("leave_out", rows=rows)
        state = state.setting(**self.spec)
        return state.pinning(*(state.setting(**pin).spec for pin in self.pins))

    def make_view(self) -> View:
        return View.of(self.view)


@dataclass(frozen=True)
class Lesson:
    key: str
    title: str
    steps: tuple[Step, ...]

    @classmethod
    def read(cls, path: Path) -> "Lesson":
        """The file is named NN-key.toml."""
        entries = tomllib.loads(path.read_text(encoding="utf-8"))
        steps = (Step(**step | {"goals": [Goal(**goal) for goal in step["goals"]]}) for step in entries["step"])
        return cls(path.stem.partition("-")[2], entries["title"], tuple(steps))


def lessons() -> list[Lesson]:
    return [Lesson.read(path) for path in sorted((ROOT / "lessons").glob("*.toml"))]
