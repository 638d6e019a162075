"""What a plot is given, and how it is described."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, Generic, TypeVar

from fitscope.abridging import Boilerplate, boilerplate_of
from fitscope.analysis.family import Classes
from fitscope.analysis.result import Result, Run
from fitscope.data.table import Table, once_per_table
from fitscope.errors import InputError, NotApplicable
from fitscope.plots.chart import Chart
from fitscope.project.state import State
from fitscope.project.view import View

R = TypeVar("R", bound=Result)
T = TypeVar("T")


@dataclass(frozen=True)
class Scene:
    state: State
    view: View
    fit: Result | None
    earlier: tuple[Run, ...] = ()

    @property
    def result(self) -> Result:
        if self.fit is None:
            raise NotApplicable("Nothing has been fitted yet.")
        return self.fit

    @property
    def is_current(self) -> bool:
        """Whether the fit is that of the state."""
        fit, state = self.fit, self.state
        return fit is not None and (fit.table, fit.spec) == (state.table, state.spec.effective)

    @property
    def against(self) -> str | None:
        """The feature to draw along, if one is chosen. A sandbox starts on its x."""
        return "x" if self.view.against is None and self.state.source.recipe else self.view.against

    def result_as(self, kind: type[R]) -> R:
        if not isinstance(result := self.result, kind):
            raise NotApplicable("This picture belongs to another kind of model.")
        return result


def of_numbers(result: Result) -> bool:
    return not of_classes(result)


def of_classes(result: Result) -> bool:
    return isinstance(result.problem.family, Classes)


def of_two_classes(result: Result) -> bool:
    return isinstance(result.family, Classes) and result.family.are_two


def of_one_output(result: Result) -> bool:
    return of_numbers(result) or of_two_classes(result)


class Cost(Enum):
    QUICK = auto()  # comes with the fit
    ROWS = auto()  # reads every row: comes with the fit on a small table, and after it on a large one
    SLOW = auto()  # waits until the user pauses


@dataclass(frozen=True, eq=False)
class Feed(Generic[T]):
    """Something on screen that is worked out from a scene, at once or in stages."""

    make: Callable[[Scene], T | Iterator[T]]
    cost: Cost
    uses: tuple[str, ...] = ()  # the fields of the view that it depends on
    follows: Callable[[Scene], Any] = lambda scene: scene.fit  # and what else
    is_at_hand: Callable[[Scene], bool] = lambda _: False  # its slow part is done, so it now comes with the fit

    def inputs(self, scene: Scene) -> tuple[Any, ...]:
        return (self.follows(scene), *(getattr(scene.view, name) for name in self.uses))

    def table_in(self, scene: Scene) -> Table:
        """The table that it shows, which for a fit may be an earlier one than the state's."""
        followed = self.follows(scene)
        return followed.table if isinstance(followed, Result) else scene.state.table

    def is_quick(self, scene: Scene) -> bool:
        is_light = self.cost is Cost.ROWS and (scene.fit is None or scene.fit.is_light)
        return self.cost is Cost.QUICK or is_light or (scene.fit is not None and self.is_at_hand(scene))

    def stages(self, scene: Scene) -> Iterator[T | str]:
        """A string says why there is nothing to show."""
        try:
            made = self.make(scene)
            yield from made if isinstance(made, Iterator) else [made]
        except (NotApplicable, InputError) as reason:
            yield str(reason)


@dataclass(frozen=True, eq=False, kw_only=True)
class Plot(Feed[Chart]):
    key: str
    title: str
    tip: str
    reading: str  # how to read it, in plain words
    suits: Callable[[Result], bool] = lambda _: True  # it is shown only for such fits
    needs_truth: bool = False  # and only in a sandbox that has a true function

    def stages(self, scene: Scene) -> Iterator[Chart | str]:
        shared = boilerplate_in(scene.state.table)
        for made in super().stages(scene):
            yield replace(made, boilerplate=shared) if shared and isinstance(made, Chart) else made

    def chart(self, scene: Scene) -> Chart:
        """The finished chart."""
        *_, last = "", *self.stages(scene)
        return Chart([], message=last) if isinstance(last, str) else last


PLOTS: dict[str, Plot] = {}


@once_per_table
def boilerplate_in(table: Table) -> Boilerplate:
    return boilerplate_of(table.names)


def plot(title: str, cost: Cost, *uses: str, **more: Any) -> Callable[[Callable[[Scene], Any]], Plot]:
    """Register a function called `<key>_plot`, whose docstring is its tip and then how to read it."""

    def register(make: Callable[[Scene], Any]) -> Plot:
        key = make.__name__.removesuffix("_plot")
        tip, reading = (" ".join(part.split()) for part in (make.__doc__ or "").partition("\n\n")[::2])
        PLOTS[key] = Plot(make, cost, uses, key=key, title=title, tip=tip, reading=reading, **more)
        return PLOTS[key]

    return register
