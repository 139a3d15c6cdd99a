"""The Merkle tree of RFC 9162, section 2.1, over the records' hashes."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence

HASH_BYTES = 32


class Frontier:
    """The roots of the tree's full subtrees, which is all that appending needs."""

    def __init__(self, size: int = 0, packed: bytes = b"") -> None:
        self.size = size
        self._roots = [packed[x : x + HASH_BYTES] for x in range(0, len(packed), HASH_BYTES)]

    def add(self, leaf: bytes) -> None:
        carry = self.size
        while carry & 1:
            leaf = _node(self._roots.pop(), leaf)
            carry >>= 1
        self._roots.append(leaf)
        self.size += 1

    def root(self) -> bytes:
        *earlier, root = self._roots or [hashlib.sha256().digest()]
        for left in reversed(earlier):
            root = _node(left, root)
        return root

    def pack(self) -> bytes:
        return b"".join(self._roots)


def inclusion_paths(
    leaves: Iterator[bytes], size: int, wanted: Sequence[int]
) -> dict[int, list[bytes]]:
    """For leaves at ascending places, in one pass."""
    paths: dict[int, list[bytes]] = {place: [] for place in wanted}

    def subtree(start: int, end: int) -> bytes:
        if end - start == 1:
            return next(leaves)
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        left, right = subtree(start, middle), subtree(middle, end)
        for place in wanted[bisect_left(wanted, start) : bisect_left(wanted, end)]:
            paths[place].append(right if place < middle else left)
        return _node(left, right)

    subtree(0, size)
    return paths


def root_from_path(leaf: bytes, index: int, size: int, path: Sequence[bytes]) -> bytes | None:
    """Section 2.1.3.2. None if the path has the wrong length for this place."""
    if not 0 <= index < size:
        return None
    last, root = size - 1, leaf
    for sibling in path:
        if last == 0:
            return None
        if index & 1 or index == last:
            root = _node(sibling, root)
            while index and not index & 1:
                index, last = index >> 1, last >> 1
        else:
            root = _node(root, sibling)
        index, last = index >> 1, last >> 1
    return root if last == 0 else None


def _node(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()
