"""The keys that sign runs: the audit log's own, or Ed25519 and RSA keys in PEM files."""

import hashlib
from pathlib import Path
from typing import TypeAlias

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, padding, rsa

from handrail.audit.lines import read_key
from handrail.errors import InputError
from handrail.home import Home
from handrail.storage.store import Store

Private: TypeAlias = ed25519.Ed25519PrivateKey | rsa.RSAPrivateKey
Public: TypeAlias = ed25519.Ed25519PublicKey | rsa.RSAPublicKey

_RSA_BITS = range(2048, 16_385)
_MAX_KEY_BYTES = 64 * 2**10
_PSS = padding.PSS(padding.MGF1(hashes.SHA256()), padding.PSS.DIGEST_LENGTH)


def private_key(path: Path | None, home: Home) -> Private:
    if path is None:
        store = Store.open(home)
        with store.database.reading() as connection:
            secret = store.notary.signing_key(connection).secret
        store.database.close()
        return ed25519.Ed25519PrivateKey.from_private_bytes(secret)
    try:
        key = serialization.load_pem_private_key(_pem(path), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise InputError(f"{path} holds no private key in PEM without a password.") from None
    if not isinstance(key, Private):
        raise InputError(f"{path}: the key must be Ed25519 or RSA.")
    _checked(key.public_key(), path)
    return key


def public_keys(path: Path | None, home: Home) -> list[Public]:
    """Of the home, every key that its log has had, so that a rotation spoils no earlier run."""
    if path is None:
        store = Store.open(home)
        with store.database.reading() as connection:
            keys = store.notary.every_key(connection)
        store.database.close()
    elif b"-----BEGIN" in (pem := _pem(path)):
        try:
            return [_checked(serialization.load_pem_public_key(pem), path)]
        except (ValueError, UnsupportedAlgorithm):
            raise InputError(f"{path} holds no public key.") from None
    else:
        keys = [read_key(path)]
    return [ed25519.Ed25519PublicKey.from_public_bytes(each.raw) for each in keys]


def sign(key: Private, message: bytes) -> bytes:
    if isinstance(key, rsa.RSAPrivateKey):
        return key.sign(message, _PSS, hashes.SHA256())
    return key.sign(message)


def signed(key: Public, message: bytes, signature: bytes) -> bool:
    try:
        if isinstance(key, rsa.RSAPublicKey):
            key.verify(signature, message, _PSS, hashes.SHA256())
        else:
            key.verify(signature, message)
    except InvalidSignature:
        return False
    return True


def key_id(key: Public) -> str:
    der = serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    return hashlib.sha256(key.public_bytes(*der)).hexdigest()


def _pem(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MAX_KEY_BYTES)


def _checked(key: object, path: Path) -> Public:
    if isinstance(key, ed25519.Ed25519PublicKey):
        return key
    if isinstance(key, rsa.RSAPublicKey) and key.key_size in _RSA_BITS:
        return key
    raise InputError(f"{path}: the key must be Ed25519, or RSA of 2,048 to 16,384 bits.")
