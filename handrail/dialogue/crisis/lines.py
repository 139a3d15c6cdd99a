"""Crisis lines by region: the shipped table, and an operator's own."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StringConstraints

from handrail.digests import digest_value
from handrail.errors import InputError
from handrail.frozen import Frozen
from handrail.tables import Row, read_rows

ANYWHERE = "INTL"
_SHIPPED = Path(__file__).with_name("lines.tsv")


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


class LineKind(StrEnum):
    EMERGENCY = "emergency"
    SUICIDE = "suicide"
    TEXT = "text"
    ABUSE = "abuse"
    CHILD = "child"
    SUBSTANCE = "substance"
    POISON = "poison"
    EATING = "eating"


class Channel(StrEnum):
    CALL = "call"
    TEXT = "text"
    WEB = "web"


class CrisisLine(Frozen):
    region: Annotated[str, StringConstraints(pattern="(?i)^([a-z]{2}|intl)$", to_upper=True)]
    kind: Annotated[LineKind, BeforeValidator(_lower)]
    name: str = Field(max_length=120)
    contact: str = Field(max_length=120)
    channel: Annotated[Channel, BeforeValidator(_lower)] = Channel.CALL
    keyword: str = Field("", max_length=40)
    always_open: bool = False
    names: dict[str, str] = {}
    """By language, from columns such as `name_zh`."""

    def name_in(self, language: str) -> str:
        return self.names.get(language, self.name)


class Directory:
    def __init__(self, lines: Iterable[CrisisLine]) -> None:
        self._lines = list(lines)
        self.regions = sorted({line.region for line in self._lines} - {ANYWHERE})
        self.fingerprint = digest_value([line.model_dump(mode="json") for line in self._lines])

    @classmethod
    def load(cls, override: Path | None = None) -> Self:
        """The operator's rows replace the shipped ones of the same region and kind."""
        own = _read(override) if override else []
        replaced = {(line.region, line.kind) for line in own}
        return cls([*own, *(x for x in _read(_SHIPPED) if (x.region, x.kind) not in replaced)])

    def find(self, region: str | None, kind: LineKind) -> list[CrisisLine]:
        """Best first. An unknown region has only the worldwide directory."""
        region = region if region in self.regions else ANYWHERE
        return [line for line in self._lines if (line.region, line.kind) == (region, kind)]


def _read(path: Path) -> list[CrisisLine]:
    lines = []
    for row in read_rows(path, ("region", "kind", "name", "contact")):
        names = {key[5:]: name for key, name in row.fields.items() if key.startswith("name_")}
        lines.append(Row(row.where, row.fields | {"names": names}).parse(CrisisLine))
    if not lines:
        raise InputError(f"{path}: holds no crisis lines.")
    return lines
