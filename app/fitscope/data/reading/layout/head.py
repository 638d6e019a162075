"""Telling the header from the titles above it and the units and data below it."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high, mode

from fitscope.data.reading.cells import cell_types
from fitscope.data.reading.cells.cell_types import COLUMNS_JUDGED, CellType, Row, cell_type, filled, is_comment, is_rule
from fitscope.data.reading.layout.names import uncommented
from fitscope.data.reading.layout.subheader import are_answers
from fitscope.errors import InputError

_ROWS_JUDGED = 60
_MOST_TITLES = 9  # above a table of labels, where nothing but its width marks the header
_SURE_STREAK = 5  # rows of data
_MOST_UNIT_ROWS = 8
_BOUND = re.compile(r"[<>≤≥]=? ?[-\d.]")  # a result beyond what could be measured
_UNIT = re.compile(
    r"[(\[<].*[)\]>]|\S*[/%°µ²³$€£]\S*|[mgshltdKCFVAWNJL]|[^\W\d]{2}|(deg|in) ?\w*|[a-z]+s"
    r"|pp[mbt]|[hkM]Pa|kWh|mph|sec|min|\d+[a-z]|unit|count|USD|EUR|GBP"
)


class Head:
    """The first rows from `top` on. `used` lists those that are not blank, comments or rules of dashes."""

    def __init__(self, rows: Sequence[Row], top: int) -> None:
        self.rows = rows
        written = [at for at in range(top, len(rows)) if "".join(rows[at]).strip(",;") and not is_rule(rows[at])]
        if not written:
            raise InputError("There is no table: the file is empty." if top == 0 else f"Row {top + 1} is empty.")
        bare = [at for at in written if not is_comment(rows[at][0])]
        # Colours and ranks start with # too, but then so does the last row, and it is as wide as the first bare one.
        are_labels = not bare or (
            is_comment(rows[written[-1]][0])
            and len(bare) == 1
            and all(len(rows[at]) == len(rows[bare[0]]) for at in written if at > bare[0])
        )
        self.used = written if are_labels else bare
        self.widths = [filled(rows[at]) for at in self.used]
        # Rows with more cells weigh more, so that many short rows of details do not outweigh a small table.
        weights = {at: min(width, 4) ** 2 for at, width in zip(self.used, self.widths, strict=True)}
        self.length = mode(len(rows[at]) for at in reversed(self.used) for _ in range(weights[at]))
        alike = [at for at in self.used if len(rows[at]) == self.length]
        self.usual_width = median_high([width for at in alike for width in [filled(rows[at])] * weights[at]])
        full = [at for at in alike if self._is_full(filled(rows[at]))]
        lower = full[len(full) // 3 + (len(full) > 1) :] or full
        self.body = [rows[at] for at in lower[:: len(lower) // _ROWS_JUDGED + 1]]
        self.values = cell_types.ValueColumns(self.body)

    def _is_full(self, width: int) -> bool:
        return 2 * width > self.usual_width

    def first_full(self) -> int:
        return next(place for place, width in enumerate(self.widths) if self._is_full(width))

    def find_header(self, at: int) -> int | None:
        """The header of the table that starts in row `at`."""
        is_header = self._names_columns(at)
        is_unmeasured = CellType.MISSING in map(cell_type, self.rows[at][:COLUMNS_JUDGED])
        could_be_data = is_unmeasured or len(self.values.fitting(self.rows[at])) == 1
        if is_header and (self.values.foreign(self.rows[at]) or not could_be_data):
            return at
        # Above data there may be names that are few, as when most are left empty, or written as a comment.
        above = [row for row in range(at) if filled(self.rows[row]) and not is_rule(self.rows[row])][-2:]
        fit = [row for row in above if self._spans_columns(row, len(self.rows[at]))]
        if len(fit) == 2 and self._are_units(self.rows[fit[1]]):
            return fit[0]
        if fit and fit[-1] == above[-1]:
            return fit[-1]
        return at if is_header else None  # a lone year is a name only if there is no other

    def _spans_columns(self, at: int, width: int) -> bool:
        row = uncommented(self.rows[at], width)
        if len(row) == 1 and width == 2 and 0 not in self.values.types:  # a single name beside row names
            row = ["", *row]
        is_title = filled(row) == 1 and row[0] and width > 2
        return len(row) == width and not is_title and self.values.are_names(row)

    def first_of_table(self) -> int:
        """The place in `used` of the header, or of the first row of data if there is none."""
        first = self.first_full()
        for place in range(first + 1, min(len(self.used) - 1, first + _ROWS_JUDGED)):
            if self._supersedes(place, first):
                first = place
        return self.past_prose(first)

    def past_prose(self, first: int) -> int:
        """Prose may split into cells by chance. If it lies between `first` and the data, the table starts below it."""
        rows = [self.rows[at] for at in self.used[first:]]
        streak = ragged = 0
        for place, row in enumerate(rows):
            streak = streak + 1 if len(row) == self.length and self._is_data(row) else 0
            if streak == _SURE_STREAK:
                is_prose = ragged >= 2 and ragged > sum(map(self._is_data, rows[: place + 1 - streak]))
                return first + place + 1 - streak if is_prose else first
            ragged += len(row) != self.length and self.values.are_names(row) and not self._are_units(row) and place > 0
        return first

    def _supersedes(self, place: int, first: int) -> bool:
        """Whether the row at `place` is the header, and the rows from `first` down to it only lead up to it."""
        row, upper = self.rows[self.used[place]], [self.rows[at] for at in self.used[first:place]]
        width, top = self.widths[place], upper[0]
        is_second_row = len(upper) == 1 and are_answers(top, row)
        if row == top or is_second_row or not (self._is_full(width) and self._has_names(place)):
            return False
        if len(row) > len(top) == self.length == self.widths[first] and self.used[place - 1] + 1 == self.used[place]:
            return False  # a row of data with a separator too many
        data_above = sum(self._is_data(above) for above in upper if filled(above) >= self.usual_width)
        if data_above >= len(self.used) - place:
            return False  # a note below the table
        # A header may lack the name in its corner, and then any row is wider by one.
        is_clear = max(len(self.values.foreign(row)), len(self.values.fitting(row))) > 1 and not self._are_units(row)
        lacks_corner = not top[0] or len(top) == len(row) - 1
        if width > max(self.widths[first:place]) + (lacks_corner and not is_clear and len(upper) == 1):
            return True
        if width < self.usual_width - 1:
            return False
        follows_data = any(map(self._is_data, upper))
        if not filled(self.rows[self.used[place] - 1]):  # a block of details, or a smaller table, ends here
            return not follows_data or width > 1
        if all(above[0].endswith((":", "=")) for above in upper):
            return True
        if follows_data or self._are_units(row):
            return False
        # Of two rows of words, the names are the more distinct, or else the briefer. One word may be a stray in data.
        if len(self.values.foreign(row)) < 2 and not (len(row) == 1 and " " in top[0]):
            return False
        return len(top) > len(row) == self.length or _as_names(row) > _as_names(top)

    def _is_data(self, row: Row) -> bool:
        return bool(self.values.fitting(row)) and not self.values.foreign(row)

    def _has_names(self, place: int) -> bool:
        row = self.rows[self.used[place]]
        is_widest = self.widths[place] > max(self.widths[:place])
        if not self.values.types:
            return place < _MOST_TITLES and is_widest and self.widths[place] >= self.usual_width
        if not self.values.fitting(row):
            return bool(self.values.foreign(row))
        # A lone year is more likely a value, unless all that stands above it is narrower and not a header.
        is_first_wide = is_widest and self.rows[self.used[place - 1]][0]
        return bool(is_first_wide or len(self.values.fitting(row)) > 1) and self._is_axis(self.used[place])

    def _names_columns(self, at: int) -> bool:
        row = self.rows[at]
        if self.values.are_names(row) or self._is_axis(at):
            return True
        if self.values.fitting(row):
            return False
        below = [self.rows[other] for other in self.used if other > at]  # labels recur there, and names do not
        recurring = sum(
            any(other[column : column + 1] == [cell] for other in below if other != row)
            for column, cell in enumerate(row[:COLUMNS_JUDGED])
            if cell
        )
        return 2 * recurring <= filled(row[:COLUMNS_JUDGED])

    def _is_axis(self, at: int) -> bool:
        """Whether the row's numbers name its columns, as years, wavelengths or 0, 1, 2 do, unlike the rows below."""
        row = self.rows[at]
        numbers = self._numbers(row)
        if not (numbers and (_is_monotonic(numbers) or _are_years(numbers))):
            return False
        others = [self._numbers(other) for other in self.body[:12] if other is not row]
        if not others:
            return False
        if _are_years(numbers):
            apart = not any(1700 <= number <= 2300 for other in others for number in other)
            is_run = len(numbers) > 1 and _steps(numbers) <= {1, -1, 5, 10}
            return (is_run or apart or bool(self.values.foreign(row))) and not all(map(_are_years, others))
        has_corner = not row[0] or bool(self.values.foreign(row))
        is_count = _steps(numbers) == {1} and numbers[0].is_integer() and any(_steps(other) != {1} for other in others)
        counts_up = is_count and (has_corner or (numbers[0] == 0 and len(numbers) > 2))
        alike = sum(map(_is_monotonic, filter(None, others)))
        if has_corner or len(numbers) >= 8:
            return counts_up or (len(numbers) >= 3 and 2 * alike <= len(others))
        has_label = 0 not in self.values.types
        return counts_up or (has_label and len(numbers) >= 3 and len(others) >= 8 and not alike)

    def _numbers(self, row: Row) -> list[float]:
        cells = [cell.replace(",", ".") for cell in self.values.fitting(row)]
        return [float(cell) for cell in cells if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", cell)]

    def units(self, below: list[int]) -> list[int]:
        """Those of the rows right `below` the header that describe the columns."""
        found: list[int] = []
        for at in below[: min(_MOST_UNIT_ROWS, len(below) - 1)]:
            row = self.rows[at]
            words = self.values.foreign(row)
            if all(map(_BOUND.match, words)):
                break
            goes_on = found and words and filled(row) == len(words)
            if self.values.fitting(row) or not (self._are_units(row) or len(set(words)) > 1 or goes_on):
                break
            found.append(at)
        return found

    def _are_units(self, row: Row) -> bool:
        words = self.values.foreign(row)
        labels = [cell for at, cell in enumerate(row[:COLUMNS_JUDGED]) if at not in self.values.types]
        if len(words) == 1 and any(cell_type(cell) is CellType.WORD and not _UNIT.fullmatch(cell) for cell in labels):
            return False
        return 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) >= len(words) > 0


def _as_names(row: Row) -> tuple[int, int]:
    return len({*row[1:]} - {""}), -sum(map(len, row))


def _is_monotonic(numbers: list[float]) -> bool:
    return all(a < b for a, b in pairwise(numbers)) or all(a > b for a, b in pairwise(numbers))


def _steps(numbers: list[float]) -> set[float]:
    return {after - before for before, after in pairwise(numbers)}


def _are_years(numbers: list[float]) -> bool:
    return bool(numbers) and all(number.is_integer() and 1800 <= number <= 2100 for number in numbers)
