"""Which plots each tab shows."""

from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from fitscope.plots import comparing, forest, general, linear
from fitscope.plots.plot import PLOTS, Plot, Scene
from fitscope.project.view import Tab

for _package in (general, linear, forest, comparing):
    for _module in iter_modules(_package.__path__, f"{_package.__name__}."):
        import_module(_module.name)  # which registers its plots
PLOTS["degrees_of_curve"] = replace(PLOTS["degrees"], suits=lambda result: result.spec.is_polynomial)
_OF_ANY_MODEL = {
    Tab.DATA: ("correlations", "column"),
    Tab.PROFILER: ("profiler", "why"),
    Tab.COMPARE: ("overlay", "learning", "resampling"),
}


def plots_of(tab: Tab, scene: Scene) -> tuple[Plot, ...]:
    keys: tuple[str, ...] = _OF_ANY_MODEL.get(tab, ("fit" if tab == Tab.FIT else "residuals",))
    if (result := scene.fit) and tab not in _OF_ANY_MODEL:
        keys = result.spec.kind.fit_plots if tab == Tab.FIT else result.spec.kind.diagnostic_plots
    plots = tuple(PLOTS[key] for key in keys if result is None or PLOTS[key].suits(result))
    return tuple(plot for plot in plots if plot.key == scene.view.enlarged) or plots
