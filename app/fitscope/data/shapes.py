"""How a user writes a model's terms: `log(lot)`, `spline(age)`, `area*town`."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from fitscope.errors import InputError
from fitscope.wording import listed

FUNCTIONS = ("log", "log1p", "spline", "category", "season")
MOST_POWER, MOST_KNOTS, MOST_FACTORS = 20, 50, 5
_QUOTED = re.compile(r"`((?:[^`]|``)*)`")


class Shape(NamedTuple):
    """One way in which a column enters a model."""

    column: str
    form: str = "line"  # or "power", or one of FUNCTIONS
    order: int | None = None  # the highest power, or a spline's inner knots

    def __str__(self) -> str:
        name = quoted(self.column)
        if self.form in ("line", "power"):
            return name if self.form == "line" else f"{name}^{self.order}"
        return f"{self.form}({name}{'' if self.order is None else f', {self.order}'})"

    @property
    def part(self) -> tuple[str, str]:
        """Shapes of one part are tested together: a curve takes in its straight line."""
        return self.column, {"log": "log", "log1p": "log", "season": "season"}.get(self.form, "line")


Effect = tuple[Shape, ...]  # one shape, or the interaction of several


def quote(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


def quoted(name: str) -> str:
    """Only if it must be."""
    return quote(name) if re.search(r"[`*^(),]|^\s|\s$|^$", name) else name


def is_plain(effect: Effect) -> bool:
    """A line or labels, as any model takes."""
    return len(effect) == 1 and effect[0].form in ("line", "category")


def written(effect: Effect) -> str:
    return "*".join(map(str, effect))


def spoken(effect: Effect) -> str:
    """As `features` has it, where a column's own name needs no quotes."""
    return effect[0].column if effect == (Shape(effect[0].column),) else written(effect)


@lru_cache(4096)
def effect_of(text: str) -> Effect:
    """Of what `written` gave."""
    return parse(text, ())


def parse(text: str, columns: Container[str]) -> Effect:
    """Whatever is the name of one of `columns` means that column."""
    pieces = [text] if text in columns else split(text, "*")
    if len(pieces) > MOST_FACTORS:
        raise InputError(f"{text} has too many factors: an interaction takes at most {MOST_FACTORS}.")
    effect = tuple(_shape(piece, columns) for piece in pieces)
    if len({shape.part for shape in effect}) < len(effect):
        raise InputError(f"{text} multiplies a column by itself. Write a power, such as {quoted(effect[0].column)}^2.")
    return effect


def split(text: str, mark: str) -> list[str]:
    """At each `mark` outside brackets and backticks."""
    pieces, depth, is_quoted = [""], 0, False
    for letter in text:
        is_quoted ^= letter == "`"
        depth += 0 if is_quoted else {"(": 1, ")": -1}.get(letter, 0)
        if letter == mark and not depth and not is_quoted:
            pieces.append("")
        else:
            pieces[-1] += letter
    return pieces


def _shape(text: str, columns: Container[str]) -> Shape:
    def name(own: str) -> str:
        inner = None if own in columns or own.strip() in columns else _QUOTED.fullmatch(own.strip())
        return inner[1].replace("``", "`") if inner else own if own in columns else own.strip()

    if text in columns or (text := text.strip()) in columns or _QUOTED.fullmatch(text):
        return Shape(name(text))
    if power := re.fullmatch(r"(.+?)\s*\^\s*(\d{1,9})", text, re.DOTALL):
        if not 1 <= int(power[2]) <= MOST_POWER:
            raise InputError(f"The power in {text} must be from 1 to {MOST_POWER}.")
        return Shape(name(power[1]), "power", int(power[2])) if int(power[2]) > 1 else Shape(name(power[1]))
    if not (call := re.fullmatch(r"(\w+)\((.+)\)", text, re.DOTALL)):
        return Shape(text)
    form, inner = call[1].lower(), call[2]
    if form not in FUNCTIONS:
        if name(inner) not in columns:
            return Shape(text)
        raise InputError(f"There is no term {form}(). There are {listed(FUNCTIONS)}; for others, add a formula column.")
    if inner not in columns and form == "log" and (shifted := re.fullmatch(r"\s*1\s*\+(.+)|(.+)\+\s*1\s*", inner)):
        return Shape(name(shifted[1] or shifted[2]), "log1p")
    if inner not in columns and form == "spline" and (knots := re.fullmatch(r"(.+),\s*(\d{1,9})\s*", inner, re.DOTALL)):
        if int(knots[2]) > MOST_KNOTS:
            raise InputError(f"{text} has too many knots: the limit is {MOST_KNOTS}.")
        return Shape(name(knots[1]), form, int(knots[2]))
    return Shape(name(inner), form)


