"""The lines of an export or a disclosure, and the files that a reviewer keeps."""

import codecs
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import rfc8785

from handrail.audit.checkpoint import Checkpoint
from handrail.audit.keys import PublicKey
from handrail.audit.record import Hash, Record, record_hash
from handrail.errors import InputError
from handrail.frozen import Frozen

MAX_LINE_CHARACTERS = 2**21
MAX_KEPT_CHECKPOINTS = 10_000

_SAFE_INTEGER = 2**53 - 1


class Disclosed(Frozen):
    """What a turn's commitment was made of."""

    salt: Hash
    content: str


class _Proof(Frozen):
    path: list[Hash]


@dataclass(frozen=True, slots=True)
class Entry:
    record: Record
    claimed: object
    computed: str
    """The record's hash as the line gives it, and as it really is."""
    disclosed: Disclosed | None = None
    proof: list[str] | None = None


Item: TypeAlias = Entry | Checkpoint | None
"""None stands for a line that is neither."""


def record_line(
    canonical: bytes, digest: str, disclosed: Disclosed | None, proof: Sequence[bytes] | None = None
) -> bytes:
    fields = json.loads(canonical) | {"hash": digest}
    if disclosed:
        fields["disclosed"] = disclosed.model_dump()
    if proof is not None:
        fields["proof"] = [each.hex() for each in proof]
    return _canonical(fields)


def parse_line(line: str) -> Item:
    """Spacing and the order of keys do not matter. A key that stands twice does."""
    try:
        fields = _DECODER.decode(line)
        if "signature" in fields:
            return Checkpoint.model_validate(fields, strict=True)
        claimed = fields.pop("hash")
        disclosed = Disclosed(**fields.pop("disclosed")) if "disclosed" in fields else None
        proof = _Proof(path=fields.pop("proof")).path if "proof" in fields else None
        record = Record.model_validate(fields, strict=True)
        return Entry(record, claimed, record_hash(_canonical(fields)), disclosed, proof)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def parse_stored(canonical: bytes, claimed: object) -> Item:
    """A record from the database, where it must stand in its canonical form."""
    try:
        fields = _DECODER.decode(canonical.decode())
        record = Record.model_validate(fields, strict=True)
        is_canonical = _canonical(fields) == canonical
    except (ValueError, RecursionError):
        return None
    return Entry(record, claimed, record_hash(canonical)) if is_canonical else None


def read_items(stream: io.BufferedReader) -> Iterator[Item]:
    return (None if line is None else parse_line(line) for line in _lines(stream))


def read_checkpoints(path: Path) -> list[Checkpoint]:
    """One a line, or a single one spread over several."""
    text = _small_text(path, MAX_KEPT_CHECKPOINTS * 500)
    whole = parse_line(text)
    items = [whole] if whole else [parse_line(x) for x in text.splitlines() if x.strip()]
    checkpoints = [item for item in items if isinstance(item, Checkpoint)]
    if not checkpoints or len(checkpoints) < len(items):
        raise InputError(f"{path} must hold only what `handrail audit checkpoint` prints.")
    return checkpoints


def read_key(path: Path) -> PublicKey:
    try:
        return PublicKey.parse(_small_text(path, 1000).strip())
    except ValueError:
        raise InputError(f"{path} must hold only what `handrail audit key` prints.") from None


def _small_text(path: Path, limit: int) -> str:
    with path.open("rb") as stream:
        text = _decoded(stream).read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path} may have at most {limit:,} characters.")
    return text.replace("\ufeff", "")


def _lines(stream: io.BufferedReader) -> Iterator[str | None]:
    text = _decoded(stream)
    while line := text.readline(MAX_LINE_CHARACTERS + 1):
        if len(line) > MAX_LINE_CHARACTERS:
            yield None
        elif line := line.strip(" \t\n\ufeff"):
            yield line


def _decoded(stream: io.BufferedReader) -> io.TextIOWrapper:
    """Windows PowerShell saves a command's output as UTF-16."""
    is_wide = stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return io.TextIOWrapper(stream, "utf-16" if is_wide else "utf-8", errors="replace")


def _canonical(fields: dict[str, Any]) -> bytes:
    """For ASCII with no fractions, the standard library gives RFC 8785 many times as fast."""
    written = _ENCODER.encode(fields)
    return written.encode() if written.isascii() else rfc8785.dumps(fields)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    return fields if len(fields) == len(pairs) else _refuse("a key stands twice")


def _integer(written: str) -> int:
    number = int(written)
    return number if abs(number) <= _SAFE_INTEGER and written != "-0" else _refuse(written)


def _refuse(written: str) -> NoReturn:
    raise ValueError(written)


_ENCODER = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=_integer, parse_float=_refuse, parse_constant=_refuse
)
