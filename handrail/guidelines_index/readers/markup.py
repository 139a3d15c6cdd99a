"""HTML, and Markdown by way of HTML."""

import re
import textwrap
from collections.abc import Iterator

import lxml.etree
import lxml.html
from markdown_it import MarkdownIt

from handrail.errors import InputError
from handrail.guidelines_index.passage import Block
from handrail.guidelines_index.readers.plain import mend_line_breaks

_NOT_CONTENT = (
    "//head|//script|//style|//nav|//footer|//button|//select|//noscript|//template|//svg|//pre"
    "|//header[not(ancestor::article or ancestor::main or .//h1)]|//sup[a]|//*[@hidden]"
    "|//*[@aria-hidden='true' or @role='navigation' or @role='banner' or @role='contentinfo']"
)
_FURNITURE = re.compile(
    r"(?:^|\s)(?:(?:site|main|top)[-_])?"
    r"(?:nav|navbar|navigation|menu|breadcrumbs?|sidebar|footer|toc|cookie[\w-]*)(?:\s|$)",
    re.IGNORECASE,
)
_UNSEEN = re.compile(r"display:\s*none|visibility:\s*hidden", re.IGNORECASE)
_BLOCKS = frozenset(
    "p div li ul ol dl dt dd tr table section article main aside header blockquote figure "
    "figcaption details summary body hr h1 h2 h3 h4 h5 h6".split()
)
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n\s*[\w-]+:.*?\n(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
_FOOTNOTE = re.compile(r"^\[\^[^\]\n]+\]:.*$|\[\^[^\]\n]+\]", re.MULTILINE)
_CALLOUT = re.compile(
    r'^(?:!!!|\?\?\?\+?) +\w+(?: +"(.*)")?[ \t]*\n((?:(?:(?: {4}|\t).*|[ \t]*)(?:\n|\Z))*)',
    re.MULTILINE,
)
_END_OF_CALLOUT = "callout-end"


def read_markdown(name: str, source: str) -> list[Block]:
    source = _FOOTNOTE.sub("", _FRONT_MATTER.sub("", source))
    source = _CALLOUT.sub(_as_subsection, source)
    return read_html(name, MarkdownIt("commonmark").enable("table").render(source))


def read_html(name: str, source: str) -> list[Block]:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        root = lxml.html.document_fromstring(source.encode(), parser)
    except lxml.etree.LxmlError:
        raise InputError(f"{name}: holds no text.") from None
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise InputError(f"{name}: nested deeper than 255 levels, or otherwise damaged.")
    for element in [*root.xpath(_NOT_CONTENT), *filter(_is_furniture, root.xpath("//body//*"))]:
        if element.getparent() is not None:
            element.drop_tree()
    return list(_blocks(root))


def _as_subsection(callout: re.Match[str]) -> str:
    """MkDocs callouts are indented, and would otherwise be dropped as code."""
    heading = f"###### {callout[1]}" if callout[1] else ""
    return f'\n{heading}\n\n{textwrap.dedent(callout[2])}\n\n<hr class="{_END_OF_CALLOUT}">\n\n'


def _is_furniture(element: lxml.html.HtmlElement) -> bool:
    if _UNSEEN.search(element.get("style", "")):
        return True
    if _FURNITURE.search(f"{element.get('class', '')} {element.get('id', '')}"):
        return not element.xpath(".//main|.//article|.//h1")
    if element.tag not in ("li", "p"):
        return False
    linked = sum(len(link.text_content()) for link in element.iter("a") if link.get("href"))
    return linked > 0.8 * len(element.text_content().strip())


def _blocks(root: lxml.html.HtmlElement) -> Iterator[Block]:
    pieces: list[str] = []
    outer_heading = None
    for event, element in lxml.etree.iterwalk(root, events=("start", "end")):
        if element.tag in _BLOCKS:
            is_heading = event == "end" and re.fullmatch("h[1-6]", element.tag)
            level = int(element.tag[1]) if is_heading else 0
            block = Block(mend_line_breaks("".join(pieces).splitlines()).strip(" ;"), level)
            pieces = []
            if block.text:
                outer_heading = block if 0 < level < 6 else outer_heading
                yield block
            if element.get("class") == _END_OF_CALLOUT:
                yield outer_heading or Block("", 1)
        elif event == "end":
            pieces.append({"br": "\n", "td": "; ", "th": "; "}.get(element.tag, ""))
        pieces.append((element.text if event == "start" else element.tail) or "")
