"""Reading text files in whatever encoding people saved them."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

import charset_normalizer

from handrail.errors import InputError

MAX_FILE_BYTES = 100 * 2**20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({cause}).") from None
    if len(raw) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
    return raw


def decode(raw: bytes, name: object) -> str:
    """Text with \\n line ends. `name` says in errors where the bytes came from."""
    try:
        text = raw.decode(_encoding(raw))
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name}: byte {error.start} is not valid {error.encoding}. Save it as UTF-8."
        ) from None
    if len(_CONTROL.findall(text)) > max(2, len(text) // 50):
        raise InputError(f"{name}: holds binary data, not text.")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _encoding(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    if b"\0" in raw[:2000]:
        even, odd = raw[0:2000:2].count(0), raw[1:2000:2].count(0)
        if max(even, odd) > 3 * min(even, odd) + 2:
            return "utf-16-be" if even > odd else "utf-16-le"
    if _decodes(raw, "utf-8"):
        return "utf-8"
    # Accented Latin letters stand alone among ASCII; Chinese bytes come in runs.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", raw[:200_000])]
    if sum(runs) <= 2 * len(runs) and _decodes(raw, "cp1252"):
        return "cp1252"
    best = charset_normalizer.from_bytes(raw, cp_isolation=["gb18030", "big5", "utf_16_le"]).best()
    if best and best.encoding == "big5" and _decodes(raw, "gb2312"):
        return "gb18030"
    return best.encoding if best else "gb18030" if _decodes(raw, "gb18030") else "cp1252"


def _decodes(raw: bytes, encoding: str) -> bool:
    try:
        raw.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True
