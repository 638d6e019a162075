"""Logistic, multinomial and Poisson fits beside their peers, on one thread, in CPU time."""

import argparse
import warnings

import numpy as np
import statsmodels.api as sm
from threadpoolctl import threadpool_limits

import fitscope
from linear import adelie, glmnet, seconds, table

CASES = [
    ("binomial", 500, 10),
    ("binomial", 100_000, 50),
    ("poisson", 100_000, 50),
    ("binomial", 1_000_000, 20),
    ("poisson", 1_000_000, 20),
    ("binomial", 10_000, 300),
    ("multinomial", 50_000, 30),
    ("binomial", 150, 3_000),
]


def outcomes(family, rows, columns):
    frame, rng = table(rows, columns).drop(columns="y"), np.random.default_rng(1)

    def link():
        return frame.iloc[:, rng.choice(columns, 10, replace=False)].to_numpy() @ rng.normal(size=10)

    if family == "multinomial":
        return frame.assign(y=1.0 * np.argmax([link() / 3 + rng.gumbel(size=rows) for _ in range(5)], axis=0))
    y = link() / 2 + rng.logistic(size=rows) > 0 if family == "binomial" else rng.poisson(np.exp(link() / 5))
    return frame.assign(y=1.0 * y)


def lasso(family, rows, columns, python):
    frame = outcomes(family, rows, columns)
    result = fitscope.fit(frame, "y", "lasso", family=family)
    own = seconds(lambda: fitscope.fit(frame, "y", "lasso", family=family).validation_error)
    errors = result.errors["validation"]
    deviance = errors["deviance"] if family == "poisson" else 2 * errors["log_loss"]
    taken, theirs = glmnet(frame, 1, family, result.folds.to_numpy() + 1)
    other = adelie(frame, python, family)
    times = " | ".join(f"{each:.3g}" for each in (own, taken, other))
    print(f"| {family} | {rows:,} × {columns:,} | {times} | {min(taken, other) / own:.1f}× | {deviance / theirs:.4f} |")


def plain():
    frame = outcomes("binomial", 1_000_000, 50)

    def fit():
        result = fitscope.fit(frame, "y", "logistic")
        return result.validation_error, result.inference()

    x = sm.add_constant(frame.drop(columns="y").to_numpy())
    own, theirs = seconds(fit), seconds(lambda: sm.Logit(frame.y.to_numpy(), x).fit(disp=False).bse)
    print(f"\nPlain logistic, 1,000,000 × 50: {own:.2f} s, statsmodels {theirs:.2f} s, {theirs / own:.1f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--adelie", metavar="PYTHON", help="an interpreter that has adelie")
    python = parser.parse_args().adelie
    warnings.simplefilter("ignore")
    print("| Family | Table | fitscope, s | cv.glmnet, s | adelie, s | Ratio | Deviance ÷ glmnet's |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with threadpool_limits(1):
        for case in CASES:
            lasso(*case, python)
        plain()
