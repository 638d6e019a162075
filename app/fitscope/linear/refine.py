"""Iterative refinement of least squares in about 32 digits, for problems that lose too many of their 16.

A number is the sum of a high and a low float. Residuals and their cross-products are worked out in that form, while
the corrections, which need few digits, reuse the ordinary factorisation.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np


class Double(NamedTuple):
    high: Any
    low: Any

    def take(self, index: Any) -> "Double":
        return Double(self.high[index], self.low[index])


def exact_sum(a: Any, b: Any) -> Double:
    total = a + b
    from_b = total - a
    return Double(total, (a - (total - from_b)) + (b - from_b))


def add(a: Double, b: Double) -> Double:
    total, error = exact_sum(a.high, b.high)
    return exact_sum(total, error + a.low + b.low)


def multiply(a: Double, b: Double) -> Double:
    product = a.high * b.high
    (a1, a2), (b1, b2) = _halves(a.high), _halves(b.high)
    error = ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2
    return Double(product, error + (a.high * b.low + a.low * b.high))


def total(a: Double, axis: int) -> Double:
    """Sum along `axis`. Rounded to a grid that is coarse enough, the high parts add up without any error."""
    grid = np.ldexp(4.0, np.frexp(np.abs(a.high).sum(axis, keepdims=True))[1])
    coarse = (a.high + grid) - grid
    return exact_sum(coarse.sum(axis), ((a.high - coarse) + a.low).sum(axis))


def exact_terms(
    factors: np.ndarray, centre: np.ndarray, scale: np.ndarray, products: Sequence[Sequence[int]]
) -> Double:
    """The constant, the centred and scaled `factors`, and the `products` (earlier term, factor) made from them."""
    terms = Double(*np.zeros((2, 1 + len(factors) + len(products), factors.shape[1])))
    terms.high[0] = 1
    for part, centred in zip(terms, exact_sum(factors, -centre[:, None]), strict=True):
        part[1 : len(factors) + 1] = centred / scale[:, None]
    for term, (earlier, factor) in enumerate(products, len(factors) + 1):
        terms.high[term], terms.low[term] = multiply(terms.take(earlier + 1), terms.take(factor + 1))
    return terms


def refine(
    coefficients: np.ndarray,
    cov_factor: np.ndarray,
    blocks: Callable[[], Iterable[tuple[Double, Double, np.ndarray | None]]],
) -> Double:
    """Improve `coefficients`, given `cov_factor`·`cov_factor`ᵀ ≈ (XᵀX)⁻¹ and the blocks of terms, target, weights."""
    best = Double(coefficients, np.zeros_like(coefficients))
    size = last_step = np.abs(coefficients).max()
    for _ in range(6):
        gradient = Double(0.0, 0.0)
        minus = Double(-best.high[:, None], -best.low[:, None])
        for terms, target, weights in blocks():
            residuals = add(target, total(multiply(terms, minus), axis=0))
            residuals = residuals if weights is None else multiply(residuals, Double(weights, 0.0))
            gradient = add(gradient, total(multiply(terms, residuals), axis=1))
        correction = cov_factor @ (gradient.high @ cov_factor)
        step = np.abs(correction).max()
        if step >= last_step:
            break
        best = add(best, Double(correction, 0.0))
        if step / last_step * step < 1e-25 * size:  # the next step, at this rate
            break
        last_step = step
    return best


def _halves(a: Any) -> tuple[Any, Any]:
    """Two floats of 26 bits, whose products are exact."""
    raised = a * (2.0**27 + 1)
    high = raised - (raised - a)
    return high, a - high
