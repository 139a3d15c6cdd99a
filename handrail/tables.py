"""Reading rows from JSON Lines, or from CSV as spreadsheets save it."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from handrail.decoding import MAX_FILE_BYTES, decode, read_bytes
from handrail.errors import InputError, describe

Shape = TypeVar("Shape", bound=BaseModel)

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 30
_CODE_FENCE = re.compile(r"\A```\w*|(?<=\n)```\s*\Z")


@dataclass(frozen=True)
class Row:
    where: str
    fields: dict[str, Any]
    """By lower-case column name. Empty cells and nulls are left out."""

    def parse(self, shape: type[Shape]) -> Shape:
        """Columns that `shape` does not know are ignored."""
        names = {field.alias or name for name, field in shape.model_fields.items()}
        known = {key: value for key, value in self.fields.items() if key in names}
        try:
            return shape.model_validate(known)
        except ValidationError as error:
            raise InputError(f"{self.where}: {describe(error)}.") from None


def read_rows(path: Path, required: Collection[str]) -> list[Row]:
    """`required` names the columns by which a CSV file's header is found."""
    return parse_rows(decode(read_bytes(path), path), str(path), required)


def parse_rows(text: str, name: str, required: Collection[str], quoted: bool = True) -> list[Row]:
    """Unless `quoted`, a quotation mark is a plain character, and surplus cells are dropped."""
    text = _CODE_FENCE.sub("", text)
    if not text.strip():
        raise InputError(f"{name}: the file is empty.")
    if re.match(r"\s*(\{|\[\s*[{\]])", text) or name.lower().endswith((".jsonl", ".json")):
        return list(_json_rows(text, name))
    return list(_separated_rows(text, name, required, quoted))


def _json_rows(text: str, name: str) -> Iterator[Row]:
    """Objects one after another, however they are spread over lines, or an array of them."""
    decoder = json.JSONDecoder(strict=False)
    gap = re.compile(r"[\s\ufeff,]*")
    position, line, counted = 0, 1, 0
    while (skipped := gap.match(text, position)) and (position := skipped.end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        where = f"{name}, line {line}"
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deeply nested or too long")
            raise InputError(f"{where}: not valid JSON ({cause}).") from None
        for number, item in enumerate(value if isinstance(value, list) else [value], 1):
            place = f"{name}, item {number}" if isinstance(value, list) else where
            if not isinstance(item, dict):
                raise InputError(f"{place}: expected a JSON object.")
            yield Row(place, {_column(key): cell for key, cell in item.items() if cell is not None})


def _separated_rows(text: str, name: str, required: Collection[str], quoted: bool) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = io.StringIO(text).readlines()
    start, separator, columns = _find_header(lines, name, required)
    reader = csv.reader(
        lines[start + 1 :],
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for cells in reader:
            where = f"{name}, line {start + 1 + reader.line_num}"
            cells = [cell.strip() for cell in cells]
            if quoted and any(cells[len(columns) :]):
                raise InputError(f"{where}: more cells than columns. Quote cells with separators.")
            if any(cells) and [_column(cell) for cell in cells] != columns:
                pairs = zip(columns, cells, strict=False)
                yield Row(where, {column: cell for column, cell in pairs if cell})
    except csv.Error as error:
        raise InputError(f"{name}, line {start + 1 + reader.line_num}: {error}.") from None


def _find_header(
    lines: list[str], name: str, required: Collection[str]
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            columns = [_column(cell) for cell in cells]
            if set(required) <= set(columns):
                if twice := [column for column in required if columns.count(column) > 1]:
                    raise InputError(f"{name}: the column '{twice[0]}' stands twice.")
                return number, separator, columns
    raise InputError(f"{name}: found no header row with the columns {', '.join(required)}.")


def _column(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())
