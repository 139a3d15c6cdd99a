"""Plain text, whose headings and paragraphs must be guessed from the lengths of its lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from handrail import text
from handrail.guidelines_index.passage import Block

BULLET = re.compile(r"\s*(?:[-*•●○▪■□◦‣·–✓➢►\uf000-\uf8ff]\s+|[•●▪■\uf000-\uf8ff]|/box\w+\s*)")
NUMBERED = re.compile(r"\s*\d{1,2}[.)]\s")
ENDS_SENTENCE = re.compile(r"[.!?:。！？：][\"'”’)）]*\s*$")

_RULE = re.compile(r"\s*([-=_*])\1{3,}\s*")
_TITLE = re.compile(r"title\s*:\s*(.+)", re.IGNORECASE)
_FIELD = re.compile(r"[A-Z_]{3,}:")
_LONGEST_HEADING = 12
_RUNNING_HEADER_PAGES = 3


def read(name: str, source: str) -> list[Block]:
    pages = [page.split("\n") for page in source.split("\f")]
    edges = Counter(edge for page in pages for edge in _edges(page))
    running = {edge for edge, count in edges.items() if count >= _RUNNING_HEADER_PAGES}
    paragraphs = [
        (paragraph, number if len(pages) > 1 else None)
        for number, page in enumerate(pages, 1)
        for paragraph in _paragraphs([x for x in page if without_numbers(x) not in running])
    ]
    blocks = []
    for place, (paragraph, page) in enumerate(paragraphs):
        following = paragraphs[place + 1][0] if place + 1 < len(paragraphs) else ""
        if place < 5 and (title := _TITLE.fullmatch(paragraph)):
            blocks.append(Block(title[1], 1, page))
        elif _is_heading(paragraph, following, blocks):
            blocks.append(Block(paragraph.lstrip("# "), 2, page))
        else:
            blocks.append(Block(without_bullet(paragraph), 0, page))
    return blocks


def mend_line_breaks(lines: Iterable[str]) -> str:
    """Join the lines of one paragraph."""
    return re.sub(r"(?<=[a-z])- (?=[a-z])(?!and |or )", "-", text.join(x.strip() for x in lines))


def without_bullet(line: str) -> str:
    bullet = BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def without_numbers(line: str) -> str:
    """A running header is the same on every page but for the page number."""
    return " ".join(re.sub(r"\d+", "", line).split())


def _edges(page: list[str]) -> set[str]:
    filled = [line for line in page if line.strip()]
    return {without_numbers(line) for line in filled[:1] + filled[-1:]} - {""}


def _paragraphs(lines: list[str]) -> Iterator[str]:
    """A line runs on into the next if it is about as long as the file's full lines."""
    lengths = sorted(len(line.strip()) for line in lines if line.strip())
    full = 0.7 * lengths[len(lengths) * 9 // 10] if lengths else 0
    run: list[str] = []
    for line in map(str.strip, lines):
        if _RULE.fullmatch(line):
            line = ""
        starts_anew = not line or BULLET.match(line) or NUMBERED.match(line) or _FIELD.match(line)
        if run and (starts_anew or not (line[0].islower() or len(run[-1]) >= max(full, 25))):
            yield mend_line_breaks(run)
            run = []
        if line:
            run.append(line)
    if run:
        yield mend_line_breaks(run)


def _is_heading(paragraph: str, following: str, before: list[Block]) -> bool:
    if BULLET.match(paragraph) or paragraph[0].islower() or _FIELD.match(paragraph):
        return False
    if text.length(paragraph) > _LONGEST_HEADING or paragraph[-1] in ".,;:!。，；：！":
        return False
    in_list = bool(before) and not before[-1].level and not before[-1].text.endswith((".", "。"))
    introduces = text.length(following) > _LONGEST_HEADING or following.endswith((".", ":", "。"))
    return paragraph.startswith("#") or (introduces and (paragraph[-1] in "?？" or not in_list))
