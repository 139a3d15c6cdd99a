"""Word documents. Their headers, footers and footnotes are separate parts, and are not read."""

import io
import re
import zipfile
from collections.abc import Iterator

import docx
from docx.document import Document
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph

from handrail import text
from handrail.errors import InputError
from handrail.guidelines_index.passage import Block

_MAX_UNPACKED_BYTES = 500 * 2**20
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
_LONGEST_BOLD_HEADING = 12


def read(name: str, raw: bytes) -> list[Block]:
    if raw.startswith(_OFFICE_CONTAINER):
        raise InputError(f"{name}: encrypted, or an old .doc. Save it as DOCX with no password.")
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= _MAX_UNPACKED_BYTES:
            return list(_blocks(docx.Document(io.BytesIO(raw))))
    except Exception as error:  # zipfile, lxml and python-docx share no base error.
        raise InputError(f"{name}: damaged, or not a Word document.") from error
    raise InputError(f"{name}: unpacks to more than the limit of {_MAX_UNPACKED_BYTES >> 20} MB.")


def _blocks(document: Document) -> Iterator[Block]:
    """A Word file has no pages of its own, only marks where Word last broke them."""
    body = document.element.body
    rendered = bool(body.xpath(".//w:lastRenderedPageBreak"))
    page = 1
    for element in body.xpath(".//w:p[not(ancestor::w:p)]"):
        paragraph = Paragraph(element, document)
        style = (paragraph.style.name if paragraph.style else "") or ""
        pieces = [""]
        for node in element.iter(*map(qn, ("w:t", "w:tab", "w:br", "w:lastRenderedPageBreak"))):
            if node.tag == qn("w:lastRenderedPageBreak"):
                pieces.append("")
            else:
                pieces[-1] += node.text or " "
        if not style.lower().startswith(("toc", "bibliography")):
            level, whole, start = _level(paragraph, style), "".join(pieces), 0
            for sentence in [whole.strip()] if level or len(pieces) == 1 else text.sentences(whole):
                start = whole.find(sentence, start)
                turned = sum(len("".join(pieces[:n])) <= start for n in range(1, len(pieces)))
                yield Block(sentence, level, page + turned if rendered else None)
        page += len(pieces) - 1


def _level(paragraph: Paragraph, style: str) -> int:
    if style == "Title":
        return 1
    if heading := re.fullmatch(r"heading (\d)", style, re.IGNORECASE):
        return int(heading[1]) + 1
    runs = [run for run in paragraph.runs if run.text.strip()]
    bold = runs and all(run.bold for run in runs) and not runs[-1].text.rstrip().endswith(".")
    return 11 if bold and text.length(paragraph.text) <= _LONGEST_BOLD_HEADING else 0
