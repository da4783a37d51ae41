import asyncio
import copy
import json
from datetime import UTC, datetime, timedelta

import pytest
from did_webvh.resolver import resolve_did
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.errors import InputError, NotFoundError, VerificationError
from shaftwatch.identity import entries
from shaftwatch.identity.documents import Last, signing_keys, web_document
from shaftwatch.identity.keys import PrivateKey, from_multikey, parse_public_key
from shaftwatch.identity.proofs import make_proof
from shaftwatch.identity.resolution import Version, resolve_log
from shaftwatch.identity.webvh import key_hash, write_log
from tests.authority import START, public

DEVICE, UPDATE, NEXT, NEW = (PrivateKey.from_private_bytes(bytes([n]) * 32) for n in range(1, 5))
FIRST = entries.creation("plant.example:device:1", public(DEVICE), UPDATE, START)
DID = FIRST["state"]["id"]
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def resolved(log, witnessed=(), **version):
    return resolve_log(DID, log, NOW, Version(**version), lambda: witnessed).state


def extended(log, key, parameters, document=None):
    state, day = resolved(log), START + timedelta(days=len(log))
    return [*log, entries.update(state, document or state.document, parameters, key, day)]


def whole_life():
    """All within one second: a rotation, one that starts pre-rotation, one under it, the end."""
    log, last = [FIRST], Last(epoch=2**53 - 1, seq=4)
    for key, new, promise in ((UPDATE, NEW, None), (UPDATE, UPDATE, NEXT), (NEXT, NEXT, DEVICE)):
        promised = promise and key_hash(public(promise))
        log.append(entries.rotation(resolved(log), public(new), last, key, START, promised))
    return [*log, entries.deactivation(resolved(log), DEVICE, START)]


LIFE = whole_life()


def paths(node, path=()):
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from paths(child, (*path, key))
    if path:
        yield path


@pytest.mark.parametrize(
    "log",
    [
        *(LIFE[:n] for n in range(1, 6)),
        [FIRST, entries.deactivation(resolved([FIRST]), UPDATE, START)],
    ],
)
def test_another_implementation_resolves_each_stage_of_a_life_as_we_do(log, tmp_path):
    (tmp_path / "did.jsonl").write_bytes(write_log(log))
    theirs = asyncio.run(resolve_did(DID, local_history=tmp_path / "did.jsonl", add_implicit=False))
    ours, metadata = resolved(log), theirs.document_metadata
    assert (theirs.document, metadata["versionId"]) == (ours.document, ours.version_id)
    assert metadata["deactivated"] == ours.deactivated


def test_only_the_newest_key_may_sign_and_the_one_before_shows_its_end():
    keys = [signing_keys(entry["state"]) for entry in LIFE]
    assert keys == [
        *({f"key-{n}": public(key)} for n, key in enumerate((DEVICE, NEW, UPDATE, NEXT), 1)),
        {},
    ]
    _, old = LIFE[2]["state"]["verificationMethod"]
    assert (old["id"], old["lastSeq"], old["revoked"]) == (
        f"{DID}#key-2",
        4,
        "2025-01-01T00:00:02Z",
    )


@pytest.mark.parametrize("replacement", ["z", 1, None, [], {}])
@pytest.mark.parametrize("number", [0, 3])
def test_a_change_to_any_part_of_an_entry_is_detected(number, replacement):
    for *parents, last in paths(LIFE[number]):
        node = entry = copy.deepcopy(LIFE[number])
        for key in parents:
            node = node[key]
        node[last] = replacement
        with pytest.raises(VerificationError):
            resolved([*LIFE[:number], entry])


@given(st.lists(st.integers(0, 4), min_size=1, max_size=6))
def test_a_log_with_entries_dropped_repeated_or_reordered_is_detected(order):
    log = [LIFE[number] for number in order]
    if order == list(range(len(order))):
        assert resolved(log).number == len(order)
    else:
        with pytest.raises(VerificationError):
            resolved(log)


