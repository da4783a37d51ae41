"""Streams a simulated shop floor into a stack, as real sensors would."""

import time
from contextlib import closing, suppress
from itertools import count

from shaftwatch.errors import InputError, NotFoundError, UnavailableError
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.envelope import Signer
from shaftwatch.mqtt.publisher import Publisher, Stream
from shaftwatch.simulation.floor import FloorMachine, demo_floor
from shaftwatch_services.cli.connection import Connection, Device
from shaftwatch_services.runtime.files import exclusively

RECORD_S = 1.0
STALE_AFTER_S = 30
# Like a sensor whose buffer is full, a machine drops new records while this many frames wait.
MAX_WAITING_FRAMES = 60
# With this many unconfirmed, it asks every so many records whether its key is still the right one.
STUCK_FRAMES = 4


def _enlist(connection: Connection, item: FloorMachine, prefix: str) -> str:
    name = f"{prefix}-{item.name}"
    try:
        device = connection.device(name)
    except NotFoundError:
        place = {"name": name, "site": item.site, "line": item.line, "rpm": item.rpm}
        parts = {
            "bearing": "6205",
            "teeth": item.machine.teeth,
            "iso_group": 2,
            "support": "flexible",
        }
        device = connection.register(
            {**place, **parts, "model": "starter", "stale_after_s": STALE_AFTER_S}
        )
    if not (device["revoked"] or _signer(connection, device)):
        raise InputError(f"the key of {name} is not in this data directory; give another --prefix")
    return str(device["did"])


def _signer(connection: Connection, device: Device) -> Signer | None:
    with suppress(InputError):
        return connection.signer(device)
    return None


def stream_floor(machines: int, seed: int, duration_s: int | None, prefix: str) -> None:
    """The prefix keeps simulated data out of a real machine's history, and out of another's."""
    connection = Connection()
    floor = demo_floor(machines, seed)
    dids = [_enlist(connection, item, prefix) for item in floor]
    lock = connection.settings.folder("client") / f".{scid_of(dids[0])}.lock"
    with exclusively(lock, f"a simulator is already streaming {prefix}-*; give another --prefix"):
        print(f"Streaming {machines} machine(s). `shaftwatch status` shows them.", flush=True)
        _stream(connection, floor, dids, duration_s)


def _stream(
    connection: Connection, floor: list[FloorMachine], dids: list[str], duration_s: int | None
) -> None:
    with closing(Publisher(connection.broker())) as publisher:

        def restart(did: str, stream: Stream | None = None) -> Stream | None:
            """Like a real device, it takes up a new key, and falls silent when it has none."""
            signer = _signer(connection, connection.device(did))
            if stream and signer and signer.key_id == stream.signer.key_id:
                return stream
            if stream:
                stream.unconfirmed.clear()
            return publisher.open(signer) if signer else None

        streams = {did: restart(did) for did in dids}
        due = time.monotonic()
        for step in count() if duration_s is None else range(round(duration_s / RECORD_S)):
            while (wait_s := due - time.monotonic()) > 0:
                publisher.pump(wait_s)
            # After a pause, as when a laptop sleeps, carry on from now.
            due = max(due, time.monotonic() - RECORD_S) + RECORD_S
            start_us = round((time.time() - RECORD_S) * 1e6)
            for item, (did, stream) in zip(floor, streams.items(), strict=True):
                if stream and len(stream.unconfirmed) > STUCK_FRAMES and step % STUCK_FRAMES == 0:
                    with suppress(UnavailableError):
                        stream = streams[did] = restart(did, stream)
                rpm = item.machine.rpm
                recording = item.machine.record(RECORD_S)
                if stream and len(stream.unconfirmed) < MAX_WAITING_FRAMES:
                    stream.add(recording, start_us, round((rpm + item.machine.rpm) / 2, 1))
            publisher.pump(0)
        publisher.flush()
