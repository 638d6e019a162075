"""The part of an exported script that fits the same model with scikit-learn. It holds only the steps that it needs."""

from typing import Any

from fitscope.analysis.forest.result import ForestResult
from fitscope.analysis.linear.result import LinearResult
from fitscope.analysis.result import Result
from fitscope.data.kinds import Kind
from fitscope.export.literals import call, names_among

ROWS = "train = result.folds.index  # the rows that fitscope fitted"
DATES = """\
for name in X.select_dtypes("datetime"):  # a date enters as days since 1970
    X[name] = (X[name] - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)"""
CODES = """\
for name in X.select_dtypes("category"):  # scikit-learn's trees split on numbers only
    X[name] = X[name].cat.codes.where(X[name].notna())"""
DUMMIES = """\
groups = {{name: X[[name]] for name in features}}
for {each} in {categories}:
    # A dummy for each level of the training rows, but for the reference level{unless}.
    levels = X[name].loc[train].cat.remove_unused_categories().cat.categories[{start}:]
    dummies = {{f"{{name}}[{{level}}]": X[name].eq(level).astype(float) for level in levels}}
    groups[name] = pd.DataFrame(dummies).where(X[name].notna(), axis=0)
X = pd.concat(groups.values(), axis=1)"""
PRODUCTS = """\
terms = dict(X.items())
for degree in range(2, {stop}):
    for names in combinations_with_replacement(features, degree):
        if all(name in curved or names.count(name) == 1 for name in names):
            for factors in product(*({factors} for name in names)):
                terms["*".join(factors)] = centred[list(factors)].prod(axis=1, skipna=False)
X = pd.DataFrame(terms)"""
POWERS = """\
powers = {{f"{{name}}^{{power}}": centred[name] ** power for power in range(2, {stop}) for name in curved}}
X = pd.concat([X, pd.DataFrame(powers)], axis=1)"""
LINEAR = """\
{model}.fit(X.loc[train], y.loc[train])
coefficients = pd.Series(model[-1].coef_ / model[-2].scale_, X.columns)
predictions = model.predict(X.loc[train])
print(coefficients.to_string(max_rows=60))
print("largest difference from fitscope's fitted values:", abs(predictions - result.fitted).max())"""


def equivalent(result: Result) -> str:
    problem = result.problem
    y = 'frame[target].astype("str")' if problem.classifies else "frame[target]"
    steps = [f"{ROWS}\nX, y = frame[features].copy(), {y}"]
    steps += [DATES] * any(column.kind is Kind.DATE for column in problem.columns)
    if isinstance(result, LinearResult):
        imports, own = _linear(result)
    else:
        assert isinstance(result, ForestResult)
        imports, own = _forest(result)
    if len(problem.plan.held_out):
        loss = "(model.predict(X.loc[test]) != y.loc[test])"
        loss = loss if problem.classifies else f"({loss.replace('!=', '-')} ** 2)"
        own.append(
            f"test = result.problem.plan.held_out\nholdout_error = {loss}.mean()\n"
            'print("scikit-learn hold-out error:", holdout_error)'
        )
    return "\n\n".join(["\n".join(f"from sklearn.{line}" for line in imports), *steps, *own])


def _linear(result: LinearResult[Any]) -> tuple[list[str], list[str]]:
    spec, terms = result.spec, result.design.terms
    numbers = [column.name for column in terms.columns if column.kind is not Kind.CATEGORY]
    has_levels, steps = len(numbers) < len(terms.columns), []
    if has_levels:
        categories = 'X.select_dtypes("category")'
        words = {"each": "name", "categories": categories, "start": "1", "unless": ""}
        if not spec.intercept:
            words = {"each": "place, name", "categories": f"enumerate({categories})", "start": "min(place, 1) "}
            words["unless"] = " of later categories"
        steps.append(DUMMIES.format(**words))
    if len(terms.products):
        steps.append(_basis(result, numbers, has_levels))

    name, conversion, arguments = _estimator(result)
    options = {} if spec.intercept else {"fit_intercept": False}
    stages = ["SimpleImputer()"] * result.design.fills
    stages += [
        call("StandardScaler", **({} if spec.intercept else {"with_mean": False})),
        call(name, *arguments, **options),
    ]
    imports = ["impute import SimpleImputer"] * result.design.fills
    imports += [f"linear_model import {name}", "pipeline import make_pipeline", "preprocessing import StandardScaler"]
    return imports, [*steps, conversion + LINEAR.format(model=f"{call('model = make_pipeline', *stages)}\nmodel")]


