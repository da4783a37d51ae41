"""The test vector in docs/frames.md, against pycose and against our own code."""

import re
from pathlib import Path

import cbor2
from pycose.keys import OKPKey
from pycose.keys.curves import Ed25519
from pycose.messages import Sign1Message

from shaftwatch.identity.keys import PrivateKey
from shaftwatch.messages.envelope import Envelope, Signer
from shaftwatch.messages.frames import Frame

PAGE = (Path(__file__).parents[2] / "docs/frames.md").read_text(encoding="utf-8")
VECTOR = bytes.fromhex(re.sub("#.*", "", PAGE.split("```hex")[1].split("```")[0]))
SEED, PUBLIC = map(bytes.fromhex, re.findall(r"\| `([0-9a-f]{64})` \|", PAGE))


def by_pycose(data):
    # Its own `decode` expects the list and dict that cbor2 gave before version 6.
    tagged = cbor2.loads(data)
    protected, unprotected, payload, signature = tagged.value
    assert tagged.tag == Sign1Message.cbor_tag
    message = Sign1Message.from_cose_obj([protected, dict(unprotected), payload, signature], True)
    message.key = OKPKey(crv=Ed25519, x=PUBLIC)
    return message


def test_pycose_verifies_the_vector_and_not_a_changed_one():
    assert by_pycose(VECTOR).verify_signature()
    assert not by_pycose(VECTOR.replace(b"int16", b"int32")).verify_signature()


def test_the_vector_holds_what_the_page_says_and_is_what_we_sign():
    key, envelope = PrivateKey.from_private_bytes(SEED), Envelope.parse(VECTOR)
    frame = Frame.open(envelope, key.public_key())
    assert (frame.epoch, frame.seq, frame.rate_hz, frame.unit) == (7, 41, 3200, "g")
    assert frame.values().T.tolist() == [[0.5, 1.5], [-1, -2]]
    assert frame.sign(Signer(envelope.scid, envelope.key_id, key)) == VECTOR


def test_a_frame_that_pycose_signs_is_accepted():
    header = {4: b"scid#key-1", 3: Frame.content_type, 1: -8}
    message = Sign1Message(phdr=header, payload=Envelope.parse(VECTOR).payload)
    message.key = OKPKey(crv=Ed25519, d=SEED, x=PUBLIC)
    public = PrivateKey.from_private_bytes(SEED).public_key()
    assert Frame.open(Envelope.parse(message.encode()), public).seq == 41
