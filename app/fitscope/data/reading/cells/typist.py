"""Columns of cells into columns of numbers, dates and labels."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fitscope.data.kinds import Kind, label_of
from fitscope.data.reading.cells.centuries import last_year
from fitscope.data.reading.cells.codes import find_codes
from fitscope.data.reading.cells.columns import Values, Words
from fitscope.data.reading.cells.dates import NO_DATE, DateCells, dates_from_numbers, is_run_of_days
from fitscope.data.reading.cells.durations import DurationCells
from fitscope.data.reading.cells.labels import LabelStore, read_labels
from fitscope.data.reading.cells.numbers import NumberCells
from fitscope.data.reading.cells.remarks import Remarks
from fitscope.data.reading.grid import Column
from fitscope.data.reading.model import EVERY_COLUMN, HOURS_FIRST, WAYS, Codes, ColumnFormat, ReadOptions
from fitscope.data.reading.phrases import quoted
from fitscope.data.reading.strings import blanked, flags, mentions, name_key, renamed, spelled

_DATE = "date|datum|fecha|yyyymmdd"

Typed = tuple[np.ndarray | pd.api.extensions.ExtensionArray, ColumnFormat]


class Typist:
    """Reads the columns of one table, which settle each other's decimal mark and date order."""

    def __init__(self, options: ReadOptions, separator: str | None) -> None:
        self.options, self.separator = options, separator
        self.evident = Counter[str]()  # the marks and orders that columns show beyond doubt
        self.remarks, self._store = Remarks(), LabelStore()
        self._negative_codes = set[float]()
        self._asked = {name_key(name): codes for name, codes in options.missing_codes or ()}

    def observe(self, judgements: Iterable[Values | Words]) -> None:
        for judged in judgements:
            if isinstance(judged, Values) and judged.cells and judged.cells.evident:
                self.evident[judged.cells.evident] += 1

    def observe_codes(self, columns: Iterable[Column]) -> None:
        """Collect the negative codes that are certain in one column, so that they count in the others too."""
        for column in columns:
            if column.numbers is not None and (low := column.extremes_of(column.numbers)[0]) < 0:
                sure = (found.codes for found in find_codes("", column.numbers, (low, 0)) if found.sure)
                self._negative_codes.update(code for codes in sure for code in codes if code < 0)

    def agreed(self, option: str) -> str | None:
        """The user's value for `option`, or else the one on which all columns that show one agree."""
        shown = [value for value in self.evident if value in WAYS[option]]
        return getattr(self.options, option) or (shown[0] if len(shown) == 1 else None)

    def read(self, name: str, column: Column, judged: Values | Words, like: ColumnFormat | None) -> Typed:
        if isinstance(judged, Words):
            if judged.code:
                self.remarks.add(judged.code, name, judged.details)
            labels, format = self._labels(name, column, like, Kind.CATEGORY if judged.code == "quoted" else None)
            return labels, _with_unit(format, judged.numbers)
        self.remarks.cite("missing", name, judged.missing)
        if isinstance(judged.cells, DateCells):
            return self._dates(name, column, judged.cells, judged.rows, like)
        if isinstance(judged.cells, DurationCells):
            return self._durations(name, column, judged.cells, judged.rows, like)
        numbers, mark = column.known_numbers(), self.agreed("decimal")
        if column.declared.is_duration and not judged.cells:
            return self._in_seconds(name, numbers, HOURS_FIRST, like)
        if judged.cells:
            mark = self._settle(name, judged.cells, like) or mark
            numbers = numbers.copy()
            numbers[judged.rows] = judged.cells.values(mark)
            self._point_out(name, column, judged.rows[np.isnan(numbers[judged.rows])], like)
            for scale in judged.cells.scales:
                self.remarks.add("percent" if scale in "%‰" else "multiples", name)
            self.remarks.cite("unit", name, judged.cells.units)
            self.remarks.cite("flags", name, judged.cells.flags)
        if codes := self._missing_codes(name, column, numbers, like):
            numbers = np.where(np.isin(numbers, codes), np.nan, numbers)
        if (dates := self._dates_in(name, column, numbers, like)) is not None:
            return dates, ColumnFormat(Kind.DATE, missing_codes=codes)
        if np.isnan(numbers[0]) and np.isnan(numbers).all():
            self.remarks.add("empty-columns", name)
        span = () if self._is_overruled(name) else column.declared.missing_range
        return numbers, _with_unit(_number_format(mark, codes, span), judged.cells)

    def _missing_codes(self, name: str, column: Column, numbers: np.ndarray, like: ColumnFormat | None) -> Codes:
        """The declared codes, plus those that stand out if neither the user nor a training file settled them."""
        codes = declared = self._declared_codes(name, column, numbers, like)
        is_settled = self._codes_asked(name) is not None
        for found in () if like else find_codes(name, numbers, column.extremes_of(numbers), declared):
            if (found.sure or self._negative_codes.issuperset(found.codes)) and not is_settled:
                codes += found.codes
            else:
                self.remarks.suspect_codes(name, found.codes, codes, is_settled=is_settled)
        self._note_codes(name, numbers, codes, is_guess=codes != declared)
        return codes

    def _declared_codes(self, name: str, column: Column, numbers: np.ndarray, like: ColumnFormat | None) -> Codes:
        """The user's codes for this column replace those of the file and of training; general ones add to them."""
        asked = self._codes_asked(name) or ()
        if self._is_overruled(name):
            return asked
        return tuple(sorted({*asked, *column.declared.missing_codes, *(like.codes_for(numbers) if like else ())}))

    def _is_overruled(self, name: str) -> bool:
        return bool(self._asked) and (name_key(name) in self._asked or self._asked.get(EVERY_COLUMN) == ())

    def _codes_asked(self, name: str) -> Codes | None:
        return self._asked.get(name_key(name), self._asked.get(EVERY_COLUMN)) if self._asked else None

    def _note_codes(self, name: str, numbers: np.ndarray, codes: Codes, is_guess: bool = False) -> None:
        if counts := {code: count for code in codes if (count := int((numbers == code).sum()))}:
            self.remarks.read_codes(name, tuple(counts), sum(counts.values()), is_guess=is_guess)

    def _durations(
        self, name: str, column: Column, cells: DurationCells, rows: np.ndarray, like: ColumnFormat | None
    ) -> Typed:
        told = self.options.durations or (like and like.durations)
        pair_units = told if told and not cells.are_minutes_evident else cells.pair_units(name)
        seconds = self._in_rows(name, column, rows, cells.seconds(pair_units), like)
        if example := not told and cells.open_example:
            self.remarks.assume(pair_units, name, example, doubt=False)
        values, format = self._in_seconds(name, seconds, pair_units, like)
        return values, replace(format, is_guess=bool(example))

    def _in_seconds(self, name: str, seconds: np.ndarray, pair_units: str, like: ColumnFormat | None) -> Typed:
        self.remarks.add("durations", name)
        return seconds / (like.seconds if like else 1), ColumnFormat(Kind.NUMBER, unit="", durations=pair_units)

    def _settle(self, name: str, cells: NumberCells | DateCells, like: ColumnFormat | None) -> str | None:
        """The column's decimal mark or date order."""
        asked, how = getattr(self.options, cells.option), WAYS[cells.option]
        if cells.evident:
            if cells.evident not in how:  # year first, which is no option
                self.remarks.add(cells.evident, name)
            elif asked and asked != cells.evident:
                self.remarks.add("overruled", name, [how[cells.evident]])
            return cells.evident
        if asked or not (example := cells.open_example):
            return asked
        value, sure = self.agreed(cells.option) or (like and getattr(like, cells.option)), True
        if not value:
            value, sure = cells.guess(";" if self.agreed("decimal") == "," else self.separator)
        if not (sure and value == "." and "," not in example and self.separator == ","):  # that goes without saying
            self.remarks.assume(value, name, example, doubt=not sure)
        return value

    def _dates(self, name: str, column: Column, cells: DateCells, rows: np.ndarray, like: ColumnFormat | None) -> Typed:
        order = self._settle(name, cells, like)
        last = None
        if cells.short_years and not np.isnat(cells.values(order)).all():
            last = (like and like.last_year) or last_year(name, cells, order)
            cells = cells if last == cells.last_year else DateCells(cells.shapes, last)
            self.remarks.add("short-years", name, [f"{last - 99} to {last}"])
        dates = self._in_rows(name, column, rows, cells.values(order), like)
        if cells.zoned:
            self.remarks.add("time-zones", name)
        return dates, ColumnFormat(Kind.DATE, date_order=order if order in WAYS[cells.option] else None, last_year=last)

    def _dates_in(self, name: str, column: Column, numbers: np.ndarray, like: ColumnFormat | None) -> np.ndarray | None:
        if not (like.kind is Kind.DATE if like else mentions(name, _DATE) or is_run_of_days(name, numbers)):
            return None
        dates, rows = dates_from_numbers(numbers, unprompted=like is None), np.flatnonzero(~np.isnan(numbers))
        if dates is not None:
            example = f"{label_of(numbers[rows[0]])} as {np.datetime_as_string(dates[rows[0]], 'D')}"
            self.remarks.add("day-numbers", name, [example])
        elif like:
            self._point_out(name, column, rows, like)
            return np.full(len(numbers), NO_DATE)
        return dates

    def _in_rows(
        self, name: str, column: Column, rows: np.ndarray, values: np.ndarray, like: ColumnFormat | None
    ) -> np.ndarray:
        """A whole column with the dates or seconds `values` at `rows`. A plain number among them is a stray."""
        whole = np.full(column.height, NO_DATE if values.dtype.kind == "M" else np.nan)
        is_stray = ~np.isnan(column.known_numbers())
        whole[rows], is_stray[rows] = values, np.isnan(values)
        self._point_out(name, column, np.flatnonzero(is_stray), like)
        return whole

    def _point_out(self, name: str, column: Column, strays: np.ndarray, like: ColumnFormat | None) -> None:
        if len(strays):
            cells = (f"{quoted(column.cell(at))} (row {at + 1} of {quoted(name)})" for at in strays)
            self.remarks.add("strays", name, cells, len(strays))
            if not like:
                self.remarks.offer_labels(name, self.options.as_labels or ())

    def _labels(self, name: str, column: Column, like: ColumnFormat | None, kind: Kind | None) -> Typed:
        cells, levels = column.as_text(), like.levels if like else ()
        if codes := self._declared_codes(name, column, column.known_numbers(), like):
            self._note_codes(name, column.known_numbers(), codes)
            spellings = spelled(np.array(codes), column.declared.value_labels)
            cells = blanked(cells, flags(pc.is_in(cells, spellings)) | np.isin(column.known_numbers(), codes))
        cells = renamed(cells, like.labels_by_code()) if like and like.value_labels else cells
        values = self._store.array(read_labels(name, cells, levels, self.remarks), like.kind if like else kind, levels)
        if not isinstance(values, pd.Categorical):
            return values, ColumnFormat(Kind.TEXT)
        found, named = values.categories.tolist(), tuple(column.declared.value_labels.items())
        return values, ColumnFormat(Kind.CATEGORY, levels=found, missing_codes=codes, value_labels=named)


@cache
def _number_format(mark: str | None, codes: Codes, span: tuple[float, ...]) -> ColumnFormat:
    return ColumnFormat(Kind.NUMBER, decimal=mark, unit="", missing_codes=codes, missing_range=span)


def _with_unit(format: ColumnFormat, cells: NumberCells | None) -> ColumnFormat:
    return replace(format, unit=cells.unit, multiples=cells.has_multiples) if cells else format
