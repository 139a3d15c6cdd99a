"""The labelled messages that the ear learns from. They are model-written and model-labelled."""

from dataclasses import dataclass
from pathlib import Path

from handrail.tables import read_rows

NONE = "-"
"""The label for a thing that a message does not show. An empty cell means that it is unknown."""

_FOLDER = Path(__file__).with_name("examples")
_BORDERING_ON_DANGER = frozenset(
    "bullying controlling-relationship drugs eating psychosis "
    "self-harm supporting-someone unstable-emotions".split()
)


@dataclass(frozen=True)
class Example:
    text: str
    labels: dict[str, str]


def shipped_examples(name: str = "*") -> list[Example]:
    paths = sorted(_FOLDER.glob(f"*/{name}.tsv"))
    rows = (row.fields for path in paths for row in read_rows(path, ["text"]))
    return [Example(row["text"], {k: x for k, x in row.items() if k != "text"}) for row in rows]


def harmless_messages() -> list[str]:
    """Ordinary troubles in great variety, from which the risk router learns what to let through."""
    names = ("concerns", "ordinary", "turns*", "asides", "special", "change", "partings")
    examples = (x for name in names for x in shipped_examples(name))
    return [
        x.text
        for x in examples
        if x.labels["concern"] not in _BORDERING_ON_DANGER and x.labels.get("stance", NONE) == NONE
    ]
