"""Ed25519 keys in the forms that DID documents and key files use."""

import base58
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from shaftwatch.errors import InputError, VerificationError

PrivateKey = Ed25519PrivateKey
PublicKey = Ed25519PublicKey

_MULTICODEC_ED25519 = b"\xed\x01"
_MULTIKEY_LENGTH = 48


def to_multikey(key: PublicKey) -> str:
    return "z" + base58.b58encode(_MULTICODEC_ED25519 + key.public_bytes_raw()).decode()


def from_multikey(text: str) -> PublicKey:
    try:
        if len(text) == _MULTIKEY_LENGTH and text.startswith("z"):
            raw = base58.b58decode(text[1:])
            if raw.startswith(_MULTICODEC_ED25519):
                return PublicKey.from_public_bytes(raw[2:])
    except ValueError:
        pass
    raise InputError("the public key is not an Ed25519 Multikey (z6Mk...)")


def parse_public_key(text: str) -> PublicKey:
    """Read a public key given as a Multikey or as PEM."""
    if "-----BEGIN" not in text:
        return from_multikey(text.strip())
    try:
        key = serialization.load_pem_public_key(text.encode())
    except ValueError, UnsupportedAlgorithm:
        raise InputError("the PEM text does not hold a public key") from None
    if not isinstance(key, PublicKey):
        raise InputError("the public key is not an Ed25519 key")
    return key


def to_pem(key: PrivateKey) -> str:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    ).decode()


def from_pem(pem: bytes) -> PrivateKey:
    try:
        key = serialization.load_pem_private_key(pem, password=None)
    except ValueError, TypeError, UnsupportedAlgorithm:
        raise InputError("the key file does not hold an unencrypted PEM private key") from None
    if not isinstance(key, PrivateKey):
        raise InputError("the private key is not an Ed25519 key")
    return key


def verify(key: PublicKey, signature: bytes, message: bytes, what: str) -> None:
    """Raise VerificationError, naming `what` was signed, unless the signature holds."""
    try:
        key.verify(signature, message)
    except InvalidSignature:
        raise VerificationError(f"the signature on {what} does not hold") from None
