"""Least angle regression with the lasso's rule for leaving: the steps, compiled.

Along the path every active term's correlation with the residual is ±level, where level = λ/2. Each step lowers the
level until one more term reaches it, or an active coefficient reaches 0. Ties become steps of no length.

A correlation can move no further than the fit does. So a term far below the level is not looked at again until the
fit has travelled that far, which spares most of the work on a wide table and changes no result.
"""

from typing import NamedTuple

import numpy as np

from fitscope.compiling import kernel, kernel_with
from fitscope.linear.system import SharedSystem, System

FREE, ACTIVE, SPANNED, CONSTANT = range(4)
ROUGH = 1.2e-7  # the most error that each row adds to a product of unit vectors in single precision
PARALLEL = 1e-10  # a correlation that closes on the level more slowly than this never reaches it
DEPENDENT = 1e-13  # a term with less than this share of its variance left is spanned by the active ones


class State(NamedTuple):
    matrix: np.ndarray  # the gram, or the rows
    has_rows: bool
    mean: np.ndarray  # with rows, a standardised term is (its row − mean · constant) · gain · kept
    gain: np.ndarray
    constant: np.ndarray
    kept: np.ndarray
    rough: np.ndarray  # the rows at unit length and half the digits, to rule most terms out; or else empty
    rough_gain: np.ndarray
    ridge: float  # the elastic net's second penalty
    longest: float  # the largest norm of a term
    xy: np.ndarray
    status: np.ndarray
    due: np.ndarray  # how far the fit and the level can travel before each term could reach it; infinite unless free
    slot: np.ndarray  # each term's column in the record, given when it first enters
    vectors: np.ndarray  # for each term: its rows, or its gram with the active terms
    fitted: np.ndarray  # with rows, the fitted values
    active: np.ndarray  # this and the rest: by position among the active terms
    sign: np.ndarray
    beta: np.ndarray  # the coefficients
    forward: np.ndarray  # factor⁻¹ · sign
    factor: np.ndarray  # the lower Cholesky factor of the active terms' gram
    home: np.ndarray  # with rows, its place in `copies`
    copies: np.ndarray  # of the active terms' rows, standardised