def test_a_version_is_found_by_its_id_its_number_or_a_time():
    log = extended(extended([FIRST], UPDATE, {"ttl": 1}), UPDATE, {"ttl": 2})
    noon = START + timedelta(days=1.5)
    for version in (
        {"versionId": log[1]["versionId"]},
        {"versionNumber": 2},
        {"versionTime": noon},
    ):
        assert resolved(log, **version).number == 2
        assert resolved([*log, FIRST], **version).number == 2
    assert resolved(log, versionTime=START + timedelta(days=2)).number == 3
    for version in ({"versionId": "2"}, {"versionNumber": 4}, {"versionTime": noon.replace(2024)}):
        with pytest.raises(NotFoundError):
            resolved(log, **version)
    with pytest.raises(VerificationError, match="version 4"):
        resolved([*log, FIRST], versionTime=NOW)


def test_a_copied_log_does_not_resolve_under_a_did_that_it_never_names():
    with pytest.raises(VerificationError, match="does not name"):
        resolve_log(DID.replace("plant", "other"), [FIRST], NOW)


MOVED = FIRST["state"] | {"id": DID.replace("plant", "other")}
DEEP = FIRST["state"] | {"service": json.loads("[" * 30 + "]" * 30)}


@pytest.mark.parametrize(
    ("cause", "log"),
    [
        ("deactivation", extended(LIFE, DEVICE, {"deactivated": False})),
        ("update key", extended([FIRST], NEXT, {"updateKeys": [public(NEXT)]})),
        ("not promised", extended(LIFE[:3], UPDATE, {})),
        ("wrong type", extended([FIRST], UPDATE, {"updateKeys": public(NEXT)})),
        ("unknown parameter", extended([FIRST], UPDATE, {"colour": "red"})),
        ("old name", extended([FIRST], UPDATE, {}, MOVED)),
        ("nested", extended([FIRST], UPDATE, {}, DEEP)),
        ("not later", [FIRST, LIFE[1] | {"versionTime": FIRST["versionTime"]}]),
        ("future", [FIRST, entries.deactivation(resolved([FIRST]), UPDATE, NOW.replace(2027))]),
        ("domain name", [entries.creation("127.0.0.1", public(DEVICE), UPDATE, START)]),
    ],
)
def test_an_entry_that_breaks_a_rule_of_the_method_is_refused(cause, log):
    with pytest.raises(VerificationError, match=cause):
        resolved(log)


def test_a_did_with_witnesses_needs_their_threshold_and_a_later_proof_counts():
    rule = {"threshold": 2, "witnesses": [{"id": f"did:key:{public(k)}"} for k in (NEXT, NEW)]}
    log = extended([FIRST], UPDATE, {"witness": rule})

    def approval(number, *keys):
        version = {"versionId": log[number]["versionId"]}
        return version | {"proof": [make_proof(version, key, FIRST["versionTime"]) for key in keys]}

    state = resolved(log, [approval(1, NEXT, NEW)])
    log.append(entries.update(state, state.document, {"witness": {}}, UPDATE, START))
    assert resolved(log, [approval(2, NEXT, NEW)]).number == 3
    for proofs in ([], [approval(2, NEXT, NEXT, DEVICE)], [approval(1, NEXT, NEW)]):
        with pytest.raises(VerificationError, match="approval"):
            resolved(log, proofs)


def test_the_did_web_document_differs_only_in_its_names():
    web = web_document(FIRST["state"], DID.split(":")[2])
    assert (web["id"], web["alsoKnownAs"]) == ("did:web:plant.example:device:1", [DID])
    assert signing_keys(web) == signing_keys(FIRST["state"])


@pytest.mark.parametrize(
    "text", ["", "z6Mk", "z" + "0" * 47, "-----BEGIN PUBLIC KEY-----", "é" * 48]
)
def test_text_that_is_no_public_key_is_refused(text):
    with pytest.raises(InputError):
        parse_public_key(text)


def test_a_multikey_has_the_ed25519_prefix_and_reads_back():
    assert public(DEVICE).startswith("z6Mk")
    assert from_multikey(public(DEVICE)) == DEVICE.public_key()