def shapes_in(terms: Iterable[str]) -> list[Shape]:
    return list(dict.fromkeys(shape for text in terms for shape in effect_of(text)))


def effects_among(features: Sequence[str], terms: Iterable[str]) -> list[Effect]:
    """Each feature's shapes, or else its line, and then the interactions with all that they bring.

    A term of a column that is no feature lies dormant.
    """
    chosen, own = set(features), dict[str, dict[tuple[str, str], Shape]]()
    given = [effect for effect in map(effect_of, terms) if all(shape.column in chosen for shape in effect)]
    for shape in (shape for effect in given for shape in effect):
        parts = own.setdefault(shape.column, {})
        parts[shape.part] = max(shape, parts.get(shape.part, shape), key=_richness)
    effects: list[Effect] = [
        (shape,) for name in features for shape in (own[name].values() if name in own else [Shape(name)])
    ]
    products: dict[frozenset[Shape], Effect] = {}
    for size in range(2, MOST_FACTORS + 1):
        for some in (some for effect in given for some in combinations(effect, size)):
            some = tuple(own[s.column][s.part] if own[s.column][s.part].form == "category" else s for s in some)
            products.setdefault(frozenset(some), some)
    return effects + list(products.values())


def _richness(shape: Shape) -> tuple[int, int]:
    return {"category": 3, "spline": 2, "line": 0}.get(shape.form, 1), shape.order or 0


def mapped(terms: Iterable[str], change: Callable[[Shape], Shape]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(written(tuple(dict.fromkeys(map(change, effect_of(text))))) for text in terms))


def reshaped(terms: Sequence[str], *shapes: Shape) -> tuple[str, ...]:
    """With each of `shapes` in place of its column's own, in its interactions too. A season stays beside it."""
    new = {shape.column: shape for shape in shapes}

    def changed(old: Shape) -> Shape:
        shape = old if old.form == "season" else new.get(old.column, old)
        return Shape(old.column) if shape.form == "spline" != old.form else shape  # as `interaction` has it

    products = mapped([text for text in terms if len(effect_of(text)) > 1], changed)
    kept = [
        text
        for text in terms
        if len(own := effect_of(text)) == 1 and (own[0].form == "season" or own[0].column not in new)
    ]
    return tuple(dict.fromkeys([*kept, *map(str, shapes), *products]))


def shape_of(terms: Iterable[str], column: str) -> Shape:
    """Its chief one, which a season is not."""
    own = [shape for shape in shapes_in(terms) if shape.column == column and shape.form != "season"]
    return max(own, key=_richness, default=Shape(column))


def adding(terms: Sequence[str], effect: Effect) -> tuple[str, ...]:
    """A season or an interaction, beside the shapes that its columns have now."""
    kept = [str(shape_of(terms, shape.column)) for shape in effect]
    return tuple(dict.fromkeys([*terms, *kept, written(effect)]))


def without(terms: Sequence[str], is_dropped: Callable[[Effect], bool]) -> tuple[str, ...]:
    """The other shapes that an interaction had brought stay."""
    dropped = [text for text in terms if is_dropped(effect_of(text))]
    brought = [str(shape) for shape in shapes_in(dropped) if not is_dropped((shape,))]
    return tuple(dict.fromkeys([*(text for text in terms if text not in dropped), *brought]))


def interaction(terms: Sequence[str], *names: str) -> Effect:
    """Of the columns as they are shaped now. A spline takes part by its straight line, which keeps it readable."""
    chosen = (shape_of(terms, name) for name in names)
    return tuple(Shape(shape.column) if shape.form == "spline" else shape for shape in chosen)
