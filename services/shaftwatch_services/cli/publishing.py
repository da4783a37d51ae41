"""Commands that send records as a device."""

import math
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import (
    Channel,
    DeviceName,
    Json,
    Rate,
    Rpm,
    Sensitivity,
    Unit,
    answer,
)
from shaftwatch_services.cli.stack import Supervised

# Signed frames that may wait in memory for the edge, of 128 KiB at most.
_MAX_QUEUED_FRAMES = 256


def publish(
    name: DeviceName,
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    interval: Annotated[
        float | None,
        Option(metavar="SECONDS", help="From one record's start to the next. Default: no gap."),
    ] = None,
    rate: Rate = None,
    unit: Unit = None,
    channel: Channel = None,
    sensitivity: Sensitivity = None,
    rpm: Rpm = None,
    key: Annotated[Path | None, Option(metavar="FILE", help="Its private key, as PEM.")] = None,
    timeout: Annotated[
        float, Option(metavar="SECONDS", min=1, help="How long to wait for a silent edge.")
    ] = 30,
    as_json: Json = False,
) -> None:
    """Send each file as one signed record, the last ending now. Returns once the edge has them."""
    from shaftwatch.identity.documents import Last
    from shaftwatch.messages.frames import split_record
    from shaftwatch.mqtt.publisher import Publisher
    from shaftwatch.recordings.files import blaming
    from shaftwatch.recordings.reader import read_recording
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.keyring import public

    if interval is not None and not 0 < interval < math.inf:
        raise InputError("--interval must be a positive number of seconds")
    read = partial(read_recording, rate=rate, unit=unit, channel=channel, sensitivity=sensitivity)
    connection = Connection()
    device = connection.device(name)
    signer = connection.signer(device, key)
    # Every file is checked before any is sent, so a bad one leaves nothing half published.
    durations_s, frames = [], 0
    for file in files:
        recording = read(file)
        with blaming(file):
            frames += len(split_record(recording, epoch=0, first_seq=0, time_us=0, rpm=rpm))
        durations_s.append(recording.duration_s)
    strides_s = [interval or duration_s for duration_s in durations_s[:-1]] + durations_s[-1:]
    start_s = time.time() - sum(strides_s)
    if start_s < 0:
        raise InputError("--interval would date the first record before 1970")
    with closing(Publisher(connection.broker())) as publisher:
        stream = publisher.open(signer)
        connection.keyring.note_signed(public(signer.key), Last(epoch=stream.epoch, seq=frames - 1))
        for file, stride_s in zip(files, strides_s, strict=True):
            if len(files) > 1:
                recording = read(file)
            stream.add(recording, round(start_s * 1e6), rpm)
            start_s += stride_s
            if len(stream.unconfirmed) > _MAX_QUEUED_FRAMES:
                publisher.flush(timeout)
        publisher.flush(timeout)
    answer(
        as_json,
        {"did": device["did"], "records": len(files)},
        f"The edge has {len(files)} record(s) from {device['name']}",
    )


def simulate(
    machines: Annotated[int, Option(metavar="N", min=1, max=10_000)] = 8,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same machines.")] = 0,
    duration: Annotated[
        int | None, Option(metavar="SECONDS", min=1, help="Default: until Ctrl-C.")
    ] = None,
    prefix: Annotated[
        str | None, Option(help="Starts each device's name. Default: sim, then the seed if not 0.")
    ] = None,
    supervised: Supervised = False,
) -> None:
    """Register simulated machines and stream them, in real time."""
    from shaftwatch_services.cli.simulation import stream_floor
    from shaftwatch_services.runtime.process import end_with_parent

    if supervised:
        end_with_parent()
    stream_floor(machines, seed, duration, prefix or f"sim{seed or ''}")
