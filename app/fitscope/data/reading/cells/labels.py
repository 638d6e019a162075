"""Columns of words: which spellings are the same label."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.kinds import Kind, as_category, as_labels, kind_of
from fitscope.data.reading.cells.missing import AMONG_LABELS, missing_labels
from fitscope.data.reading.cells.remarks import Remarks
from fitscope.data.reading.phrases import quoted
from fitscope.data.reading.strings import TEXT, buffers, flags, tidy

_MOST_LEVELS = 5000  # beyond this a column is free text, whose case is left alone
_SHORT_WORDS = {"no", "ok", "on", "off", "up", "ja", "si", "sí", "non", "nee", "all"}
_FORMULA_GUARD = re.compile(r'^="(.*)"$')  # how exports keep a spreadsheet from eating leading zeros
_UNTIDY = r'[\pC\pM\p{Hangul}\x{2126}-\x{212b}]|[^\PZ ]|  |^="'  # whatever `tidy` or the guard might change
_WIDE = re.compile("[\ufb00-\ufb06\uff01-\uffee]+")  # ligatures, and full-width and half-width forms
_NO_CODE = pa.scalar(-1, pa.int32())
_MISSING = pa.array(sorted(AMONG_LABELS), TEXT)


def read_labels(name: str, cells: pa.Array, levels: Sequence[str], remarks: Remarks) -> pa.Array:
    """Trimmed `cells` with one spelling for each label, which is that of the known `levels` if it is among them."""
    is_free = len(cells) > 10 * _MOST_LEVELS and len(cells[: 2 * _MOST_LEVELS].unique()) > _MOST_LEVELS + 1
    encoded = None if is_free else cells.dictionary_encode()
    distinct = cells if encoded is None else encoded.dictionary
    are_few = len(distinct) <= _MOST_LEVELS
    picked = np.ones(len(distinct), bool) if are_few else flags(pc.is_in(distinct, _MISSING)) | _untidy(distinct)
    written = [cell.as_py() for cell in (distinct if are_few else distinct.filter(picked))]
    labels = [tidy(_FORMULA_GUARD.sub(r"\1", cell)) for cell in written]
    labels = _without_wide_twins(labels, levels)
    missing = missing_labels({*labels, *levels}).intersection(labels).difference(levels)
    remarks.cite("missing", name, sorted(missing))
    joins: dict[str, str] = {}
    if are_few and encoded is not None:
        counts = dict.fromkeys([*levels, *labels], 0)
        for label, count in zip(labels, np.bincount(encoded.indices.drop_null().to_numpy()), strict=True):
            counts[label] += count
        joins, apart = _compare_case({label: n for label, n in counts.items() if label not in missing}, set(levels))
        if joins:
            remarks.add("merged", name, (f"{quoted(was)} into {quoted(now)}" for was, now in joins.items()))
        if apart:
            remarks.keep_apart(name, tuple(apart))
    evened = [None if not label or label in missing else joins.get(label, label) for label in labels]
    if evened == written:
        return cells
    distinct = pc.replace_with_mask(distinct, picked, pa.array(evened, TEXT))
    return distinct if encoded is None else distinct.take(encoded.indices)


def _untidy(cells: pa.Array) -> np.ndarray:
    data = buffers(cells)[1]
    is_plain = data.min(initial=99) > ord('"') and data.max(initial=0) < 127
    return np.zeros(len(cells), bool) if is_plain else flags(pc.match_substring_regex(cells, _UNTIDY))


def _without_wide_twins(labels: list[str], levels: Sequence[str]) -> list[str]:
    """A label in full-width letters takes the usual ones if it also occurs in another form. Otherwise it stays."""
    if not _WIDE.search("".join(labels)):
        return labels
    usual = {label: _WIDE.sub(lambda run: unicodedata.normalize("NFKC", run[0]), label) for label in {*labels, *levels}}
    forms, known = Counter(form.casefold() for form in usual.values()), set(levels)
    return [usual[label] if forms[usual[label].casefold()] > 1 and label not in known else label for label in labels]


class LabelStore:
    """Turns labels into pandas arrays. That is slow to set up, so columns with the same levels share the work."""

    def __init__(self) -> None:
        self._types: dict[tuple[Hashable, ...], tuple[Any, pa.Array]] = {}

    def array(self, cells: pa.Array, kind: Kind | None, order: tuple[str, ...]) -> pd.api.extensions.ExtensionArray:
        """`cells` as a category or as text, whichever `kind` says or else suits them."""
        if len(cells) > _MOST_LEVELS:
            return _series(cells, kind, order).array
        key = (frozenset(cells.unique().to_pylist()), cells.null_count, kind, order)
        if key not in self._types:
            series = _series(cells, kind, order)
            if kind_of(series) is Kind.TEXT:
                return series.array
            self._types[key] = series.dtype, pa.array(series.cat.categories.tolist(), TEXT)
        dtype, levels = self._types[key]
        codes = pc.index_in(cells, levels).fill_null(_NO_CODE).to_numpy()
        return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def _series(cells: pa.Array, kind: Kind | None, order: tuple[str, ...]) -> pd.Series:
    text = pd.Series(cells, dtype="str")
    if kind is None:
        return as_labels(text)
    return as_category(text, order) if kind is Kind.CATEGORY else text


def _compare_case(counts: dict[str, int], known: set[str]) -> tuple[dict[str, str], list[tuple[str, ...]]]:
    """Which spellings join the commonest spelling of their word, and which groups stay apart."""
    groups = defaultdict(list)
    for label in counts:
        groups[label.casefold()].append(label)
    joins, apart = dict[str, str](), []
    for group in groups.values():
        if len(group) == 1 or known.issuperset(group):
            continue
        if all(map(_is_ordinary, group)):
            usual = max(group, key=lambda label: (label in known, counts[label]))
            joins |= {label: usual for label in group if label != usual and label not in known}
        else:
            apart.append(tuple(sorted(group)))
    return joins, sorted(apart)


def _is_ordinary(label: str) -> bool:
    """Whether this is a word or phrase in a usual case, unlike the genotype Aa, the rating Aaa or the key x7Fq."""
    words = re.findall(r"[^\W_]+", label)
    return label.casefold() in _SHORT_WORDS or (
        any(word.isalpha() and len(set(word.casefold())) >= 3 for word in words)
        and all(word in (word.lower(), word.upper(), word.capitalize()) for word in words)
    )
