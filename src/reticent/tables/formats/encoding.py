"""Find a text file's encoding, and hand its content on as UTF-8."""

import codecs
from dataclasses import dataclass

from reticent.core.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Excel workbook. Unpack it, or rename it to end in .xlsx",
    b"\x1f\x8b": "gzipped. Rename it to end in .csv.gz",
    b"PAR1\x15": "a Parquet file. Rename it to end in .parquet",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as .xlsx without a password",
    b"%PDF-": "a PDF document. Export the table from its source",
}


@dataclass(frozen=True)
class Decoded:
    utf8: bytes
    encoding: str
    bom: bool
    warnings: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return "Windows-1252" if self.encoding == "cp1252" else self.encoding.upper()


def decode(data: bytes, name: str, asked: str | None) -> Decoded:
    for magic, what in _NOT_TEXT.items():
        if data.startswith(magic):
            raise InputError(f"{name} is not text: it is {what}.")
    asked = {"utf-8-sig": "utf-8", "utf-16": _wide(data) or "utf-16-le", "utf-32": "utf-32-le"}.get(asked or "", asked)
    mark = next(
        (mark for mark in _MARKS if data.startswith(mark)), b""
    )  # a mark outranks the option: it can't be wrong
    data = data[len(mark) :]
    encoding = _MARKS.get(mark) or asked or _wide(data) or "utf-8"
    try:
        if encoding != "utf-8":
            return Decoded(data.decode(encoding).encode(), encoding, bool(mark))
        if not _is_utf8(data):
            data.decode()  # raises, with the place
        return Decoded(data, encoding, bool(mark))
    except UnicodeError as error:
        if mark or asked or encoding != "utf-8" or _is_damaged_utf8(data):
            raise _undecodable(name, data, encoding, error) from None
    try:
        text = data.decode("cp1252")
    except UnicodeDecodeError as error:
        raise _undecodable(name, data, "UTF-8 or Windows-1252", error) from None
    warning = f"{name} is not UTF-8, and was read as Windows-1252. If its letters look wrong, pass --encoding."
    return Decoded(text.encode(), "cp1252", False, (warning,))


def _is_utf8(data: bytes) -> bool:
    """In pieces, which is several times faster than making one large string."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), 2**15):
            decoder.decode(data[start : start + 2**15])
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _wide(data: bytes) -> str | None:
    """UTF-16 without a mark shows in every other byte being zero."""
    even, odd = data[0:2000:2], data[1:2000:2]
    if odd.count(0) > len(odd) / 3 > even.count(0):
        return "utf-16-le"
    return "utf-16-be" if even.count(0) > len(even) / 3 > odd.count(0) else None


def _is_damaged_utf8(data: bytes) -> bool:
    """Whether most of the bytes beyond ASCII do form UTF-8, which Windows-1252 would turn into nonsense."""
    text = data.decode(errors="replace")
    bad = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", errors="ignore")) - bad >= bad


def _undecodable(name: str, data: bytes, encoding: str, error: UnicodeError) -> InputError:
    line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
    return InputError(
        f"{name}, line {line}: the bytes are not valid {encoding}. Pass the right --encoding, "
        "or save the file again as UTF-8."
    )
