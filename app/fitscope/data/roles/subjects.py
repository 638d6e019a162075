"""The column, if any, that says which rows come from one subject."""

import math
from collections.abc import Collection

import numpy as np

from fitscope.data.kinds import Kind
from fitscope.data.levels import are_of_a_calendar
from fitscope.data.roles import names
from fitscope.data.roles.clocks import MANY_TIMES, tells_time
from fitscope.data.roles.features import FEW_KINDS, MOSTLY_MISSING, unsuitable
from fitscope.data.roles.values import are_whole, distinct, present, runs_one_way
from fitscope.data.table import Table, once_per_table

LEAST_NAMED, LEAST_UNNAMED = 5, 10  # groups
SCHOOL_SUBJECTS = ("math", "english", "physics", "history")
MOST_TRIED, MOST_WITNESSES = 30, 200  # columns


def find_subject(table: Table, target: str | None, features: Collection[str] = ()) -> str | None:
    """One that is named or built like a subject. Where one of the chosen `features` is, the user means known ones."""
    found = subjects(table, target)
    known = [name for name in found if name in features]
    return next((name for name in found if not any(is_constant_within(table, name, own) for own in known)), None)


@once_per_table
def subjects(table: Table, target: str | None) -> list[str]:
    """The likeliest first. Of named ones that nest, such as pupils in schools, the outer keeps both whole."""
    candidates = [name for name in _candidates(table) if name != target]
    named = sorted((name for name in candidates if _is_named(table, name)), key=lambda n: not names.is_subject(n))
    for name in named[1:]:
        count = _sizes(table, name).size
        if LEAST_UNNAMED <= count < _sizes(table, named[0]).size and is_constant_within(table, name, named[0]):
            named.insert(0, named.pop(named.index(name)))
    built = [name for name in candidates if name not in named and _is_built(table, name, target)]
    built += [name for name in candidates if name not in named + built and _is_followed_briefly(table, name)]
    return named + sorted(built, key=lambda name: -len(_witnesses(table, name)))


def could_group(table: Table, barred: Collection[str]) -> list[str]:
    """The other columns that would be subjects if their rows proved alike."""
    return [name for name in _candidates(table) if name not in barred and _could_group(table, name)]


@once_per_table
def is_constant_within(table: Table, name: str, group: str) -> bool:
    """Missing cells do not count."""
    if not _seems_constant(table, name, group):
        return False
    values, codes = table.codes(name), table.codes(group)
    rows = table.kept[(codes[table.kept] >= 0) & (values[table.kept] >= 0)]
    some = np.zeros(codes.max(initial=0) + 1, int)
    some[codes[rows]] = values[rows]
    return bool((some[codes[rows]] == values[rows]).all())


def names_within(table: Table, group: str) -> list[str]:
    """The other columns of labels whose every level belongs to one group, so that a new group brings new ones."""
    labels = (name for name in table.names[:MOST_WITNESSES] if table.kinds[name] is Kind.CATEGORY and name != group)
    many = (name for name in labels if len(table.frame[name].cat.categories) >= _sizes(table, group).size)
    return [name for name in many if _sizes(table, name).size > 2 and is_constant_within(table, group, name)]


@once_per_table
def _candidates(table: Table) -> list[str]:
    """Labels and whole numbers that are no time, treatment or amount."""
    if len(table.kept) <= LEAST_NAMED:
        return []
    found, reasons = list[str](), unsuitable(table)
    for name, may_be_whole in zip(
        table.names[:MOST_WITNESSES], are_whole(_head(table)[:, :100]).tolist(), strict=False
    ):
        kind, noun = table.kinds[name], names.noun(name)
        if not may_be_whole or kind is Kind.DATE or reasons.get(name) == MOSTLY_MISSING or names.is_about_time(name):
            continue
        if noun in names.TREATMENTS or noun in names.AMOUNTS or tells_time(table, name):
            continue
        is_named = names.is_subject(name) or names.has(name, names.IDS)
        if is_named or (kind is not Kind.TEXT and len(found) < MOST_TRIED):
            found.append(name)
    return found


