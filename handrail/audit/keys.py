"""Ed25519 keys, written as the verifier keys of C2SP signed notes."""

import base64
import hashlib
import re
from dataclasses import dataclass
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

_ED25519 = b"\x01"
_WRITTEN = re.compile(r"([!-*,-~]{1,100})\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})")


@dataclass(frozen=True)
class PublicKey:
    origin: str
    """The name of the log, which stays when its key is rotated."""
    raw: bytes

    @classmethod
    def parse(cls, written: object) -> Self:
        """Raises `ValueError` for anything but the one way to write a key."""
        if isinstance(written, str) and (found := _WRITTEN.fullmatch(written)):
            key = cls(found[1], base64.b64decode(found[2])[1:])
            if str(key) == written:
                return key
        raise ValueError("not a public key")

    @property
    def id(self) -> bytes:
        return hashlib.sha256(f"{self.origin}\n".encode() + _ED25519 + self.raw).digest()[:4]

    def signed(self, message: str, signature: object) -> bool:
        if not isinstance(signature, str) or not re.fullmatch("[0-9a-f]{128}", signature):
            return False
        try:
            key = Ed25519PublicKey.from_public_bytes(self.raw)
            key.verify(bytes.fromhex(signature), message.encode())
        except (InvalidSignature, ValueError):
            return False
        return True

    def __str__(self) -> str:
        return f"{self.origin}+{self.id.hex()}+{base64.b64encode(_ED25519 + self.raw).decode()}"


class SigningKey:
    def __init__(self, origin: str, secret: bytes | None = None) -> None:
        """With no secret, a new key."""
        self._key = (
            Ed25519PrivateKey.from_private_bytes(secret) if secret else Ed25519PrivateKey.generate()
        )
        self.public = PublicKey(origin, self._key.public_key().public_bytes_raw())

    @property
    def secret(self) -> bytes:
        return self._key.private_bytes_raw()

    def sign(self, message: str) -> str:
        return self._key.sign(message.encode()).hex()


def endorsement(new: PublicKey, previous: str) -> str:
    """What the old key signs at a rotation. `previous` ties it to one place in one chain."""
    return f"handrail key rotation v1\n{new}\n{previous}\n"
