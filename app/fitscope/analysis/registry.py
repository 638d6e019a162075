"""The kinds of model. The window, the command line, projects and reports all go by this registry."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

MOST_REFITS = 20  # where each fold costs a whole fit, neighbouring folds are joined until there are no more
_RESIDUALS, _TERMS = ("residuals", "quantiles", "histogram"), ("inflation", "equations", "degrees", "tradeoff")
_CALLS = ("roc", "calibration", "threshold", "confusion")


@dataclass(frozen=True, eq=False)
class ModelKind:
    label: str
    tip: str
    result: str  # its subclass of Result, as "module:Class". It is imported on first use
    options: tuple[str, ...] = ()  # beyond the common ones
    families: tuple[str, ...] = ("gaussian",)  # the first is the one for numbers, unless the spec says otherwise
    spots_classes: bool = False  # it takes two values, or codes, for classes
    stands_for: str = ""  # the kind whose button it takes, for a family that the other lacks
    takes_missing: bool = False  # it learns from incomplete rows as they are
    most_folds: float = MOST_REFITS
    # The keys of its plots, of which those that suit the fit are shown.
    fit_plots: tuple[str, ...] = ("fit", "residuals")
    diagnostic_plots: Mapping[str, tuple[str, ...]] = field(
        default_factory=lambda: {"Residuals": _RESIDUALS}
    )  # by page


_BASIS = ("degree", "interactions", "intercept", "missing")
_FAMILIES, _CLASSES = ("gaussian", "classes", "poisson"), ("event", "threshold")
_ANY_FAMILY = ("family", "log_target", *_CLASSES, "exposure")
_OLS = ModelKind(
    "OLS",
    "Ordinary least squares: the line with the smallest squared misses.",
    "fitscope.analysis.linear.ols:OlsResult",
    (*_BASIS, "log_target", "robust", "covariance"),
    most_folds=math.inf,
    fit_plots=("fit", "degrees_of_curve", "residuals", "coefficients", "surface"),
    diagnostic_plots={"Residuals": (*_RESIDUALS, "leverage"), "Terms": _TERMS},
)
_LOGISTIC = ModelKind(
    "Logistic",
    "Logistic regression: the probability of each class, and the odds ratio of each feature.",
    "fitscope.analysis.linear.glm:GlmResult",
    (*_BASIS, *_CLASSES, "covariance"),
    families=("classes",),
    stands_for="ols",
    fit_plots=("fit", "coefficients", "roc", "calibration"),
    diagnostic_plots={"Classes": ("threshold", "confusion", "binned", "leverage"), "Terms": _TERMS},
)
_POISSON = replace(
    _LOGISTIC,
    label="Poisson",
    tip="Poisson regression: the expected count, and the rate ratio of each feature.",
    options=(*_BASIS, "exposure", "covariance"),
    families=("poisson",),
    fit_plots=("fit", "coefficients", "binned", "counts"),
    diagnostic_plots=_OLS.diagnostic_plots,
)
_RIDGE = replace(
    _OLS,
    label="Ridge",
    tip="Least squares with a penalty that shrinks all coefficients; good when features overlap.",
    result="fitscope.analysis.linear.penalised:RidgeResult",
    options=(*_BASIS, *_ANY_FAMILY, "penalty", "budget"),
    families=_FAMILIES,
    diagnostic_plots={"Classes": _CALLS, "Residuals": ("binned", *_RESIDUALS, "leverage"), "Terms": _TERMS},
    fit_plots=("fit", "path", "geometry", "validation"),
)
_LASSO = replace(
    _RIDGE,
    label="Lasso",
    tip="Least squares with a penalty that sets some coefficients to 0, and so picks features.",
    result="fitscope.analysis.linear.penalised:LassoResult",
    options=(*_RIDGE.options, "ridge_penalty"),
)
_FOREST = ModelKind(
    "Forest",
    "The average of many random trees; it finds curves and interactions, and predicts classes too.",
    "fitscope.analysis.forest.result:ForestResult",
    ("trees", "m", "max_depth", "min_leaf", "min_split", "task", *_ANY_FAMILY),
    families=_FAMILIES,
    spots_classes=True,
    takes_missing=True,
    fit_plots=("fit", "trees", "importance", "margins", "residuals"),
    diagnostic_plots={
        "Classes": _CALLS,
        "Residuals": _RESIDUALS,
        "One row": ("tree_fit", "tree", "votes"),
        "Settings": ("theory", "sweep", "noise"),
    },
)
KINDS = {"ols": _OLS, "ridge": _RIDGE, "lasso": _LASSO, "forest": _FOREST, "logistic": _LOGISTIC, "poisson": _POISSON}


def kind_for(model: str, family: str) -> str:
    """The kind that has `model`'s button for a family."""
    button = KINDS[model].stands_for or model
    alike = (key for key, kind in KINDS.items() if (kind.stands_for or key) == button and family in kind.families)
    return next(alike, model)
