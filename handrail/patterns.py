"""Lists of regular expressions in data files."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

NEVER = re.compile("(?!)")


def any_of(patterns: Sequence[str], whole_words: bool = False) -> re.Pattern[str]:
    """Words are bounded by Latin letters and digits alone, so Chinese patterns need no spaces."""
    if not patterns:
        return NEVER
    source = "|".join(f"(?:{pattern})" for pattern in patterns)
    if whole_words:
        edge = "(?:(?<![a-z0-9])|(?![a-z0-9]))"
        source = f"{edge}(?:{source}){edge}"
    return re.compile(source)


def _compiled(patterns: Any) -> Any:
    return any_of(patterns) if isinstance(patterns, list) else patterns


def _compiled_as_words(patterns: Any) -> Any:
    return any_of(patterns, whole_words=True) if isinstance(patterns, list) else patterns


Patterns = Annotated[re.Pattern[str], BeforeValidator(_compiled)]
"""Written as a list, and used as one expression over folded text."""

WordPatterns = Annotated[re.Pattern[str], BeforeValidator(_compiled_as_words)]
"""The same, but a match cannot start or end inside a word."""
