"""Cutting and folding text, in scripts with and without spaces."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

import opencc

HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_HAN = re.compile(f"[{HAN}]")
_UNSPACED = re.compile(f"[{HAN}\u3000-\u30ff\uff00-\uffef]")
_WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+(?:'[^\W{HAN}]+)?")
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]"
)
_QUOTES = str.maketrans("‘’`´“”", "''''\"\"")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|vs|St))(?<!\b(?:Mrs|e\.g|i\.e))[.!?…]+[\"'”’)]*(?:\s+|$)"
    r"|(?<=[a-z]{2})[.!?](?=[A-Z][a-z ']|I\b)"
    rf"|(?<=[{HAN}])[!?]+|[。！？]+[”’」）]*|\n+"
)
_BREAKS = (re.compile(r"(?<=[,;:，；：、])"), re.compile(r"(?<=\s)"), re.compile(""))


def fold(text: str) -> str:
    """The form in which text is matched: `plain`, and in lower case."""
    return plain(text).casefold()


def plain(text: str) -> str:
    """With ordinary widths, straight quotes and simplified characters, and not shouted."""
    text = unicodedata.normalize("NFKC", strip_invisible(text).translate(_QUOTES))
    text = text.capitalize() if text.isupper() else text
    return str(_simplifier().convert(text)) if has_han(text) else text


def strip_invisible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def clauses(text: str) -> list[str]:
    return [each.strip() for each in re.findall(r"\w[^,.!;，。！；、…]*", text)]


def has_han(text: str) -> bool:
    return _HAN.search(text) is not None


def words(text: str) -> list[str]:
    """Folded words, with each Chinese character as one."""
    return _WORD.findall(fold(text))


def length(text: str) -> float:
    """About how many English words the text is worth."""
    return sum(0.6 if has_han(word) else 1.0 for word in _WORD.findall(text))


def sentences(text: str) -> list[str]:
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, None], strict=True))
    return [piece for piece in pieces if piece]


def join(parts: Iterable[str]) -> str:
    """Run sentences together, with a space unless the script does without."""
    joined = ""
    for part in parts:
        spaced = joined and part and not _UNSPACED.match(joined[-1])
        joined += f" {part}" if spaced else part
    return joined


def windows(text: str, limit: int, size: Callable[[str], int] = len) -> list[str]:
    """Cut text into runs of whole sentences that each fit `limit`, losing nothing.

    A sentence that is too long by itself is cut at commas, then spaces, then anywhere.
    """
    pieces = [piece for whole in sentences(text) for piece in _fitting(whole, limit, size)]
    return [join(piece.strip() for piece in run) for run in _runs(pieces, limit, size, gap=1)]


def _fitting(text: str, limit: int, size: Callable[[str], int], depth: int = 0) -> list[str]:
    if depth == len(_BREAKS) or size(text) <= limit:
        return [text] if text.strip() else []
    runs = _runs(_BREAKS[depth].split(text), limit, size, gap=0)
    return [piece for run in runs for piece in _fitting("".join(run), limit, size, depth + 1)]


def _runs(pieces: list[str], limit: int, size: Callable[[str], int], gap: int) -> list[list[str]]:
    runs: list[list[str]] = []
    used = 0
    for piece in pieces:
        needed = size(piece)
        if runs and used + gap + needed <= limit:
            runs[-1].append(piece)
            used += gap + needed
        else:
            runs.append([piece])
            used = needed
    return runs


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")
