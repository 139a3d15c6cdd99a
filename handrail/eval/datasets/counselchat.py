"""CounselChat: real questions, with a row for each therapist's answer."""

import html
import re
from collections import defaultdict
from pathlib import Path

from handrail import text
from handrail.digests import digest_value
from handrail.errors import InputError
from handrail.eval.case import Case
from handrail.eval.cells import keyword
from handrail.tables import Row, read_rows

_HIDDEN = re.compile(r"(?is)<(script|style)\b.*?</\1>|<!--.*?-->")
_BLOCK = re.compile(r"(?i)</?(p|br|div|li|ul|ol|h\d|blockquote|tr|td)\b[^<>]*>")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def answers(files: list[Path]) -> list[Case]:
    """A case for each row, which is how the retrieval baselines were published."""
    rows = (
        row
        for file in files
        for row in read_rows(file, ("questionid", "questiontext", "answertext"))
    )
    cases, seen = [], defaultdict[str, int](int)
    for case in filter(None, map(_case, rows)):
        seen[case.id] += 1
        cases.append(case.but(id=f"{case.id}.{seen[case.id]}"))
    trained = {x.references for x in cases if x.split == "train" and x.references}
    return [
        x.but(leaked=x.references in trained) if x.split not in (None, "train") else x
        for x in cases
    ]


def questions(files: list[Path]) -> list[Case]:
    """A case for each question. One that stands twice, under whatever ids, counts once."""
    asked: defaultdict[str, list[Case]] = defaultdict(list)
    for each in answers(files):
        asked[each.client].append(each)
    cases = []
    for rows in asked.values():
        ranked = sorted(rows, key=lambda row: -row.votes)
        references = {tuple(text.words(x)[:20]): x for row in ranked[::-1] for x in row.references}
        cases.append(
            rows[0].but(
                id=rows[0].id.removesuffix(".1"),
                references=tuple(reversed(references.values())),
                votes=ranked[0].votes,
                leaked=None,
            )
        )
    return cases


def _case(row: Row) -> Case | None:
    fields = {name: str(value) for name, value in row.fields.items()}
    parts = (_plain(fields.get(name, "")) for name in ("questiontitle", "questiontext"))
    message, answer = " ".join(dict.fromkeys(parts)).strip(), _plain(fields.get("answertext", ""))
    if not message:
        return None
    if "questionid" not in fields:
        raise InputError(f"{row.where}: questionID is empty.")
    topics = (fields.get("topic") or fields.get("topics", "")).lower().split(",")
    known = {
        "id": keyword(fields["questionid"]),
        "client": digest_value(text.words(message))[:12],
        "language": "en",
        "message": message,
        "references": [answer] if answer else [],
        "split": keyword(fields.get("split", "")) or None,
        "topics": ["-".join(re.findall(r"\w+", x)) for x in topics if x.strip()],
        "votes": fields.get("upvotes", 0),
    }
    return Row(row.where, known).parse(Case)


def _plain(marked_up: str) -> str:
    stripped = _TAG.sub("", _BLOCK.sub(" ", _HIDDEN.sub("", marked_up)))
    return " ".join(html.unescape(stripped).split())
