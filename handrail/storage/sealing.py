"""Encryption at rest. Each session has its own key, kept sealed under the home's storage key."""

import hashlib
import hmac
import os
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from handrail.errors import NotReadyError, StorageError
from handrail.files import write_atomically

_FORMAT = b"\x01"
_FILE_PREFIX = "handrail-storage-key-v1:"
_KEY_BYTES = 32
_NONCE_BYTES = 12


def token_hash(token: str) -> str:
    """Tokens are random and long, so a fast hash hides them."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class SealError(StorageError):
    def __init__(self) -> None:
        super().__init__(
            "Stored text cannot be decrypted: it was altered, or keys/storage.key belongs to "
            "another database. Restore both from the same backup."
        )


class Key:
    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self._cipher = AESGCM(secret)

    @classmethod
    def generate(cls) -> Self:
        return cls(os.urandom(_KEY_BYTES))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            secret = bytes.fromhex(path.read_text().removeprefix(_FILE_PREFIX))
        except (OSError, ValueError):
            secret = b""
        if len(secret) != _KEY_BYTES:
            raise NotReadyError(
                f"The key {path} is missing or damaged. Restore it from a backup: conversations "
                "cannot be read without it. To start afresh, move it and the database aside and "
                "run `handrail setup`."
            )
        return cls(secret)

    def save(self, path: Path) -> None:
        write_atomically(path, f"{_FILE_PREFIX}{self.secret.hex()}\n".encode())

    def seal(self, content: bytes, label: str) -> bytes:
        """`label` says where the content belongs, so that it cannot be moved elsewhere."""
        nonce = os.urandom(_NONCE_BYTES)
        return _FORMAT + nonce + self._cipher.encrypt(nonce, content, label.encode())

    def unseal(self, sealed: bytes, label: str) -> bytes:
        if not isinstance(sealed, bytes) or not sealed.startswith(_FORMAT):
            raise SealError
        nonce, encrypted = sealed[1 : 1 + _NONCE_BYTES], sealed[1 + _NONCE_BYTES :]
        try:
            return self._cipher.decrypt(nonce, encrypted, label.encode())
        except (InvalidTag, ValueError):
            raise SealError from None

    def tag(self, value: str) -> str:
        """A name for `value` that only this key's holder can recompute."""
        tagging_key = hmac.digest(self.secret, b"tag", "sha256")
        return hmac.digest(tagging_key, value.encode(), "sha256").hex()
