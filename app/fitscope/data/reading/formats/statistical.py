"""The files of SPSS, Stata and SAS, with their labels, codes for missing values and dates."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from fitscope.data.reading.cells.durations import DAY
from fitscope.data.reading.formats import typed
from fitscope.data.reading.formats.containers import Format
from fitscope.data.reading.formats.typed import TypedTable, Variable
from fitscope.data.reading.limits import require_room
from fitscope.data.reading.model import Declared
from fitscope.data.reading.strings import tidy
from fitscope.errors import InputError
from fitscope.progress import report, steps

_READERS: dict[Format, Callable[..., Any]] = {
    Format.SPSS: partial(pyreadstat.read_sav, user_missing=True),
    Format.SPSS_PORTABLE: pyreadstat.read_por,
    Format.STATA: pyreadstat.read_dta,
    Format.SAS: pyreadstat.read_sas7bdat,
    Format.SAS_TRANSPORT: pyreadstat.read_xport,
}
_FAULTS = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, LookupError, OverflowError)
_BYTES_PER_CELL = 60  # each is a Python object for a while

# A number is a time if its display format says so. For each program: its epoch, and what those formats count.
_SPSS = "1582-10-14", {r"[AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR": "s", r"[DM]?TIME": "duration"}
_STATA = (
    "1960-01-01",
    {r"%-?t[cC]": "ms", r"%-?t?d": "D", r"%-?tw": "week", r"%-?tm": "M", r"%-?tq": "3M", r"%-?th": "6M"},
)
_SAS = "1960-01-01", {  # whole names, since users make formats of their own, such as YEARGRP
    r"(DATETIME|DATEAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|MDYAMPM|NLDATM\w*|([BE]|IS)8601D[TNZX])[\d.]*$": "s",
    r"(TIME|TIMEAMPM|TOD|HHMM|MMSS|HOUR|([BE]|IS)8601TM)[\d.]*$": "duration",
    r"(DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQR?)[BCDNPS]?|YYMON|MONYY|(WEEK|WORD)DAT[EX]|JULIAN|YEAR)[\d.]*$": "D",
    r"(NLDATE\w*|EURDF\w+|([BE]|IS)8601DA)[\d.]*$": "D",
}  # fmt: skip
_CALENDARS = {Format.STATA: _STATA, Format.SAS: _SAS, Format.SAS_TRANSPORT: _SAS}


def read_statistical(
    stream: IO[bytes], format: Format, encoding: str | None, preview: int | None, path: Path
) -> TypedTable:
    options = {"output_format": "dict", "disable_datetime_conversion": True}
    read = partial(_READERS[format], **options, **({"encoding": encoding} if encoding else {}))
    try:
        report(f"Reading the {format.label} file")
        about = read(stream, metadataonly=True)[1]
        require_room(_BYTES_PER_CELL * (preview or about.number_rows or 0) * about.number_columns)
        stream.seek(0)
        columns, about = read(stream, row_limit=preview or 0)
        labels = about.variable_value_labels | (_labels_in_catalogue(path, about) if format is Format.SAS else {})
    except _FAULTS as error:
        raise InputError(
            f"The {format.label} file is damaged, or its text is in another encoding than it says ({error}). "
            "Name the encoding with encoding= (--encoding on the command line), or save the file again."
        ) from error
    names = steps("Reading the variables", list(columns))
    return typed.table_of([_variable(name, columns.pop(name), labels.get(name, {}), about, format) for name in names])


def _labels_in_catalogue(path: Path, about: Any) -> dict[str, Any]:
    """SAS keeps value labels in a file of their own."""
    for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalogue.is_file():
            formats = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
            return {name: formats[key] for name, key in about.variable_to_label.items() if key in formats}
    return {}


def _variable(name: str, values: Sequence[Any], labels: Mapping[Any, str], about: Any, format: Format) -> Variable:
    declared = Declared(description=tidy(about.column_names_to_labels.get(name) or ""))
    missing = [(span["lo"], span["hi"]) for span in about.missing_ranges.get(name, ())]
    if about.readstat_variable_types[name] == "string":
        return typed.labelled_strings(name, values, {**labels, **{code: None for code, _ in missing}}, declared)
    numbers = np.array(values, float)
    span = next((ends for ends in missing if ends[0] != ends[1]), ())  # SPSS allows one
    coded = typed.with_missing(declared, numbers, [low for low, high in missing if low == high], span)
    shown = about.original_variable_types.get(name) or ""
    uncoded = np.where(np.isin(numbers, coded.missing_codes), np.nan, numbers)
    if (times := _as_times(uncoded, shown, format)) is not None:
        return Variable(name, times, declared)
    codes = {float(code): label for code, label in labels.items() if not isinstance(code, str)}
    return Variable(name, pa.array(numbers), typed.with_value_labels(coded, numbers, codes) if codes else coded)


def _as_times(numbers: np.ndarray, shown: str, format: Format) -> pa.Array | None:
    epoch, units = _CALENDARS.get(format, _SPSS)
    unit = next((unit for pattern, unit in units.items() if re.match(pattern, shown)), None)
    if unit is None:
        return None
    if unit == "duration":
        return typed.durations(numbers)
    if unit == "week":  # Stata's years have 52
        years, weeks = np.divmod(numbers, 52)
        return pc.add(_months_after(epoch, 12 * years), typed.durations(7 * DAY * weeks))
    if unit.endswith("M"):
        return _months_after(epoch, numbers * int(unit[:-1] or 1))
    return typed.timestamps(numbers * {"ms": 0.001, "s": 1, "D": DAY}[unit] + np.datetime64(epoch, "s").astype(float))


def _months_after(epoch: str, months: np.ndarray) -> pa.Array:
    return pa.array((np.datetime64(epoch, "M") + np.floor(months).astype("timedelta64[M]")).astype("datetime64[ms]"))
