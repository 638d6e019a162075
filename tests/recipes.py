"""The simulated tables of docs/recipes.md, each with the options of its fit."""

import numpy as np
import pandas as pd

from tables import assay, sample


def recipes():
    rng = np.random.default_rng(3)
    return {
        "yes-or-no": (sample("glucose"), {"target": "diabetic", "model": "logistic"}),
        "experiment": (_experiment(rng), {"target": "yield", "model": "ols"}),
        "repeated": (_repeated(rng), {"target": "pressure", "model": "ols", "terms": ["arm*week"]}),
        "counts": (_counts(rng), {"target": "claims", "model": "poisson", "exposure": "years"}),
        "forecast": (_monthly(rng), {"target": "sales", "model": "ols", "terms": ["month", "season(month)"]}),
        "calibration": (
            assay(rng).rename(columns={"y": "signal"}),
            {"target": "signal", "model": "ols", "terms": ["spline(conc, 3)"]},
        ),
    }


def _experiment(rng):
    field, feed = np.divmod(np.arange(48), 12)[0], np.arange(48) % 3
    crop = 52 + np.array([0, 4, 4.5])[feed] + np.array([0, -3, 2, 1])[field] + rng.normal(0, 2, 48)
    names = np.array(["control", "manure", "nitrate"])[feed], np.array(["east", "north", "south", "west"])[field]
    return pd.DataFrame({"feed": names[0], "field": names[1], "yield": crop.round(1)})


def _repeated(rng):
    who, week = np.divmod(np.arange(240), 6)
    pressure = 140 + rng.normal(0, 7, 40)[who] - 2 * week * (0.3 + who % 2) + rng.normal(0, 4, 240)
    arm = np.where(who % 2, "treated", "placebo")
    return pd.DataFrame({"patient_id": 101 + who, "arm": arm, "week": 2 * week, "pressure": pressure.round(1)})


def _counts(rng):
    age, years, is_town = rng.integers(18, 80, 800), rng.uniform(0.5, 8, 800).round(1), rng.random(800) < 0.5
    claims = rng.poisson(years * np.exp(0.2 - 0.02 * age + 0.5 * is_town))
    return pd.DataFrame({"age": age, "area": np.where(is_town, "town", "country"), "years": years, "claims": claims})


def _monthly(rng):
    step = np.arange(72)
    sales = 200 + 1.2 * step + 25 * np.sin(np.pi * step / 6) + rng.normal(0, 7, 72)
    return pd.DataFrame({"month": pd.date_range("2019-01-01", periods=72, freq="MS"), "sales": sales.round()})
