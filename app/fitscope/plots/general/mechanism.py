"""How least squares works, drawn on its line: the squares that it adds up, and the normal curve that it assumes."""

from dataclasses import replace

import numpy as np

from fitscope.analysis.family import Gaussian
from fitscope.analysis.linear.ols import OlsResult
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.plot_data import slices
from fitscope.analysis.plot_data.rows import TRAINING
from fitscope.analysis.plot_data.surface import Surface, has_surface, surface
from fitscope.analysis.result import Result
from fitscope.plots.chart import Change, Chart, Handle, Option, Panel, Point
from fitscope.plots.marks import Band, Grip, Line, Mark, Points, Rule, Shape, Squares
from fitscope.plots.plot import Scene
from fitscope.wording import alike

SHOWS = (("", "line"), ("squares", "squares"), ("bell", "normal curve"))
MOST_SQUARES = 60
MIDDLE = 0.12  # of the feature's range: a drag this near its mean lifts the line, and one further out tilts it


def offers_mechanism(result: Result, feature: int) -> bool:
    return (
        isinstance(result, LinearResult)
        and type(result.family) is Gaussian
        and not result.problem.columns[feature].levels
    )


def mechanism(scene: Scene, feature: int, chart: Chart) -> Chart:
    result, view, (panel,) = scene.result_as(LinearResult), scene.view, chart.panels
    bowl = surface(result, result.problem.features[feature]) if has_surface(result) else None
    trial = view.trial if bowl and bowl.feature == feature else None
    shows = view.shows if view.shows in dict(SHOWS) and view.shows else "squares" if trial else ""
    caption = chart.caption
    if shows:
        panel = _bare(result, feature, panel)
        caption = (
            "Each row is moved to typical values of the other features." if len(result.problem.columns) > 1 else ""
        )
    if shows == "bell":
        panel, said = _with_bell(result, feature, panel, view.bell_at)
    else:
        panel, said = _with_squares(result, feature, panel, bowl, trial) if shows else (panel, "")
        panel = _with_grips(result, panel, bowl, trial) if bowl and bowl.feature == feature else panel
    option = Option(
        "shows", "Draw the squared misses, or the normal curve of the noise, on the line.", view.shows, SHOWS
    )
    return replace(chart, panels=[panel], caption=f"{said} {caption}".strip(), options=[option])


def _fitted(result: LinearResult, feature: int, x: np.ndarray) -> np.ndarray:
    problem = result.problem
    return result.predictor.estimate(slices.varying(problem, slices.point_of(problem), {feature: x})).value


def _tried(result: LinearResult, bowl: Surface, trial: Point | None, x: np.ndarray) -> np.ndarray:
    slope, height = np.subtract(trial, bowl.bowl.centre) if trial else (0, 0)
    return _fitted(result, bowl.feature, x) + height + slope * (x - bowl.origin)


def _bare(result: LinearResult, feature: int, panel: Panel) -> Panel:
    """Without its bands, and with each row as far from the line as it is from the fit."""
    marks, is_alone = [mark for mark in panel.marks if not isinstance(mark, Band)], len(result.problem.columns) == 1
    if is_alone:
        return replace(panel, marks=marks)
    misses = result.problem.observed - result.fitted
    kept = (mark for mark in marks if not isinstance(mark, Points) or mark.name == TRAINING)
    moved = [replace(m, y=_fitted(result, feature, m.x) + misses) if isinstance(m, Points) else m for m in kept]
    return replace(panel, marks=moved, editor=None)


def _with_squares(
    result: LinearResult, feature: int, panel: Panel, bowl: Surface | None, trial: Point | None
) -> tuple[Panel, str]:
    rows = next(mark for mark in panel.marks if isinstance(mark, Points) and mark.name == TRAINING)
    sample = result.problem.sample(MOST_SQUARES)
    x, y, errors = rows.x[sample], rows.y[sample], [result.training_error]
    marks: list[Mark] = [Squares(x, y, _fitted(result, feature, x), opacity=0.1, name="squared misses"), *panel.marks]
    if bowl and trial:
        ends = np.array([2 * panel.x.low - panel.x.high, 2 * panel.x.high - panel.x.low])
        marks[0] = Squares(x, y, _tried(result, bowl, trial, x), colour="trial", opacity=0.1, name="squared misses")
        marks.append(Line(ends, _tried(result, bowl, trial, ends), colour="trial", name="your line", legend=True))
        errors.append(float(bowl.error(np.array(trial))))
    least, *own = alike(errors, errors[0] / 10)
    said = f"Mean square {own[0]}, against the fit's {least}." if own else f"Mean square {least}."
    return replace(panel, marks=marks), said + (f" Drawn for {len(x)} of the rows." if len(x) < len(rows.x) else "")


def _with_grips(result: LinearResult, panel: Panel, bowl: Surface, trial: Point | None) -> Panel:
    problem, feature = result.problem, bowl.feature
    low, high, mean = problem.domain.low[feature], problem.domain.high[feature], float(problem.typical[feature])
    x = np.array(
        [high - 0.08 * (high - low), (low + high) / 2 if mean in (low, high) else mean, low + 0.08 * (high - low)]
    )
    y, (slope, height) = _tried(result, bowl, trial, x), trial or bowl.bowl.centre

    def move(at: Point, first: Point) -> Change:
        rise, arm = at[1] - first[1], first[0] - x[1]
        tilt = rise / arm if abs(arm) > MIDDLE * (high - low) else 0
        line = float(slope + tilt), float(height - tilt * (x[1] - bowl.origin) if tilt else height + rise)
        return Change(view={"trial": line, "against": problem.features[feature]} if rise else {})

    grips = [Grip(*at, colour="trial" if trial else "accent") for at in zip(x.tolist(), y.tolist(), strict=True)]
    return replace(panel, marks=[*panel.marks, *grips], handle=Handle(move, x, y))


def _with_bell(result: LinearResult, feature: int, panel: Panel, at: float | None) -> tuple[Panel, str]:
    problem, column = result.problem, result.problem.columns[feature]
    x = at if at is not None and panel.x.low <= at <= panel.x.high else float(problem.typical[feature])
    sigma = result.classical.sigma if isinstance(result, OlsResult) and result.df_resid > 0 else result.spread
    mean, z = float(_fitted(result, feature, np.array([x]))[0]), np.linspace(-3.5, 3.5, 57)
    reach = 0.14 * (panel.x.high - panel.x.low) * (1 if x < 0.2 * panel.x.low + 0.8 * panel.x.high else -1)
    marks = [
        Shape(x + reach * np.exp(-(z**2) / 2), mean + sigma * z, colour="second", opacity=0.25, name="normal curve"),
        Rule(x=x, label=column.text(x, 3), grip=True, colour="text"),
    ]
    centre, spread, low, high = alike([mean, sigma, mean - 1.96 * sigma, mean + 1.96 * sigma], sigma / 3)
    handle = Handle(lambda to, _: Change(view={"bell_at": to[0]}), x)
    said = f"Here the model takes {problem.target.name} for {centre} with σ = {spread}: 95% from {low} to {high}."
    return replace(panel, marks=[*panel.marks, *marks], handle=handle), said