def start(system: System, ridge: float, most: int, slot: np.ndarray) -> State:
    """With no term active, and room for `most`."""
    scaling, count = system.scaling, len(system.xy)
    if isinstance(system, SharedSystem):
        matrix, constant, kept = system.rows.table.matrix[1:-1], system.rows.table.matrix[0], system.rows.kept
        mean, gain = scaling.mean[:-1] * scaling.intercept, scaling.gain / np.sqrt(scaling.total)
        rough, lengths = (own[1:-1] for own in system.rows.table.rough)
    else:
        matrix = np.ascontiguousarray(system.matrix)
        mean, gain, constant = np.zeros(count), np.ones(count), np.ones(matrix.shape[1])
        kept, rough, lengths = constant, np.zeros((0, 0), np.float32), gain
    return State(
        matrix=matrix,
        has_rows=system.has_rows,
        mean=mean,
        gain=gain,
        constant=constant,
        kept=kept,
        rough=rough,
        rough_gain=gain * lengths,
        ridge=float(ridge),
        longest=float(np.sqrt(1 + (0 if scaling.intercept else np.abs(scaling.mean[:-1] * scaling.gain).max() ** 2))),
        xy=system.xy.copy(),
        status=np.where(scaling.gain > 0, FREE, CONSTANT).astype(np.int8),
        due=np.where(scaling.gain > 0, 0, np.inf),
        slot=slot,
        vectors=matrix if system.has_rows else np.empty((count, most)),
        fitted=np.zeros(matrix.shape[1]),
        active=np.zeros(most, np.int64),
        sign=np.zeros(most),
        beta=np.zeros(most),
        forward=np.zeros(most),
        factor=np.empty((most, most)),
        home=np.arange(most),
        copies=np.empty((most, matrix.shape[1] if system.has_rows else 0)),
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
    own, width, copies, home = matrix[term], matrix.shape[1], state.copies, state.home
    if state.has_rows:
        raw, own, mean, gain, constant, kept = (
            own,
            copies[home[k]],
            state.mean[term],
            state.gain[term],
            state.constant,
            state.kept,
        )
        for row in range(width):
            own[row] = (raw[row] - mean * constant[row]) * gain * kept[row]
    variance = (_dot(own, own, width) if state.has_rows else own[term]) + state.ridge
    for i in range(k):
        shared = _dot(own, copies[home[i]], width) if state.has_rows else own[active[i]]
        new[i] = (shared - _dot(factor[i], new, i)) / factor[i, i]
    rest = variance - _dot(new, new, k)
    if rest <= DEPENDENT * variance:
        state.status[term], state.due[term] = SPANNED, np.inf
        return False
    new[k], state.due[term] = np.sqrt(rest), np.inf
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
        state.home[i], state.home[i + 1] = state.home[i + 1], state.home[i]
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
            status[term], state.due[term] = FREE, 0.0
    for term in range(0 if state.has_rows else len(status)):
        tail = vectors[term, position:k]
        for i in range(len(tail) - 1):
            tail[i] = tail[i + 1]


@kernel
def _head(state: State, k: int, direction: np.ndarray, heading: np.ndarray) -> None:
    """For a unit fall in the level: how the active coefficients grow and, with rows, how the fitted values do."""
    factor, copies, home = state.factor, state.copies, state.home
    for i in range(k):
        direction[i] = state.forward[i]
    for i in range(k - 1, -1, -1):
        direction[i] /= factor[i, i]
        _add(direction, -direction[i], factor[i], i)
    if state.has_rows:
        heading.fill(0.0)
        for i in range(k):
            _add(heading, direction[i], copies[home[i]], len(heading))


@kernel_with(fastmath={"reassoc", "contract"})
def _rough_dot(vectors: np.ndarray, term: int, other: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(other)):
        total += vectors[term, i] * other[i]
    return total


@kernel
def _next_to_enter(
    state: State,
    now: np.ndarray,
    heading: np.ndarray,
    length: int,
    speed: float,
    level: float,
    step: float,
    gone: float,
) -> tuple[int, float, float]:
    """The term, its sign and the step, given how far things have `gone` since `due` was last brought up to date.

    The overdue come first: they shorten the step, so fewer others are due.
    """
    due, vectors, xy, gain, rough, rough_gain = (
        state.due,
        state.vectors,
        state.xy,
        state.gain,
        state.rough,
        state.rough_gain,
    )
    found, found_sign, slack = -1, 0.0, gone + 1e-12 * level + 1e-15 * gone
    size, roughly = np.sqrt(_dot(now, now, length)) + 1e-300, np.empty(rough.shape[1], np.float32)
    for row in range(len(roughly)):
        roughly[row] = now[row] / size
    candidates, seen = np.empty(len(due), np.int32), np.zeros(len(due), np.bool_)
    for ahead in (0.0, 1.0):
        count, horizon = 0, slack + ahead * speed * step
        for term in range(len(due)):
            candidates[count] = term
            count += (due[term] <= horizon) & ~seen[term]
        for term in candidates[:count]:
            if len(roughly) and due[term] <= slack + speed * step:
                scale = size * rough_gain[term]
                room = level - abs(xy[term] - scale * _rough_dot(rough, term, roughly)) - ROUGH * len(roughly) * scale
                due[term] = gone + room
            if due[term] > slack + speed * step:
                continue
            seen[term] = True
            explained, slope = _two_dots(vectors, term, now, heading, length)
            correlation, slope = xy[term] - gain[term] * explained, gain[term] * slope  # the fit is centred already
            due[term], reached = gone + (level - abs(correlation)), correlation - step * slope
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
    state: State, k: int, slots: int, level: float, floor: float, until: float, levels: np.ndarray, record: np.ndarray
) -> tuple[int, int, float, int]:
    """Step towards `floor` until past `until` or until `levels` is full, noting each level and its coefficients.

    Returns the new k, slots and level, and the number of steps.
    """
    direction, heading = np.empty(len(state.active)), np.zeros(len(state.fitted))
    due, slot, active, beta = state.due, state.slot, state.active, state.beta
    gone = 0.0
    for done in range(len(levels)):
        _head(state, k, direction, heading)
        speed = 1.001 * (1 + state.longest * np.sqrt(_dot(state.forward, state.forward, k)))
        leaving, step = _next_to_leave(state, k, direction, level - floor)
        entering, sign = -1, 0.0
        if k < len(active):
            now, ahead, length = (state.fitted, heading, len(heading)) if state.has_rows else (beta, direction, k)
            entering, sign, step = _next_to_enter(state, now, ahead, length, speed, level, step, gone)
        if step < 1e-14 * level:
            step = 0.0
        level = floor if entering < 0 and leaving < 0 else level - step
        _add(beta, step, direction, k)
        _add(state.fitted, step, heading, len(heading))
        gone += speed * step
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
        if level <= until or (state.ridge > 0 and k == len(active) < len(due)):
            break
    for term in range(len(due)):
        due[term] -= gone
    return k, slots, level, done + 1
