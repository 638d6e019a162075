"""The option table, and what is made from it."""

import re
import sys
import warnings
from abc import ABC, abstractmethod
from pathlib import Path

import pytest

import fitscope
from fitscope.analysis.compare import compare
from fitscope.analysis.models import start
from fitscope.analysis.options import OPTIONS, Stage
from fitscope.analysis.overview import overview
from fitscope.analysis.registry import KINDS
from fitscope.analysis.spec import Spec
from fitscope.cli import main
from fitscope.data.table import Table
from fitscope.lazy import lazy
from fitscope.project.source import Source
from fitscope.project.state import State
from tables import mixed, plain

OTHER_VALUES = {
    "target": "x1", "features": ["x1", "shop"], "degree": 2, "interactions": True, "intercept": False, "robust": True,
    "penalty": 0.7, "budget": 0.5, "ridge_penalty": 0.3, "validation": "ordered", "order_by": "x1", "folds": 4,
    "holdout": 0.2, "seed": 1, "missing": "fill", "trees": 7, "m": 1, "max_depth": 2, "min_leaf": 4, "min_split": 20,
    "task": "regression", "threads": 1, "then_by": ["x0"], "group": "shop", "covariance": "hc3",
    "terms": ["category(race)"], "log_target": True,
    "family": "poisson", "event": "0", "threshold": 0.3, "weights": "race", "exposure": "race",
}  # fmt: skip


def described(table, spec):
    result = start(table, spec)
    return [
        *result.fitted.ravel(),
        *result.folds,
        *map(float, re.findall(r"-?\d+\.\d+(?:e-?\d+)?", str(result.to_dict()))),
    ]


@pytest.mark.parametrize("model", KINDS)
def test_no_option_gives_a_stale_fit_and_an_ignored_one_changes_nothing(model):
    assert OTHER_VALUES.keys() == OPTIONS.keys() - {"model"}
    mixture = mixed().assign(race=[1, 2, 3] * 40)
    counts, events = (
        mixture.assign(y=(mixture.y + 8).round().clip(1)),
        mixture.assign(y=1 * (mixture.y + mixture.x1 * 9 % 5 > 3)),
    )
    # Counts are often less spread than Poisson's law says, and then already have sandwich errors.
    others = OTHER_VALUES | {"target": "race"} | ({"covariance": "classical"} if model == "poisson" else {})
    for name, value in others.items():
        of_classes = model == "logistic" or (name in ("event", "threshold") and model != "poisson")
        table = Table.of(frame := events if of_classes else counts)
        spec = Spec(target="y", model=model, trees=10, family="multinomial" if of_classes else None)
        if name == "log_target" and of_classes:
            continue
        if name == "task" and not spec.uses("trees"):
            continue
        before, after = (described(table, own) for own in (spec, spec.but(**{name: value})))
        fresh = described(Table.of(frame), spec.but(**{name: value}))
        assert after == pytest.approx(fresh, rel=1e-7, abs=1e-12), name
        assert (after != before) == (spec.uses(name) and name not in ("task", "threads", "then_by")), name


def test_a_stage_cannot_read_an_option_that_is_not_in_its_key():
    with pytest.raises(RuntimeError, match="degree"):
        _ = Spec(degree=2).until(Stage.COLUMNS).but(seed=1).degree


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"model": "ridge", "ridge_penalty": 50}, "ridge_penalty"),
        ({"model": "ols", "penalty": 5}, "penalty"),
        ({"model": "ols", "penalty": "min"}, "penalty"),
        ({"model": "lasso", "penalty": 5, "budget": 1}, "penalty has no effect beside budget"),
        ({"model": "forest", "trees": 5, "degree": 2}, "degree"),
    ],
)
def test_an_option_that_does_nothing_is_named(options, named):
    with pytest.warns(UserWarning, match=named) as caught:
        fitscope.fit(plain(), "y", **options)
    assert [Path(warning.filename).name for warning in caught] == [Path(__file__).name]


@pytest.mark.parametrize("model", KINDS)
def test_threads_a_seed_and_neutral_values_suit_every_model(model):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        fitscope.fit(
            plain().assign(y=lambda f: 1 * (f.y > 0)),
            "y",
            model,
            threads=1,
            seed=3,
            degree=1,
            max_depth=None,
            robust=False,
        )
    assert not caught


def test_the_command_line_warns_too(tmp_path, capsys):
    plain().to_csv(tmp_path / "t.csv", index=False)
    assert main(["fit", str(tmp_path / "t.csv"), "--model", "ols", "--trees", "9"]) == 0
    assert "trees has no effect" in capsys.readouterr().err


def test_pins_that_differ_in_an_ignored_option_are_one():
    state = State.of_frame(plain(), Source(""), target="y", model="ols")
    same = [state.spec.but(**change) for change in ({}, {"trees": 9}, {"penalty": 2}, {"threads": 1})]
    assert len(state.pinning(*same, state.spec.but(degree=2)).pins) == 2


def test_the_folds_that_are_named_are_those_that_were_run():
    forest = fitscope.fit(plain(400), "y", "forest", trees=5, validation="ordered", folds=100)
    assert (forest.folds.max() + 1, "20 folds" in overview(forest).method) == (20, True)
    ridge = fitscope.fit(plain(400), "y", "ridge", folds=100)
    assert (ridge.validation_name, "20 shuffled folds, tuned" in overview(ridge).method) == ("100 shuffled folds", True)
    *_, found = compare(ridge.table, ridge.spec, [Spec(target="y"), forest.spec])
    assert "20 shuffled folds" in found.basis
    assert {entry.result.folds.nunique() for entry in found.entries if entry.result} == {20}


def test_a_lazy_part_can_be_abstract():
    class Whole(ABC):
        @lazy
        @abstractmethod
        def part(self): ...

    with pytest.raises(TypeError, match="part"):
        Whole()


def test_the_last_window_puts_the_switch_interval_back(qapp):
    before = sys.getswitchinterval()
    first, second = (fitscope.show(plain(), target="y") for _ in range(2))
    first.close()
    assert sys.getswitchinterval() < before
    second.close()
    assert sys.getswitchinterval() == pytest.approx(before, rel=1e-3)


def test_compare_leaves_one_out_where_every_model_can():
    spec = Spec(target="y", folds="loo")
    *_, found = compare(Table.of(plain()), spec, [spec, spec.but(model="ridge", penalty=1)])
    assert "leave-one-out" in found.basis
