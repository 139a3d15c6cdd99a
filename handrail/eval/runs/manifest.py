"""The fifth stage: an in-toto statement of the run in a DSSE envelope, and its verification.

Verifying needs none of the machine-learning packages.
"""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import rfc8785
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from handrail.digests import digest_file, digest_value
from handrail.errors import InputError
from handrail.eval.runs import signatures
from handrail.eval.runs.folder import MANIFEST, Run, Stage
from handrail.files import write_atomically

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:handrail:eval-run:v1"

MAX_MANIFEST_BYTES = 16 * 2**20
_MAX_SIGNATURES = 16


def _from_base64(written: Any) -> bytes:
    """DSSE allows either alphabet."""
    return base64.b64decode(str(written).replace("-", "+").replace("_", "/"), validate=True)


_Decoded = Annotated[bytes, BeforeValidator(_from_base64)]


class _Signature(BaseModel):
    sig: _Decoded


class _Envelope(BaseModel):
    payload_type: Literal["application/vnd.in-toto+json"] = Field(alias="payloadType")
    payload: _Decoded
    signatures: list[_Signature] = Field(max_length=_MAX_SIGNATURES)


class _Digest(BaseModel):
    sha256: str


class _Subject(BaseModel):
    name: str
    digest: _Digest


class _Statement(BaseModel):
    kind: Literal["https://in-toto.io/Statement/v1"] = Field(alias="_type")
    predicate_type: Literal["urn:handrail:eval-run:v1"] = Field(alias="predicateType")
    subject: list[_Subject]


@dataclass(frozen=True)
class Finding:
    faults: list[str]
    files: int = 0
    key: str = ""


def sign_run(run: Run, key: signatures.Private) -> None:
    records = run.finished(Stage.AGGREGATE)
    files = {x.record: digest_file(run / x.record) for x in records}
    files |= {name: x for each in records.values() for name, x in (each.outputs or {}).items()}
    if strays := sorted(_names_in(run.root) - {*files, MANIFEST}):
        raise InputError(f"{run / strays[0]} is no part of the run. Move it, and sign again.")
    stages = [
        {"name": stage, **x.model_dump(), "settings_sha256": digest_value(x.settings)}
        for stage, x in records.items()
    ]
    statement: dict[str, Any] = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": name, "digest": {"sha256": x}} for name, x in sorted(files.items())],
        "predicateType": PREDICATE_TYPE,
        "predicate": {"stages": stages},
    }
    payload = rfc8785.dumps(statement)
    signature = base64.b64encode(signatures.sign(key, _to_sign(payload))).decode()
    envelope: dict[str, Any] = {
        "payloadType": PAYLOAD_TYPE,
        "payload": base64.b64encode(payload).decode(),
        "signatures": [{"keyid": signatures.key_id(key.public_key()), "sig": signature}],
    }
    write_atomically(run / MANIFEST, rfc8785.dumps(envelope))


def verify_run(run: Run, keys: Sequence[signatures.Public]) -> Finding:
    if not run.root.is_dir():
        raise InputError(f"{run.root}: there is no such folder.")
    # 1. The envelope is there, and well formed.
    path = run / MANIFEST
    if not path.is_file():
        return Finding([f"missing: {MANIFEST}"])
    with path.open("rb") as file:
        try:
            envelope = _Envelope.model_validate_json(file.read(MAX_MANIFEST_BYTES))
        except ValidationError:
            return Finding([f"{MANIFEST} is no DSSE envelope of an in-toto statement"])
    # 2. A trusted key signed it. Only then is the payload read.
    message = _to_sign(envelope.payload)
    signers = (k for k in keys for x in envelope.signatures if signatures.signed(k, message, x.sig))
    if not (signer := next(signers, None)):
        return Finding([f"{MANIFEST} was changed, or was not signed with this key"])
    try:
        statement = _Statement.model_validate_json(envelope.payload)
    except ValidationError:
        return Finding([f"{MANIFEST} is about no run that this release knows"])
    # 3. The folder holds the files that it names, as they were, and no others.
    listed = {each.name: each.digest.sha256 for each in statement.subject}
    present = _names_in(run.root) - {MANIFEST}
    faults = [f"missing: {name}" for name in sorted(set(listed) - present)]
    faults += [f"added: {name}" for name in sorted(present - set(listed))]
    for name in sorted(present & set(listed)):
        is_file = (run / name).is_file() and not (run / name).is_symlink()
        if not is_file or digest_file(run / name) != listed[name]:
            faults.append(f"changed: {name}")
    return Finding(faults, len(listed), signatures.key_id(signer))


def _to_sign(payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return f"DSSEv1 {len(PAYLOAD_TYPE)} {PAYLOAD_TYPE} {len(payload)} ".encode() + payload


def _names_in(root: Path) -> set[str]:
    """A run has no subfolders, so one that is found is itself what was added."""
    return {each.name for each in os.scandir(root)}
