"""Packet logs as CSV files, however they were saved."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from shaftwatch.errors import InputError
from shaftwatch.link.logs import PacketLog
from shaftwatch.link.packets import Packet
from shaftwatch.recordings.files import MIB, blaming, check_file, read_lines
from shaftwatch.recordings.layout import GROUPED, MISSING, NUMBER, SEPARATORS, split
from shaftwatch.recordings.listing import MAX_HEADER_LINE

LOG_FILE = "packets.csv"
MAX_LOG_BYTES = 64 * MIB  # some two million packets, which take half a gigabyte to hold
MAX_NODES = 10_000
_MAX_VALUE = 2.0**64
# In seconds since 1970 this is the year 5138; in milliseconds, 1973.
_MAX_PLAIN_S = 1e11

_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9}
# Each column's headings, in lower case without punctuation. A time's may end with its unit.
_TIMES = {
    "arrived_s": "time timestamp arrived arrival arrivaltime received receivedat",
    "sent_s": "sent sentat senttime",
    "delay_s": "delay latency",
}
_OTHERS = {
    "node": "node nodeid device deviceid sensor sensorid source",
    "seq": "sequence sequencenumber seq seqno seqnum counter fcnt",
    "seq_bits": "sequencebits seqbits",
    "size_bytes": "size sizebytes bytes payloadbytes",
    "rssi_dbm": "rssi rssidbm",
    "tx_power_dbm": "txpower txpowerdbm",
    "retries": "retries",
    "epoch": "epoch boots bootcount",
}
_HEADINGS: dict[str, tuple[str, float | None]] = {
    **{name: (column, 1.0) for column, names in _OTHERS.items() for name in names.split()},
    **{
        name + unit: (column, scale)
        for column, names in _TIMES.items()
        for name in names.split()
        for unit, scale in [("", None), *_SECONDS.items()]
    },
}
_WHOLE = ("seq", "seq_bits", "size_bytes", "retries")
_WRITTEN = (*_TIMES, *_OTHERS)

Column = tuple[int, str, float | None]
"""Its place in a row, the field that it fills, and the size of its unit if it names one."""


def read_packet_log(path: Path) -> PacketLog:
    """A row is a packet as it was received. With no column of nodes, all are one device's."""
    nodes: dict[str, list[Packet]] = {}
    with blaming(path):
        check_file(path, MAX_LOG_BYTES)
        for fields in _rows(read_lines(path, "CSV in UTF-8")):
            nodes.setdefault(fields.pop("node", ""), []).append(Packet(**fields))
            if len(nodes) > MAX_NODES:
                raise InputError(f"it has more than {MAX_NODES:,} nodes")
        if not nodes:
            raise InputError("it has no packets below its header")
    for packets in nodes.values():
        # A log that has the newest first keeps the order of packets with one time, too.
        if packets[0].arrived_s > packets[-1].arrived_s:
            packets.reverse()
        packets.sort(key=lambda packet: packet.arrived_s)
    return PacketLog(dict(sorted(nodes.items(), key=lambda item: (item[1][0].arrived_s, item[0]))))


def log_text(log: PacketLog) -> str:
    """What `read_packet_log` reads back as the same log."""
    rows = [(node, packet) for node, packets in log.nodes.items() for packet in packets]
    fields = [f for f in _WRITTEN if any(getattr(p, f, None) is not None for _, p in rows)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["node", *fields])
    writer.writerows([node or "-", *(getattr(p, f) for f in fields)] for node, p in rows)
    return text.getvalue()


