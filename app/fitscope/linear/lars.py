"""Least angle regression with the lasso's rule for leaving: the steps, compiled.

Along the path every active term's correlation with the residual is ±level, where level = λ/2. Each step lowers the
level until one more term reaches it, or an active coefficient reaches 0. Ties become steps of no length.

A correlation can move no further than the fit does. So a term far below the level is not looked at again until the
fit has travelled that far, which spares most of the work on a wide table and changes no result.
"""

from typing import NamedTuple

import numpy as np

from fitscope.compiling import kernel, kernel_with

FREE, ACTIVE, SPANNED = 0, 1, 2
PARALLEL = 1e-10  # a correlation that closes on the level more slowly than this never reaches it
DEPENDENT = 1e-13  # a term with less than this share of its variance left is spanned by the active ones


class State(NamedTuple):
    matrix: np.ndarray  # the gram, or the rows
    has_rows: bool
    ridge: float  # the elastic net's second penalty
    longest: float  # the largest norm of a term
    xy: np.ndarray
    status: np.ndarray
    due: np.ndarray  # how much further the fit and the level can travel before each term could reach the level
    slot: np.ndarray  # each term's column in the record, given when it first enters
    vectors: np.ndarray  # for each term: its rows, or its gram with the active terms
    fitted: np.ndarray  # with rows, the fitted values
    active: np.ndarray  # this and the rest: by position among the active terms
    sign: np.ndarray
    beta: np.ndarray  # the coefficients
    forward: np.ndarray  # factor⁻¹ · sign
    factor: np.ndarray  # the lower Cholesky factor of the active terms' gram


def start(matrix: np.ndarray, has_rows: bool, ridge: float, xy: np.ndarray, most: int) -> State:
    """With no term active, and room for `most`."""
    squares = np.einsum("ij,ij->i", matrix, matrix) if has_rows else matrix.diagonal()
    return State(
        matrix=matrix,
        has_rows=has_rows,
        ridge=float(ridge),
        longest=float(np.sqrt(squares.max())),
        xy=xy.copy(),
        status=np.full(len(xy), FREE, np.int8),
        due=np.zeros(len(xy)),
        slot=np.full(len(xy), -1, np.int64),
        vectors=matrix if has_rows else np.empty((len(xy), most)),
        fitted=np.zeros(matrix.shape[1]),
        active=np.zeros(most, np.int64),
        sign=np.zeros(most),
        beta=np.zeros(most),
        forward=np.zeros(most),
        factor=np.empty((most, most)),
    )


