"""Do the defaults give right answers? Coverage, width and the headline's error, on tables whose truth is known.

python tests/benchmarks/trust.py [RUNS] [PART OF A NAME]
"""

import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

import fitscope


@dataclass
class Draw:
    """The coefficient of x is `slope`. `fresh` holds the rows that the headline speaks of."""

    table: pd.DataFrame
    fresh: pd.DataFrame | None
    slope: float = 0.0


def noise(rng, rows, columns):
    return pd.DataFrame(rng.normal(size=(rows, len(columns))), columns=list(columns))


def drifting(rng, rows, rho):
    values = rng.normal(size=rows)
    values[0] /= np.sqrt(1 - rho**2) if rho < 1 else 1
    for row in range(1, rows):
        values[row] += rho * values[row - 1]
    return values


def twice(make):
    """For rows that are drawn alike each time."""
    return lambda rng: Draw(make(rng), pd.concat([make(rng) for _ in range(3)]))


def series(make, rows, slope=0.0):
    """The future is as long as one fold, and the rows come shuffled."""

    def draw(rng):
        whole = make(rng, rows + rows // 20)
        return Draw(whole.head(rows).sample(frac=1, random_state=rng), whole.tail(rows // 20), slope)

    return draw


def days(rows):
    return pd.date_range("2020-01-01", periods=rows)


def patients(rng, sizes=(10,) * 30):
    who = np.repeat(np.arange(len(sizes)), sizes)
    table = noise(rng, len(who), "zy")
    return table.assign(patient_id=501 + who, x=who % 2, y=table.y + rng.normal(size=len(sizes))[who])


def visits(rng):
    """Nothing predicts y, but a forest can tell who is who."""
    who = np.repeat(np.arange(80), 8)
    table = noise(rng, 80, "xaby").iloc[who].reset_index(drop=True) + noise(rng, 640, "xaby") / 10
    return table.assign(patient=[f"P{number:03}" for number in who])


def copies(rng):
    return pd.concat([noise(rng, 150, "xaby")] * 2).sample(frac=1, random_state=rng)


def fanning(rng):
    x = rng.lognormal(0, 0.5, 200)
    return pd.DataFrame({"x": x, "y": x * rng.normal(size=200)})


def noisy_arm(rng):
    x, table = rng.permutation(200) < 20, noise(rng, 200, "zy")
    return table.assign(x=x.astype(int), y=table.y * np.where(x, 3, 1))


def gaps(rng):
    table = noise(rng, 400, "azw")
    table = table.assign(x=0.8 * table.a + 0.6 * rng.normal(size=400), y=table.a + rng.normal(size=400) / 2)
    table[["a", "z", "w"]] = table[["a", "z", "w"]].mask(rng.random((400, 3)) < 0.25)
    return table


def drifting_feature(rng, rows, rho=0.8):
    return pd.DataFrame({"day": days(rows), "x": drifting(rng, rows, rho), "y": drifting(rng, rows, rho)})


def drifting_trend(rng, rows):
    return pd.DataFrame({"x": days(rows), "y": drifting(rng, rows, 0.8)})


def hidden_drift(rng, rows):
    return pd.DataFrame({"x": days(rows), "y": drifting(rng, rows, 0.9) + 3 * rng.normal(size=rows)})


def walks(rng, rows):
    months = np.arange(rows)
    return drifting_feature(rng, rows, 1).assign(day=200_001 + 100 * (months // 12) + months % 12)


def weeks(rng, rows):
    week = np.arange(1, rows + 1)
    x = 5 + week / 20 + rng.normal(size=rows) / 3
    return pd.DataFrame({"week": week, "x": x, "y": 3 * week - 10 * x + rng.normal(size=rows)})


def panel(rng):
    shops = [drifting_feature(rng, 63).assign(shop=f"s{n}") for n in range(8)]
    whole = pd.concat([shop.assign(y=shop.y + 2 * rng.normal()) for shop in shops])
    return Draw(whole[whole.day < days(63)[60]], whole[whole.day >= days(63)[60]])


FOREST = {"model": "forest", "trees": 100}
CASES = {
    "Independent rows, 60": (twice(lambda rng: noise(rng, 60, "xzy")), {}),
    "30 patients × 10 rows": (twice(patients), {}),
    "12 patients of 2 to 24 rows": (twice(lambda rng: patients(rng, range(2, 26, 2))), {}),
    "80 patients × 8 visits, forest": (twice(visits), FOREST),
    "Every row twice": (twice(copies), {}),
    "Every row twice, forest": (twice(copies), FOREST),
    "Spread growing with x": (twice(fanning), {}),
    "A small noisy arm": (twice(noisy_arm), {}),
    "Mean-filled cells": (twice(gaps), {"missing": "fill"}),
    "AR(0.8) feature and noise, 100 days": (series(drifting_feature, 100), {}),
    "AR(0.8) noise about a trend, 100 days": (series(drifting_trend, 100), {}),
    "AR(0.9) under white noise, 400 days": (series(hidden_drift, 400), {}),
    "Random walks along 200001, 240 months": (series(walks, 240), {}),
    "Random walks, forest": (series(walks, 240), FOREST),
    "Weeks 1 to 104": (series(weeks, 104, -10), {}),
    "8 shops × 60 days, AR(0.8)": (panel, {}),
}


def measure(make, options, runs):
    rng, found, kinds = np.random.default_rng(2027), [], Counter()
    for _ in range(runs):
        draw = make(rng)
        result = fitscope.fit(draw.table, target="y", **options)
        predicted = result.predict(draw.fresh)
        run = {"said": result.validation_error, "true": ((predicted.prediction - draw.fresh.y) ** 2).mean()}
        if "model" not in options:
            inference = result.inference()
            at, y = 1 + result.term_names.index("x"), draw.fresh.y
            run |= {"estimate": inference.estimate[at], "half": (inference.high - inference.low)[at] / 2}
            run |= {"covers": inference.low[at] <= draw.slope <= inference.high[at]}
            run |= {"rows": ((predicted.prediction_low <= y) & (y <= predicted.prediction_high)).mean()}
            kinds[result.witness.covariance.key] += 1
        found.append(run)
    found = pd.DataFrame(found)
    cells = ["–"] * 4
    if kinds:
        ((kind, count),) = kinds.most_common(1)
        width = found.half.median() / (1.96 * found.estimate.std())
        cells = [f"{kind} {count / runs:.0%}", f"{found.covers.mean():.1%}", f"{width:.2f}", f"{found.rows.mean():.1%}"]
    said, true = np.sqrt([found.said.mean(), found.true.mean()])
    return [*cells, f"{said:.2f}", f"{true:.2f}"]


def main(runs="1000", part=""):
    print("| Table | Covariance | Coverage | Width | New rows inside | Headline RMSE | True RMSE |")
    print("|---|---|---|---|---|---|---|")
    for name, (make, options) in CASES.items():
        if part in name:
            cells = measure(make, options, int(runs) // (4 if "model" in options else 1))
            print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