def _is_named(table: Table, name: str) -> bool:
    is_id, is_subject = names.has(name, names.IDS), names.is_subject(name)
    if not (is_id or is_subject) or not _are_labels(table, name):
        return False
    sizes = _sizes(table, name)
    least = LEAST_UNNAMED if names.noun(name) in names.INSTITUTIONS and not is_id else LEAST_NAMED
    if sizes.size < least or sizes[sizes > 1].sum() < 0.1 * sizes.sum() or sizes.max() > sizes.sum() / 2:
        return False
    if any(label.casefold().startswith(SCHOOL_SUBJECTS) for label in table.column(name).labels[:20]):
        return False
    if is_subject or not names.noun(name):
        is_count = table.kinds[name] is Kind.NUMBER and not is_id and sizes.size < 2 * LEAST_UNNAMED
        return not (is_count and sizes.max() > 3 * np.median(sizes) and not _comes_in_runs(table, name))
    if names.is_attribute(name) and sizes.size <= FEW_KINDS:
        return False
    # region_id beside region is a category's code.
    return not any(table.kinds[other] is Kind.CATEGORY and _is_twin(table, name, other) for other in table.names[:50])


def _could_group(table: Table, name: str) -> bool:
    is_site = names.noun(name) in names.SITES
    if table.kinds[name] is Kind.NUMBER and not is_site:
        head = _head(table)[table.position[name]]
        changes = np.count_nonzero(head[1:] != head[:-1])
        may_count = np.fmin.reduce(head, initial=np.inf) <= 1 + 0.02 * np.fmax.reduce(head, initial=0)
        if not (may_count or changes <= 0.7 * len(head)) or np.fmax.reduce(table.values(name)) < LEAST_UNNAMED - 1:
            return False
    if table.kinds[name] is Kind.TEXT or not _are_labels(table, name):
        return False
    sizes = _sizes(table, name)
    if sizes.size < (FEW_KINDS if names.noun(name) in names.CLASSES else LEAST_NAMED if is_site else LEAST_UNNAMED):
        return False
    if sizes[sizes > 1].sum() <= sizes.sum() / 2 or sizes.max() > sizes.sum() / 3:
        return False
    if table.kinds[name] is Kind.CATEGORY:
        return not are_of_a_calendar(table.column(name).labels)
    values = present(table.values(name)[table.kept])
    # Small numbers with wide gaps are more likely a measure of each group than its number.
    is_serial = np.ptp(values) < 3 * sizes.size or names.has(name, names.SERIALS)
    is_serial |= np.median(values) >= 1000 and (values.max() < 10 * values.min() or runs_one_way(values, 0.02))
    is_even = np.quantile(sizes, 0.9) <= 4 * np.quantile(sizes, 0.1) + 4  # a count thins out in its tail
    return bool(is_site or (is_serial and (_comes_in_runs(table, name) or (_counts_groups(table, name) and is_even))))


def _is_built(table: Table, name: str, target: str | None) -> bool:
    """Whether some other column is a property of its groups."""
    if not (_suspects(table, name) and _could_group(table, name)):
        return False
    witnesses = [other for other in _witnesses(table, name) if other != target]
    is_serial = _comes_in_runs(table, name) and _counts_groups(table, name)
    if _holds_numbers(table, name) and not (is_serial or names.noun(name) in names.SITES):
        witnesses = [other for other in witnesses if not _is_banding(table, other, name)]
    levels = [_sizes(table, other).size for other in witnesses[:10]]
    names_cells = len(levels) > 1 and math.prod(levels) == _sizes(table, name).size  # of a factorial design
    return bool(witnesses) and not names_cells


@once_per_table
def _is_followed_briefly(table: Table, name: str) -> bool:
    """Whether it names the units of a panel that is too short to be a series."""
    if table.kinds[name] is not Kind.CATEGORY:
        return False
    clocks = (
        own
        for own in table.names[:50]
        if names.is_clock(own) and 3 <= distinct(_head(table)[table.position[own]]) < MANY_TIMES
    )
    for clock in clocks:
        cells = distinct((table.codes(name) * float(len(table)) + table.codes(clock))[table.kept])
        if cells >= 0.95 * len(table.kept) and _could_group(table, name):
            return bool(cells >= 0.7 * _sizes(table, name).size * _sizes(table, clock).size)
    return False


