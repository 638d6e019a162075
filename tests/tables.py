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


def sample(key):
    return fitscope.read_table(samples()[key].path)


def codes(result):
    return {finding["code"] for finding in result.to_dict()["findings"]}
