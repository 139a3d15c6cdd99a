"""Builds logs as anyone who holds a signing key could, honestly or not."""

import io
from collections import deque

from handrail.audit.checkpoint import Checkpoint
from handrail.audit.keys import SigningKey, endorsement
from handrail.audit.lines import Disclosed, read_items, record_line
from handrail.audit.merkle import Frontier, inclusion_paths
from handrail.audit.record import GENESIS, Record, commitment, record_hash
from handrail.audit.verify import Trust, Verifier

TIME = "2026-01-31T09:30:00.000Z"
SALT, CONTENT = bytes(32), '{"message":"你好"}'


def signing_key(number, origin="example.org/log"):
    return SigningKey(origin, bytes([number]) * 32)


class Log:
    def __init__(self, key):
        self.key, self.tree, self.last = key, Frontier(), None
        self.lines, self.records = [], []
        self.add("key", {"key": str(key.public)})

    @property
    def head(self):
        return self.records[-1][1] if self.records else GENESIS

    def add(self, kind, body, disclosed=None):
        canonical = Record(
            version=1, index=self.tree.size, previous=self.head, time=TIME, kind=kind, body=body
        ).canonical()
        digest = record_hash(canonical)
        self.tree.add(bytes.fromhex(digest))
        self.records.append((canonical, digest))
        self.lines.append(record_line(canonical, digest, disclosed))
        return self

    def turn(self, number, route="dialogue", with_text=False):
        body = {"turn": number, "route": route, "commitment": commitment(SALT, CONTENT.encode())}
        return self.add(
            "turn", body, Disclosed(salt=SALT.hex(), content=CONTENT) if with_text else None
        )

    def sign(self):
        self.last = Checkpoint.sign(self.key, self.tree, self.last.size if self.last else 0, TIME)
        self.lines.append(self.last.line())
        return self

    def rotate(self, new, endorser=None):
        signature = (endorser or self.key).sign(endorsement(new.public, self.head))
        self.key = new
        return self.add("key", {"key": str(new.public), "endorsement": signature})

    def disclosure(self, wanted):
        leaves = (bytes.fromhex(digest) for _, digest in self.records)
        paths = inclusion_paths(leaves, self.tree.size, wanted)
        return [self.last.line(), *(record_line(*self.records[x], None, paths[x]) for x in wanted)]


def example():
    """The test vector of docs/audit-format.md."""
    return Log(signing_key(1)).turn(1, with_text=True).sign().rotate(signing_key(2)).sign()


def joined(lines):
    return b"".join(line + b"\n" for line in lines)


def check(raw, key=None, kept=(), partial=False):
    verifier = Verifier(Trust(key, tuple(kept)))
    items = read_items(io.BufferedReader(io.BytesIO(raw)))
    deque((verifier.partial if partial else verifier.whole)(items), maxlen=0)
    return verifier.finding()
