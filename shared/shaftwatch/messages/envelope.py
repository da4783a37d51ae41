"""COSE_Sign1 (RFC 9052) with Ed25519: the one envelope around everything that is signed.

The content type is under the signature, so a signature on one kind of message is never valid on
another.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import cbor2
from pydantic import BaseModel, ValidationError

from shaftwatch.errors import InputError, VerificationError, describe
from shaftwatch.identity.keys import PrivateKey, PublicKey, verify

_SIGN1_TAG = 18
_ALGORITHM, _CONTENT_TYPE, _KEY_ID = 1, 3, 4
_EDDSA = -8
# The deepest message, an edge's report, nests three maps.
_MAX_DEPTH = 6


class UnsignedError(VerificationError):
    """The message carries no signature at all."""


@dataclass(frozen=True)
class Signer:
    """A DID's private key. `key_id` is the key's fragment in the DID document."""

    scid: str
    key_id: str
    key: PrivateKey


def _decode(data: bytes) -> Any:
    try:
        return cbor2.loads(
            data,
            max_depth=_MAX_DEPTH,
            allow_duplicate_keys=False,
            value_sharing=False,
            semantic_decoders=_NO_TAGS,
        )
    except cbor2.CBORDecodeError as error:
        raise InputError(f"the message is not plain CBOR: {error}") from None


def _refuse_tag(*_: object) -> None:
    raise cbor2.CBORDecodeError("tagged values are not allowed")


# cbor2 would build these before any signature is checked, some at great cost: decimal fractions,
# big floats, rationals, regular expressions and MIME messages.
_NO_TAGS = dict.fromkeys((4, 5, 30, 35, 36), _refuse_tag)


def _signed_bytes(protected: bytes, payload: bytes) -> bytes:
    return cbor2.dumps(["Signature1", protected, b"", payload])


@dataclass(frozen=True)
class Envelope:
    """A parsed message. Nothing in it is to be believed until `Signed.open` has checked it."""

    scid: str
    key_id: str
    content_type: str
    protected: bytes
    payload: bytes
    signature: bytes

    @staticmethod
    def parse(data: bytes) -> Envelope:
        item = _decode(data)
        if isinstance(item, cbor2.CBORTag) and item.tag == _SIGN1_TAG:
            item = item.value
        match item:
            case {} | [_, _, _, b"" | None]:
                raise UnsignedError("the message is not signed")
            case [bytes(protected), {}, bytes(payload), bytes(signature)]:
                header = _decode(protected)
            case _:
                raise InputError("the message is not a COSE_Sign1 structure")
        if not isinstance(header, Mapping) or header.get(_ALGORITHM) != _EDDSA:
            raise InputError("the protected header does not name the EdDSA algorithm (-8)")
        key_id, content_type = header.get(_KEY_ID), header.get(_CONTENT_TYPE)
        if not isinstance(key_id, bytes) or not isinstance(content_type, str):
            raise InputError("the protected header lacks a key id or a content type")
        scid, _, fragment = key_id.decode(errors="replace").partition("#")
        return Envelope(scid, fragment, content_type, protected, payload, signature)


class Signed(BaseModel, frozen=True):
    """A message that travels as the CBOR payload of an envelope."""

    content_type: ClassVar[str]

    def to_payload(self) -> bytes:
        return cbor2.dumps(self.model_dump(exclude_none=True))

    def sign(self, signer: Signer) -> bytes:
        key_id = f"{signer.scid}#{signer.key_id}".encode()
        protected = cbor2.dumps(
            {_ALGORITHM: _EDDSA, _CONTENT_TYPE: self.content_type, _KEY_ID: key_id}
        )
        payload = self.to_payload()
        signature = signer.key.sign(_signed_bytes(protected, payload))
        return cbor2.dumps(cbor2.CBORTag(_SIGN1_TAG, [protected, {}, payload, signature]))

    @classmethod
    def open(cls, envelope: Envelope, key: PublicKey) -> Self:
        """Check the signature and the kind of message, and only then read the payload."""
        signed = _signed_bytes(envelope.protected, envelope.payload)
        verify(key, envelope.signature, signed, "the message")
        if envelope.content_type != cls.content_type:
            raise InputError(f"the message's content type is not {cls.content_type}")
        return cls.from_payload(envelope.payload)

    @classmethod
    def from_payload(cls, payload: bytes) -> Self:
        try:
            return cls.model_validate(_decode(payload), strict=True)
        except ValidationError as error:
            raise InputError(describe(error.errors())) from None
