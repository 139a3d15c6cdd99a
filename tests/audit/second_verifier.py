"""A verifier written from docs/audit-format.md alone. It shares no code with handrail."""

import base64
import hashlib
import json
import re
from datetime import datetime

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

COMMON = {"version": int, "kind": str, "time": str}
RECORD = COMMON | {"index": int, "previous": str, "body": dict}
CHECKPOINT = COMMON | {"key": str, "size": int, "root": str, "after": int, "signature": str}
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)


class InvalidLogError(Exception):
    """The export, or a kept checkpoint, does not hold."""


def verify(raw, key=None, kept=()):
    """Return the number of records in an export, or raise InvalidLogError."""
    try:
        return check_export(raw, key, kept)
    except (InvalidSignature, ValueError, TypeError, KeyError, RecursionError) as error:
        raise InvalidLogError(repr(error)) from error


def check_export(raw, key, kept):
    leaves, keys, covered = [], [], 0  # keys[n] is the key in force once record n is read
    for line in read(raw):
        require(type(line) is dict, "a line is not an object")
        if "signature" in line:
            check_checkpoint(line, leaves, keys)
            require(line["size"] == len(leaves) and line["after"] == covered, "step 7: size")
            covered = line["size"]
        else:
            leaves.append(check_record(line, leaves))
            keys.append(next_key(line, keys))
    for text in kept:
        (checkpoint,) = read(text)
        check_checkpoint(checkpoint, leaves, keys)
    require(0 < covered == len(leaves), "step 10: the last line is not a checkpoint")
    require(key is None or key in keys, "step 10: no record names the given key")
    return len(leaves)


def check_record(line, leaves):
    record = {name: value for name, value in line.items() if name not in ("hash", "disclosed")}
    check_form(record, RECORD)
    leaf = sha256(b"\0" + rfc8785.dumps(record))
    require(line["hash"] == leaf.hex(), "step 2: hash")
    require(record["index"] == len(leaves), "step 3: index")
    require(record["previous"] == (leaves[-1].hex() if leaves else "0" * 64), "step 4: previous")
    if "disclosed" in line:
        disclosed = line["disclosed"]
        require(record["kind"] == "turn", "step 1: only a turn may be disclosed")
        check_fields(disclosed, {"salt": str, "content": str})
        commitment = sha256(unhex(disclosed["salt"], 32) + disclosed["content"].encode())
        require(record["body"]["commitment"] == commitment.hex(), "step 6: commitment")
    return leaf


def next_key(record, keys):
    if record["kind"] != "key":
        require(keys, "step 5: record 0 is not a key")
        return keys[-1]
    body = record["body"]
    parse_key(body["key"])
    if keys:
        statement = ["handrail key rotation v1", body["key"], record["previous"]]
        check_signature(keys[-1], body["endorsement"], statement)
    return body["key"]


def check_checkpoint(checkpoint, leaves, keys):
    check_form(checkpoint, CHECKPOINT)
    key, size, after, time = (checkpoint[name] for name in ("key", "size", "after", "time"))
    require(checkpoint["kind"] == "checkpoint", "not a checkpoint")
    require(0 <= after < size <= len(leaves), "step 7 or 9: size")
    require(key == keys[size - 1], "step 8: not the key in force")
    root = tree_root(leaves[:size])
    require(checkpoint["root"] == root.hex(), "step 8: root")
    origin = key.partition("+")[0]
    statement = [origin, size, base64.b64encode(root).decode(), f"after {after}", f"time {time}"]
    check_signature(key, checkpoint["signature"], statement)


def tree_root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    left = 1 << ((len(leaves) - 1).bit_length() - 1)
    return sha256(b"\1" + tree_root(leaves[:left]) + tree_root(leaves[left:]))


def check_signature(key, signature, lines):
    parse_key(key).verify(unhex(signature, 64), "".join(f"{line}\n" for line in lines).encode())


def parse_key(written):
    require(type(written) is str, "a key is not a string")
    origin, identifier, encoded = written.split("+", 2)
    data = base64.b64decode(encoded)
    require(re.fullmatch(r"[!-~]{1,100}", origin), "a key's origin")
    require(base64.b64encode(data).decode() == encoded and data[:1] == b"\1", "a key's encoding")
    require(identifier == sha256(f"{origin}\n".encode() + data)[:4].hex(), "a key's ID")
    return Ed25519PublicKey.from_public_bytes(data[1:])


def read(raw):
    for line in re.split(r"\r\n|\r|\n", str(raw, "utf-8-sig")):
        require(len(line) <= 2_097_152, "a line is too long")
        if line.strip(" \t"):
            yield json.loads(
                line,
                object_pairs_hook=unique,
                parse_int=integer,
                parse_float=integer,
                parse_constant=integer,
            )


def unique(pairs):
    require(len(dict(pairs)) == len(pairs), "a key stands twice in an object")
    return dict(pairs)


def integer(text):
    require(re.fullmatch(r"0|-?[1-9][0-9]*", text) and abs(int(text)) < 2**53, "a bad number")
    return int(text)


def check_form(value, fields):
    check_fields(value, fields)
    require(value["version"] == 1, "version")
    require(TIME.fullmatch(value["time"]) and datetime.fromisoformat(value["time"]), "time")


def check_fields(value, fields):
    require(type(value) is dict, "not an object")
    # Exact types, so that true cannot stand for 1.
    require({name: type(item) for name, item in value.items()} == fields, "wrong fields or types")


def unhex(text, size):
    require(re.fullmatch("[0-9a-f]*", text) and len(text) == 2 * size, "bad hex")
    return bytes.fromhex(text)


def sha256(data):
    return hashlib.sha256(data).digest()


def require(condition, reason):
    if not condition:
        raise InvalidLogError(reason)
