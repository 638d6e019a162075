"""The settings of each model, of validation, and of the sandbox."""

from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.analysis.spec import LEAVE_ONE_OUT, MOST_DEGREE, MOST_TREES
from fitscope.data.kinds import Kind
from fitscope.data.sandbox import SHAPES, Recipe
from fitscope.plots.chart import named
from fitscope.ui.flow.session import Session
from fitscope.ui.widgets.basics import button, row
from fitscope.ui.widgets.form import Form
from fitscope.ui.widgets.picker import Choices

TREE_STOPS = sorted({int(float(f"{k:.2g}")) for k in np.geomspace(1, 2000, 70)} | {100, 500, 1000})
ROW_STOPS = [5, 8, 10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 500, 1000, 2000, 5000, 10_000]


def spec_form(session: Session) -> Form:
    return _dragging(Form(lambda: session.state.spec, session.set), session)


def linear_form(session: Session) -> Form:
    form = spec_form(session)
    degree = form.spin(
        "degree", "Polynomial degree", "The highest power of each number; 1 is a straight line.", 1, MOST_DEGREE
    )
    form.add("Polynomial degree", degree)
    interactions = form.check("interactions", "Interactions", "Add the products of features with each other.")
    form.add("", row(interactions, form.check("intercept", "Intercept", "Untick to force the fit through the origin.")))
    robust = form.check(
        "robust", "Overlay a robust fit", "Huber's fit gives outliers less weight, and shows what they did."
    )
    form.add("", robust, lambda spec: spec.model == "ols")
    second = form.number(
        "ridge_penalty", "Elastic net penalty", "A second, ridge penalty. At 0 this is the plain lasso."
    )
    form.add("Elastic net λ₂", second, lambda spec: spec.model == "lasso")
    return form


def forest_form(session: Session) -> Form:
    form, tip = spec_form(session), "How many trees to average. More never overfit."
    form.add("Trees K", form.spin("trees", "Trees", tip, 1, MOST_TREES))
    form.add("", form.slider("trees", "Trees slider", tip, TREE_STOPS))
    for field, name, tip, least, unset in (
        (
            "m",
            "Features m",
            "How many features each split may choose from; fewer make trees less alike.",
            1,
            "automatic",
        ),
        ("max_depth", "Depth", "The most questions that a tree may ask in a row.", 1, "no limit"),
        ("min_leaf", "Leaf size", "The fewest rows in a leaf, counting bootstrap copies.", 1, ""),
        (
            "min_split",
            "Split size",
            "The fewest rows in a node that is split, counting bootstrap copies.",
            2,
            "automatic",
        ),
    ):
        form.add(name, form.spin(field, name, tip, least, 100_000, unset))
    tasks = ((None, "automatic"), ("classification", "classification"), ("regression", "regression"))
    form.add("Task", form.choice("task", "Task", "Whether the target's values are classes or amounts.", tasks))
    return form


def validation_form(session: Session) -> Form:
    def clocks() -> Choices:
        kinds, chosen = session.state.table.kinds, session.state.spec.order_by
        names = [name for name, kind in kinds.items() if kind in (Kind.DATE, Kind.NUMBER)][:500]
        return ((None, "automatic"), *named(list(dict.fromkeys([*names, *filter(None, [chosen])]))))

    form = spec_form(session)
    ways = ((None, "automatic"), ("random", "shuffled"), ("ordered", "in time order"))
    tip = "A time series is validated in order: each later fold is predicted from earlier rows only."
    form.add("Rows", form.choice("validation", "Validation", tip, ways))
    order_by = form.choice("order_by", "Order by", "The column that says which rows come earlier.", clocks)
    form.add("Order by", order_by, lambda spec: spec.validation == "ordered" or spec.order_by)
    folds = form.spin("folds", "Folds", "How many parts take turns at being predicted from the rest.", 2, 10_000)
    form.add("Folds", folds, lambda spec: spec.folds != LEAVE_ONE_OUT)
    alone = form.check("folds", "Leave one out", "Make every row a fold of its own.", (10, LEAVE_ONE_OUT))
    alone.setObjectName("leave_one_out")
    form.add("", alone, lambda spec: spec.is_linear or spec.folds == LEAVE_ONE_OUT)
    holdout = form.spin(
        "holdout", "Hold-out", "The share of rows kept aside from all fitting, for a last test.", 0, 90, scale=100
    )
    holdout.setSuffix("%")
    holdout.setSingleStep(5)
    form.add("Hold-out", holdout)
    form.add("Seed", form.spin("seed", "Seed", "Another seed gives other folds and other trees.", 0, 2**31 - 1))
    options = (("drop", "drop the row"), ("fill", "fill with means"))
    missing = form.choice(
        "missing", "Missing cells", "Means are learned inside each fold, never from its own rows.", options
    )
    form.add("Missing", missing, lambda spec: spec.is_linear)
    return form


def sandbox_form(session: Session) -> Form:
    def recipe() -> Recipe:
        return session.state.source.recipe or Recipe()

    def change(**changes: Any) -> None:
        session.change("Change the sandbox", lambda state: state.remade(replace(recipe(), **changes)))
        if changes.get("shape") == "blank":
            session.look(editing=True, tab="Fit", enlarged="fit")

    form = _dragging(Form(recipe, change), session)
    again = button("Redraw", "Draw new random rows.", lambda: change(seed=recipe().seed + 1), "link")
    form.add(
        "", row(form.choice("shape", "Shape", "The true function that the rows follow.", tuple(SHAPES.items())), again)
    )
    for field, name, tip, stops in (
        ("rows", "Rows", "How many rows to make.", ROW_STOPS),
        ("noise", "Noise", "The standard deviation of the normal noise.", [step / 10 for step in range(41)]),
        ("outliers", "Outliers", "How many rows are thrown far off.", list(range(11))),
        ("useless", "Useless", "How many features have no effect on y.", [*range(11), 15, 20, 30, 50, 100, 200]),
        (
            "correlation",
            "Correlation",
            "How closely the useless features follow x.",
            [*(s / 20 for s in range(20)), 0.99],
        ),
    ):
        form.add(name, row(form.slider(field, name, tip, stops), form.readout(field)), _applies(field))
    return form


def _applies(field: str) -> Any:
    return lambda recipe: recipe.shape != "blank" and (field != "correlation" or recipe.useless)


def _dragging(form: Form, session: Session) -> Form:
    form.drag_started.connect(session.begin_drag)
    form.drag_ended.connect(session.end_drag)
    return form