@once_per_table
def _witnesses(table: Table, name: str) -> list[str]:
    """The columns that are constant within it, by more than chance and not as another spelling of it."""
    sizes, found = _sizes(table, name), []
    for other in _suspects(table, name):
        if not is_constant_within(table, other, name):
            continue
        own = _sizes(table, other)
        differ = 1 - ((own / max(own.sum(), 1)) ** 2).sum()  # the chance that two rows do
        is_twin = own.size == sizes.size and (table.kinds[other] is Kind.CATEGORY or _is_banding(table, other, name))
        if own.size > 1 and differ * (own.sum() - sizes.size) >= 5 and not is_twin:
            found.append(other)
    return found


@once_per_table
def _suspects(table: Table, name: str) -> list[str]:
    """The columns that are constant within it as far as some pairs of rows go."""
    (first, second), head = _pairs(table, name), _head(table)
    ones, others = head[:, first], head[:, second]
    agree = np.sum((ones < others) | (ones > others), axis=1) < min(len(first), 1)
    return [other for other, flag in zip(table.names, agree.tolist(), strict=False) if flag and other != name]


def _seems_constant(table: Table, name: str, group: str) -> bool:
    first, second = (table.values(name)[table.kept[own]] for own in _pairs(table, group))
    return not ((first < second) | (first > second)).any()


def _is_twin(table: Table, name: str, other: str) -> bool:
    is_named = names.is_subject(other) or names.has(other, names.SERIALS)
    alike = not is_named and other != name and _sizes(table, other).size == _sizes(table, name).size
    return alike and is_constant_within(table, other, name)


def _is_banding(table: Table, other: str, name: str) -> bool:
    """Whether each value of `other` takes one stretch of `name`, as age groups do of ages."""
    if not _holds_numbers(table, name):
        return table.kinds[other] is Kind.NUMBER and _counts_groups(table, other)
    _, first = np.unique(table.values(name)[table.kept], return_index=True)
    bands = present(table.values(other)[table.kept[first]])
    is_apart = np.count_nonzero(np.diff(bands)) < distinct(bands)
    return bool(is_apart and (distinct(bands) < len(bands) or runs_one_way(bands, 0)))


def _holds_numbers(table: Table, name: str) -> bool:
    return all(label.isdigit() for label in table.column(name).labels[:20])


def _are_labels(table: Table, name: str) -> bool:
    return table.kinds[name] is not Kind.NUMBER or bool(are_whole(table.values(name)[table.kept]))


def _comes_in_runs(table: Table, name: str) -> bool:
    """A file may list its subjects twice over, once for each eye or each wave."""
    values = present(table.values(name)[table.kept])
    return bool(np.count_nonzero(np.diff(values)) < min(2.2 * _sizes(table, name).size, 0.7 * len(values)))


def _counts_groups(table: Table, name: str) -> bool:
    values = present(table.values(name)[table.kept])
    return bool(len(values) and values.min() in (0, 1) and np.ptp(values) < 1.1 * _sizes(table, name).size)


@once_per_table
def _sizes(table: Table, name: str) -> np.ndarray:
    codes = table.codes(name)[table.kept]
    sizes = np.bincount(codes[codes >= 0])
    return sizes[sizes > 0]


@once_per_table
def _head(table: Table) -> np.ndarray:
    """Columns × enough rows to hold some pairs from one group, even if the groups are pairs and the rows shuffled."""
    rows = table.kept[: max(1000, 5 * math.isqrt(len(table)))]
    return np.array([table.values(name)[rows] for name in table.names[:MOST_WITNESSES]])


@once_per_table
def _pairs(table: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Some places in the head, and for each another with the same value. They rule most columns out at little cost."""
    rows = table.kept[: _head(table).shape[1]]
    values = table.values(name)[rows]
    order = np.argsort(values := values + table.codes(name)[rows] if table.kinds[name] is Kind.TEXT else values)
    same = np.flatnonzero(values[order[1:]] == values[order[:-1]])
    same = same[:: len(same) // 100 + 1]
    return order[same], order[same + 1]
