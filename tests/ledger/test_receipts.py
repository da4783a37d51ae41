import json
from base64 import b64decode, b64encode
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.errors import InputError, VerificationError
from shaftwatch.ledger.evidence import Evidence, endorsed_bytes
from shaftwatch.ledger.quorum import Quorum
from shaftwatch.ledger.receipts import Receipt, verify_receipt
from shaftwatch.messages.results import Seal, result_id
from tests.authority import START, Authority, Tree
from tests.identity.test_webvh import paths
from tests.ledger.test_audit import MODEL

LEDGER = Authority()
CLOUD, EDGE, DEVICE = map(LEDGER.enrol, ["cloud", "edge", "device"])
LEDGER.release(CLOUD, MODEL)
NEW_EDGE = LEDGER.rotate(EDGE, 5, 9)
LEDGER.rotate(DEVICE, 1, 1)
LEDGER.deactivate(DEVICE)
SENSOR = LEDGER.enrol("device", keyless=True)
OF_SENSOR = {"did": LEDGER.states[SENSOR.scid].did, "id": result_id(SENSOR.scid, 1, 0)}


def receipt(signer=EDGE, number=(5, 9), size=4, **changes):
    result = {
        "id": result_id(DEVICE.scid, 1, 0),
        "did": LEDGER.states[DEVICE.scid].did,
        "edge_did": LEDGER.states[signer.scid].did,
        "status": "warning",
        **dict.fromkeys(["measured_at", "received_at"], START.isoformat()),
        **{"epoch": 1, "seq": 0, "model": dict(MODEL)},
        **{"ledger_size": size, "ledger_root": LEDGER.head(size).root.hex()},
    }
    batch = ["{}", json.dumps(result | changes), "[]"]
    seal, included = Seal.over(batch, *number).sign(signer), Tree(batch).included(1)
    entries = list(map(LEDGER.included, range(len(LEDGER.leaves))))
    evidence = Evidence(
        checkpoint=LEDGER.checkpoint(),
        entries=entries,
        consistency=LEDGER.consistency(size),
        endorsement=LEDGER.key.sign(endorsed_bytes(seal, LEDGER.head(), entries)),
    )
    return Receipt(format="shaftwatch-receipt-1", result=included, seal=seal, ledger=evidence)


def check(made):
    return verify_receipt(made, LEDGER.log, Quorum())


def test_a_receipt_holds_after_both_keys_have_rotated_and_the_device_is_revoked():
    found = check(receipt())
    assert (found.status, found.model, found.ledger_size) == ("warning", MODEL, 4)
    assert found.notes == [
        "the edge's key has since been rotated",
        "the device has since been revoked",
    ]


def test_a_backlog_that_was_sealed_anew_holds_under_the_new_key():
    assert check(receipt(NEW_EDGE, (5, 10))).edge_key == "key-2"


@pytest.mark.parametrize(
    ("cause", "made"),
    [
        ("retired", receipt(number=(5, 10))),
        ("retired", receipt(number=(6, 0))),
        ("retired", receipt(size=5)),
        ("retired", receipt(number=(4, 0), received_at=LEDGER.now.isoformat())),
        ("does not hold", receipt(replace(EDGE, key=DEVICE.key))),
        ("edge in that role", receipt(DEVICE)),
        ("key of the edge", receipt(CLOUD, edge_did=LEDGER.states[EDGE.scid].did)),
        ("device was not", receipt(size=2)),
        ("device was not", receipt(attested_by="gateway", **OF_SENSOR)),
        ("has a key of its own", receipt(attested_by="gateway")),
        ("has no key", receipt(NEW_EDGE, size=8, attested_by="device", **OF_SENSOR)),
        ("two roots", receipt(ledger_root="0" * 64)),
        ("no release", receipt(model=dict(MODEL) | {"hash": "b" * 64})),
        ("no release", receipt(trend_model=dict(MODEL) | {"name": "own"})),
    ],
)
def test_a_sealed_claim_that_the_ledger_does_not_back_is_refused(cause, made):
    with pytest.raises(VerificationError, match=cause):
        check(made)


@pytest.mark.parametrize(
    ("made", "left_out"), [(receipt(number=(6, 0), size=7), 4), (receipt(), 6)]
)
def test_a_receipt_cannot_leave_out_the_edges_rotation_or_the_devices_revocation(made, left_out):
    del made.ledger.entries[left_out]
    with pytest.raises(VerificationError, match="endorsement"):
        check(made)


def test_an_old_key_cannot_seal_another_result_under_a_true_receipts_proofs():
    forged = receipt(status="healthy")
    forged.ledger = receipt().ledger
    with pytest.raises(VerificationError, match="endorsement"):
        check(forged)


def test_a_receipt_is_no_proof_under_another_registrys_key():
    with pytest.raises(VerificationError, match="pinned"):
        verify_receipt(receipt(), Authority().log, Quorum())


GOOD = receipt().model_dump_json()


@given(st.sampled_from(list(paths(json.loads(GOOD)))), st.integers(0, 2000))
def test_a_change_anywhere_in_a_receipt_is_detected(path, at):
    node = changed = json.loads(GOOD)
    for key in path[:-1]:
        node = node[key]
    value = node[path[-1]]
    if path[-1] in ("seal", "endorsement") or (
        isinstance(path[-1], int) and isinstance(value, str)
    ):
        raw = bytearray(b64decode(value))
        raw[at % len(raw)] ^= 4
        value = b64encode(raw).decode()
    elif isinstance(value, str):
        at %= min(len(value), 60) if path[-1] == "checkpoint" else len(value)
        value = value[:at] + chr(ord(value[at]) ^ 1) + value[at + 1 :]
    else:
        value = value + 1 if isinstance(value, int) else type(value)()
    node[path[-1]] = value
    with pytest.raises((InputError, ValueError)):
        check(Receipt.model_validate(changed))
