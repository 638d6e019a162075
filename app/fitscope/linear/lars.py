"""Least angle regression with the lasso's rule for leaving: the steps, compiled.

Along the path every active term's correlation with the residual is ±level, where level = λ/2. Each step lowers the
level until one more term reaches it, or an active coefficient reaches 0. Ties become steps of no length.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

kernel = njit(cache=True, nogil=True, error_model="numpy")
FREE, ACTIVE, SPANNED = 0, 1, 2
PARALLEL = 1e-10  # a correlation that closes on the level more slowly than this never reaches it
DEPENDENT = 1e-13  # a term with less than this share of its variance left is spanned by the active ones


class State(NamedTuple):
    matrix: np.ndarray  # the gram, or the rows
    has_rows: bool
    ridge: float  # the elastic net's second penalty
    correlation: np.ndarray
    status: np.ndarray
    active: np.ndarray  # this and the next four: by position among the active terms
    sign: np.ndarray
    weight: np.ndarray
    forward: np.ndarray  # factor⁻¹ · sign
    factor: np.ndarray  # the lower Cholesky factor of the active terms' gram
    lines: np.ndarray  # for each term: its rows, or its gram with the active terms
    slot: np.ndarray  # each term's column in the record, given when it first enters


def start(matrix: np.ndarray, has_rows: bool, ridge: float, xy: np.ndarray, most: int) -> State:
    """With no term active, and room for `most`."""
    return State(
        matrix=matrix,
        has_rows=has_rows,
        ridge=float(ridge),
        correlation=xy.copy(),
        status=np.full(len(xy), FREE, np.int8),
        active=np.zeros(most, np.int64),
        sign=np.zeros(most),
        weight=np.zeros(most),
        forward=np.zeros(most),
        factor=np.empty((most, most)),
        lines=matrix if has_rows else np.empty((len(xy), most)),
        slot=np.full(len(xy), -1, np.int64),
    )


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _dot(a: np.ndarray, b: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@njit(cache=True, nogil=True, fastmath={"contract"})
def _add(out: np.ndarray, multiple: float, a: np.ndarray, length: int) -> None:
    for i in range(length):
        out[i] += multiple * a[i]


@kernel
def _enter(state: State, k: int, term: int) -> bool:
    """Make `term` the active one at position k, unless the others span it."""
    matrix, factor, line = state.matrix, state.factor, state.factor[k]
    own, width = matrix[term], matrix.shape[1]
    variance = (_dot(own, own, width) if state.has_rows else own[term]) + state.ridge
    for i in range(k):
        shared = _dot(own, matrix[state.active[i]], width) if state.has_rows else own[state.active[i]]
        line[i] = (shared - _dot(factor[i], line, i)) / factor[i, i]
    rest = variance - _dot(line, line, k)
    if rest <= DEPENDENT * variance:
        state.status[term] = SPANNED
        return False
    line[k] = np.sqrt(rest)
    state.status[term], state.active[k], state.weight[k] = ACTIVE, term, 0.0
    state.sign[k] = 1.0 if state.correlation[term] > 0 else -1.0
    state.forward[k] = (state.sign[k] - _dot(line, state.forward, k)) / line[k]
    if not state.has_rows:
        for other in range(width):
            state.lines[other, k] = own[other]
    return True


@kernel
def _leave(state: State, k: int, position: int, level: float) -> None:
    """Take one of the k active terms out, and rotate the factor back to triangular."""
    factor, active, lines = state.factor, state.active, state.lines
    state.correlation[active[position]] = state.sign[position] * level
    state.status[active[position]] = FREE
    for i in range(position, k - 1):
        active[i], state.sign[i], state.weight[i] = active[i + 1], state.sign[i + 1], state.weight[i + 1]
        for j in range(i + 2):
            factor[i, j] = factor[i + 1, j]
    for i in range(position, k - 1):
        length = np.hypot(factor[i, i], factor[i, i + 1])
        cos, sin = factor[i, i] / length, factor[i, i + 1] / length
        for j in range(i, k - 1):
            a, b = factor[j, i], factor[j, i + 1]
            factor[j, i], factor[j, i + 1] = cos * a + sin * b, cos * b - sin * a
        state.forward[i] = (state.sign[i] - _dot(factor[i], state.forward, i)) / factor[i, i]
    for term in range(len(state.status)):
        if state.status[term] == SPANNED:
            state.status[term] = FREE
        if not state.has_rows:
            for i in range(position, k - 1):
                lines[term, i] = lines[term, i + 1]


@kernel
def _head(state: State, k: int, direction: np.ndarray, fitted: np.ndarray, slope: np.ndarray) -> None:
    """For a unit fall in the level: how the active weights grow, and how the other terms' correlations fall."""
    factor, lines, status = state.factor, state.lines, state.status
    for i in range(k):
        direction[i] = state.forward[i]
    for i in range(k - 1, -1, -1):
        direction[i] /= factor[i, i]
        _add(direction, -direction[i], factor[i], i)
    along, length = direction, k
    if state.has_rows:
        along, length = fitted, len(fitted)
        fitted.fill(0.0)
        for i in range(k):
            _add(fitted, direction[i], lines[state.active[i]], length)
    for term in range(len(slope)):
        slope[term] = 0.0 if status[term] == ACTIVE else _dot(lines[term], along, length)


