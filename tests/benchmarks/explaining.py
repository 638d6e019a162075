"""Explanations beside shap's, on one thread in CPU time; and the wait for a new shape in the window."""

import time

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits
from window import spin

import fitscope
from driver import User
from fitscope.analysis.warming import warm_up
from linear import seconds, table


def explanations():
    import shap

    frame = table(10_000, 20)
    x, y = frame.drop(columns="y").to_numpy(), frame.y.to_numpy()
    print("| Depth | fitscope, ms a row | shap, ms a row | Ratio |\n|---|--:|--:|--:|")
    for depth in (6, None):
        result = fitscope.fit(frame, "y", "forest", trees=20, max_depth=depth, threads=1)
        theirs = RandomForestRegressor(20, max_depth=depth, max_features=6, min_samples_split=5, min_samples_leaf=1)
        explainer, rows = shap.TreeExplainer(theirs.fit(x, y)), 2048 if depth else 64
        own = seconds(lambda result=result, rows=rows: result.explain(frame.head(rows))) / rows * 1e3
        other = seconds(lambda explainer=explainer, rows=rows: explainer.shap_values(x[:rows])) / rows * 1e3
        print(f"| {depth or 'no limit'} | {own:.3g} | {other:.3g} | {other / own:.0f}× |", flush=True)


def shapes():
    user = User()
    user.bring(table(10_000, 10).assign(x0=lambda f: np.exp(f.x0)), target="y")
    for term in ("log(x0)", "x1^3", "x2*x3", "spline(x4)", "spline(x5)"):
        started = time.perf_counter()
        user.session.set(terms=(*user.session.state.spec.terms, term))
        spin(lambda: not user.session.fitting.running)
        user.window.repaint()
        print(f"Adding {term} at 10,000 × 10: {(time.perf_counter() - started) * 1e3:.0f} ms")
        user.wait()
    user.leave()


if __name__ == "__main__":
    warm_up()
    shapes()
    with threadpool_limits(1):
        explanations()