def _basis(result: LinearResult[Any], numbers: list[str], has_levels: bool) -> str:
    spec, terms = result.spec, result.design.terms
    squared = {terms.columns[terms.source[f[0]]].name for f in terms.factors if len(f) == 2 and f[0] == f[1]}
    features = result.problem.features
    lines = [f"curved = {names_among([n for n in numbers if n in squared], features, 'features')}  # these take powers"]
    if not spec.intercept:
        lines.append("centred = X  # without an intercept, nothing is centred")
    elif has_levels and spec.interactions:
        lines.append(f"numbers = {names_among(numbers, features, 'features')}")
        lines.append("centred = X - X.loc[train, numbers].mean().reindex(X.columns, fill_value=0)")
    else:
        lines.append("centred = X - X.loc[train].mean()")
    template = PRODUCTS if spec.interactions else POWERS
    formed = template.format(stop=max(spec.degree, 2) + 1, factors="groups[name]" if has_levels else "[name]")
    return "\n".join([*lines, formed])


def _estimator(result: LinearResult[Any]) -> tuple[str, str, list[str]]:
    """Its name, the lines that convert λ, and its arguments."""
    spec, exact = result.spec, ["tol=1e-12", "max_iter=100_000"]
    penalty, second = float(result.penalty), spec.ridge_penalty * (spec.model == "lasso")
    if not (penalty or second):
        return "LinearRegression", "", ["tol=1e-12"]
    given = f"penalty = {penalty!r}  # fitscope's λ\n"
    if spec.model == "ridge":
        why = "# fitscope minimises RSS/N + λ·Σw², and Ridge RSS + α·Σw², so α = N·λ.\n"
        return "Ridge", f"{why}{given}alpha = len(train) * penalty  # {len(result.fitted) * penalty:.12g}\n", ["alpha"]
    if not second:
        why = "# fitscope minimises RSS/N + λ·Σ|w|, and Lasso RSS/2N + α·Σ|w|, so α = λ/2.\n"
        return "Lasso", f"{why}{given}alpha = penalty / 2  # {penalty / 2:.12g}\n", ["alpha", *exact]
    why = "# fitscope minimises RSS/N + λ·Σ|w| + λ₂·Σw², so α = λ/2 + λ₂, of which λ/2 is the lasso's share.\n"
    alpha = f"alpha = penalty / 2 + {second!r}  # {penalty / 2 + second:.12g}\n"
    return "ElasticNet", why + given + alpha, ["alpha", "l1_ratio=penalty / 2 / alpha", *exact]


def _forest(result: ForestResult) -> tuple[list[str], list[str]]:
    settings, problem = result.settings, result.problem
    name = "RandomForestClassifier" if problem.classifies else "RandomForestRegressor"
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
    error = "1 - model.oob_score_" if problem.classifies else "((model.oob_prediction_ - y.loc[train]) ** 2).mean()"
    lines = [
        "# The two draw different random numbers, so their errors are close but not equal.",
        model,
        "model.fit(X.loc[train], y.loc[train])",
        f"out_of_bag_error = {error}",
        'print("scikit-learn out-of-bag error:", out_of_bag_error)',
    ]
    codes = [CODES] * any(column.kind is Kind.CATEGORY for column in problem.columns)
    return [f"ensemble import {name}"], [*codes, "\n".join(lines)]
