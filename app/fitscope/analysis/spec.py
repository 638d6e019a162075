"""The option table: everything that a user can set about a fit. Forms, flags, cache keys and scripts come from it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

from fitscope.analysis.options import FLAG, OPTIONS, UNLIMITED, ColumnNames, Label, OneOf, Option, Range, Stage, Terms
from fitscope.analysis.registry import KINDS, ModelKind
from fitscope.data.shapes import effect_of, is_plain, mapped
from fitscope.errors import InputError
from fitscope.lazy import lazy
from fitscope.wording import listed

MOST_DEGREE = 20
MOST_TREES = 100_000
RULES = ("min", "1se")
LEAVE_ONE_OUT = "loo"
COPIES = "(copies)"  # in place of a group's column
FAMILY_KEYS = {"gaussian": "gaussian", "binomial": "classes", "multinomial": "classes", "poisson": "poisson"}
FAMILY_NAMES = {key: name for name, key in FAMILY_KEYS.items()}
COVARIANCES = {None: "automatic", "classical": "classical", "hc3": "HC3", "cluster": "clustered", "hac": "for time"}


class Spec:
    """The options of `fitscope.fit`, checked. It never changes. None leaves the choice to fitscope."""

    # fmt: off
    target = Option[str | None](None, ColumnNames(), Stage.ROWS, "The column to predict.", is_common=True)
    model = Option("ols", OneOf(KINDS), Stage.PATH, "The kind of model.", is_common=True)
    family = Option[str | None](None, OneOf(dict.fromkeys([None, *FAMILY_KEYS])), Stage.COLUMNS,
        "Whether the target is a number, two classes, more classes or a count.")
    log_target = Option(False, FLAG, Stage.COLUMNS, "Fit the target's logarithm, and predict in its own units.")
    event = Option[str | None](None, Label(), Stage.COLUMNS,
        "Of two classes, the one whose odds are given. By default, the second.", "Event", of_target=True)
    threshold = Option(0.5, Range(float, 0, 1), Stage.DECISION, "The probability from which the event is predicted.")
    features = Option[tuple[str, ...] | None](None, ColumnNames(many=True), Stage.COLUMNS,
        "The columns to predict from; by default, all that suit.", is_common=True)
    terms = Option[tuple[str, ...]]((), Terms(), Stage.TERMS,
        "The shapes and interactions of features, as log(lot) or area*town. The rest are straight.", is_common=True)

    degree = Option(1, Range(int, 1, MOST_DEGREE), Stage.TERMS,
        "The highest power of each number, up to 20; 1 is a straight line.", "Polynomial degree")
    interactions = Option(False, FLAG, Stage.TERMS, "Add the products of features with each other.", "Interactions")
    intercept = Option(True, FLAG, Stage.COLUMNS, "Without an intercept, the fit goes through the origin.", "Intercept")
    robust = Option(False, FLAG, Stage.POINT,
        "Add Huber's fit to OLS. It gives outliers less weight, and shows what they did.", "Overlay a robust fit")
    penalty = Option[float | str]("min", Range(float, 0, words=RULES), Stage.POINT,
        "λ, the weight of the penalty in RSS/N + λ·P(w).", unless="budget")
    budget = Option[float | None](None, Range(float, 0, unset="by λ"), Stage.POINT,
        "The budget c = P(w), which can be given in place of λ.")
    ridge_penalty = Option(0.0, Range(float, 0), Stage.PATH,
        "A second, ridge penalty. At 0 this is the plain lasso.", "Elastic net λ₂")

    validation = Option[str | None](None, OneOf({None: "automatic", "random": "shuffled", "ordered": "in time order"}),
        Stage.ROWS, "A time series is validated in order: each later fold is predicted from earlier rows only.",
        "Validation", is_common=True)
    order_by = Option[str | Literal[False] | None](None, ColumnNames(off="row number"), Stage.ROWS,
        "The column that says which rows come earlier.", "Order by", is_common=True)
    then_by = Option[tuple[str, ...] | None](None, ColumnNames(many=True), Stage.ROWS,
        "The columns that break its ties, such as the month within a year.", is_common=True)
    group = Option[str | Literal[False] | None](None, ColumnNames(off="none"), Stage.ROWS,
        "The column whose rows belong together, as a patient's visits do. They are never split for validation.",
        "Group", is_common=True)
    weights = Option[str | None](None, ColumnNames(), Stage.ROWS,
        "The column that says how much each row counts, such as the number of cases that it stands for.",
        "Weights", is_common=True)
    exposure = Option[str | None](None, ColumnNames(), Stage.ROWS,
        "For counts: the column that says how much time or how many people each was counted over.", "Exposure",
        of_target=True)
    covariance = Option[str | None](None, OneOf(COVARIANCES), Stage.POINT,
        "How standard errors are worked out. Classical ones match R's lm, and assume independent rows of even spread.",
        "Std. errors", of_rows=True)
    folds = Option[int | str](10, Range(int, 2, words=(LEAVE_ONE_OUT,)), Stage.ROWS,
        "How many parts take turns at being predicted from the rest.", "Folds", is_common=True)
    holdout = Option(0.0, Range(float, 0, 0.9), Stage.ROWS,
        "The share of rows kept aside from all fitting, for a last test.", "Hold-out", is_common=True)
    seed = Option(0, Range(int, 0, 2**32 - 1), Stage.ROWS,
        "Another seed gives other folds and other trees.", "Seed", is_common=True)
    missing = Option("drop", OneOf({"drop": "drop the row", "fill": "fill with means"}), Stage.ROWS,
        "What to do about missing cells. Means are learned inside each fold, never from its own rows.", "Missing")

    trees = Option(500, Range(int, 1, MOST_TREES), Stage.POINT,
        "How many trees to average. More never overfit.", "Trees K")
    m = Option[int | None](None, Range(int, 1, unset="automatic"), Stage.PATH,
        "How many features each split may choose from; fewer make trees less alike.", "Features m")
    max_depth = Option[int | None](None, Range(int, 1, UNLIMITED, unset="no limit"), Stage.PATH,
        "The most questions that a tree may ask in a row.", "Depth")
    min_leaf = Option(1, Range(int, 1, UNLIMITED), Stage.PATH,
        "The fewest rows in a leaf, counting bootstrap copies.", "Leaf size")
    min_split = Option[int | None](None, Range(int, 2, UNLIMITED, unset="automatic"), Stage.PATH,
        "The fewest rows in a node that is split, counting bootstrap copies.", "Split size")
    task = Option[str | None](None,
        OneOf({None: "automatic", "classification": "classification", "regression": "regression"}), Stage.COLUMNS,
        "Whether the target's values are classes or amounts.", unless="family")
    threads = Option[int | None](None, Range(int, 1, 1024, unset="all cores"), Stage.RUN,
        "How many cores to use.", is_common=True)
    # fmt: on

    def __init__(self, **options: Any) -> None:
        if unknown := [name for name in options if name not in OPTIONS]:
            raise InputError(f"There is no option called {listed(unknown)}. The options are {listed(OPTIONS, 30)}.")
        checked = {name: own.values.checked(name, options[name]) for name, own in OPTIONS.items() if name in options}
        self.changed = {name: value for name, value in checked.items() if value != OPTIONS[name].default}
        self.stage = Stage.RUN  # the last whose options it holds

    @classmethod
    def declare(cls, name: str, option: Option[Any]) -> None:
        """Add an option for a kind of model that is registered from outside."""
        setattr(cls, name, option)
        option.__set_name__(cls, name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and (self.changed, self.stage) == (other.changed, other.stage)

    def __hash__(self) -> int:
        return hash(tuple(self.changed.items()))

    def __repr__(self) -> str:
        return f"Spec({', '.join(f'{name}={value!r}' for name, value in self.changed.items())})"

    def values(self) -> dict[str, Any]:
        return {name: self.changed.get(name, option.default) for name, option in OPTIONS.items()}

    def but(self, **changes: Any) -> "Spec":
        """A copy with `changes`. Setting an option clears the one that would take its place."""
        replaced = {OPTIONS[name].unless for name in changes if name in OPTIONS}
        return Spec(**{n: value for n, value in self.changed.items() if n not in replaced} | changes).until(self.stage)

    def named_by(self, option: str) -> tuple[str, ...]:
        """The columns that an option names."""
        own = self.changed.get(option) if isinstance(OPTIONS[option].values, ColumnNames) else None
        return () if not own or own == COPIES else (own,) if isinstance(own, str) else own

    @property
    def columns(self) -> list[str]:
        """All that it names."""
        return [name for option in self.changed for name in self.named_by(option)]

    def renamed(self, rename: Callable[[str], str]) -> "Spec":
        """With `rename` applied to each column that it names."""
        named = {option: own for option, own in self.changed.items() if self.named_by(option)}
        changes = {n: rename(own) if isinstance(own, str) else map(rename, own) for n, own in named.items()}
        return self.but(**changes, terms=mapped(self.terms, lambda shape: shape._replace(column=rename(shape.column))))

    def until(self, stage: Stage) -> "Spec":
        """All that work at `stage` may read, and so its cache key."""
        return self._only(lambda name: OPTIONS[name].stage <= stage, stage)

    @lazy
    def effective(self) -> "Spec":
        """Without the options that its model ignores."""
        return self._only(self.uses, self.stage)

    @lazy
    def identity(self) -> "Spec":
        """Equal for specs that give the same model."""
        return self.effective.until(Stage.POINT)

    @property
    def kind(self) -> ModelKind:
        return KINDS[self.model]

    def uses(self, name: str) -> bool:
        return (OPTIONS[name].is_common or name in self.kind.options) and OPTIONS[name].unless not in self.changed

    def ignored(self, given: Iterable[str]) -> Iterator[str]:
        """A warning for each of the options `given` that does nothing. A neutral value asks for nothing."""
        for name in given:
            if not self.uses(name) and (name in self.changed or OPTIONS[name].default not in (None, 0, 1)):
                where = f"beside {OPTIONS[name].unless}" if name in self.kind.options else f'on model="{self.model}"'
                yield f"The option {name} has no effect {where}."
        shaped = [text for text in self.terms if not is_plain(effect_of(text))]
        if (
            self.features
            and (idle := [t for t in self.terms if any(s.column not in self.features for s in effect_of(t))])
            and "terms" in given
        ):
            yield f"The terms {listed(idle)} have no effect, since their columns are not all features."
        if shaped and not self.uses("degree"):
            yield f'model="{self.model}" finds its own shapes, so it takes the plain columns of {listed(shaped)}.'

    @property
    def is_polynomial(self) -> bool:
        return self.effective.degree > 1 or self.effective.interactions

    @property
    def is_tuned(self) -> bool:
        return self.uses("penalty") and self.penalty in RULES

    def _only(self, keeps: Callable[[str], bool], stage: Stage) -> "Spec":
        spec = Spec()
        spec.changed, spec.stage = {name: value for name, value in self.changed.items() if keeps(name)}, stage
        return spec
