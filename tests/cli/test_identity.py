"""The life of a device's keys, as its administrator and its owner run it."""

import asyncio
import json

import numpy as np
import pytest
from did_webvh.askar import AskarSigningKey
from did_webvh.core.state import DocumentState
from did_webvh.resolver import resolve_did

from benchmarks.stack import Stack
from shaftwatch.identity.keys import PrivateKey
from tests.authority import public
from tests.support import noise


@pytest.fixture
def record(tmp_path):
    np.save(tmp_path / "record.npy", noise().samples)
    return [tmp_path / "record.npy", "--rate", 1000]


def refusal(stack, *arguments):
    done = stack.run(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    return done.stderr


def fresh_key():
    return public(PrivateKey.generate())


def test_pre_rotation_takes_a_did_out_of_the_registrys_hands(stack, record, tmp_path):
    did = stack.cli("device", "register", "promised")["did"]
    first = stack.cli("device", "rotate", "promised", "--pre-rotate")
    answer = stack.api.post("/devices/promised/rotate", json={"public_key": fresh_key()})
    assert (answer.status_code, "owner" in answer.json()["detail"]) == (409, True)
    assert list(stack.cli("device", "rotate", "promised")["keys"]) == ["key-3"]
    stack.cli("publish", "promised", *record)
    assert stack.health(did)["records"] == 1
    old = first["keys"]["key-2"]
    assert "retired key" in refusal(stack, "device", "rotate", "promised", "--public-key", old)
    assert stack.cli("device", "revoke", "promised")["revoked"] == "deactivated"
    (tmp_path / "did.jsonl").write_text(stack.run("device", "log", "promised").stdout)
    theirs = asyncio.run(resolve_did(did, local_history=tmp_path / "did.jsonl")).document_metadata
    assert (theirs["versionId"][:2], theirs["deactivated"]) == ("4-", True)
    assert "revoked" in refusal(stack, "publish", "promised", *record)


def test_an_owner_signs_with_no_server_and_the_administrator_can_still_bar(stack, record, tmp_path):
    owner, log = Stack(tmp_path), tmp_path / "did.jsonl"
    did = owner.cli("did", "create", log, "--host", "registry.shaftwatch.internal")["did"]
    assert stack.cli("device", "register", "owned", "--log", log)["did"] == did
    assert "already has its log" in refusal(stack, "device", "register", "twin", "--log", log)
    assert "owner" in refusal(stack, "device", "rotate", "owned")
    keys = owner.cli("did", "rotate", log, "--last-epoch", 1, "--last-seq", 0)["keys"]
    entry = json.loads(log.read_text().splitlines()[1])
    for forged in ({}, entry | {"parameters": {"ttl": 1}}, entry | {"proof": []}):
        assert stack.api.post("/devices/owned/log", json=forged).status_code == 422
    deep = {"profile": {"name": "deep"}, "log": [json.loads('{"a":' * 300 + "1" + "}" * 300)]}
    assert "nested" in stack.api.post("/devices", json=deep).json()["detail"]
    assert stack.cli("device", "submit", "owned", log)["keys"] == keys
    key_file = owner.data_dir / f"client/keys/{keys['key-2']}.pem"
    stack.cli("publish", "owned", *record, "--key", key_file)
    stack.health("owned")

    assert stack.cli("device", "revoke", "owned")["revoked"] == "barred"
    owner.cli("did", "rotate", log)
    device = stack.cli("device", "submit", "owned", log)
    assert (device["revoked"], device["keys"], device["status"]) == ("barred", {}, "stale")
    assert stack.cli("device", "resolve", did)["didDocumentMetadata"]["barred"]
    assert len(stack.get("/devices/owned/history")["items"]) == 1
    assert "owned" not in [item["name"] for item in stack.get("/fleet")["attention"]]

    owner.cli("did", "create", tmp_path / "far.jsonl", "--host", "other.example")
    assert "one DID" in refusal(stack, "device", "register", "far", "--log", tmp_path / "far.jsonl")


def test_a_log_that_other_software_signed_is_registered_and_continued(stack):
    update_key, first, second = AskarSigningKey.generate("ed25519"), fresh_key(), fresh_key()

    def document(did, key_id, multikey):
        method = {"id": f"#{key_id}", "type": "Multikey", "publicKeyMultibase": multikey}
        return {"id": did, "verificationMethod": [method], "assertionMethod": [f"#{key_id}"]}

    parameters = {"method": "did:webvh:1.0", "updateKeys": [update_key.multikey]}
    did = "did:webvh:{SCID}:registry.shaftwatch.internal:device:theirs"
    state = DocumentState.initial(parameters, document(did, "a", first))
    state.sign(update_key)
    body = {"profile": {"name": "foreign"}, "log": [state.history_line()]}
    assert stack.api.post("/devices", json=body).json()["keys"] == {"a": first}
    state = state.create_next(document(state.document_id, "b", second))
    state.sign(update_key)
    answer = stack.api.post("/devices/foreign/log", json=state.history_line())
    assert answer.json()["keys"] == {"b": second}


def test_a_csv_registers_all_or_none_and_can_be_imported_again(stack, record, tmp_path):
    listed, own = tmp_path / "devices.csv", fresh_key()
    listed.write_text("name,model\nbulk-1,starter\nbulk-2,absent\n")
    assert "absent" in refusal(stack, "device", "import", listed)
    assert stack.api.get("/devices/bulk-1").status_code == 404
    listed.write_text(f"name;rpm;public key\nbulk-1;1480,5;\nbulk-2;;{own}\n")
    first = stack.cli("device", "import", listed)
    listed.write_text(listed.read_text() + "bulk-3\n")
    again = stack.cli("device", "import", listed)
    assert (first["registered"], again["registered"]) == (2, 1)
    assert [item["did"] for item in first["items"]] == [i["did"] for i in again["items"][:2]]
    assert stack.get("/devices/bulk-2")["keys"] == {"key-1": own}
    assert stack.cli("publish", "bulk-3", *record)["records"] == 1

    def upload(text):
        return stack.api.post("/registrations/csv", files={"file": text.encode()})

    assert upload(f"name,public_key\nbulk-4,{own}\nbulk-1,{fresh_key()}\n").status_code == 409
    assert stack.api.get("/devices/bulk-4").status_code == 404
    assert "public_key" in upload("name\nbulk-4\n").json()["detail"]
    assert upload(f"name,public_key\nbulk-4,{own}\n").json()["items"][0]["name"] == "bulk-4"


def test_an_export_is_audited_with_the_key_alone_and_its_first_bad_entry_named(stack, tmp_path):
    export, auditor = tmp_path / "ledger.jsonl", Stack(tmp_path)
    size, key = stack.cli("ledger", "export", export)["size"], stack.cli("ledger", "key")["key"]
    assert stack.cli("ledger", "verify", "--since", export)["size"] == size
    assert auditor.cli("ledger", "verify", export, "--key", key)["size"] == size
    assert "--key" in refusal(auditor, "ledger", "verify", export)
    header, first, _, *rest = export.read_text().splitlines(keepends=True)
    export.write_text("".join([header, first, *rest]))
    assert "entry 1 of the ledger is bad" in refusal(
        auditor, "ledger", "verify", export, "--key", key
    )
    assert "not a receipt" in refusal(auditor, "verify", export, "--key", key)
