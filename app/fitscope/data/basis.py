"""Learning a model's terms from its training rows."""

from collections import Counter
from collections.abc import Container, Hashable, Sequence
from itertools import pairwise, product

import numpy as np

from fitscope.data.curves import Log, pieces, seasons
from fitscope.data.kinds import Kind
from fitscope.data.roles.values import present
from fitscope.data.shapes import Effect, Shape
from fitscope.data.table import Column, glimpse_of
from fitscope.data.terms import Basis, Dummy, Factor, Number
from fitscope.errors import InputError

MOST_PRODUCTS = 100_000


def make_basis(
    columns: Sequence[Column],
    values: Sequence[np.ndarray],
    rows: np.ndarray,
    effects: Sequence[Effect],
    degree: int,
    interactions: bool,
    intercept: bool,
) -> Basis:
    """Every spline among the `effects` has its number of knots."""
    features, shapes = [column.name for column in columns], [effect[0] for effect in effects if len(effect) == 1]
    is_polynomial, place = degree > 1 or interactions, {name: at for at, name in enumerate(features)}
    are_multiplied = len(shapes) < len(effects) or any(shape.form == "power" for shape in shapes)
    if is_polynomial or are_multiplied:
        centre, spread, varied = np.array([_shape(own[rows]) for own in values]).T
        spread = spread if intercept else np.hypot(spread, centre)
    else:
        # Any typical value serves as a centre: it is there only to keep the digits of columns such as timestamps.
        glimpse = glimpse_of(values, rows)
        centre, spread = typical(glimpse), np.fmax.reduce(np.abs(glimpse), axis=1)
        spread = np.where((spread > 1e30) | (spread < 1e-30), spread, 1)
    centres = (centre * intercept + 0.0).tolist()
    scales = np.where(spread > 0, np.ldexp(0.5, np.frexp(spread)[1]), 1).tolist()
    factors, edges = list[Factor](), [0]
    needs_reference = intercept  # without an intercept, the first category keeps all its levels
    for shape in shapes:
        name, at = shape.column, place[shape.column]
        if columns[at].kind is Kind.CATEGORY:
            labels, seen = columns[at].labels, np.bincount(present(values[at][rows]).astype(int))
            factors += [Dummy(name, labels[level], level) for level in np.flatnonzero(seen)[needs_reference:].tolist()]
            needs_reference = True
        else:
            factors += [Number(name, centres[at], scales[at])] if shape.part[1] == "line" else []
            factors += [] if shape.form in ("line", "power") else _curves(shape, present(values[at][rows]), intercept)
        edges.append(len(factors))
    pairs = []
    if is_polynomial:
        may_bend = (own for own in shapes if own.form not in ("spline", "season") and varied[place[own.column]])
        curved = {own.part for own in may_bend if columns[place[own.column]].kind is not Kind.CATEGORY}
        pairs = _pairs([factor.part for factor in factors], curved, degree, interactions)
    if are_multiplied:
        runs = {shape.part: range(*ends) for shape, ends in zip(shapes, pairwise(edges), strict=True)}
        pairs = _with_products(
            pairs, len(factors), [[_powers(s, runs[s.part], factors) for s in own] for own in effects]
        )
    return Basis(features, factors, pairs)


def _curves(shape: Shape, values: np.ndarray, is_centred: bool) -> Sequence[Factor]:
    if shape.form == "spline":
        return pieces(shape.column, np.unique(values), shape.order or 0)
    if shape.form == "season":
        return seasons(shape.column, np.unique(values))
    shift = int(shape.form == "log1p")
    return [Log(shape.column, shift, float(np.log(values + shift).mean()) if is_centred else 0.0)]


def _powers(shape: Shape, run: range, factors: Sequence[Factor]) -> list[tuple[int, ...]]:
    """Each of a shape's columns, as the positions of the factors that multiply to it."""
    if shape.form == "power":
        return [(run[0],) * power for power in range(1, (shape.order or 1) + 1)]
    is_straight = shape.form == "line" and isinstance(factors[run[0]], Number)  # beside a curve of the same column
    return [(at,) for at in (run[:1] if is_straight else run)]


def _with_products(
    pairs: list[tuple[int, int]], count: int, effects: list[list[list[tuple[int, ...]]]]
) -> list[tuple[int, int]]:
    """`pairs`, and those that the `effects` need besides, after `count` factors."""
    members: list[tuple[int, ...]] = [(at,) for at in range(count)]
    for earlier, factor in pairs:
        members.append((*members[earlier], factor))
    place = {frozenset(Counter(own).items()): at for at, own in enumerate(members)}

    def add(own: tuple[int, ...]) -> int:
        if (key := frozenset(Counter(own).items())) not in place:
            pairs.append((add(own[:-1]), own[-1]))
            place[key] = count + len(pairs) - 1
            _refuse_too_many(pairs)
        return place[key]

    for effect in effects:
        for chosen in product(*effect):
            add(sum(chosen, ()))
    return pairs


def typical(glimpse: np.ndarray) -> np.ndarray:
    """The middle value of each feature, which no outlier moves far."""
    middle = (np.count_nonzero(~np.isnan(glimpse), axis=1) - 1) // 2
    return np.nan_to_num(np.sort(glimpse, axis=1)[np.arange(len(glimpse)), middle])


def _shape(values: np.ndarray) -> tuple[float, float, bool]:
    """The mean, the spread about it, and whether there are more than two values."""
    values = present(values)
    low, high = values.min(), values.max()
    return values.mean(), (high - low) / 2, bool(((values > low) & (values < high)).any())


def _pairs(
    source: Sequence[Hashable], curved: Container[Hashable], degree: int, interactions: bool
) -> list[tuple[int, int]]:
    """For the products, lowest degree first, given each factor's part. Interactions at degree 1 go to degree 2."""
    products: list[tuple[int, int]] = []
    layer = [(factor, factor) for factor in range(len(source))]  # (term, its last factor)
    for _ in range(max(degree, 2) - 1):
        before, layer = layer, []
        for term, last in before:
            for factor in range(last, len(source) if interactions else last + 1):
                if source[factor] != source[last] or (degree > 1 and source[factor] in curved):
                    layer.append((len(source) + len(products), factor))
                    products.append((term, factor))
            _refuse_too_many(products)
    return products


def _refuse_too_many(products: Sequence[object]) -> None:
    if len(products) > MOST_PRODUCTS:
        raise InputError(
            f"This polynomial basis has more than {MOST_PRODUCTS:,} terms, too many to hold in memory. "
            "Lower the degree, turn interactions off or choose fewer features."
        )
