"""Bytes into UTF-8, a chunk at a time."""

import codecs
import locale
import os
import re
from collections.abc import Iterator
from typing import IO

import chardet

from fitscope.data.reading.formats.containers import SAVE_AS
from fitscope.data.reading.limits import MOST_TEXT_BYTES, require_size
from fitscope.errors import InputError

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = {
    "cp874": "th", "cp932": "ja", "cp949": "ko", "cp950": "zh.(TW|HK|MO|Hant)", "gb18030": "zh",
    "cp1250": "pl|cs|sk|hu|sl|hr|bs|ro|sq|sr.*latin", "cp1251": "ru|uk|be|bg|sr|mk|kk|ky|mn|tt", "cp1253": "el",
    "cp1254": "tr|az", "cp1255": "he", "cp1256": "ar|fa|ur", "cp1257": "lt|lv|et", "cp1258": "vi",
}  # fmt: skip


class Decoder:
    """Reads `stream` in `encoding`. If that is None, it is detected at the first chunk that is not plain ASCII."""

    def __init__(self, stream: IO[bytes], encoding: str | None) -> None:
        self.stream, self.encoding = stream, encoding

    def chunks(self, size: int) -> Iterator[bytes]:
        self.stream.seek(0)
        decoder, done = None, 0
        while chunk := self.stream.read(size):
            require_size(done + len(chunk), MOST_TEXT_BYTES, "Unpacked, the file")
            if self.encoding is None and (not chunk.isascii() or (not done and b"\0" in chunk)):
                chunk += self.stream.readline(size)  # so as not to judge half a character
                self.encoding = _detect(chunk)
            if self.encoding is None:
                yield chunk
            else:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                text = self._decode(decoder, chunk, done)
                yield (text if done else text.removeprefix("\ufeff")).encode()
            done += len(chunk)
        if decoder:  # or half a character at the end would be dropped in silence
            self._decode(decoder, b"", done)

    def _decode(self, decoder: codecs.IncrementalDecoder, chunk: bytes, done: int) -> str:
        held_back = len(decoder.getstate()[0])
        try:
            return decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            place = done - held_back + getattr(error, "start", 0) + 1
            raise InputError(
                f"The file is not all {self.encoding} text: see byte {place:,}. "
                "Name its encoding with encoding= (--encoding on the command line)."
            ) from error


def _detect(data: bytes) -> str:
    legacy = _legacy_code_page()
    found = chardet.detect(
        data, include_encodings=[*UNICODE, legacy], no_match_encoding=legacy, prefer_superset=True, max_bytes=len(data)
    )
    if found["encoding"] is None:
        raise InputError(f"The file holds binary data, not text or a workbook. {SAVE_AS}")
    return codecs.lookup(found["encoding"]).name


def _legacy_code_page() -> str:
    """The system's own or, where that is Unicode, the one that Windows has in the user's language."""
    if (system := codecs.lookup(locale.getencoding()).name) not in ("utf-8", "ascii"):
        return system
    settings = (os.environ.get(name, "") for name in ("LANGUAGE", "LC_ALL", "LC_CTYPE", "LANG"))
    language = next((setting for setting in settings if re.match(r"[a-z]{2}(?![a-z])", setting)), "")
    return next((page for page, languages in _CODE_PAGES.items() if re.match(languages, language)), "cp1252")
