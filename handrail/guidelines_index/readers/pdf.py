"""PDF files. Headings are told by their type, and running headers by their repetition."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pypdfium2
import pypdfium2.raw as pdfium

from handrail import text
from handrail.errors import InputError
from handrail.guidelines_index.passage import Block
from handrail.guidelines_index.readers import plain

MAX_PAGES = 3000

_MARGIN = 0.09
_HEADING_SIZE = 1.15
_LONGEST_HEADING = 14
_BOLD = 650
_PANEL_OR_PAGE_NUMBER = re.compile(r"(?:page )?(?:\d+[a-z]?|[ivxl]+)(?: of \d+)?", re.IGNORECASE)
_HYPHENATION = re.compile("(?<![^\\W\\d])([^\\W\\d]+)[\ufffe\x02\xad]([^\\W\\d]*)")


@dataclass(frozen=True)
class _Line:
    text: str
    page: int
    size: float
    bold: bool
    top: float
    bottom: float
    in_margin: bool


def read(name: str, raw: bytes) -> list[Block]:
    try:
        document = pypdfium2.PdfDocument(raw)
        try:
            pages = len(document)
            if pages > MAX_PAGES:
                raise InputError(f"{name}: more than the limit of {MAX_PAGES} pages. Split it.")
            lines = [
                line for number in range(pages) for line in _lines(document[number], number + 1)
            ]
        finally:
            document.close()
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower() or "security" in str(error).lower():
            raise InputError(f"{name}: encrypted. Save a copy with no password.") from None
        raise InputError(f"{name}: damaged, or not a PDF file.") from None
    lines = _without_furniture(_without_hyphenation(lines), pages)
    if sum(len(line.text) for line in lines) < 10 * pages:
        raise InputError(f"{name}: scanned, with no text in it. Run it through OCR first.")
    return list(_whole_sentences(_blocks(lines)))


def _lines(page: pypdfium2.PdfPage, number: int) -> Iterator[_Line]:
    characters = page.get_textpage()
    _, foot, _, head = page.get_bbox()
    margin = _MARGIN * (head - foot)
    last = characters.count_chars() - 1
    for line in re.finditer(r"\S(?:[^\r\n]*\S)?", characters.get_text_range()):
        first, final = min(line.start(), last), min(line.end() - 1, last)
        middle = (first + final) // 2
        _, bottom, _, top = characters.get_charbox(first, loose=True)
        yield _Line(
            text=line[0],
            page=number,
            size=sorted(_size(characters, place) for place in (first, middle, final))[1],
            bold=all(pdfium.FPDFText_GetFontWeight(characters, x) >= _BOLD for x in (first, final)),
            top=top,
            bottom=characters.get_charbox(final, loose=True)[1],
            in_margin=bottom < foot + margin or top > head - margin,
        )
    page.close()


def _size(characters: pypdfium2.PdfTextPage, place: int) -> float:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(characters, place, matrix)
    scale = math.hypot(matrix.c, matrix.d)
    return float(round(pdfium.FPDFText_GetFontSize(characters, place) * scale * 2) / 2)


def _without_hyphenation(lines: list[_Line]) -> list[_Line]:
    """A word broken at a line's end keeps its hyphen if the document also writes it with one."""
    compounds = {x for line in lines for x in re.findall(r"\b\w+-\w+", line.text.lower())}

    def mended(broken: re.Match[str]) -> str:
        compound = f"{broken[1]}-{broken[2]}"
        return compound if compound.lower() in compounds else broken[1] + broken[2]

    return [
        replace(line, text=_HYPHENATION.sub(mended, line.text).replace("\ufffe", "-"))
        for line in lines
    ]


def _without_furniture(lines: list[_Line], pages: int) -> list[_Line]:
    placed = {(plain.without_numbers(line.text), line.page) for line in lines if line.in_margin}
    repeats = Counter(wording for wording, _ in placed)
    return [
        line
        for line in lines
        if not _PANEL_OR_PAGE_NUMBER.fullmatch(line.text)
        and not (
            line.in_margin and repeats[plain.without_numbers(line.text)] >= (3 if pages > 3 else 2)
        )
    ]


def _blocks(lines: list[_Line]) -> Iterator[Block]:
    usual: Counter[float] = Counter()
    for line in lines:
        usual[line.size] += len(line.text)
    body_size = usual.most_common(1)[0][0]
    sizes = sorted(usual, reverse=True)
    for run in _paragraphs(lines):
        first, wording = run[0], plain.mend_line_breaks(line.text for line in run)
        stands_out = first.size >= body_size * _HEADING_SIZE or all(line.bold for line in run)
        is_heading = (
            stands_out
            and 0 < text.length(wording) <= _LONGEST_HEADING
            and wording[0].isalnum()
            and not wording[0].islower()
            and wording[-1] not in ".,;!…。，；！"
        )
        level = sizes.index(first.size) + 1 if is_heading else 0
        yield Block(plain.without_bullet(wording), level, first.page)


def _paragraphs(lines: list[_Line]) -> Iterator[list[_Line]]:
    run = [lines[0]]
    for line in lines[1:]:
        if _runs_on(run[-1], line):
            run.append(line)
        else:
            yield run
            run = [line]
    yield run


def _runs_on(above: _Line, line: _Line) -> bool:
    if above.page != line.page or abs(above.size - line.size) > 0.5:
        return False
    if plain.BULLET.match(line.text) or plain.NUMBERED.match(line.text):
        return False
    if line.text[:1].islower():
        return True
    return above.bold == line.bold and -line.size < above.bottom - line.top < 0.6 * line.size


def _whole_sentences(blocks: Iterator[Block]) -> Iterator[Block]:
    """Give the end of a sentence that crosses a page to the page where it starts."""
    held = next(blocks)
    for block in blocks:
        unfinished = not held.level and not plain.ENDS_SENTENCE.search(held.text[-10:])
        goes_on = block.text[:1].islower() or text.has_han(block.text[:1])
        if unfinished and goes_on and not block.level and block.page != held.page:
            ending, *rest = text.sentences(block.text)
            held = replace(held, text=text.join([held.text, ending]))
            block = replace(block, text=text.join(rest))
        yield held
        held = block
    yield held