@kernel
def _next_to_enter(state: State, slope: np.ndarray, level: float, step: float) -> tuple[int, float]:
    correlation, status, found = state.correlation, state.status, -1
    for term in range(len(slope)):
        reached = correlation[term] - step * slope[term]
        if abs(reached) > level - step and status[term] == FREE:
            sign = 1.0 if reached > 0 else -1.0
            closing = 1 - sign * slope[term]
            if closing > PARALLEL:
                distance = max(level - sign * correlation[term], 0.0) / closing
                if distance < step - 1e-14 * level:  # of equals, the first enters
                    found, step = term, distance
    return found, step


@kernel
def _next_to_leave(state: State, k: int, direction: np.ndarray, step: float) -> tuple[int, float]:
    found = -1
    for i in range(k):
        closing = -state.sign[i] * direction[i]
        if closing > 0 and state.sign[i] * state.weight[i] < step * closing:
            found, step = i, max(state.sign[i] * state.weight[i], 0.0) / closing
    return found, step


@kernel
def advance(
    state: State, k: int, slots: int, level: float, floor: float, levels: np.ndarray, record: np.ndarray
) -> tuple[int, int, float, int]:
    """Step until `floor` or until `levels` is full, noting each level and its weights.

    Returns the new k, slots and level, and the number of steps.
    """
    direction, slope = np.empty(len(state.active)), np.empty(len(state.status))
    fitted, correlation = np.empty(state.matrix.shape[1]), state.correlation
    for done in range(len(levels)):
        _head(state, k, direction, fitted, slope)
        leaving, step = _next_to_leave(state, k, direction, level - floor)
        entering = -1
        if k < len(state.active):
            entering, step = _next_to_enter(state, slope, level, step)
        if step < 1e-14 * level:
            step = 0.0
        level = floor if entering < 0 and leaving < 0 else level - step
        _add(state.weight, step, direction, k)
        _add(correlation, -step, slope, len(slope))
        if entering >= 0:
            if _enter(state, k, entering):
                k += 1
                if state.slot[entering] < 0:
                    state.slot[entering], slots = slots, slots + 1
        elif leaving >= 0:
            _leave(state, k, leaving, level)
            k -= 1
        levels[done] = level
        for i in range(k):
            record[done, state.slot[state.active[i]]] = state.weight[i]
        if level <= floor or (state.ridge > 0 and k == len(state.active) < len(slope)):
            return k, slots, level, done + 1
    return k, slots, level, len(levels)
