"""W3C Data Integrity proofs with the eddsa-jcs-2022 suite."""

from hashlib import sha256
from typing import Any

import base58
import rfc8785

from shaftwatch.errors import InputError, VerificationError
from shaftwatch.identity.keys import PrivateKey, from_multikey, to_multikey, verify

Json = dict[str, Any]

# 64 bytes in base 58, after the prefix. Decoding takes quadratic time.
_MAX_PROOF_VALUE = 89
_SUITE = {
    "type": "DataIntegrityProof",
    "cryptosuite": "eddsa-jcs-2022",
    "proofPurpose": "assertionMethod",
}


def _signed_bytes(document: Json, options: Json) -> bytes:
    return sha256(rfc8785.dumps(options)).digest() + sha256(rfc8785.dumps(document)).digest()


def make_proof(document: Json, key: PrivateKey, created: str) -> Json:
    multikey = to_multikey(key.public_key())
    options = {**_SUITE, "verificationMethod": f"did:key:{multikey}#{multikey}", "created": created}
    return sign_proof(document, options, key)


def sign_proof(document: Json, options: Json, key: PrivateKey) -> Json:
    signature = key.sign(_signed_bytes(document, options))
    return {**options, "proofValue": "z" + base58.b58encode(signature).decode()}


def verify_proof(document: Json, proof: Json) -> str:
    """Check a proof made by a did:key, and return that signer's Multikey."""
    options = dict(proof)
    value = options.pop("proofValue")
    if any(options.get(name) != wanted for name, wanted in _SUITE.items()):
        raise VerificationError("the proof is not an eddsa-jcs-2022 assertion")
    controller, _, multikey = str(options["verificationMethod"]).partition("#")
    if controller != f"did:key:{multikey}" or not value.startswith("z"):
        raise VerificationError("the proof is not made by a did:key")
    if len(value) > _MAX_PROOF_VALUE:
        raise VerificationError("the proof is too long for an Ed25519 signature")
    try:
        key = from_multikey(multikey)
    except InputError:
        raise VerificationError("the proof is not made by an Ed25519 key") from None
    verify(key, base58.b58decode(value[1:]), _signed_bytes(document, options), "the log entry")
    return multikey
