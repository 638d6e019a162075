"""R's serialised objects, by rdata's parser."""

import re
import warnings
from functools import cache
from typing import Any

from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectInfo, RObjectType, parse_data
from rdata.parser._xdr import ParserXDR

from fitscope.progress import report

_STRING, _RAW, _BASE_NAMESPACE, _UNBOUND = 9, 24, 247, 252  # R's numbers for these types
_HAS_ATTRIBUTES = 1 << 9


def parse_r(data: bytes) -> RData:
    if start := re.match(rb"(RDX[23]\n)?X\n", data):  # as R writes unless told otherwise
        rest = memoryview(data)[start.end() :]
        return _Parser(rest, expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP).parse_all()
    with warnings.catch_warnings(action="ignore"):  # about the file's name, which it was not told
        return parse_data(data)


class _Parser(ParserXDR):
    """Passes over the types that rdata does not know, which a workspace with a fitted model holds."""

    def parse_R_object(self, references: Any = None, code: Any = None, info_int: int | None = None) -> RObject:
        start = self.file.tell()
        flags = int.from_bytes(self.file.read(4))
        if info_int is None and flags & 0x7FF == _STRING:  # there may be millions, and this is five times as quick
            length = self.parse_int()
            return RObject(_string_info(flags >> 12), self.parse_string(length) if length >= 0 else None, None)
        report("Reading the R file")
        if info_int is not None or flags & 0xFF not in (_RAW, _BASE_NAMESPACE, _UNBOUND):
            self.file.seek(start)
            return super().parse_R_object(references, code, info_int)
        if flags & 0xFF == _RAW:
            self.parse_string(self.parse_int())
            if flags & _HAS_ATTRIBUTES:
                self.parse_R_object(references, code)
        return RObject(RObjectInfo(RObjectType.NILVALUE, False, False, False, 0, 0), None, None)

    def parse_int(self) -> int:
        """Many times quicker than by way of an array, and each string takes two."""
        if len(word := self.file.read(4)) < 4:
            raise EOFError("it ends too soon")
        return int.from_bytes(word, signed=True)


@cache
def _string_info(marks: int) -> RObjectInfo:
    return RObjectInfo(RObjectType.CHAR, False, False, False, marks, 0)
