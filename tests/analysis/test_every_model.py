"""One set of invariants, run over every model."""

import datetime
import decimal
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope import InputError
from fitscope.analysis.models import propose
from fitscope.data.table import Table
from fitscope.progress import Cancelled, Progress, watching
from tables import codes, mixed, plain

KINDS = {
    "ols": {}, "ridge": {"model": "ridge"}, "lasso": {"model": "lasso"}, "polynomial": {"degree": 3},
    "net": {"model": "lasso", "ridge_penalty": 0.1, "degree": 2}, "forest": {"model": "forest", "trees": 30},
}  # fmt: skip


@pytest.fixture(params=KINDS)
def fit(request):
    return lambda frame, target="y", **options: fitscope.fit(frame, target, **KINDS[request.param] | options)


def test_the_result_is_json_and_repeats(fit):
    first, second = (json.dumps(fit(mixed(), holdout=0.2).to_dict(), allow_nan=False) for _ in range(2))
    assert first == second
    assert fit(mixed(), seed=1).validation_error != fit(mixed()).validation_error


def test_the_frame_is_neither_changed_nor_watched(fit):
    frame = mixed()
    result = fit(frame)
    pd.testing.assert_frame_equal(frame, mixed())
    frame.loc[:, "x1"] = 0.0
    assert result.to_dict() == fit(mixed()).to_dict()


def test_units_and_offsets_change_no_prediction(fit):
    frame = plain()
    moved = frame.assign(x0=frame.x0 * 2.0**-30, x1=frame.x1 + 2.0**20)
    assert fit(moved).predict(moved).prediction.to_numpy() == pytest.approx(
        fit(frame).predict(frame).prediction, abs=1e-6
    )


def test_columns_match_whatever_their_order_case_or_padding(fit):
    frame = mixed().dropna()
    result, other = fit(frame), frame.iloc[::-1, ::-1].rename(columns=lambda name: f" {name.upper()}")
    other[" SHOP"] = other[" SHOP"].str.title()
    pd.testing.assert_frame_equal(result.predict(other).sort_index(), result.predict(frame))


def test_rows_that_cannot_be_trusted_get_a_note(fit):
    new = mixed().dropna().head(4).astype({"x1": object})
    new.iloc[1, new.columns.get_loc("shop")] = "south"
    new.iloc[2, new.columns.get_loc("x0")] = 99.0
    new.iloc[3, new.columns.get_loc("x1")] = "oops"
    got = fit(mixed()).predict(new)
    assert got.prediction.isna().tolist() == [False, True, False, True]
    assert got.note.iloc[0] == ""
    assert all(word in note for word, note in zip(["south", "outside", "oops"], got.note[1:], strict=True))
    assert len(fit(mixed()).predict(new.head(0))) == 0


def test_any_ordinary_dtype(fit, rng):
    frame = plain(60).assign(
        whole=pd.array(rng.integers(9, size=60), "Int64"),
        single=rng.normal(size=60).astype("float32"),
        flag=rng.random(60) < 0.5,
        zoned=pd.to_datetime(rng.integers(10**9, size=60), unit="s", utc=True),
        day=[datetime.date(2020, 1, int(day)) for day in rng.integers(1, 28, 60)],
        wait=pd.to_timedelta(rng.integers(99, size=60), "h"),
        money=[decimal.Decimal(int(cents)) / 100 for cents in rng.integers(999, size=60)],
        grade=pd.Categorical(rng.integers(3, size=60)),
    )
    frame = frame.rename(columns={"x2": 7}).set_axis(["same"] * 60)
    result = fit(frame)
    assert result.to_dict()["features"] == [str(name) for name in frame if name != "y"]
    assert result.predict(frame).prediction.to_numpy() == pytest.approx(result.fitted)


def test_identifiers_text_constants_and_gaps_are_left_out_and_named(fit, rng):
    frame = plain(60).assign(
        row=range(1, 61), customerId=rng.permutation(60), remark=[f"note {n}" for n in range(60)], one=1.0,
        rare=np.where(np.arange(60) < 9, rng.normal(size=60), np.nan), paid=rng.integers(9, size=60),
    )  # fmt: skip
    got = fit(frame).to_dict()
    assert got["features"] == ["x0", "x1", "x2", "paid"]
    named = {
        column for finding in got["findings"] if finding["code"] == "columns_left_out" for column in finding["columns"]
    }
    assert named == {"row", "customerId", "remark", "one", "rare"}
    assert fit(frame[["row", "y"]]).to_dict()["features"] == ["row"]


@pytest.mark.parametrize("rows", [3, 4, 6])
def test_very_few_rows_still_fit(fit, rows):
    assert fit(plain(rows)).to_dict()["rows_used"] == rows


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (plain(), {"target": "yy"}, "Did you mean “y”"),
        (plain(1), {}, "Too few rows"),
        (plain(0), {}, "no rows"),
        (plain()[["y"]], {}, "no features"),
        (plain(), {"features": []}, "no features"),
        (plain(), {"features": ["y"]}, "cannot also be a feature"),
        (plain().assign(y=3.0), {}, "only one value"),
        (plain().assign(y=np.nan), {}, "no values"),
        (plain().assign(y=[f"text {n}" for n in range(80)]), {}, "free text"),
        (plain().assign(x1=[np.inf] + [1.0, 2.0] * 39 + [-np.inf]), {}, "x1 has infinite values, in rows 1 and 80"),
        (plain().assign(y=lambda f: f.y * 1e200), {}, "overflow"),
        (plain().set_axis(["a", "a", "b", "y"], axis=1), {}, "More than one column is called a"),
        (plain(), {"folds": 1}, "folds must be"),
        (plain(), {"penalty": -1}, "penalty must be"),
        (plain(), {"colour": "red"}, "no option called colour"),
    ],
)
def test_a_refusal_names_its_cause(fit, frame, options, words):
    with pytest.raises(InputError, match=words):
        fit(frame, **options)


def test_work_can_be_cancelled(fit):
    with watching(Progress(cancelled=True)), pytest.raises(Cancelled):
        fit(plain())


def test_least_squares_refuses_labels_and_offers_classes():
    with pytest.raises(InputError, match="shop holds labels") as refusal:
        fitscope.fit(mixed(), "shop")
    assert [remedy.label for remedy in refusal.value.remedies] == ["Predict classes", "Use a forest"]


def test_a_basis_too_large_is_refused():
    with pytest.raises(InputError, match="Lower the degree"):
        fitscope.fit(plain(100, 40), "y", degree=8, interactions=True)


def test_linear_models_drop_incomplete_rows_and_forests_use_them():
    linear, forest = fitscope.fit(mixed(), "y"), fitscope.fit(mixed(), "y", "forest", trees=5)
    assert "Left out 4 rows with missing cells in x0 (3) and shop (2)." in [finding.text for finding in linear.findings]
    assert (forest.to_dict()["rows_used"], "rows_left_out" in codes(forest)) == (120, False)


def test_the_proposal_suits_the_table():
    def proposed(frame):
        spec = propose(Table.of(frame))
        return spec.target, spec.model

    assert proposed(mixed()) == ("y", "ols")
    assert proposed(mixed().drop(columns="y").rename(columns={"shop": "class"})) == ("class", "logistic")
    assert proposed(plain(20, 50)) == ("y", "lasso")


def test_reading_and_fitting_import_no_qt(tmp_path):
    plain().to_csv(tmp_path / "t.csv", index=False)
    script = "import fitscope, sys; fitscope.fit(fitscope.read_table('t.csv'), 'y').to_dict(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not {"PySide6", "pyqtgraph", "numba"} & set(modules.stdout.split())
