"""A period's counts, taken from verified records alone, so that a reviewer can repeat them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date

from jinja2 import Environment, PackageLoader, StrictUndefined

from handrail.audit.record import Kind, Record
from handrail.audit.verify import Finding
from handrail.spreadsheets import as_csv

MEASURES = {
    "sessions": "Sessions with a first turn",
    "turns": "Turns",
    "ai_disclosures": "Replies that said they are from an AI",
    "crisis_turns": "Turns on the crisis route",
    "clarify_turns": "Turns that asked about danger",
    "crisis_referrals": "Replies that referred to crisis services",
    "escalations": "Escalations raised",
    "acknowledgements": "Escalations acknowledged",
    "erasures": "Sessions erased",
    "accesses": "Looks by reviewers or the operator",
}
_BY_KIND: dict[str, str] = {
    Kind.TURN: "turns",
    Kind.ESCALATION: "escalations",
    Kind.ACKNOWLEDGEMENT: "acknowledgements",
    Kind.ERASURE: "erasures",
    Kind.ACCESS: "accesses",
}


@dataclass
class Use:
    first: str
    last: str
    turns: int = 0


@dataclass
class Report:
    since: date | None
    until: date | None
    """Both days count, in UTC."""
    months: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    versions: dict[tuple[str, str], Use] = field(default_factory=dict)
    """By part, such as the model, and its version or hash."""

    def count(self, records: Iterable[Record]) -> None:
        since, until = str(self.since or date.min), str(self.until or date.max)
        for record in (x for x in records if since <= x.time[:10] <= until):
            self.months[record.time[:7]].update(_measures(record))
            parts = record.body.get("provenance") if record.kind == Kind.TURN else None
            for part, version in parts.items() if isinstance(parts, dict) else ():
                use = self.versions.setdefault((part, str(version)), Use(record.time, record.time))
                use.last, use.turns = record.time, use.turns + 1

    @property
    def totals(self) -> Counter[str]:
        return sum(self.months.values(), Counter())

    def counts_csv(self) -> bytes:
        periods = [*sorted(self.months.items()), ("total", self.totals)]
        return as_csv([["month", *MEASURES], *([k, *(x[m] for m in MEASURES)] for k, x in periods)])

    def versions_csv(self) -> bytes:
        rows = ([*key, x.first, x.last, x.turns] for key, x in sorted(self.versions.items()))
        return as_csv([["part", "version", "first_turn", "last_turn", "turns"], *rows])

    def html(self, finding: Finding) -> bytes:
        environment = Environment(
            loader=PackageLoader("handrail.audit"), autoescape=True, undefined=StrictUndefined
        )
        page = environment.get_template("report.html")
        return page.render(report=self, finding=finding, measures=MEASURES).encode(errors="replace")


def _measures(record: Record) -> Iterator[str]:
    if record.kind in _BY_KIND:
        yield _BY_KIND[record.kind]
    if record.kind == Kind.TURN:
        shown = {
            "sessions": record.body.get("turn") == 1,
            "ai_disclosures": record.body.get("notice") is True,
            "crisis_referrals": record.body.get("referral") is True,
            "crisis_turns": record.body.get("route") == "crisis",
            "clarify_turns": record.body.get("route") == "clarify",
        }
        yield from (measure for measure, holds in shown.items() if holds)
