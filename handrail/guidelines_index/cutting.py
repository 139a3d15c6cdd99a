"""Cutting a document's blocks into passages that follow its headings and fit the embedder."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from handrail import language, text
from handrail.guidelines_index.passage import Block, Hazard, Passage
from handrail.guidelines_index.rules import Rules
from handrail.llm.embedder import WINDOW_TOKENS

SECTION_SEPARATOR = " > "

_HEADING_TOKENS = 32
_BODY_TOKENS = WINDOW_TOKENS - _HEADING_TOKENS - 2
_FEWEST_WORDS = 3
_CONTENTS_LINE = re.compile(r"(?:[.…·] ?){6,}\s*\w*\s*$")
_PUNCTUATED = re.compile(r"[.!?:;,…。！？：；，、][\"'”’)）]*$")
_LINK = re.compile(r"https?://\S+|www\.\S+")


@dataclass
class _Run:
    """Running text under one heading, on one page."""

    headings: tuple[str, ...]
    page: int | None
    paragraphs: list[str] = field(default_factory=list)


class Cutter:
    def __init__(self, rules: Rules, count_tokens: Callable[[str], int]) -> None:
        self._rules = rules
        self._count = count_tokens

    def cut(self, source: str, blocks: Iterable[Block]) -> list[Passage]:
        passages: dict[tuple[str, str], Passage] = {}
        before, last_language = "", "en"
        for run in self._runs(blocks):
            section = SECTION_SEPARATOR.join(run.headings)
            in_headings = self._rules.hazards(section, "")
            # An instruction's payload may stand sentences away from what gives it away.
            tainted = self._rules.hazards("\n".join(run.paragraphs), "") & {Hazard.INSTRUCTION}
            for body in text.windows("\n".join(run.paragraphs), _BODY_TOKENS, self._count):
                hazards = self._rules.hazards(body, f"{section} {before}") | in_headings | tainted
                before, body = body, body.rstrip(";；")
                if hazards or text.length(body) >= _FEWEST_WORDS:
                    last_language = language.detect(body) or last_language
                    passage = Passage(
                        source=source,
                        section=section,
                        page=run.page,
                        language=last_language,
                        text=body,
                        hazards=tuple(sorted(hazards)),
                    )
                    passages.setdefault((section, body), passage)
        return list(passages.values())

    def embedded_form(self, passage: Passage) -> str:
        """The text under as many of its nearest headings as there is room for."""
        headings = passage.section.split(SECTION_SEPARATOR)[-2:]
        if self._count(": ".join(headings)) > _HEADING_TOKENS:
            headings = text.windows(headings[-1], _HEADING_TOKENS, self._count)[:1]
        return f"{': '.join(headings)}. {passage.text}" if passage.section else passage.text

    def _runs(self, blocks: Iterable[Block]) -> Iterator[_Run]:
        path: list[Block] = []
        run = _Run((), None)
        skipping = False
        for block in blocks:
            line = " ".join(text.strip_invisible(block.text).split())
            if _CONTENTS_LINE.search(line[-200:]):
                continue
            if block.level:
                path = [above for above in path if above.level < block.level]
                path.append(Block(line, block.level))
                skipping = any(self._rules.skips_section(above.text) for above in path)
            elif not skipping and self._is_content(line):
                headings = tuple(dict.fromkeys(above.text for above in path if above.text))
                line = _closed(line)
                if (headings, block.page) != (run.headings, run.page):
                    yield run
                    run = _Run(headings, block.page)
                if line not in run.paragraphs[-20:]:
                    run.paragraphs.append(line)
        yield run

    def _is_content(self, line: str) -> bool:
        letters = sum(map(str.isalpha, _LINK.sub("", line)))
        # A long paragraph that merely holds a citation or a notice is still worth having.
        return letters > len(line) / 4 and not (
            len(line) < 600 and self._rules.is_boilerplate(line)
        )


def _closed(line: str) -> str:
    """List items often end with no punctuation, and would run into one another."""
    if _PUNCTUATED.search(line[-5:]):
        return line
    return f"{line}；" if text.has_han(line) else f"{line};"
