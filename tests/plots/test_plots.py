"""Every plot of every model draws on awkward tables, but for those that cannot, which say why."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fitscope.plots.catalogue import every_plot_of, plots_of
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.drawing.chart_view import ChartView
from fitscope.plots.drawing.ticks import ticks
from fitscope.plots.marks import Points
from fitscope.plots.plot import PLOTS, Scene
from fitscope.plots.theme import LIGHT
from fitscope.project.file import Project
from fitscope.project.source import Source
from fitscope.project.state import State
from fitscope.project.view import Tab, View
from tables import mixed, plain

TABLES = {
    "mixed": mixed(),
    "three rows": plain(3, 1),
    "wide": plain(8, 30),
    "perfect": plain(20, noise=0),
    "copies": plain(20, 1).assign(copy=lambda f: f.x0),
    "category": mixed()[["shop", "y"]],
    "date": mixed()[["day", "y"]],
    "extreme": plain(20).assign(x0=lambda f: f.x0 * 1e100, x1=lambda f: f.x1 + 1e13, y=lambda f: f.y * 1e-60),
    "classes": mixed().assign(y=lambda f: f.shop).drop(columns="shop"),
    "two classes": mixed().assign(y=lambda f: np.where(f.y + f.x1 * 9 % 5 > 3, "yes", "no")),
    "counts": mixed().assign(y=lambda f: (f.y + 4).round().clip(0)),
    "one feature, many classes": pd.DataFrame({"x": np.arange(200.0) % 60, "y": [f"c{n % 50}" for n in range(200)]}),
}
MODELS = [{"model": "ols", "robust": True}, {"model": "ridge", "degree": 2}, {"model": "lasso"}, {"model": "forest"}]
# The plots that a table has nothing for, under one model or under "any" that has them. All others must draw.
REFUSED = {
    "three rows": {"any": "leverage learning"},
    "wide": {"any": "inflation learning", "ols": "coefficients quantiles histogram leverage", "ridge": "leverage"},
    "perfect": {"ols": "quantiles histogram", "ridge": "quantiles histogram"},
    "copies": {"lasso": "geometry"},
    "category": {"any": "correlations"},
    "one feature, many classes": {"any": "correlations"},
}
FAMILIES = {
    "classes": "multinomial",
    "two classes": "binomial",
    "one feature, many classes": "multinomial",
    "counts": "poisson",
}
OF_SEVERAL = {
    "why",
    "importance",
    "coefficients",
    "inflation",
    "equations",
    "geometry",
    "surface",
    "degrees",
}  # need such terms
SHOWN = {  # under OLS or what stands for it, a penalty, and a forest
    None: (11, 13, 17), "binomial": (13, 15, 19), "multinomial": (10, 12, 18), "poisson": (13, 14, 17),
}  # fmt: skip


def picture(chart):
    view = ChartView(LIGHT, title="")
    view.resize(400, 300)
    view.set_chart(chart)
    image = view.grab().toImage()
    return view, np.frombuffer(image.constBits(), np.uint32).reshape(300, 400).copy()


@pytest.mark.parametrize(
    ("name", "options"),
    [(n, o) for n in TABLES for o in MODELS if "many" not in n or o["model"] == "forest"],
    ids=str,
)
def test_every_plot_draws_or_says_why_not(qapp, name, options):
    state = State.of_frame(TABLES[name], Source(name), target="y", trees=30, folds=3, **options)
    state = state.setting(family=FAMILIES[name]) if name in FAMILIES else state
    state = state.editing("leave_out", rows=[0]).setting(holdout=0.1) if len(state.table) > 3 else state
    scene = Scene(state.pinning(state.spec), View(), Project(state).result)
    plots = {plot.key: plot for tab in Tab for plot in every_plot_of(tab, scene)}
    refused = {key for model in ("any", options["model"]) for key in REFUSED.get(name, {}).get(model, "").split()}
    assert ("why" in plots) == (len(scene.result.problem.features) > 1)
    shown = SHOWN[FAMILIES.get(name)][{"ols": 0, "forest": 2}.get(options["model"], 1)]
    assert len(plots.keys() - OF_SEVERAL) == shown
    for key, plot in plots.items():
        chart = plot.chart(scene)
        assert (bool(chart.message), any(chart.marks())) == (key in refused, key not in refused), (key, chart.message)
        empty = replace(chart, panels=[replace(panel, marks=[], still=[]) for panel in chart.panels], message="")
        assert (picture(chart)[1] != picture(empty)[1]).any(), key


@pytest.mark.parametrize("model", ["ridge", "lasso"])
@pytest.mark.parametrize("axis", ["budget", "freedom"])
def test_dragging_to_where_the_line_is_leaves_the_penalty(model, axis):
    state = State.of_frame(plain(), Source(""), target="y", model=model, penalty=2.5)
    scene = Scene(state, View(path_axis=axis), Project(state).result)
    handle = plots_of(Tab.FIT, scene)[1].chart(scene).panels[0].handle
    assert handle.move((handle.x, 0), (0, 0)).settings["penalty"] == pytest.approx(2.5, rel=0.02)


def test_a_lone_outlier_shows_in_a_million_points(qapp, rng):
    x, y = np.append(rng.normal(size=10**6), 20), np.append(rng.normal(size=10**6), 20)
    view, pixels = picture(Chart([Panel(Axis.around("x", x), Axis.around("y", y), [Points(x, y, colour="text")])]))
    item = view.panels[0]
    corner = item.box_rect().topLeft()
    assert pixels[int(corner.y() + item.frame.down(20)), int(corner.x() + item.frame.across(20))] & 0xFF < 180


@pytest.mark.parametrize(
    ("style", "low", "high", "wanted"),
    [
        ("number", -0.1, 1.1, ["0", "0.5", "1.0"]),
        ("number", 1880, 2020, ["1900", "1950", "2000"]),
        ("number", 0, 3e6, ["0", "1M", "2M", "3M"]),
        ("log", -2.1, 0.1, ["0.01", "0.1", "1"]),
        ("date", 18200, 19100, ["2020", "2021", "2022"]),
        ("date", 18262, 18340, ["2020-01", "2020-02", "2020-03"]),
    ],
)
def test_ticks_are_round(style, low, high, wanted):
    assert [text for _, text in ticks(Axis("", low, high, style), low, high, 150, lambda _: 30)] == wanted


@pytest.mark.parametrize("model", ["ridge", "lasso"])
@pytest.mark.parametrize("axis", ["penalty", "budget", "freedom"])
def test_the_path_of_a_nearly_singular_basis_draws(model, axis):
    state = State.of_frame(plain(60, 1), Source(""), target="y", model=model, degree=18, penalty=0.1)
    scene = Scene(state, View(path_axis=axis), Project(state).result)
    assert all(plot.chart(scene).panels for plot in plots_of(Tab.FIT, scene))


def test_pins_are_not_drawn_over_a_fit_of_another_target():
    frame = mixed().assign(grade=np.resize(list("abcdefffff"), 120))
    state = State.of_frame(frame, Source(""), target="shop", model="forest", trees=5)
    earlier = Project(state.setting(target="grade")).result
    overlay = plots_of(Tab.COMPARE, scene := Scene(state.pinning(state.spec), View(), earlier))[0]
    assert "something else" in overlay.chart(scene).message


def test_every_plot_says_how_to_read_it():
    assert [key for key, plot in PLOTS.items() if len(plot.reading.split()) < 20] == []
