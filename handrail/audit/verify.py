"""Checks a log line by line, in constant memory. The steps are those of docs/audit-format.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from handrail.audit.checkpoint import Checkpoint
from handrail.audit.faults import BrokenChainError, Fault
from handrail.audit.keys import PublicKey, endorsement
from handrail.audit.lines import Entry, Item
from handrail.audit.merkle import Frontier, root_from_path
from handrail.audit.record import GENESIS, Kind, Record, commitment
from handrail.frozen import Frozen


@dataclass(frozen=True)
class Trust:
    """What the reviewer brings, which did not come with the log."""

    key: PublicKey | None = None
    checkpoints: tuple[Checkpoint, ...] = ()


class Finding(Frozen):
    records: int
    turns: int
    disclosed: int
    """Turns whose text came with them, and matched."""
    signed: int
    """How many records are under a checkpoint."""
    key: str
    root: str | None
    not_established: tuple[str, ...]
    proved: tuple[str, ...] = ()
    """A disclosure's records as INDEX:HASH, without those that name keys."""


class Verifier:
    """Run through `whole` or `partial`, and then ask for the `finding`."""

    def __init__(self, trust: Trust) -> None:
        self._trust = trust
        self._key: PublicKey | None = None
        self._key_is_trusted = trust.key is None
        self._signed_when_trusted = False
        self._last: Checkpoint | None = None
        self._records = self._turns = self._disclosed = 0
        self._is_partial = False
        self._proved: list[str] = []
        self._kept: dict[int, list[Checkpoint]] = defaultdict(list)
        for kept in trust.checkpoints:
            self._kept[kept.size].append(kept)

    def whole(self, items: Iterable[Item], open_ended: bool = False) -> Iterator[Record]:
        """Only a live log is `open_ended`: it may go on after its last checkpoint."""
        tree, previous, kept_so_far = Frontier(), GENESIS, 0
        lines = iter(items)
        for item in lines:
            if isinstance(item, Checkpoint):
                if not tree.size and getattr(next(lines, None), "proof", None) is not None:
                    raise BrokenChainError(0, Fault.PARTIAL)
                self._check_checkpoint(item, tree)
                continue
            # Steps 1 to 4: a record, with its own hash, in its place, after the one it names.
            entry = _intact(item, tree.size)
            if entry.record.index != tree.size or entry.proof is not None:
                raise BrokenChainError(tree.size, Fault.MISPLACED)
            if entry.record.previous != previous:
                raise BrokenChainError(tree.size, Fault.UNLINKED)
            self._take(entry)
            previous = entry.computed
            tree.add(bytes.fromhex(previous))
            # Step 9: the log that the reviewer saw before is the start of this one.
            for kept in self._kept.pop(tree.size, ()):
                if not kept.is_authentic:
                    raise BrokenChainError(kept_so_far, Fault.BAD_SIGNATURE)
                if kept.signer != self._key or kept.root != tree.root().hex():
                    raise BrokenChainError(kept_so_far, Fault.FORKED)
                kept_so_far = tree.size
            yield entry.record
        # Step 10: nothing is missing from the end, and the end is signed.
        if self._kept:
            raise BrokenChainError(tree.size, Fault.TRUNCATED)
        if not self._last or (self._last.size < tree.size and not open_ended):
            fault = Fault.UNSIGNED if tree.size else Fault.MISPLACED
            raise BrokenChainError(self._last.size if self._last else 0, fault)
        if not self._signed_when_trusted:
            raise BrokenChainError(0, Fault.WRONG_KEY)

    def partial(self, items: Iterable[Item]) -> Iterator[Record]:
        """A checkpoint, and then some of its records, each with its inclusion proof."""
        self._is_partial, lines, index = True, iter(items), -1
        checkpoint = next(lines, None)
        if not isinstance(checkpoint, Checkpoint):
            raise BrokenChainError(0, Fault.UNPROVED)
        for item in lines:
            entry = _intact(None if isinstance(item, Checkpoint) else item, index + 1)
            if entry.record.index <= index:
                raise BrokenChainError(entry.record.index, Fault.MISPLACED)
            index, path = entry.record.index, [bytes.fromhex(x) for x in entry.proof or ()]
            root = root_from_path(bytes.fromhex(entry.computed), index, checkpoint.size, path)
            if root is None or root.hex() != checkpoint.root:
                raise BrokenChainError(index, Fault.UNPROVED)
            self._take(entry)
            self._proved += [] if entry.record.kind == Kind.KEY else [f"{index}:{entry.computed}"]
            yield entry.record
        if checkpoint.signer != self._key or not checkpoint.is_authentic:
            raise BrokenChainError(0, Fault.BAD_SIGNATURE)
        if not self._key_is_trusted:
            raise BrokenChainError(0, Fault.WRONG_KEY)
        if any(kept != checkpoint for kept in self._trust.checkpoints):
            raise BrokenChainError(0, Fault.OTHER_CHECKPOINT)
        self._last = checkpoint

    def finding(self) -> Finding:
        assert self._last
        signed = self._records if self._is_partial else self._last.size
        return Finding(
            records=self._records,
            turns=self._turns,
            disclosed=self._disclosed,
            signed=signed,
            key=str(self._key),
            root=self._last.root,
            proved=tuple(self._proved),
            not_established=tuple(self._doubts(signed)),
        )

    def _take(self, entry: Entry) -> None:
        record = entry.record
        # Step 5: the first record names the key, and each later key is endorsed by the last.
        if record.kind == Kind.KEY or self._key is None:
            self._key = _next_key(record, self._key)
            self._key_is_trusted = self._key_is_trusted or self._key == self._trust.key
        # Step 6: text that comes with a turn is what the turn committed to.
        if entry.disclosed:
            content = entry.disclosed.content.encode(errors="surrogatepass")
            made = commitment(bytes.fromhex(entry.disclosed.salt), content)
            if made != record.body.get("commitment"):
                raise BrokenChainError(record.index, Fault.CONTENT_ALTERED)
            self._disclosed += 1
        self._records += 1
        self._turns += record.kind == Kind.TURN

    def _check_checkpoint(self, checkpoint: Checkpoint, tree: Frontier) -> None:
        first = self._last.size if self._last else 0
        # Step 7: it stands straight after its last record, and follows the checkpoint before.
        if checkpoint.size > tree.size:
            raise BrokenChainError(tree.size, Fault.MISPLACED)
        if checkpoint.size < tree.size or checkpoint.after != first or first == tree.size:
            raise BrokenChainError(first, Fault.CHECKPOINT_MISPLACED)
        # Step 8: the key in force signed it, and it signs these very records.
        if checkpoint.signer != self._key or not checkpoint.is_authentic:
            raise BrokenChainError(first, Fault.BAD_SIGNATURE)
        if checkpoint.root != tree.root().hex():
            raise BrokenChainError(first, Fault.REWRITTEN)
        self._last, self._signed_when_trusted = checkpoint, self._key_is_trusted

    def _doubts(self, signed: int) -> Iterator[str]:
        kept = max((each.size for each in self._trust.checkpoints), default=0)
        if not self._trust.key and not kept:
            yield "whose log this is: the key was taken from the log itself (give --key)"
        if signed < self._records:
            yield f"that records {signed} to {self._records - 1} stand: no checkpoint covers them"
        if self._is_partial:
            yield "that no record of the session was left out, or anything about the others"
        elif not kept:
            yield "that the key's holder did not cut or rewrite the log (give --checkpoint)"
        else:
            yield (
                f"that what follows record {kept - 1}, where your checkpoint ends, "
                "was not cut short or rewritten by the key's holder"
            )


def _intact(item: Entry | None, place: int) -> Entry:
    if item is None:
        raise BrokenChainError(place, Fault.MALFORMED)
    if item.claimed != item.computed:
        raise BrokenChainError(place if item.proof is None else item.record.index, Fault.ALTERED)
    return item


def _next_key(record: Record, old: PublicKey | None) -> PublicKey:
    try:
        new = PublicKey.parse(record.body.get("key") if record.kind == Kind.KEY else None)
    except ValueError:
        raise BrokenChainError(record.index, Fault.NO_KEY) from None
    if old is None:
        if record.index:
            raise BrokenChainError(0, Fault.NO_KEY)
    elif not old.signed(endorsement(new, record.previous), record.body.get("endorsement")):
        raise BrokenChainError(record.index, Fault.UNENDORSED)
    return new
