"""Numbers as people write them."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitscope.data.kinds import label_of
from fitscope.data.reading.cells.missing import FLAG_LETTERS
from fitscope.data.reading.cells.shapes import Places, Shapes, digit_places
from fitscope.data.reading.model import ColumnFormat
from fitscope.data.reading.strings import TEXT

EXACT_DIGITS = 15  # a float64 keeps every whole number of this many digits

_UNITS_CITED = 4
_MINUS = "-−–"
_CURRENCY = (
    r"[A-Z]{0,2}\$|[€£¥₹₽₩₺₪฿₫₦₱¢￥]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL)(?=\s)|Rs\.?|Rp|kr\.?"
)
_UNIT = r"(?:[^\W\d_]|[°℃℉€£¥₹₽₩₺₪₫$¢㎡])(?:[^\W\d_]|[/°²³.$]){0,11}"
_FLAG = r"\s?(?:[*#†‡]{1,3}|\([A-Za-z]{1,2}\)|\[(?:[A-Za-z]{1,2}|(?:note\s)?9{1,2})\])"
_FLAG_WORD = re.compile(rf"[{FLAG_LETTERS}]{{1,3}}|[EPR]")  # where other cells are bare; otherwise it is a unit
_NUMBER = re.compile(
    rf"""(?P<open>\()? (?P<sign>[{_MINUS}+])? \s? (?:(?P<currency>{_CURRENCY})\s*)?
    (?P<late_open>\()? (?P<late_sign>[{_MINUS}])?
    (?P<body>[.,]?[09](?:[09.,'’\s]*[09])?\.?)
    (?:(?:[eE]|[dD](?=[-+])) (?P<exponent>[{_MINUS}+]?[09]{{1,3}}))?
    (?P<scale>\s?[%‰] | (?:[kKMBT]|bn|mn)(?![^\W\d_]))?
    (?P<close>\))? (?P<unit>\s?{_UNIT})? (?P<late_close>\))? (?P<end_sign>[{_MINUS}])?
    (?P<flag>{_FLAG})?""",
    re.VERBOSE,
)
_BODIES = {
    mark: re.compile(
        rf"(?P<whole>[09]*|9{{1,3}}(?P<gap>[{group}'’\s])(?:[09]9(?P=gap))*(?:[09]99(?P=gap))*[09]99)(?:[{mark}][09]*)?"
    )
    for mark, group in (".,", ",.")
}
_POWERS = {"": 0, "%": -2, "‰": -3, "k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12}
_PERCENT = {"%", "‰"}
# After a currency these are multiples, in any case. Without one, m is as likely to be metres.
_OF_MONEY = {"k": 3, "thousand": 3, "m": 6, "mm": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "tn": 12}
_ACCOUNTING_ZERO = re.compile(rf"(?P<before>{_CURRENCY})\s*[{_MINUS}—]|[{_MINUS}—]\s+(?P<after>{_CURRENCY})")
_is_currency = re.compile(_CURRENCY).fullmatch
_SIDE = re.compile(r"[CD][Rr]")  # credit or debit, one of which is negative
# 2nd, 4C and 12 Main are labels; 2g and 4 V are amounts.
_CODE_ENDING = re.compile(r"st|nd|rd|th|[^\W\d_gmslhx]|\s?[A-Z][a-z]{3,}|\s?[AaPp]\.?[Mm]\.?")
_SPACED = re.compile(r"[09]\s[09]")
INFINITY = re.compile(rf"[{_MINUS}+]?(?:inf|infinity|∞)", re.IGNORECASE)


@dataclass(frozen=True)
class NumberForm:
    """What a shape says about the numbers that have it."""

    decimals: dict[str, int]  # for each decimal mark that fits, the count of digits after it
    digits: Places
    negative: bool
    exponent: Places
    exponent_sign: int
    scale: str
    unit: str
    flag: str = ""  # a mark after the number, as in 119.0#

    @property
    def power(self) -> int:
        return _POWERS[self.scale] if self.scale in _POWERS else _OF_MONEY[self.scale]

    @property
    def two_way(self) -> bool:
        return len(set(self.decimals.values())) > 1


@lru_cache(maxsize=4096)
def number_form(shape: str) -> NumberForm | None:
    if zero := _ACCOUNTING_ZERO.fullmatch(shape):
        return NumberForm({".": 0, ",": 0}, (), False, (), 1, "", zero["before"] or zero["after"])
    match = _NUMBER.fullmatch(shape)
    if not match:
        return None
    part = match.groupdict("")
    if part["currency"] and not part["scale"] and part["unit"].strip().lower() in _OF_MONEY:
        part["scale"], part["unit"] = part["unit"].lower(), ""
    opened, closed = part["open"] + part["late_open"], part["close"] + part["late_close"]
    signs = opened + part["sign"] + part["late_sign"] + part["end_sign"]
    if len(opened) != len(closed) or len(signs) > 1 or _CODE_ENDING.fullmatch(part["unit"]):
        return None
    decimals = {
        mark: len(part["body"].partition(mark)[2])
        for mark, pattern in _BODIES.items()
        if (body := pattern.fullmatch(part["body"])) and not (body["gap"] and part["exponent"])
    }
    if not decimals:
        return None
    return NumberForm(
        decimals,
        digits=digit_places(shape, *match.span("body")),
        negative=signs not in ("", "+"),
        exponent=digit_places(shape, *match.span("exponent")),
        exponent_sign=-1 if part["exponent"].startswith(tuple(_MINUS)) else 1,
        scale=part["scale"].strip(),
        unit=f"{part['currency']} {part['unit'].strip()}".strip(),
        flag=part["flag"].strip(),
    )


class NumberCells:
    """A column's cells, taken as numbers. Its other cells are `known` as numbers already.

    If the column is to be `like` another, cells in other units are no numbers.
    """

    option = "decimal"

    def __init__(self, shapes: Shapes, known: np.ndarray, like: ColumnFormat | None = None) -> None:
        self.shapes, self._known = shapes, known
        self._values: dict[str, np.ndarray] = {}
        counts = dict(zip(shapes.names, shapes.counts, strict=True))
        forms = {shape: form for shape in counts if (form := number_form(shape))}
        forms = _with_flag_words(forms, has_bare=bool(len(known) or (like and like.unit == "")))
        units, marks = Counter({"": len(known)}), Counter[str]()
        for shape, form in forms.items():
            units[form.unit] += counts[shape]
        # A word after a few of the numbers is a remark, and those cells are strays. After most, it is their unit.
        are_usual = units.total() > max(1, 2 * units[""])
        self.units = [unit for unit in units if unit and (are_usual or _is_currency(unit))]
        if like and like.unit is not None:
            # A workbook's bare numbers may be money, whose sign shows when they are copied.
            self.units = [unit for unit in units if unit and (unit == like.unit if like.unit else _is_currency(unit))]
            forms = {shape: form for shape, form in forms.items() if _suits(form, like)}
        self._forms = {shape: form for shape, form in forms.items() if not form.unit or form.unit in self.units}
        self.clash = self._clash()
        if like and self.clash and not like.unit:  # nothing says which of the units is meant
            self.units, self._forms = [], {shape: form for shape, form in forms.items() if not form.unit}
        for shape, form in self._forms.items():
            if len(form.decimals) == 1:
                marks[next(iter(form.decimals))] += counts[shape]
        self.scales = {form.scale for form in self._forms.values()} - {""}
        self.unit = self.units[0] if len(self.units) == 1 else ""
        self.has_multiples = bool(self.scales - _PERCENT)
        self.flags = sorted({form.flag for form in self._forms.values()} - {""})
        self.evident = max(marks, key=marks.__getitem__, default=None)
        self._open = next((shape for shape, form in self._forms.items() if form.two_way), None)

    def _clash(self) -> list[str]:
        """An example of each unit, if there are several. 900k and 1.2m differ in unit, as do 5 and 7 CR."""
        is_measure, is_sided = not all(map(_is_currency, self.units)), any(map(_SIDE.fullmatch, self.units))
        shapes: dict[str, str] = {}
        for shape, form in self._forms.items() if self.units else ():
            if form.unit or is_sided or form.scale in _PERCENT or (form.scale and is_measure):
                shapes.setdefault(form.unit, shape)
        bare = [label_of(self._known[0])] if is_sided and len(self._known) else []
        cells = [*map(self.shapes.example, islice(shapes.values(), _UNITS_CITED)), *bare]
        return cells if len(cells) > 1 else []

    @property
    def open_example(self) -> str | None:
        """A cell whose value depends on the decimal mark."""
        return self._open and self.shapes.example(self._open)

    @property
    def flagged_example(self) -> str:
        return self.shapes.example(next(shape for shape, form in self._forms.items() if form.flag))

    @property
    def code_example(self) -> str | None:
        """A cell that shows the column to hold codes: it has a leading zero, or more digits than a float keeps."""
        if self.scales & {"M", "B", "T"} and not (self.scales & {"k", "K"} or self.units or self.evident):
            codes = [shape for shape, form in self._forms.items() if form.scale]  # 1B and 2B, or 3M and 6M
        else:  # a spreadsheet turns some codes into the likes of 1.23E+17, and those do not make numbers of the rest
            plain = [shape for shape, form in self._forms.items() if not (form.exponent and form.exponent_sign > 0)]
            are_whole = all(shape.lstrip("+-").isdigit() for shape in plain)
            codes = [s for s in plain if are_whole and (s.startswith("09") or len(s.lstrip("+-")) > EXACT_DIGITS)]
        return self.shapes.example(codes[0]) if codes else None

    def guess(self, separator: str | None) -> tuple[str, bool]:
        """The likelier mark for a column such as 1,234 and 5,678, and whether a careful reader would rely on it."""
        assert self._open
        written, other = ".," if self._forms[self._open].decimals["."] else ",."
        # 950 beside 1,234 points to thousands, since a column with three decimals would have 950,000.
        some_bare = any(not form.two_way and "9" in shape for shape, form in self._forms.items())
        some_bare |= bool(self._known.any() and (self._known % 1 == 0).all())
        if separator == "," or set(self.units) & {"$", "£"}:
            return ".", True
        if separator == ";":
            return (other, written == ".") if some_bare else (written, written == ",")
        if written == ",":
            return ".", some_bare
        return ".", separator == " " or not some_bare

    def values(self, mark: str | None) -> np.ndarray:
        """The numbers, with NaN for cells that are none. Scaling moves the exponent, so 1.1% is rounded only once."""
        mark = mark or "."
        if mark in self._values:
            return self._values[mark]
        values = self._values[mark] = np.full(len(self.shapes.cells), np.nan)
        for shape, rows in self.shapes.groups():
            form = self._forms.get(shape)
            if form and not form.digits:
                values[rows] = 0
            elif form and (decimals := form.decimals.get(mark)) is not None:
                power = form.exponent_sign * self.shapes.integers(rows, form.exponent) + form.power - decimals
                digits = self.shapes.digits(rows, form.digits)
                text = pc.binary_join_element_wise(digits, pa.array(power).cast(TEXT), pa.scalar("e", TEXT))
                values[rows] = text.cast(pa.float64()).to_numpy() * (-1 if form.negative else 1)
        values[np.isinf(values)] = np.nan
        values[self._pairs_of_numbers(values) | self._in_other_units(values)] = np.nan
        return values

    def _pairs_of_numbers(self, values: np.ndarray) -> np.ndarray:
        """Which cells are like 232 223 among values near 230: two numbers, and not one with its thousands apart."""
        spaced = self.shapes.having([shape for shape in self._forms if _SPACED.search(shape)])
        if not spaced.any() or len(others := self._sizes_beside(values, spaced)) < max(3, 2 * spaced.sum()):
            return np.zeros_like(spaced)
        sizes = np.abs(values)
        is_even = others.max() <= 10 * np.median(others) and sizes[spaced].min() > 100 * others.max()
        return spaced & is_even & (2 * (sizes % 1000) >= others.min())

    def _in_other_units(self, values: np.ndarray) -> np.ndarray:
        """Which cells are like 75 p among prices near 2, or 1.2 b among millions: their letter is no flag."""
        lettered = self.shapes.having([shape for shape, form in self._forms.items() if form.flag.isalpha()])
        if not lettered.any() or len(others := self._sizes_beside(values, lettered)) < 3:
            return np.zeros_like(lettered)
        return lettered & ((np.abs(values) > 10 * others.max()) | (np.abs(values) < others.min() / 10)) & (values != 0)

    def _sizes_beside(self, values: np.ndarray, picked: np.ndarray) -> np.ndarray:
        return np.abs(np.concatenate([self._known, values[~picked & ~np.isnan(values)]]))


def _with_flag_words(forms: dict[str, NumberForm], has_bare: bool) -> dict[str, NumberForm]:
    """The b of 6.2 b is a flag if other numbers have nothing after them, and none has a unit."""
    units = {form.unit for form in forms.values()}
    if not (has_bare or "" in units) or not all(map(_FLAG_WORD.fullmatch, units - {""})):
        return forms
    return {shape: replace(form, unit="", flag=form.unit) if form.unit else form for shape, form in forms.items()}


def _suits(form: NumberForm, like: ColumnFormat) -> bool:
    """5% is no amount of kilograms, and the m of £5m is trusted only where multiples are usual."""
    return not (like.unit and form.scale in _PERCENT) and (like.multiples or form.scale not in ("m", "mm"))
