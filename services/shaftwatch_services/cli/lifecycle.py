"""Commands for the life of a device's keys, and of the edge's."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError, UnavailableError
from shaftwatch_services.cli import edges
from shaftwatch_services.cli.key_options import (
    KeepPreRotating,
    LastEpoch,
    LastSeq,
    PublicKey,
    UpdateKey,
)
from shaftwatch_services.cli.options import DeviceName, Json, answer

device_app = Typer()
edge_app = Typer(help="Enrol edges, give them sites and lines, and look after their keys.")
edge_app.add_typer(edges.app)


@device_app.command()
def rotate(
    name: DeviceName,
    public_key: PublicKey = None,
    last_epoch: LastEpoch = None,
    last_seq: LastSeq = None,
    pre_rotate: KeepPreRotating = None,
    update_key: UpdateKey = None,
    as_json: Json = False,
) -> None:
    """Give a device a new key. The old one stays good up to its last frame, for the backlog.

    By default, that is the last that was published from here or that the monitor has.
    """
    from shaftwatch_services.cli import ownership
    from shaftwatch_services.cli.connection import Connection

    last, connection = ownership.given_last(last_epoch, last_seq), Connection()
    device, keyring = connection.device(name), connection.keyring
    if device["revoked"]:
        raise InputError(f"{device['name']!r} is revoked, so it takes no new key")
    last, state = last or connection.last_frame(device), ownership.latest_of(connection.log(name))
    key = keyring.update_key(state, update_key)
    with keyring.making():
        multikey = ownership.signing_key(keyring, public_key)
        if multikey in device["keys"].values():
            raise InputError(f"{device['name']!r} already has that key")
        promised = ownership.promise(keyring, state, pre_rotate)
        if key:
            device = connection.act(
                name, "log", ownership.rotate(state, key, multikey, last, promised)
            )
        else:
            body = {"public_key": multikey, "last": last and dict(last), "next_key_hash": promised}
            device = connection.act(name, "rotate", body)
    lines = [f"{device['name']} now signs with {', '.join(device['keys'])}."]
    lines.append(ownership.describe_last(last))
    if promised:
        lines.append(f"Its next change needs {keyring.updating / promised}.pem: keep that safe.")
    answer(as_json, device | {"old_key_last": last and dict(last)}, "\n".join(lines))


@device_app.command()
def revoke(name: DeviceName, update_key: UpdateKey = None, as_json: Json = False) -> None:
    """Refuse a device's frames from now on, for good. Its history stays.

    It deactivates the DID. If only an owner elsewhere could do that, it bars the device instead.
    """
    from shaftwatch_services.cli import ownership
    from shaftwatch_services.cli.connection import Connection

    connection = Connection()
    state = ownership.latest_of(connection.log(name))
    if not state.deactivated and (key := connection.keyring.update_key(state, update_key)):
        device = connection.act(name, "log", ownership.deactivate(state, key))
    else:
        device = connection.act(name, "revoke")
    answer(as_json, device, f"{device['name']} is {device['revoked']}: edges refuse its frames.")


@device_app.command()
def submit(
    name: DeviceName,
    file: Annotated[Path, Argument(metavar="FILE", help="The DID's whole log, as did.jsonl.")],
    as_json: Json = False,
) -> None:
    """Append the entries that a DID's owner has signed elsewhere."""
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.ownership import read_log_file

    theirs, connection = read_log_file(file), Connection()
    ours, device = connection.log(name), connection.device(name)
    for number, (mine, other) in enumerate(zip(ours, theirs, strict=False), 1):
        if mine != other:
            raise InputError(
                f"{file} differs from the log of {device['name']!r} at version {number}"
            )
    new = theirs[len(ours) :]
    for entry in new:
        device = connection.act(name, "log", entry)
    answer(as_json, device, f"Appended {len(new)} version(s) to the log of {device['name']}")


@device_app.command()
def log(name: DeviceName) -> None:
    """Print a device's DID log, as did.jsonl."""
    from shaftwatch.identity.webvh import write_log
    from shaftwatch_services.cli.connection import Connection

    sys.stdout.buffer.write(write_log(Connection().log(name)))


@device_app.command()
def resolve(
    name: Annotated[
        str, Argument(metavar="NAME_OR_DID", help="Also a did:web, did:key or peer's.")
    ],
    version: Annotated[str | None, Option(help="A version's number, or its whole id.")] = None,
    time: Annotated[str | None, Option(metavar="TIME", help="ISO 8601; UTC by default.")] = None,
    as_json: Json = False,
) -> None:
    """Show a DID's document and metadata: the latest, or as of a version or a time."""
    from shaftwatch_services.cli.connection import Connection, segment

    by_version = "versionNumber" if (version or "").isdigit() else "versionId"
    options = {k: v for k, v in {by_version: version, "versionTime": time}.items() if v is not None}
    connection = Connection()
    did = name if name.startswith("did:") else connection.device(name)["did"]
    path = f"/api/v1/registry/1.0/identifiers/{segment(did)}"
    result = connection.json("GET", path, params=options, answers=(400, 404, 410, 500, 501))
    if error := result["didResolutionMetadata"].get("error"):
        kind = UnavailableError if error["type"].endswith("INTERNAL_ERROR") else InputError
        raise kind(error["detail"])
    answer(as_json, result, json.dumps(result, indent=2))


@edge_app.command("rotate")
def rotate_edge(as_json: Json = False) -> None:
    """Give the edge in this data directory a new key. It may keep running, and loses nothing."""
    from shaftwatch_services.cli.connection import Connection, segment
    from shaftwatch_services.edge.keys import change_key
    from shaftwatch_services.runtime.credentials import Credentials

    connection = Connection()
    credentials = Credentials(connection.settings, "edge")
    if not (connection.settings.folder("edge") / "identity.json").exists():
        raise InputError(
            f"{connection.settings.data_dir} holds no edge: run this on the edge's host"
        )
    did = credentials.identity().did
    known = [edge for edge in connection.get("/api/v1/edges")["items"] if edge["did"] == did]
    if not known:
        raise InputError(f"the monitor at {connection.url} does not know this edge")
    # The old key is given up only once the registry is known to answer.
    connection.request("GET", "/api/v1/registry/checkpoint")
    rotation = change_key(credentials, known[0]["keys"]).model_dump()
    try:
        edge = connection.json("POST", f"/api/v1/edges/{segment(did)}/rotate", json=rotation)
    except UnavailableError as error:
        raise UnavailableError(
            f"{error}; results wait at the edge until you run this again"
        ) from None
    text = f"The edge now signs with {', '.join(edge['keys'])}."
    answer(as_json, edge | {"old_key_last": rotation["last"]}, text)
