"""The spellings of "no value"."""

import re
import string
from collections.abc import Collection

import pyarrow as pa

from fitscope.data.reading.strings import TEXT

_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!", "#N/A N/A"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#N/D", "#¡DIV/0!", "#¡VALOR!", "#VALOR!", "Err:502"),
)
_NEVER_LABELS = {*_ERRORS, "N/A", "n/a", "N/a", "n.a.", "N.A.", "NaN", "nan", "NaT", "<NA>", "NULL", "null", r"\N"}
_SIGNS = {"?", "-", "–", "—", ".", "..", "...", "…", "--", "---"}
_WORDS = "na n.a nan -nan null (null) none nil missing unknown nd n.d. n/d k.a."

FLAG_LETTERS = "bcdefnpruz"  # a break in the series, confidential, estimated, provisional and so on

# Among numbers and dates much more means "no value" than among labels.
AMONG_VALUES = frozenset(
    {*_NEVER_LABELS, *_SIGNS, "−", ":", "/", "_", "??", "(blank)", "(X)", "(D)", "(S)", "(NA)"}
    | {spelling for word in _WORDS.split() for spelling in (word, word.upper(), word.title())}
    | {sign * count for sign in "*#" for count in range(1, 13)}
    | {f".{letter}" for letter in string.ascii_letters + "_"}  # as Stata and SAS tell the reasons apart
    | {f": {flag}" for flag in FLAG_LETTERS}  # as Eurostat does
)
AMONG_VALUES_ARRAY = pa.array(sorted(AMONG_VALUES), TEXT)
AMONG_LABELS = frozenset({*_NEVER_LABELS, *_SIGNS, "NA"})

_REGION = re.compile(r"(?!NO|OK|ON|UP)[A-Z]{2}|EMEA|APAC|LATAM")


def missing_labels(labels: Collection[str]) -> set[str]:
    """Those of `labels` that stand for no value. NA beside EU and US is a place, and - beside + is a sign."""
    missing = {label for label in labels if label in AMONG_LABELS}
    others = [label for label in labels if label not in missing]
    if 2 * sum(bool(_REGION.fullmatch(label)) for label in others) >= len(others) > 0:
        missing.discard("NA")
    if any(label.strip("+") == "" for label in others):
        missing -= _SIGNS
    return missing
