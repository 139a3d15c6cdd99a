"""JSON Lines: one object a line, with `text` and optionally `title`, `section` and `page`."""

from pydantic import ConfigDict, PositiveInt

from handrail.frozen import Frozen
from handrail.guidelines_index.passage import Block
from handrail.tables import parse_rows


class _Entry(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str
    title: str = ""
    section: str = ""
    page: PositiveInt | None = None


def read(name: str, source: str) -> list[Block]:
    blocks = []
    for row in parse_rows(source, name, ("text",)):
        entry = row.parse(_Entry)
        blocks += [Block(entry.title, 1), Block(entry.section, 2), Block(entry.text, 0, entry.page)]
    return blocks
