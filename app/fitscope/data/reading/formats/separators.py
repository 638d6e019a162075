"""Which character separates the cells of a text, judged by how good a table each one makes of its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fitscope.data.reading.cells import cell_types
from fitscope.data.reading.cells.cell_types import VALUES, CellType, Row, cell_type, filled
from fitscope.data.reading.formats.splitting import Splitter, is_wrapped

# Between equally good tables, the character that is least likely to be part of a cell wins.
_TRUST = {"\t": 1.0, ";": 0.99, "|": 0.98, ",": 0.97, " ": 0.9}
_ROWS_JUDGED = 30
_UNSPLIT = re.compile(r'[\t;|"]|,(?! )|\d, [-\d]|\S  +\S|^[-+.\d]+( [-+.\d]+)+$')
_WIDE_GAP = re.compile(r"\S(  |\t)\s*\S")


def choose_splitter(lines: Sequence[str], separator: str | None, pasted: bool) -> Splitter:
    """How to split `lines`, by `separator` if that is given."""
    lines = [line for line in lines if line.strip() and not cell_types.is_rule([line])]
    bare = [line for line in lines if not cell_types.is_comment(line.lstrip().partition(",")[0])]
    lines = bare if len(bare) > 1 else lines
    if separator:
        return _splitter(separator, lines)
    one_column = Splitter("\t")
    if _is_one_column_of_values(lines, pasted):
        return one_column
    present = [mark for mark in _TRUST if any(mark in line or (mark == " " and "\t" in line) for line in lines)]
    splitters = [_splitter(mark, lines) for mark in present]
    scores = {splitter: _score(splitter, lines) * _TRUST[splitter.separator] for splitter in splitters}
    return max((splitter for splitter in scores if scores[splitter]), key=scores.__getitem__, default=one_column)


def _splitter(separator: str, lines: Sequence[str]) -> Splitter:
    if separator == " ":
        return _by_spaces(lines)
    wrapped = len(lines) > 1 and all(
        is_wrapped(line) and separator in line.replace(f"{separator} ", "") for line in lines
    )
    return Splitter(separator, wrapped=wrapped)


def _is_one_column_of_values(lines: Sequence[str], pasted: bool) -> bool:
    """Whether the commas and spaces belong to the values, as in 1,5 or 3 Jan 2024 below a single name."""
    ends = [0, *(end for _, end in Splitter(",").records(lines[:100]))]
    lines = [" ".join(lines[start:end]) for start, end in pairwise(ends)]  # a quoted cell may hold line breaks
    is_value = [cell_type(line.strip()) in VALUES for line in lines]
    if not any(is_value) or any("\t" in line for line in lines):
        return False
    first = is_value.index(True)
    if sum(is_value[first:]) < 0.8 * len(is_value[first:]):
        return False
    mark = "," if any("," in line for line in lines[first:]) else " "
    if first == 0:  # a spreadsheet would have put tabs between the cells
        return pasted or len({line.count(mark) for line in lines}) > 1 or bool(re.search(r"[^\d, ]", lines[0]))
    name, value = lines[first - 1].strip(), lines[first].strip()
    is_quoted = name.startswith('"') and name.count('"') == 2 and name.endswith('"')
    parts = [cell_type(part.strip()) in VALUES for part in value.split(mark)]
    is_one_date = cell_type(value) is CellType.DATE and not (all(parts) and len(parts) == name.count(mark) + 1)
    return mark not in name or mark not in value or is_quoted or is_one_date


def _score(splitter: Splitter, lines: Sequence[str]) -> float:
    """From 0, for no table, to 1, for rows of equal length whose cells need no more splitting."""
    rows = [cells for cells, _ in splitter.records(lines) if filled(cells)]
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    if not lengths:
        return 0
    usual = max(lengths, key=lambda length: (lengths[length] * min(length, 3), length))
    spanned = [at for at, row in enumerate(rows) if len(row) >= usual]
    table = rows[spanned[0] : max(spanned[-1], spanned[0] + 1) + 1]
    cells = [
        cell for row in table[:: len(table) // _ROWS_JUDGED + 1] for cell in row[: cell_types.COLUMNS_JUDGED] if cell
    ]
    values = sum(cell_type(cell) in VALUES for cell in cells)
    if not cells or _is_prose(splitter, rows, lines, usual, values / len(cells)):
        return 0
    regular = sum(1 if len(row) == usual else 0.5 if len(row) > 1 else 0 for row in table) / len(table)
    covered = sum(len(row) > 1 for row in rows) / len(rows)
    clean = 1 - sum(cell_type(cell) not in VALUES and bool(_UNSPLIT.search(cell)) for cell in cells) / len(cells)
    overflows = any(any(row[max(usual, len(table[0])) :]) for row in table)
    score = regular * (0.5 + covered / 2) * (0.2 + 0.8 * clean) * (0.85 if overflows else 1)
    return score * (1 + values / len(cells) / 20)


def _is_prose(splitter: Splitter, rows: Sequence[Row], lines: Sequence[str], usual: int, values: float) -> bool:
    """Whether the commas or spaces are only those of a single column of text."""
    if splitter.separator == " " and not splitter.cuts:
        if all(line.startswith('"') or _WIDE_GAP.search(line) for line in lines[1:]) and len(lines) > 1:
            return False
        lower = rows[len(rows) // 2 :]
        is_ragged = 2 * sum(len(row) == usual for row in lower) <= len(lower)
        return not values or is_ragged or (len(rows[0]) == 1 and usual == 2 and values <= 0.5 and len(rows) > 1)
    if 2 * sum(len(row) > 1 for row in rows) < len(rows) and len(rows[-1]) == len(rows[0]) == 1:
        return values < 0.2 or sum(len(row) == usual for row in rows) < 2
    return splitter.separator == "," and not values and len(rows[0]) == 1 and all(", " in x for x in lines if "," in x)


def _by_spaces(lines: Sequence[str]) -> Splitter:
    """Split at runs of white space, or by position if that alone copes with empty cells and names like New York."""
    runs = Splitter(" ")
    spaced = [line.expandtabs().rstrip() for line in lines if _WIDE_GAP.search(line)]
    if 2 * len(spaced) <= len(lines) or len({len(cells) for cells, _ in runs.records(spaced)}) == 1:
        return runs
    top = next(at for at, line in enumerate(lines) if _WIDE_GAP.search(line))
    # A row of the longest cells has no wide gap, but a note is seldom exactly as long as the header.
    spaced += [line for line in lines[top:] if len(line) == len(spaced[0]) and not _WIDE_GAP.search(line)]
    aligned = Splitter(" ", _gutters(spaced))
    cells = [cell for row, _ in aligned.records(spaced[1:]) for cell in row]
    is_sound = not any(_UNSPLIT.search(cell) for cell in cells if cell_type(cell) not in VALUES and "," not in cell)
    return aligned if aligned.cuts and is_sound else runs


def _gutters(lines: Sequence[str]) -> tuple[int, ...]:
    """A position in each stripe that is blank in all `lines`, the first of which may be a header."""
    width = max(map(len, lines))
    ink = np.array([np.frombuffer(line.ljust(width).encode("utf-32-le"), np.uint32) != ord(" ") for line in lines])
    edges = np.flatnonzero(np.diff(ink.any(axis=0), prepend=False, append=False))
    stripes = list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))
    is_whole = [ink[0, start:end].any() and ink[1:, start:end].any() for start, end in stripes]
    # Among stripes that are a single space apart, a column ends with one that has a name and cells, if another follows.
    cuts, follows = [], False
    for at in reversed(range(1, len(stripes))):
        end, start = stripes[at - 1][1], stripes[at][0]
        follows |= bool(is_whole[at])
        if start - end > 1 or (is_whole[at - 1] and follows):
            cuts.append((end + start) // 2)
            follows = False
    return tuple(reversed(cuts))
