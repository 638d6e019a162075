"""Everything on screen that has to be worked out, and which of it each tab needs. Hidden tabs need nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fitscope.analysis.essentials import essentials
from fitscope.analysis.family import Family
from fitscope.analysis.finding import by_cause
from fitscope.analysis.linear.inferred import InferredResult
from fitscope.analysis.linear.penalised import PenalisedResult
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.linear.suggestions import suggestions
from fitscope.analysis.listing import Listing
from fitscope.analysis.means import DIFFERENCE, HIGH, LOW, P
from fitscope.analysis.overview import Overview, overview
from fitscope.analysis.plot_data.columns import profiles
from fitscope.analysis.result import Result
from fitscope.errors import NotApplicable
from fitscope.plots.catalogue import plots_of
from fitscope.plots.common import term_colours
from fitscope.plots.comparing.comparison import RANKING
from fitscope.plots.plot import Cost, Feed, Scene
from fitscope.progress import steps
from fitscope.project.sheet import Sheet, sheet_of
from fitscope.project.trials import Trial, is_quick, tried
from fitscope.project.view import Tab


@dataclass(frozen=True)
class Penalties:
    low: float
    high: float
    penalty: float
    budget: float


class Seen(NamedTuple):
    overview: Overview
    family: Family
    colours: list[int | None]  # for each entry of the listing that is a term


class Tried(NamedTuple):
    result: Result
    trials: dict[tuple[str, str], Trial]  # by the finding's text and the remedy's label


def _overview(scene: Scene, complete: bool) -> Seen:
    seen = overview(scene.result, complete, folded=True, with_errors=complete or scene.view.statistics)
    result, colours = scene.result, []
    if isinstance(result, LinearResult) and seen.listing.terms is not None:
        colours = np.append(term_colours(result).astype(object), [None])[seen.listing.terms].tolist()
    return Seen(seen, result.family, colours)


def _trials(scene: Scene) -> Iterator[Tried]:
    """They are kept with the result, so that a change of view does not start them again."""
    result, trials = scene.result, scene.result.kept(Trial, dict[tuple[str, str], Trial])
    remedies = [(finding.text, remedy) for finding in by_cause(result.findings) for remedy in finding.remedies]
    for text, remedy in steps("Trying remedies", sorted(remedies, key=lambda own: not is_quick(own[1]))):
        if not scene.is_current:  # the state was refused, so its remedies cannot be tried
            yield Tried(result, {(text, remedy.label): Trial() for text, remedy in remedies})
            return
        if (text, remedy.label) not in trials:
            trials[text, remedy.label] = tried(scene.state, result, remedy)
        yield Tried(result, dict(trials))


def _penalties(scene: Scene) -> Penalties:
    result = scene.result_as(PenalisedResult)
    return Penalties(result.curve.penalties[-1], result.curve.penalties[0], result.penalty, result.budget)


def _sheets(scene: Scene) -> Iterator[Sheet]:
    """A long table shows at once, and gains its predictions after."""
    fit = scene.fit if scene.fit and scene.fit.table is scene.state.table else None
    if fit and not fit.is_light and scene.view.sort is None:
        yield sheet_of(scene.state, None, scene.view)
    yield sheet_of(scene.state, fit, scene.view)


def _means(scene: Scene) -> tuple[str, Listing, Listing]:
    if (name := scene.view.means) is None or name not in scene.result.problem.features:
        raise NotApplicable("")
    adjusted = scene.result.adjusted(name)
    pairs = adjusted.differences()
    names = [f"{first} − {second}" for first, second in zip(pairs.names, pairs.columns["second"], strict=True)]
    brief = Listing("pair", names, {key: pairs.columns[key] for key in (DIFFERENCE, LOW, HIGH, P)}, note=pairs.note)
    title = f"Adjusted {scene.result.family.mean_name} by {name}"
    return title, essentials(adjusted.means()), replace(essentials(brief), whole=pairs)


MEANS = Feed(_means, Cost.SLOW, ("means",))
SUGGESTIONS = Feed(lambda scene: suggestions(scene.result_as(LinearResult)), Cost.SLOW)
FIRST_OVERVIEW = Feed(lambda scene: _overview(scene, complete=False), Cost.QUICK)
OVERVIEW = Feed(lambda scene: _overview(scene, complete=True), Cost.SLOW)
ANSWER = Feed(lambda scene: (scene.result.answer, scene.result.honest_score), Cost.SLOW)
TRIALS = Feed[Tried](_trials, Cost.SLOW)
PENALTIES = Feed(_penalties, Cost.QUICK)
FAMILY = Feed(lambda scene: scene.result.family, Cost.QUICK)
SPLITTER = Feed(lambda scene: scene.result.plan.splitter, Cost.QUICK)
COVARIANCE = Feed(lambda scene: {"covariance": scene.result_as(InferredResult).called_for}, Cost.SLOW)
PROFILES = Feed(lambda scene: profiles(scene.state.table), Cost.SLOW, (), lambda scene: scene.state.table)
SHEET = Feed[Sheet](_sheets, Cost.ROWS, ("sort", "filter"), lambda scene: (scene.state.table, scene.fit))
ABOVE_PLOTS: dict[Tab, list[Feed[Any]]] = {Tab.DATA: [SHEET], Tab.COMPARE: [RANKING]}


def feeds_for(scene: Scene) -> list[Feed[Any]]:
    """In the order in which they are worked out."""
    tab = scene.view.tab
    own = [*ABOVE_PLOTS.get(tab, []), *plots_of(tab, scene)]
    sooner, later = ([feed for feed in own if (feed.cost is Cost.SLOW) == slow] for slow in (False, True))
    asked: list[Feed[Any]] = [
        feed for feed, is_asked in ((MEANS, scene.view.means), (SUGGESTIONS, scene.view.suggests)) if is_asked
    ]
    first: list[Feed[Any]] = [FIRST_OVERVIEW, PENALTIES, FAMILY, SPLITTER]
    return [*first, *sooner, ANSWER, *asked, PROFILES, OVERVIEW, COVARIANCE, *later, TRIALS]
