"""Writing CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable


def as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """The text is someone else's, so no cell may start a formula. None is an empty cell."""
    written = io.StringIO()
    csv.writer(written).writerows(map(_inert, row) for row in rows)
    return written.getvalue().encode("utf-8-sig", errors="replace")


def _inert(cell: object) -> object:
    if cell is None or isinstance(cell, int | float):
        return cell
    words = str(cell)
    return words if not words or words[0].isalnum() else f"'{words}"
