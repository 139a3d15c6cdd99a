"""Names, ids and numbers as they come back from a spreadsheet."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from handrail.text import fold


def keyword(value: object) -> str:
    """Reads " Crisis." as crisis."""
    return str(_without_point(fold(str(value)).strip().rstrip(".。")))


def as_number(value: Any) -> Any:
    """Reads 1.2E+03 and ４. Anything else is left for validation to refuse."""
    written = fold(value).strip() if isinstance(value, str) else ""
    return float(written) if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d{1,2})?", written) else value


def _without_point(value: Any) -> Any:
    is_scalar = isinstance(value, str | int | float)
    return re.sub(r"^(\d+)\.0$", r"\1", str(value).strip()) if is_scalar else value


Whole = Annotated[int, BeforeValidator(as_number)]

Id = Annotated[str, BeforeValidator(_without_point)]
"""12.0 is the id 12."""
