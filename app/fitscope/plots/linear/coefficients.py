"""The coefficients of OLS, with their intervals."""

import numpy as np

from fitscope.analysis.linear.ols import OlsResult
from fitscope.analysis.plot_data.diagnostics import effects
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.common import leading, room_for, term_colours, whiskers
from fitscope.plots.marks import Mark, Points, Rule
from fitscope.plots.plot import Cost, Scene, plot


@plot("Coefficients", Cost.ROWS, "enlarged")
def coefficients_plot(scene: Scene) -> Chart:
    """Each term's effect on a common scale. One whose interval crosses 0 may have none."""
    result = scene.result_as(OlsResult)
    terms, values, half = effects(result)
    shown = np.sort(np.argsort(-np.abs(values))[: room_for(scene, "coefficients", 14)])
    names, colours = [result.design.names[term] for term in terms[shown]], term_colours(result)[terms[shown]].tolist()
    if result.spec.is_polynomial:
        names = [result.design.basis[term].name(centred=True) for term in terms[shown]]
    values, half, y = values[shown], half[shown], np.arange(len(shown))[::-1].astype(float)
    marks: list[Mark] = [Rule(x=0, colour="muted")]
    for place, (name, colour) in enumerate(zip(names, colours, strict=True)):
        at = slice(place, place + 1)
        marks.append(whiskers((values - half)[at], (values + half)[at], y[at], colour, 2))
        marks.append(Points(values[at], y[at], size=9, colour=colour, name=name))
    x = Axis.around(f"change in {result.spec.target} per standard deviation", 0, values - half, values + half)
    caption = f"95% intervals: {result.errors_are}. {leading(len(shown), len(terms), 'terms')}"
    caption += " Centred terms; the table has raw powers." if result.spec.is_polynomial else ""
    return Chart([Panel(x, Axis.of_names("", names[::-1]), marks)], caption)
