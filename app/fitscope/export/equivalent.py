"""The part of an exported script that fits the same model with scikit-learn. It holds only the steps that it needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import singledispatch
from typing import ClassVar

from fitscope.analysis.family import Classes, Counts
from fitscope.analysis.forest.result import ForestResult
from fitscope.analysis.linear.glm import GlmResult
from fitscope.analysis.linear.penalised import LassoResult, RidgeResult
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind
from fitscope.data.terms import Dummy, Number
from fitscope.export.literals import call, literal

MOST_WRITTEN_OUT = 60  # terms
START = """\
# The equivalent in scikit-learn

if not find_spec("sklearn"):
    print("Install scikit-learn to run the rest.")
    raise SystemExit"""
ROWS = "train = result.folds.index  # the rows that fitscope fitted"
DATES = """\
for name in X.select_dtypes("datetime"):  # a date enters as days since 1970
    X[name] = (X[name] - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)"""
CODES = """\
for name in X.select_dtypes("category"):  # scikit-learn's trees split on numbers only
    X[name] = X[name].cat.codes.where(X[name].notna())"""
DUMMY = """\
def dummy(name, level):
    return X[name].eq(level).astype(float).where(X[name].notna())
"""
LINEAR = """\
{model}.fit(X.loc[train], y.loc[train]{weighed})
coefficients = {coefficients}
predictions = {predictions}
print(coefficients.to_string(max_rows=60))
print("largest difference from fitscope's fitted values:", abs(predictions - result.fitted).max())"""
OWN = "# scikit-learn has no such model: {}."


@dataclass(frozen=True)
class _Pandas:
    kinds: Mapping[str, Kind]  # of the table's columns
    power = "**"
    functions: ClassVar = {
        "log": "np.log({})", "sin": "np.sin({})", "cos": "np.cos({})", "floor": "np.floor({})",
        "plus": "np.maximum({}, 0)", "mod": "(({}) % {})", "equals": "({0} == {1}).astype(float).where({0}.notna())",
        "month": 'pd.to_datetime({}, unit="D").dt.month',
    }  # fmt: skip

    def number(self, feature: str) -> str:
        return f"X[{literal(feature)}]"

    def is_level(self, feature: str, level: int, label: str) -> str:
        return f"dummy({literal(feature)}, {literal(float(label) if self.kinds[feature] is Kind.NUMBER else label)})"


def equivalent(result: Result) -> str:
    problem, (imports, own) = result.problem, _fitting(result)
    if not imports:
        return "\n".join(own)
    y, loss = "frame[target]", "((model.predict(X.loc[test]) - y.loc[test]) ** 2)"
    if result.spec.log_target:
        y = "np.log(frame[target])"
    if problem.target.levels:
        y, loss = (
            "pd.Series(result.problem.y, frame.index)  # each class's position",
            "(model.predict(X.loc[test]) != y.loc[test])",
        )
    numpy = ["import numpy as np"] if any("np." in text for text in (y, *own)) else []
    steps = [START, "\n".join([*numpy, *(f"from sklearn.{name}" for name in imports)])]
    steps.append(f"{ROWS}\nX, y = frame[features].copy(), {y}")
    weights, exposure = (name and f"frame[{literal(name)}]" for name in (result.spec.weights, result.spec.exposure))
    if weights or exposure:
        steps.append(f"weights = {' * '.join(filter(None, [weights, exposure]))}")
    if exposure:
        steps[-1] += f"\nexposure = {exposure}\ny = y / exposure  # a rate that counts for as much as its exposure"
    if any(column.kind is Kind.DATE for column in problem.columns):
        steps.append(DATES)
    if len(problem.plan.held_out) and not (weights or exposure or result.spec.log_target):
        own.append(
            f"test = result.problem.plan.held_out\nholdout_error = {loss}.mean()\n"
            'print("scikit-learn hold-out error:", holdout_error)'
        )
    return "\n\n".join([*steps, *own])


@singledispatch
def _fitting(result: Result) -> tuple[list[str], list[str]]:
    """What to import from scikit-learn, and the steps. A kind of model need have none."""
    return [], []


@_fitting.register(LinearResult)
def _linear(result: LinearResult) -> tuple[list[str], list[str]]:
    family, is_lasso = result.family, isinstance(result, LassoResult) and result.penalty > 0
    if isinstance(result, GlmResult) and result.is_separated:
        return [], [OWN.format("the estimates are Firth's")]
    if isinstance(family, Counts) and is_lasso:
        return [], [OWN.format("a Poisson lasso")]
    name, conversion, arguments = (_of_likelihood if family.likelihood else _estimator)(result)
    imports = [f"linear_model import {name}", "pipeline import make_pipeline", "preprocessing import StandardScaler"]
    scaling, options = ({}, {}) if result.spec.intercept else ({"with_mean": False}, {"fit_intercept": False})
    stages = [call("StandardScaler", **scaling), call(name, *arguments, **options)]
    if result.design.fills:
        imports, stages = ["impute import SimpleImputer", *imports], ["SimpleImputer()", *stages]
    model = f"{call('model = make_pipeline', *stages)}\nmodel"
    coefficients, predictions = (
        "pd.Series(model[-1].coef_ / model[-2].scale_, X.columns)",
        "model.predict(X.loc[train])",
    )
    if family.target.levels:
        coefficients, predictions = (
            "pd.DataFrame(model[-1].coef_ / model[-2].scale_, columns=X.columns).T",
            "model.predict_proba(X.loc[train])",
        )
    if isinstance(family, Classes) and family.are_two and not family.event:
        coefficients = f"-{coefficients}  # scikit-learn's odds are those of the second class"
    weighed = ""
    if result.spec.weights or family.exposure:
        scaled = (
            f", standardscaler__sample_weight=frame[{literal(result.spec.weights)}].loc[train]"
            if result.spec.weights
            else ""
        )
        weighed = f"{scaled}, {name.lower()}__sample_weight=weights.loc[train]"
    predictions += " * exposure.loc[train]" if family.exposure else ""
    filled = LINEAR.format(model=model, weighed=weighed, coefficients=coefficients, predictions=predictions)
    return imports, [*_terms(result), conversion + filled]


def _of_likelihood(result: LinearResult) -> tuple[str, str, list[str]]:
    penalty, weights, exact = float(result.penalty), result.spec.weights, ["tol=1e-10", "max_iter=100_000"]
    total = f"frame[{literal(weights)}].loc[train].sum()" if weights else "len(train)"
    given = f"penalty = {penalty!r}  # fitscope's λ\n"
    if isinstance(result.family, Counts):
        alpha = f"penalty * {total} / weights.loc[train].sum()" if result.spec.exposure else "penalty"
        return "PoissonRegressor", given, [f"alpha={alpha}", 'solver="newton-cholesky"', *exact]
    l1, l2 = (penalty / 2, result.spec.ridge_penalty) if isinstance(result, LassoResult) else (0.0, penalty)
    if not l1 + l2:
        return "LogisticRegression", "", ['C=float("inf")', *exact]
    why = "# fitscope minimises deviance/N + λ·Σw² or λ·Σ|w|, so 1/C is N·λ for ridge and N·λ/2 for the lasso.\n"
    lasso = [f"l1_ratio={l1 / (l1 + l2)!r}", 'solver="saga"'] if l1 else []
    return "LogisticRegression", f"{why}C = 1 / ({total} * {l1 + l2!r})\n", ["C=C", *lasso, *exact]


def _terms(result: LinearResult) -> list[str]:
    basis = result.design.basis
    if all(isinstance(term, Number) for term in basis):
        return []
    if len(basis) > MOST_WRITTEN_OUT:
        return [f"X = result.design_matrix()  # {len(basis):,} terms, too many to write out"]
    terms = zip(result.design.names, basis, strict=True)
    entries = "".join(f"    {literal(name)}: {term.expression(_Pandas(result.table.kinds))},\n" for name, term in terms)
    helpers = [DUMMY] if any(isinstance(term, Dummy) for term in basis) else []
    return [*helpers, f"X = pd.DataFrame({{\n{entries}}})"]


def _estimator(result: LinearResult) -> tuple[str, str, list[str]]:
    """Its name, the lines that convert λ, and its arguments."""
    penalty, second, exact = float(result.penalty), result.spec.ridge_penalty, ["tol=1e-12", "max_iter=100_000"]
    if not (penalty or second):
        why = "# From scikit-learn 1.7, the default tolerance drops directions that are merely faint.\n"
        return (
            "LinearRegression",
            f'{why}exact = {{"tol": 1e-12}} if hasattr(LinearRegression(), "tol") else {{}}\n',
            ["**exact"],
        )
    given = f"penalty = {penalty!r}  # fitscope's λ\n"
    if isinstance(result, RidgeResult):
        why = "# fitscope minimises RSS/N + λ·Σw², and Ridge RSS + α·Σw², so α = N·λ.\n"
        weights = result.plan.weights
        total, size = (
            ("len(train)", len(result.fitted)) if weights is None else ("weights.loc[train].sum()", weights.sum())
        )
        return "Ridge", f"{why}{given}alpha = {total} * penalty  # {size * penalty:.12g}\n", ["alpha"]
    if not second:
        why = "# fitscope minimises RSS/N + λ·Σ|w|, and Lasso RSS/2N + α·Σ|w|, so α = λ/2.\n"
        return "Lasso", f"{why}{given}alpha = penalty / 2  # {penalty / 2:.12g}\n", ["alpha", *exact]
    why = "# fitscope minimises RSS/N + λ·Σ|w| + λ₂·Σw², so α = λ/2 + λ₂, of which λ/2 is the lasso's share.\n"
    alpha = f"alpha = penalty / 2 + {second!r}  # {penalty / 2 + second:.12g}\n"
    return "ElasticNet", why + given + alpha, ["alpha", "l1_ratio=penalty / 2 / alpha", *exact]


@_fitting.register
def _forest(result: ForestResult) -> tuple[list[str], list[str]]:
    settings, problem = result.settings, result.problem
    name = "RandomForestClassifier" if problem.target.levels else "RandomForestRegressor"
    model = call(
        f"model = {name}",
        n_estimators=result.spec.trees,
        max_features=settings.m,
        max_depth=settings.max_depth,
        min_samples_leaf=settings.min_leaf,
        min_samples_split=settings.min_split,
        oob_score=True,
        random_state=settings.seed,
        n_jobs=-1,
    )
    error = "1 - model.oob_score_" if problem.target.levels else "((model.oob_prediction_ - y.loc[train]) ** 2).mean()"
    weighed = ", weights.loc[train]" if result.spec.weights or result.spec.exposure else ""
    lines = [
        "# The two draw different random numbers, so their errors are close but not equal."
        if result.plan.whole_groups is None
        else "# scikit-learn's bags split the groups that fitscope keeps whole, so its error will be too hopeful.",
        model,
        f"model.fit(X.loc[train], y.loc[train]{weighed})",
        f"out_of_bag_error = {error}",
        'print("scikit-learn out-of-bag error:", out_of_bag_error)',
    ]
    codes = [CODES] if any(column.kind is Kind.CATEGORY for column in problem.columns) else []
    return [f"ensemble import {name}"], [*codes, "\n".join(lines)]
