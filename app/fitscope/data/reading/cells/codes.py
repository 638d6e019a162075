"""Numbers such as 999 and -999 that stand for a missing value."""

from dataclasses import dataclass

import numpy as np

from fitscope.data.reading.model import Codes
from fitscope.data.reading.strings import mentions

_REPEATED = {float(digit * count + last) for digit, last in ("77", "88", "99", "97", "98") for count in range(1, 9)}
_WITH_DECIMALS = {float(f"{'9' * whole}.{'9' * decimals}") for whole in range(1, 7) for decimals in (1, 2, 3)}
_HIGH = {code for code in _REPEATED | _WITH_DECIMALS if code > 10}
_LOW = {-code for code in _REPEATED | _WITH_DECIMALS} | {-7.0, -8.0, -9.0, -32767.0, -32768.0}
_PRICE = r"\w*(price|cost|preis)s?|(fee|fare|amount|charge|rent|precio)s?|paid|prix|ms?rp|rrp|usd|eur|gbp|[$€£]"
_FEWEST_OTHERS = 4


@dataclass(frozen=True)
class Suspects:
    codes: Codes
    sure: bool  # otherwise they could be real: a cap, the tail of a skewed amount, most of the column


def find_codes(name: str, numbers: np.ndarray, extremes: tuple[float, float], known: Codes = ()) -> list[Suspects]:
    """Likely codes at the low and the high end of the column, apart from those that are `known`."""
    if not (extremes[0] in _LOW or _is_round(extremes[0]) or extremes[1] in _HIGH or known):
        return []  # as for most columns, at no cost
    values, counts = np.unique(numbers[~np.isnan(numbers) & ~np.isin(numbers, known)], return_counts=True)
    if not len(values):
        return []
    below = next((at for at, value in enumerate(values[:4]) if value not in _LOW), 4) or int(_is_round(values[0]))
    above = next((at for at, value in enumerate(values[:-5:-1]) if value not in _HIGH), 4)
    found = []
    for count, side in ((below, 1), (above, -1)):
        # Codes at the other end are no part of the rest either.
        others = slice(None, len(values) - above) if side == 1 else slice(below, None)
        judged = [_judge(name, values[others][::side], counts[others][::side], size) for size in range(count, 0, -1)]
        found += sorted(filter(None, judged), key=lambda suspects: not suspects.sure)[:1]
    return found


def _is_round(low: float) -> bool:
    return low == -1 or (low < 0 and low % 100 == 0)


def _judge(name: str, values: np.ndarray, counts: np.ndarray, size: int) -> Suspects | None:
    """Whether the first `size` of the distinct `values`, which run inwards from one end, are codes."""
    codes, rest, weights = values[:size], values[size:], counts[size:]
    is_unusual = abs(codes[0]) < 100 and not {9, 99, 1, 9.9, 9.99, 99.9, 99.99} & {*abs(codes)}
    if is_unusual or weights.sum() < _FEWEST_OTHERS:
        return None
    times, gap, span = counts[:size].sum(), abs(codes[-1] - rest[0]), abs(rest[0] - rest[-1])
    middle = rest[np.searchsorted(np.cumsum(weights), weights.sum() / 2)]
    deviation = np.sqrt(np.average(((rest - middle) / (span or 1)) ** 2, weights=weights)) * span
    is_skewed = abs(rest[0] - middle) > 5 * abs(middle - rest[-1])
    is_far = gap > (10 * span if is_skewed else min(8 * deviation, 2.5 * span))
    has_wrong_sign = codes[0] < 0 <= rest[0]
    if codes[0] == -1:  # as often a measurement, or one of the answers -1, 0 and 1
        is_sure, is_suspect = False, has_wrong_sign and times > 2 and len(rest) >= 10 and rest[0] % 1 == 0
    elif _is_round(codes[0]):
        is_sure, is_suspect = is_far and has_wrong_sign, (is_far or (has_wrong_sign and len(rest) >= 10)) and times > 1
    else:
        is_piled = times > 2 and times > 3 * weights[:5].max() and codes[0] % 1 == 0
        is_price = codes[0] > 0 and (mentions(name, _PRICE) or np.average(rest % 10 >= 9, weights=weights) > 0.5)
        could_cross_zero = codes[0] > -10 and gap < span and rest[0] < 10  # as a temperature of -9 does
        is_sure = (is_far or (has_wrong_sign and not could_cross_zero)) and not is_price
        is_suspect = gap > span or has_wrong_sign or is_piled or (is_far and times > 1)
    is_sure = is_sure and 1 < times <= weights.sum() and len(rest) > 1
    return Suspects(tuple(sorted(codes.tolist())), bool(is_sure)) if is_sure or is_suspect else None
