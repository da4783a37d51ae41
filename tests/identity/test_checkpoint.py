from base64 import b64decode
from hashlib import sha256

import pytest

from shaftwatch.errors import InputError, VerificationError
from shaftwatch.identity.checkpoint import sign_checkpoint, verify_checkpoint
from shaftwatch.identity.keys import PrivateKey
from shaftwatch.identity.merkle import Head
from shaftwatch.identity.notes import LOG, WITNESS, Verifier, split_note
from shaftwatch.ledger.quorum import Quorum

KEY, OTHER, THIRD = (PrivateKey.from_private_bytes(bytes([n]) * 32) for n in (1, 2, 3))
HEAD = Head(42, bytes(range(32)))
PINNED = Verifier.of("plant.example/ledger", LOG, KEY)
NOTE = sign_checkpoint(HEAD, PINNED, KEY)
TEXT = split_note(NOTE)[0]
SEER = Verifier.of("witness.example", WITNESS, OTHER)


def test_a_checkpoint_verifies_beside_the_signatures_of_strangers():
    assert verify_checkpoint(NOTE + SEER.sign(TEXT, OTHER, 5), PINNED) == HEAD


@pytest.mark.parametrize(
    "note",
    [
        sign_checkpoint(HEAD, Verifier.of(PINNED.name, LOG, OTHER), OTHER),
        sign_checkpoint(HEAD, Verifier.of("other.example/ledger", LOG, KEY), KEY),
        NOTE.replace("\n42\n", "\n41\n"),
        NOTE[:-5] + "!\n",
        NOTE[:-1],
        "",
        *(
            f"{text}\n{PINNED.sign(text, KEY)}"
            for text in (TEXT.replace("\n42", "\n042"), TEXT.replace("plant", "other"), "hello\n")
        ),
    ],
)
def test_a_checkpoint_that_the_pinned_key_did_not_sign_is_refused(note):
    with pytest.raises(VerificationError):
        verify_checkpoint(note, PINNED)


def test_a_cosignature_has_the_layout_of_tlog_cosignature():
    dash, name, encoded = SEER.sign(TEXT, OTHER, 1_700_000_000).split()
    raw, public = b64decode(encoded), OTHER.public_key()
    assert (dash, name) == ("\N{EM DASH}", "witness.example")
    assert raw[:4] == sha256(b"witness.example\n\x04" + public.public_bytes_raw()).digest()[:4]
    assert raw[4:12] == (1_700_000_000).to_bytes(8, "big")
    public.verify(raw[12:], f"cosignature/v1\ntime 1700000000\n{TEXT}".encode())


def test_a_verifier_key_reads_back_only_whole_and_as_its_own_kind():
    assert Verifier.parse(str(SEER), WITNESS) == SEER
    for text in (str(SEER), str(PINNED).replace("plant", "plan"), str(PINNED)[:-1], ""):
        with pytest.raises(InputError):
            Verifier.parse(text, LOG)


def test_a_quorum_is_a_majority_of_keys_and_no_key_or_line_counts_twice():
    alias, third = Verifier.of("alias", WITNESS, OTHER), Verifier.of("third", WITNESS, THIRD)
    quorum = Quorum.of([SEER, alias, third])
    note = NOTE + SEER.sign(TEXT, OTHER) + 2 * alias.sign(TEXT, OTHER)
    with pytest.raises(VerificationError, match="1 of the 2"):
        quorum.require(note)
    assert len(quorum.require(note + third.sign(TEXT, THIRD))) == 2
    with pytest.raises(VerificationError, match="does not hold"):
        quorum.require(note + third.sign(TEXT.replace("\n42", "\n43"), THIRD))
