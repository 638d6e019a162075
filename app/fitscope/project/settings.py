"""How the other options follow a change to some, so that only what was asked for seems to change."""

from typing import Any

from fitscope.analysis.family import Counts, Gaussian
from fitscope.analysis.models import proposed_outcome
from fitscope.analysis.outcome import family_key, plainly
from fitscope.analysis.registry import kind_for
from fitscope.analysis.spec import FAMILY_KEYS, FAMILY_NAMES, Spec
from fitscope.data.roles.targets import likely_exposure
from fitscope.data.table import Table

Changes = dict[str, Any]


def changed(table: Table, spec: Spec, asked: Changes) -> Spec:
    family, is_new_target = (
        family_key(table, spec.effective, spec.kind),
        asked.get("target", spec.target) != spec.target,
    )
    if is_new_target:
        changes = _for_target(table, spec, asked) | asked
    elif "model" in asked and not asked.keys() & {"family", "task"}:
        families = Spec(model=asked["model"]).kind.families
        changes = {"family": FAMILY_NAMES[family if family in families else families[0]]} | asked
    else:
        changes = asked
    if asked.get("log_target"):
        changes = changes | {"family": "gaussian", "exposure": None}
    key = FAMILY_KEYS[changes["family"]] if changes.get("family") else family
    if changes.get("family"):
        kept = spec.exposure if family == key else likely_exposure(table, str(spec.target))
        changes = {"model": kind_for(spec.model, key), "exposure": kept if key == Counts.key else None} | changes
    if is_new_target or key != Gaussian.key:
        changes = {"log_target": False} | changes
    is_new_scale = is_new_target or key != family or changes.get("log_target", spec.log_target) != spec.log_target
    if is_new_scale or changes.get("model", spec.model) != spec.model:
        changes = {
            "task": None,
            "penalty": spec.penalty if spec.is_tuned else "min",
        } | changes  # λ has no other meaning
    if asked.get("event", spec.event) != spec.event:  # the same rows are on each side of the cut
        changes = {"threshold": round(1 - spec.threshold, 12)} | changes
    if spec.features:
        taken = {changes.get(role) for role in ("target", "group", "weights", "exposure")}
        changes = {"features": [name for name in spec.features if name not in taken] or None} | changes
    return plainly(table, spec.but(**changes))


def _for_target(table: Table, spec: Spec, asked: Changes) -> Changes:
    """What belonged to the old one goes with it."""
    target = asked["target"]
    changes = {"group": None if spec.group == target else spec.group, "event": None, "threshold": 0.5}
    if "model" in asked:
        return changes | {"family": None, "exposure": None}
    outcome = proposed_outcome(table, target)
    if spec.weights not in (None, target):
        del outcome["weights"]
    return changes | outcome | {"family": outcome["family"] or "gaussian"}
