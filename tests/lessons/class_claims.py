"""What the lesson on yes or no says."""

import pandas as pd
from pytest import approx

from lessons.learner import checks


@checks("yes-or-no", 1)
def a_line_passes_zero(me):
    lowest = pd.DataFrame({"glucose": [me.result.problem.domain.low[0]]})
    me.says(me.result.predict(lowest).prediction.item())
    me.choose("As", "classes")
    me.says(me.result.predict(lowest)["share[1]"].item())


@checks("yes-or-no", 2)
def the_other_event_has_the_inverse_odds(me):
    me.says(me.result.listing().columns["odds ratio"][1], ".3f")
    me.choose("Event", "0")
    me.says(me.result.listing().columns["odds ratio"][1], ".3f")


@checks("yes-or-no", 3)
def the_threshold_trades_misses_for_alarms(me):
    before = me.validation
    me.drag("threshold", me.pixel("threshold", 0.5), me.pixel("threshold", 0.2))
    assert me.validation["error_rate[1]"] < before["error_rate[1]"] / 2
    assert me.validation["error_rate[0]"] > 2 * before["error_rate[0]"]
    assert me.validation["auc"] == approx(before["auc"])
    me.says(before["auc"])
    me.confirmed |= {"0.5", "0.2"}  # the thresholds themselves
