"""Small made-up tables."""

import numpy as np
import pandas as pd

import fitscope
from fitscope_resources import samples


def plain(rows=80, columns=3, seed=0, noise=1.0):
    """y = 2·x0 − x1 + noise."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(y=2 * frame.x0 - frame.get("x1", 0) + noise * rng.normal(size=rows))


def mixed(rows=120, seed=0):
    """Numbers, a category and a date, with missing cells."""
    rng = np.random.default_rng(seed)
    frame = plain(rows, 2, seed).assign(
        shop=rng.choice(["east", "north", "west"], rows),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
    )
    frame["y"] += 3 * (frame.shop == "west")
    frame.loc[[3, 17, 40], "x0"] = np.nan
    frame.loc[[5, 17], "shop"] = None
    return frame


def patients(rng, count=30, visits=10):
    """The arm has no effect, and each patient has a level of their own."""
    who = np.repeat(np.arange(count), visits)
    y = rng.normal(size=count)[who] + rng.normal(size=len(who))
    return pd.DataFrame({"patient_id": 501 + who, "arm": who % 2, "x": rng.normal(size=len(who)), "y": y})


def drifting(rng, rows, rho):
    """A stationary first-order autoregression."""
    values = rng.normal(size=rows)
    values[0] /= np.sqrt(1 - rho**2)
    for row in range(1, rows):
        values[row] += rho * values[row - 1]
    return values


def outcomes(family, rows=200, columns=4, seed=0):
    """Yes or no, three classes or counts, from features in units of their own."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)) / 2
    link = x[:, 0] - x[:, 1] / 2
    y = {
        "binomial": lambda: 1 * (link + rng.logistic(size=rows) > 0),
        "poisson": lambda: rng.poisson(np.exp(link / 2 + 1)),
        "multinomial": lambda: np.array(list("abc"))[
            np.argmax(np.array([0 * link, link, x[:, 1]]) + rng.gumbel(size=(3, rows)), 0)
        ],
    }[family]()
    return pd.DataFrame(x * rng.lognormal(0, 1, columns) + 20).add_prefix("x").assign(y=y)


def assay(rng):
    """Eight concentrations in duplicate, on a curve that levels off."""
    x = np.repeat(0.1 * 2.0 ** np.arange(8), 2)
    return pd.DataFrame({"conc": x, "y": 1.9 * x / (2.5 + x) + rng.normal(size=16) / 80})


def sample(key):
    return fitscope.read_table(samples()[key].path)


def codes(result):
    return {finding["code"] for finding in result.to_dict()["findings"]}


def survey(rows=300, seed=0):
    """Sixty questions that all begin and end alike, of which the first three bear on `overall`."""
    rng = np.random.default_rng(seed)
    places = ["shop", "café", "hotel", "gym", "spa", "bar", "pool", "lobby", "room", "park"]
    topics = ["price", "staff", "noise", "light", "space", "speed"]
    names = [f"How satisfied were you with the {a} {b} during your last visit?" for a in places for b in topics]
    answers = rng.integers(1, 6, (rows, 60)) + 0.0
    overall = answers[:, :3] @ [1.0, 0.8, -0.6] + rng.normal(size=rows)
    return pd.DataFrame(answers, columns=names).assign(overall=overall)
