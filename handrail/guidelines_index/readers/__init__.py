"""Each reader turns one kind of file into headings and paragraphs."""

from pathlib import PurePath

from handrail.decoding import decode
from handrail.errors import InputError
from handrail.guidelines_index.passage import Block
from handrail.guidelines_index.readers import docx, jsonl, markup, pdf, plain

MAX_CHARACTERS = 20_000_000

_BINARY = {".pdf": pdf.read, ".docx": docx.read}
_TEXTUAL = {
    ".html": markup.read_html,
    ".htm": markup.read_html,
    ".xhtml": markup.read_html,
    ".md": markup.read_markdown,
    ".markdown": markup.read_markdown,
    ".txt": plain.read,
    ".text": plain.read,
    ".jsonl": jsonl.read,
    ".ndjson": jsonl.read,
}
SUFFIXES = (*_BINARY, *_TEXTUAL)


def read_blocks(name: str, raw: bytes) -> list[Block]:
    suffix = PurePath(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            f"{name}: not a kind of file that can be indexed. "
            "Save it as PDF, DOCX, HTML, Markdown, text or JSON Lines."
        )
    if not raw:
        raise InputError(f"{name}: the file is empty.")
    if suffix in _BINARY:
        blocks = _BINARY[suffix](name, raw)
    else:
        blocks = _TEXTUAL[suffix](name, decode(raw, name))
    if sum(len(block.text) for block in blocks) > MAX_CHARACTERS:
        raise InputError(f"{name}: more than the limit of {MAX_CHARACTERS:,} characters. Split it.")
    return blocks