@kernel_with(fastmath={"reassoc", "contract"})
def _dot(a: np.ndarray, b: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@kernel_with(fastmath={"reassoc", "contract"})
def _two_dots(vectors: np.ndarray, term: int, a: np.ndarray, b: np.ndarray, length: int) -> tuple[float, float]:
    with_a = with_b = 0.0
    for i in range(length):
        with_a += vectors[term, i] * a[i]
        with_b += vectors[term, i] * b[i]
    return with_a, with_b


@kernel_with(fastmath={"contract"})
def _add(out: np.ndarray, multiple: float, a: np.ndarray, length: int) -> None:
    for i in range(length):
        out[i] += multiple * a[i]


@kernel
def _enter(state: State, k: int, term: int, sign: float) -> bool:
    """Make `term` the active one at position k, unless the others span it."""
    matrix, factor, new, active, vectors = state.matrix, state.factor, state.factor[k], state.active, state.vectors
    own, width = matrix[term], matrix.shape[1]
    variance = (_dot(own, own, width) if state.has_rows else own[term]) + state.ridge
    for i in range(k):
        shared = _dot(own, matrix[active[i]], width) if state.has_rows else own[active[i]]
        new[i] = (shared - _dot(factor[i], new, i)) / factor[i, i]
    rest = variance - _dot(new, new, k)
    if rest <= DEPENDENT * variance:
        state.status[term] = SPANNED
        return False
    new[k] = np.sqrt(rest)
    state.status[term], active[k], state.sign[k], state.beta[k] = ACTIVE, term, sign, 0.0
    state.forward[k] = (sign - _dot(new, state.forward, k)) / new[k]
    if not state.has_rows:
        for other in range(width):
            vectors[other, k] = own[other]
    return True


@kernel
def _leave(state: State, k: int, position: int) -> None:
    """Take one of the k active terms out, and rotate the factor back to triangular."""
    factor, active, vectors, status = state.factor, state.active, state.vectors, state.status
    status[active[position]], state.due[active[position]] = FREE, 0.0
    for i in range(position, k - 1):
        active[i], state.sign[i], state.beta[i] = active[i + 1], state.sign[i + 1], state.beta[i + 1]
        upper, lower = factor[i], factor[i + 1]
        for j in range(i + 2):
            upper[j] = lower[j]
    for i in range(position, k - 1):
        length = np.hypot(factor[i, i], factor[i, i + 1])
        cos, sin = factor[i, i] / length, factor[i, i + 1] / length
        for j in range(i, k - 1):
            a, b = factor[j, i], factor[j, i + 1]
            factor[j, i], factor[j, i + 1] = cos * a + sin * b, cos * b - sin * a
        state.forward[i] = (state.sign[i] - _dot(factor[i], state.forward, i)) / factor[i, i]
    for term in range(len(status)):
        if status[term] == SPANNED:
            status[term] = FREE
    for term in range(0 if state.has_rows else len(status)):
        tail = vectors[term, position:k]
        for i in range(len(tail) - 1):
            tail[i] = tail[i + 1]


@kernel
def _head(state: State, k: int, direction: np.ndarray, heading: np.ndarray) -> None:
    """For a unit fall in the level: how the active coefficients grow and, with rows, how the fitted values do."""
    factor, matrix, active = state.factor, state.matrix, state.active
    for i in range(k):
        direction[i] = state.forward[i]
    for i in range(k - 1, -1, -1):
        direction[i] /= factor[i, i]
        _add(direction, -direction[i], factor[i], i)
    if state.has_rows:
        heading.fill(0.0)
        for i in range(k):
            _add(heading, direction[i], matrix[active[i]], len(heading))


@kernel
def _next_to_enter(
    state: State, now: np.ndarray, heading: np.ndarray, length: int, speed: float, level: float, step: float
) -> tuple[int, float, float]:
    """The term, its sign and the step. The overdue come first: they shorten the step, so fewer others are due."""
    status, due, vectors, xy = state.status, state.due, state.vectors, state.xy
    found, found_sign, candidates = -1, 0.0, np.empty(len(due), np.int32)
    seen = np.zeros(len(due), np.bool_)
    for ahead in (0.0, 1.0):
        count, horizon = 0, ahead * speed * step + 1e-12 * level
        for term in range(len(due)):
            candidates[count] = term
            count += (due[term] <= horizon) & (status[term] == FREE) & ~seen[term]
        for term in candidates[:count]:
            if due[term] > speed * step + 1e-12 * level:
                continue
            explained, slope = _two_dots(vectors, term, now, heading, length)
            correlation = xy[term] - explained
            due[term], seen[term], reached = level - abs(correlation), True, correlation - step * slope
            if abs(reached) > level - step:
                sign = 1.0 if reached > 0 else -1.0
                closing = 1 - sign * slope
                distance = max(level - sign * correlation, 0.0) / closing
                if closing > PARALLEL and distance < step - 1e-14 * level:  # of equals, the first enters
                    found, found_sign, step = term, sign, distance
    return found, found_sign, step


@kernel
def _next_to_leave(state: State, k: int, direction: np.ndarray, step: float) -> tuple[int, float]:
    found, sign, beta = -1, state.sign, state.beta
    for i in range(k):
        closing = -sign[i] * direction[i]
        if (closing > 0) & (sign[i] * beta[i] < step * closing):
            found, step = i, max(sign[i] * beta[i], 0.0) / closing
    return found, step


@kernel
def advance(
    state: State, k: int, slots: int, level: float, floor: float, levels: np.ndarray, record: np.ndarray
) -> tuple[int, int, float, int]:
    """Step until `floor` or until `levels` is full, noting each level and its coefficients.

    Returns the new k, slots and level, and the number of steps.
    """
    direction, heading = np.empty(len(state.active)), np.zeros(len(state.fitted))
    due, slot, active, beta = state.due, state.slot, state.active, state.beta
    for done in range(len(levels)):
        _head(state, k, direction, heading)
        speed = 1.001 * (1 + state.longest * np.sqrt(_dot(state.forward, state.forward, k)))
        leaving, step = _next_to_leave(state, k, direction, level - floor)
        entering, sign = -1, 0.0
        if k < len(active):
            now, ahead, length = (state.fitted, heading, len(heading)) if state.has_rows else (beta, direction, k)
            entering, sign, step = _next_to_enter(state, now, ahead, length, speed, level, step)
        if step < 1e-14 * level:
            step = 0.0
        level = floor if entering < 0 and leaving < 0 else level - step
        _add(beta, step, direction, k)
        _add(state.fitted, step, heading, len(heading))
        for term in range(len(due)):
            due[term] -= speed * step
        if entering >= 0:
            if _enter(state, k, entering, sign):
                k += 1
                if slot[entering] < 0:
                    slot[entering], slots = slots, slots + 1
        elif leaving >= 0:
            _leave(state, k, leaving)
            k -= 1
        levels[done] = level
        for i in range(k):
            record[done, slot[active[i]]] = beta[i]
        if level <= floor or (state.ridge > 0 and k == len(active) < len(due)):
            return k, slots, level, done + 1
    return k, slots, level, len(levels)
