"""Which plots each tab shows."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from fitscope.plots import comparing, forest, general, linear
from fitscope.plots.plot import PLOTS, Plot, Scene
from fitscope.project.view import Tab, View

for _package in (general, linear, forest, comparing):
    for _module in iter_modules(_package.__path__, f"{_package.__name__}."):
        import_module(_module.name)  # which registers its plots
PLOTS["degrees_of_curve"] = replace(
    PLOTS["degrees"], suits=lambda own: own.spec.is_polynomial and PLOTS["degrees"].suits(own)
)
_OF_ANY_MODEL = {
    Tab.DATA: ("correlations", "column"),
    Tab.PROFILER: ("profiler", "why"),
    Tab.COMPARE: ("overlay", "learning", "resampling"),
}


def pages_of(tab: Tab, scene: Scene) -> dict[str, tuple[Plot, ...]]:
    """All of a tab's plots that suit the fit, a few to a page."""
    pages: Mapping[str, tuple[str, ...]] = {"": _OF_ANY_MODEL.get(tab, ("fit" if tab == Tab.FIT else "residuals",))}
    if (result := scene.fit) and tab not in _OF_ANY_MODEL:
        pages = {"": result.spec.kind.fit_plots} if tab == Tab.FIT else result.spec.kind.diagnostic_plots
    suited = {page: tuple(PLOTS[key] for key in keys if _suits(PLOTS[key], scene)) for page, keys in pages.items()}
    return {page: plots for page, plots in suited.items() if plots}


def page_of(pages: Mapping[str, tuple[Plot, ...]], view: View) -> str:
    """The one that is open."""
    with_enlarged = (page for page, plots in pages.items() if any(plot.key == view.enlarged for plot in plots))
    return next(with_enlarged, view.page if view.page in pages else next(iter(pages), ""))


def plots_of(tab: Tab, scene: Scene) -> tuple[Plot, ...]:
    """Those on screen."""
    pages, view = pages_of(tab, scene), scene.view
    plots = pages.get(page_of(pages, view), ())
    enlarged, kept = (
        (plot for plot in plots if plot.key == view.enlarged),
        (p for p in plots if p.key not in view.hidden),
    )
    return tuple(enlarged) or tuple(kept) or plots


def every_plot_of(tab: Tab, scene: Scene) -> list[Plot]:
    return [plot for plots in pages_of(tab, scene).values() for plot in plots]


def _suits(plot: Plot, scene: Scene) -> bool:
    recipe = scene.state.source.recipe
    has_truth = (
        recipe is not None
        and recipe.has_normal_noise
        and scene.state.spec.target == "y"
        and "x" in scene.state.table.kinds
    )
    return (scene.fit is None or plot.suits(scene.fit)) and (has_truth or not plot.needs_truth)
