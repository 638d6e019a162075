"""DataFrames of unusual types, and results that travel."""

import json
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fitscope
from tables import mixed, plain

MODELS = [{"model": "ols"}, {"model": "lasso"}, {"model": "forest", "trees": 10}]


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("x1", ">f8"),
        ("x1", np.longdouble),
        ("y", np.longdouble),
        ("y", ">f8"),
        ("x1", "double[pyarrow]"),
        ("day", "timestamp[us][pyarrow]"),
        ("shop", pd.ArrowDtype(pa.string_view())),
        ("shop", pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
    ],
    ids=str,
)
@pytest.mark.parametrize("options", MODELS, ids=str)
def test_a_columns_storage_changes_nothing(name, dtype, options):
    frame = mixed().sort_values("shop", ignore_index=True)
    cells = frame[name]
    odd = frame.assign(
        **{
            name: pd.arrays.ArrowExtensionArray(pa.array(cells).cast(pa.string()).cast(dtype.pyarrow_dtype))
            if name == "shop"
            else cells.astype(dtype)
        }
    )
    wanted, got = (fitscope.fit(each, "y", **options) for each in (frame, odd))
    assert got.to_dict() == wanted.to_dict()
    pd.testing.assert_frame_equal(wanted.predict(odd), wanted.predict(frame))


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("target", ["y", "code"])
def test_levels_that_read_the_same_are_one(dtype, target):
    frame = plain(60).assign(code=pd.Series([1, "1", 2] * 20, dtype=object).astype(dtype))
    result = fitscope.fit(frame, target, "forest", trees=10)
    assert result.table.column("code").labels == ["1", "2"]
    assert result.to_dict() == fitscope.fit(frame.astype({"code": str}), target, "forest", trees=10).to_dict()


@pytest.mark.parametrize("scale", [1e-200, 1e-160, 1e160, 1e200])
@pytest.mark.parametrize("model", ["ols", "ridge", "lasso"])
def test_powers_of_tiny_or_huge_values_predict_as_any_others(scale, model):
    frame = plain(60, 1)
    scaled = frame.assign(x0=frame.x0 * scale)
    wanted, got = (fitscope.fit(each, "y", model, degree=2) for each in (frame, scaled))
    assert got.validation_error == pytest.approx(wanted.validation_error)
    assert got.predict(scaled).prediction.tolist() == pytest.approx(wanted.predict(frame).prediction.tolist())
    described = json.loads(json.dumps(got.to_dict(), allow_nan=False))
    slope, square = described["coefficients"].values()
    assert slope * scale == pytest.approx(wanted.to_dict()["coefficients"]["x0"])
    assert described["intercept"] == pytest.approx(wanted.to_dict()["intercept"])
    assert square is None  # no float holds it


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_a_result_can_be_pickled(options):
    result = fitscope.fit(mixed(), "y", **options)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.table.revision != result.table.revision
    assert copy.to_dict() == result.to_dict()
    pd.testing.assert_frame_equal(copy.predict(mixed(seed=1)), result.predict(mixed(seed=1)))
