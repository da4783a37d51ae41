"""Runs the public conformance vectors for DIDs, proofs, signed notes and Merkle trees.

    python benchmarks/vectors.py VECTORS_DIR

docs/ledger.md says what the folder holds. It exits 1 unless every case passes.
"""

import argparse
import json
import sys
from base64 import b64decode
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import base58
import rfc8785

from shaftwatch.errors import InputError
from shaftwatch.identity import merkle
from shaftwatch.identity.documents import key_document, signing_keys
from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch.identity.notes import LOG, Verifier
from shaftwatch.identity.proofs import sign_proof, verify_proof
from shaftwatch.identity.resolution import Version, resolve_log
from shaftwatch.identity.webvh import read_log

Cases = Iterator[tuple[object, bool]]
# Both reference resolvers refuse these six logs too.
BAD_LOGS = ("witness-threshold/rust", "witness-update/*")


def load(path: Path) -> Any:
    return json.loads(path.read_bytes())


def holds(check: Callable[..., object], *arguments: object) -> bool:
    try:
        check(*arguments)
    except InputError:
        return False
    return True


def canonical_json(folder: Path) -> Cases:
    for path in folder.glob("input/*.json"):
        yield path, rfc8785.dumps(load(path)) == (folder / "output" / path.name).read_bytes()


def data_integrity(folder: Path) -> Cases:
    pair, document = load(folder / "keyPair.json"), load(folder / "unsigned.json")
    key = PrivateKey.from_private_bytes(base58.b58decode(pair["privateKeyMultibase"][1:])[2:])
    proof = load(folder / "eddsa-jcs-2022/signedJCS.json")["proof"]
    options = load(folder / "eddsa-jcs-2022/proofConfigJCS.json")
    yield "signing", sign_proof(document, options, key) == proof
    yield "verifying", verify_proof(document, proof) == pair["publicKeyMultibase"]


def did_keys(folder: Path) -> Cases:
    for did, case in load(folder / "ed25519-x25519.json").items():
        multikey = to_multikey(
            PrivateKey.from_private_bytes(bytes.fromhex(case["seed"])).public_key()
        )
        yield did, did == f"did:key:{multikey}" and multikey in signing_keys(key_document(did))


def signed_notes(folder: Path) -> Cases:
    key = Verifier.parse((folder / "example.vkey").read_text("utf-8").strip(), LOG)
    yield "example.note", bool(key.line_in((folder / "example.note").read_text("utf-8")))


def merkle_proofs(folder: Path) -> Cases:
    for path in folder.rglob("*.json"):
        case = load(path)
        proof = [b64decode(node) for node in case["proof"] or []]
        if "leafIdx" in case:
            leaf, head = (
                b64decode(case["leafHash"]),
                merkle.Head(case["treeSize"], b64decode(case["root"])),
            )
            accepted = holds(merkle.verify_inclusion, leaf, case["leafIdx"], proof, head)
        else:
            old, new = (merkle.Head(case[f"size{n}"], b64decode(case[f"root{n}"])) for n in (1, 2))
            accepted = holds(merkle.verify_consistency, old, proof, new)
        yield path, accepted != case["wantErr"]


def _gist(document: Any) -> object:
    """Implementations differ in the services and contexts that they add."""
    keys = [method.get("publicKeyMultibase") for method in document.get("verificationMethod", [])]
    return document["id"], document.get("alsoKnownAs") or [], keys


def did_logs(folder: Path, bad: bool) -> Cases:
    for path in folder.glob("*/*/did.jsonl"):
        if any(map(path.parent.match, BAD_LOGS)) != bad:
            continue
        log, witnesses = (
            read_log(path.read_bytes()),
            partial(load, path.with_name("did-witness.json")),
        )
        resolve = partial(
            resolve_log, log[-1]["state"]["id"], log, datetime.now(UTC), witness_file=witnesses
        )
        if bad or not holds(resolve):
            yield path, holds(resolve) != bad
            continue
        agree = []
        for result in path.parent.glob("resolutionResult*.json"):
            expected = load(result)
            theirs = expected["didDocumentMetadata"]
            # By the version inside: one implementation's numbered files all hold the latest.
            number = theirs["versionId"].partition("-")[0] if len(result.suffixes) > 1 else None
            found = resolve(Version(versionNumber=number))
            agree += [
                found.metadata["versionId"] == theirs["versionId"],
                found.metadata["deactivated"] == bool(theirs.get("deactivated")),
                _gist(found.state.document) == _gist(expected["didDocument"]),
            ]
        yield path, bool(agree) and all(agree)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("vectors", type=Path)
    root, sound = parser.parse_args().vectors, True
    for title, folder, run in (
        ("RFC 8785", "rfc8785", canonical_json),
        ("eddsa-jcs-2022", "eddsa-jcs-2022", data_integrity),
        ("did:key", "did-key", did_keys),
        ("Signed note", "c2sp-signed-note", signed_notes),
        ("RFC 6962 proofs", "rfc6962", merkle_proofs),
        ("did:webvh logs resolved", "didwebvh", partial(did_logs, bad=False)),
        ("Bad did:webvh logs refused", "didwebvh", partial(did_logs, bad=True)),
    ):
        if not (root / folder).is_dir():
            parser.error(f"{root} has no folder {folder}")
        cases = list(run(root / folder))
        failed = [str(name) for name, passed in cases if not passed]
        print(f"{title:<28}{len(cases) - len(failed)} of {len(cases)}", *failed, sep="\n  ")
        sound = sound and bool(cases) and not failed
    sys.exit(not sound)


if __name__ == "__main__":
    main()
