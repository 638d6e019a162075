"""The guided lessons. Each step is data that sets the window up, with the words that go with it."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fitscope.data.sandbox import Recipe
from fitscope.project.state import State
from fitscope.project.view import View
from fitscope_resources import ROOT


@dataclass(frozen=True)
class Step:
    """It starts from a `sample` or a `sandbox`, and owes nothing to the step before it."""

    title: str
    idea: str
    do: str
    notice: str
    formula: str = ""  # LaTeX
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
        return cls(path.stem.partition("-")[2], entries["title"], tuple(Step(**step) for step in entries["step"]))


def lessons() -> list[Lesson]:
    return [Lesson.read(path) for path in sorted((ROOT / "lessons").glob("*.toml"))]
