"""Find a text file's encoding, and hand its content on as UTF-8."""

import codecs
import math
from dataclasses import dataclass

from charset_normalizer import CharsetMatch, from_bytes

from reticent.core import InputError, Message

# Left to itself, charset-normalizer guesses exotic code pages for short files. The first two need a byte order mark.
_USUAL = ["utf_32", "utf_16", "utf_8", "cp1252", "utf_16_le", "utf_16_be"]
_FORMS_OF = {"utf-8-sig": ["utf_8"], "utf-16": ["utf_16_le", "utf_16_be"], "utf-32": ["utf_32_le", "utf_32_be"]}
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NOT_TEXT = {
    b"PK\x03\x04": Message("file_is_zip"),
    b"\x1f\x8b": Message("file_is_gzip"),
    b"PAR1\x15": Message("file_is_parquet"),
    b"\xd0\xcf\x11\xe0": Message("file_is_old_excel"),
    b"%PDF-": Message("file_is_pdf"),
}


@dataclass(frozen=True)
class Decoded:
    utf8: bytes
    encoding: str
    bom: bool
    warnings: tuple[Message, ...] = ()


def decode(data: bytes, name: str, asked: str | None) -> Decoded:
    for magic, what in _NOT_TEXT.items():
        if data.startswith(magic):
            raise InputError("not_a_text_file", name=name, what=what)
    # A byte order mark outranks the option, which may be meant for another file of the same run.
    candidates = _FORMS_OF.get(asked, [asked]) if asked and not data.startswith(_MARKS) else _USUAL
    matches = from_bytes(data, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
    found = min(matches, key=lambda match: _rank(match, candidates), default=None)
    if found is None:
        raise InputError("wrong_encoding", name=name, encoding=asked or "UTF-8, UTF-16, UTF-32 or Windows-1252")
    encoding = codecs.lookup(found.encoding).name
    if encoding == "utf-8":
        return Decoded(data.removeprefix(codecs.BOM_UTF8), encoding, found.bom)
    if encoding in ("utf-16", "utf-32"):  # a table is written back in the same order of bytes
        encoding += "-le" if data.startswith(codecs.BOM_LE) else "-be"
    warnings = (Message("read_as_windows_1252", name=name),) if encoding == "cp1252" and not asked else ()
    return Decoded(str(found).encode(), encoding, found.bom, warnings)


def _rank(match: CharsetMatch, candidates: list[str]) -> tuple[bool, bool, int]:
    """The library ranks by how much a text is like prose, and reads a euro sign in UTF-8 as three letters.

    So of the encodings that fit, we take the first that gives lines, and no NUL after each letter.
    """
    start = bytes(match.raw[:4096]).decode(match.encoding, errors="ignore")
    place = candidates.index(match.encoding) if match.encoding in candidates else 0
    return 4 * start.count("\0") > len(start), "\n" not in start and "\r" not in start, place
