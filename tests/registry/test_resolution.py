import asyncio
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import httpx
import pytest
from did_webvh.resolver import resolve_did

from shaftwatch.identity.checkpoint import verify_checkpoint
from shaftwatch.identity.documents import signing_keys
from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch.identity.merkle import Frontier, leaf_hash, verify_consistency, verify_inclusion
from shaftwatch.identity.notes import LOG, Verifier
from shaftwatch.ledger.evidence import Consistency, Included
from tests.authority import public
from tests.support import Sensor


@pytest.fixture(scope="module")
def sensor(stack):
    return Sensor.register(stack, "private-name", site="private-site")


@pytest.fixture(scope="module")
def registry(stack):
    """No token: all of this is public."""
    with httpx.Client(base_url=f"http://127.0.0.1:{stack.port + 1}", trust_env=False) as client:
        yield client


def test_a_did_resolves_to_the_devices_key_whether_or_not_it_is_url_encoded(registry, sensor):
    for did in (sensor.did, quote(sensor.did, safe="")):
        answer = registry.get(f"/1.0/identifiers/{did}")
        method = answer.json()["didDocument"]["verificationMethod"][0]
        assert answer.headers["content-type"] == "application/did-resolution"
        assert method["publicKeyMultibase"] == to_multikey(sensor.signer.key.public_key())
    bare = registry.get(f"/1.0/identifiers/{sensor.did}", headers={"Accept": "application/did"})
    assert bare.json()["id"] == sensor.did


def test_another_resolver_verifies_the_log_served_at_the_dids_path(registry, sensor, tmp_path):
    log = tmp_path / "did.jsonl"
    log.write_bytes(registry.get("/".join(["", *sensor.did.split(":")[4:], "did.jsonl"])).content)
    assert asyncio.run(resolve_did(sensor.did, local_history=log)).document["id"] == sensor.did


def test_resolution_errors_have_the_statuses_of_the_http_binding(registry, sensor):
    expected = {
        "nonsense": 400,
        "did:webvh:short:plant.example": 400,
        sensor.did + "0": 404,
        sensor.did.replace(":device", "%3Adevice"): 404,
        "did:example": 400,
        "did:key:z6Mk": 400,
        sensor.did + "?versionNumber=2": 404,
        sensor.did + "?versionTime=yesterday": 400,
        sensor.did + "?colour=red": 400,
        sensor.did + "/whois": 501,
        "did:example:123": 501,
    }
    assert {
        did: registry.get(f"/1.0/identifiers/{did}").status_code for did in expected
    } == expected


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("*/*, application/did", "application/did"),
        ("application/did;q=0.5, application/did-resolution", "application/did-resolution"),
        ("application/did;q=0.9, application/json;q=0.15", "application/did"),
        ("application/did;q=0, text/html", 406),
    ],
)
def test_the_answer_has_the_type_that_is_wanted_most(registry, sensor, accept, expected):
    answer = registry.get(f"/1.0/identifiers/{sensor.did}", headers={"Accept": accept})
    assert (answer.headers["content-type"] if answer.is_success else answer.status_code) == expected


def test_a_did_key_and_the_parallel_did_web_resolve_to_the_same_key(registry, sensor):
    key, path = public(sensor.signer.key), sensor.did.split(":")[4:]
    web = registry.get("/".join(["", *path, "did.json"])).json()
    assert web["id"] == ":".join(["did:web:registry.shaftwatch.internal", *path])
    assert registry.get(f"/1.0/identifiers/{web['id']}").json()["didDocument"] == web
    plain = registry.get(f"/1.0/identifiers/did:key:{key}").json()["didDocument"]
    assert (signing_keys(web), signing_keys(plain)) == ({"key-1": key}, {key: key})


def test_the_did_web_document_spells_out_the_services_that_did_webvh_implies(
    registry, sensor, tmp_path
):
    path, log = "/".join(["", *sensor.did.split(":")[4:], "did.json"]), tmp_path / "did.jsonl"
    log.write_bytes(registry.get(path + "l").content)
    theirs = asyncio.run(resolve_did(sensor.did, local_history=log)).document["service"]
    web = registry.get(path).json()
    assert web["service"] == [s | {"id": s["id"].replace(sensor.did, web["id"])} for s in theirs]


def test_updates_in_one_second_all_resolve_and_a_revoked_did_keeps_its_history(
    registry, stack, tmp_path
):
    did, keys = Sensor.register(stack, "brief").did, [PrivateKey.generate() for _ in range(2)]
    path, log = "/".join(["", *did.split(":")[4:], "did.json"]), tmp_path / "did.jsonl"

    def theirs():
        log.write_bytes(registry.get(path + "l").raise_for_status().content)
        return asyncio.run(resolve_did(did, local_history=log))

    def rotate(key):
        stack.api.post("/devices/brief/rotate", json={"public_key": public(key)}).raise_for_status()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(rotate, keys))
    assert list(signing_keys(theirs().document)) == ["key-3"]
    for _ in range(2):
        assert stack.api.post("/devices/brief/revoke").json()["revoked"] == "deactivated"
    assert theirs().document_metadata["deactivated"]
    gone = registry.get(f"/1.0/identifiers/{did}")
    assert (gone.status_code, gone.json()["didDocument"]) == (410, None)
    assert gone.json()["didDocumentMetadata"]["versionId"].startswith("4-")
    assert registry.get(path).status_code == 410
    past = [stack.cli("device", "resolve", "brief", "--version", number) for number in (2, 3)]
    found = {key for each in past for key in signing_keys(each["didDocument"]).values()}
    assert found == set(map(public, keys))
    time = past[0]["didDocumentMetadata"]["versionTime"]
    assert stack.cli("device", "resolve", did, "--time", time.removesuffix("Z")) == past[0]


def test_the_public_ledger_proves_its_entries_and_holds_no_profile(registry, sensor, stack):
    pinned = Verifier.parse(stack.secret("edge/registry.vkey"), LOG)
    head = verify_checkpoint(registry.get("/checkpoint").text, pinned)
    leaves = registry.get("/ledger/entries", params={"end": head.size}).json()
    assert sensor.did in "".join(leaves)
    assert "private" not in "".join(leaves)
    for index, leaf in enumerate(leaves):
        query = {"index": index, "old": index + 1, "size": head.size}
        included = Included(**registry.get("/ledger/inclusion", params=query).json())
        verify_inclusion(leaf_hash(leaf.encode()), index, included.proof, head)
        proof = Consistency(**registry.get("/ledger/consistency", params=query).json()).proof
        verify_consistency(
            Frontier().extend(map(str.encode, leaves[: index + 1])).head, proof, head
        )
    for query in ({"index": 3, "old": 3, "size": 2}, {"index": 0, "old": 1, "size": 2**52}):
        for proof in ("inclusion", "consistency"):
            assert registry.get(f"/ledger/{proof}", params=query).status_code == 422