def _rows(lines: Iterator[str]) -> Iterator[dict[str, Any]]:
    head = list(islice(lines, MAX_HEADER_LINE))
    start, separator, width, columns = _find_header(head)
    readers = [(place, name, _reader(name, scale, separator)) for place, name, scale in columns]
    needed = {"arrived_s", "node"} & {name for _, name, _ in columns}
    header = head[start - 1].strip()
    for line, text in enumerate(chain(head[start:], lines), start + 1):
        if text.startswith(("# ", "```")) or text.strip() == header:
            continue
        try:
            if not (cells := split(text, separator)):
                continue
            if len(cells) > width:
                raise InputError("it has more cells than the header")
            fields = {
                name: value
                for place, name, read in readers
                if place < len(cells) and cells[place] and (value := read(cells[place])) is not None
            }
            if not needed <= fields.keys():
                raise InputError(f"it has no {'node' if 'arrived_s' in fields else 'time'}")
        except (InputError, csv.Error) as error:
            raise InputError(f"line {line}: {error}") from None
        yield fields


def _find_header(head: list[str]) -> tuple[int, str, int, list[Column]]:
    """The header's line number, its separator, its count of cells, and the known columns."""
    for line, text in enumerate(head, 1):
        # A space is tried last, since it also occurs inside headings.
        for separator in sorted(SEPARATORS, key=" ".__eq__):
            cells = split(text[: csv.field_size_limit()], separator)
            keys = [re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", c).lower()) for c in cells]
            columns = [(i, *_HEADINGS[key]) for i, key in enumerate(keys) if key in _HEADINGS]
            names = [name for _, name, _ in columns]
            if "arrived_s" not in names or "seq" not in names:
                continue
            for place, name, scale in columns:
                if names.count(name) > 1:
                    raise InputError(f"line {line} has another column like {cells[place]!r}")
                if name == "delay_s" and scale is None:
                    raise InputError(f"name the unit of {cells[place]!r}, as delay_ms or delay_s")
            return line, separator, len(cells), columns
    raise InputError("it has no header line with the columns time_s and sequence")


def _reader(name: str, scale: float | None, separator: str) -> Callable[[str], object]:
    if name in ("node", "epoch"):
        return lambda cell: cell.removesuffix(".0")

    def read(cell: str) -> float | None:
        if name in _WHOLE and cell.isascii() and cell.isdigit() and len(cell) <= 20:
            value: float = int(cell)
        else:
            try:
                value = float(cell)
            except ValueError:
                if name in ("arrived_s", "sent_s") and ":" in cell:
                    return _iso_time_s(cell)
                value = _spelled(cell, name, separator)
        if math.isnan(value):
            return None
        if not abs(value) < _MAX_VALUE:
            raise InputError(f"{cell[:40]!r} is too large")
        if scale is None and abs(value) > _MAX_PLAIN_S:
            raise InputError(f"{cell[:40]!r} cannot be seconds: name the unit, as in time_ms")
        if name not in _WHOLE:
            return value * (scale or 1)
        if value < 0 or value % 1 or ("." in cell and GROUPED.fullmatch(cell)):
            raise InputError(f"{cell[:40]!r} is not a plain whole number, 0 or more")
        if name == "seq_bits" and not 4 <= value <= 64:
            raise InputError("a counter has from 4 to 64 bits")
        return int(value)

    return read


def _spelled(cell: str, name: str, separator: str) -> float:
    """A number as other locales and spreadsheets write it."""
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    if MISSING.fullmatch(text):
        return math.nan
    # Semicolons are the separator of the very locales that write decimal commas.
    if "," in text and GROUPED.fullmatch(text) and (separator != ";" or name in _WHOLE):
        raise InputError(
            f"the mark in {cell!r} may be a decimal mark or group thousands: "
            "save the numbers with a decimal point and no grouping"
        )
    if not NUMBER.fullmatch(text):
        raise InputError(f"{cell[:40]!r} is not a plain number")
    return float(text.replace(",", "."))


def _iso_time_s(cell: str) -> float:
    try:
        time = datetime.fromisoformat(cell)
    except ValueError:
        raise InputError(
            f"{cell[:40]!r} is neither a number nor a time like 2026-03-14T09:26:53.5"
        ) from None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
