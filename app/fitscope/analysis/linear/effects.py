"""A model read feature by feature: which terms each effect has, and one test for them all."""

from typing import NamedTuple

import numpy as np

from fitscope.analysis.covariance import Covariance
from fitscope.analysis.linear.result import LinearResult
from fitscope.data.shapes import spoken

Parts = frozenset[tuple[str, str]]


class Test(NamedTuple):
    statistic: float  # F for least squares, and otherwise χ²
    df: int
    p: float


def effects_of(result: LinearResult) -> dict[str, tuple[Parts, list[int]]]:
    """By name, each one's parts and terms. The powers of a number belong to it."""

    def make() -> dict[str, tuple[Parts, list[int]]]:
        names = {frozenset(shape.part for shape in effect): spoken(effect) for effect in result.effects}
        found: dict[str, tuple[Parts, list[int]]] = {}
        for at, term in enumerate(result.design.basis):
            parts = list(dict.fromkeys(factor.part for factor in term.factors))
            name = names.get(frozenset(parts)) or "*".join(names[frozenset([part])] for part in parts)
            found.setdefault(name, (frozenset(parts), []))[1].append(at)
        return found

    return result.fitter.shared(effects_of, make)


def type_two(result: LinearResult, covariance: Covariance, values: np.ndarray, is_blind: np.ndarray) -> dict[str, Test]:
    """Wald's, of each effect after all others but its own interactions. `is_blind` flags terms that have no test.

    `values` are the coefficients that `covariance` keeps.
    """
    effects, tests = effects_of(result), {}
    term = covariance.kept % (len(result.design.basis) + 1) - 1
    owner = np.full(len(result.design.basis) + 1, -1)
    for at, (_, terms) in enumerate(effects.values()):
        owner[terms] = at
    owner, products = owner[term], [(at, parts) for at, (parts, _) in enumerate(effects.values()) if len(parts) > 1]
    for at, (name, (parts, terms)) in enumerate(effects.items()):
        own = np.flatnonzero(owner == at)
        relatives = np.flatnonzero(np.isin(owner, [other for other, more in products if parts < more]))
        if not len(own) or is_blind[terms].any():
            tests[name] = Test(np.nan, len(own), np.nan)
            continue
        f, p = covariance.test(values, own, relatives)
        tests[name] = Test(float(f * len(own) if result.family.likelihood else f), len(own), float(p))
    return tests
