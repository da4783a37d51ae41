"""Sparkplug B: protobuf payloads whose metrics go by the aliases of the last birth message."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from shaftwatch.mapping.refusals import UnusableError, shown

MAX_METRICS = 65_536
# What is kept of a birth is written with every transaction, so it stays small.
MAX_BORN_METRICS = 4096
MAX_TEXT = 256
SEQ, TIMESTAMP = "_seq", "_timestamp"

# The specification's numbers for its fields and data types. Other fields are skipped.
_METRIC_FIELDS = {
    "name": (1, "BYTES"),
    "alias": (2, "UINT64"),
    "timestamp": (3, "UINT64"),
    "datatype": (4, "UINT32"),
    "is_null": (7, "BOOL"),
    "int_value": (10, "UINT32"),
    "long_value": (11, "UINT64"),
    "float_value": (12, "FLOAT"),
    "double_value": (13, "DOUBLE"),
    "boolean_value": (14, "BOOL"),
    "string_value": (15, "BYTES"),
    "bytes_value": (16, "BYTES"),
}
_PAYLOAD_FIELDS = {"timestamp": (1, "UINT64"), "metrics": (2, "MESSAGE"), "seq": (3, "UINT64")}
# An outline leaves each metric unread, and so counts them in a fraction of the memory.
_MESSAGES = {
    "Metric": _METRIC_FIELDS,
    "Payload": _PAYLOAD_FIELDS,
    "Outline": {"metrics": (2, "BYTES")},
}
_SIGNED_BITS = {1: 8, 2: 16, 3: 32, 4: 64}
_BOOLEAN = 11
_ARRAYS = dict(enumerate(("i1", "<i2", "<i4", "<i8", "u1", "<u2", "<u4", "<u8", "<f4", "<f8"), 22))


@cache
def payload_class(message_name: str = "Payload") -> Any:
    """Loaded on first use, so an edge with no Sparkplug sensor never imports protobuf."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="sparkplug_b.proto")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for label, (number, kind) in fields.items():
            added = message.field.add(name=label, number=number, label=kinds.LABEL_OPTIONAL)
            added.type = kinds.Type.Value(f"TYPE_{kind}")
            if label == "metrics":
                added.label = kinds.LABEL_REPEATED
            if kind == "MESSAGE":
                added.type_name = ".Metric"
            if label.endswith("_value"):
                added.oneof_index = 0
    file.message_type[0].oneof_decl.add(name="value")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(message_name))


def rebirth_request(now_s: float) -> bytes:
    """The command that asks a node to send its birth messages again."""
    payload = payload_class()(timestamp=int(now_s * 1000))
    payload.metrics.add(name=b"Node Control/Rebirth", datatype=_BOOLEAN, boolean_value=True)
    return bytes(payload.SerializeToString())


@dataclass
class Birth:
    """What the last birth defined, and each metric's last single value: only changes are sent."""

    arrived_s: float
    names: dict[int, str] = field(default_factory=dict)
    types: dict[str, int] = field(default_factory=dict)
    values: dict[str, bool | int | float | str] = field(default_factory=dict)

    def hold(self, values: Mapping[str, object]) -> None:
        for name in self.types.keys() & values.keys():
            if isinstance(value := values[name], int | float | str):
                # JSON has no NaN, and a path's reader takes numbers as text.
                finite = isinstance(value, str) or math.isfinite(value)
                self.values[name] = value if finite else str(value)
            else:
                self.values.pop(name, None)


def parse(payload: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        if len(payload_class("Outline").FromString(payload).metrics) > MAX_METRICS:
            raise UnusableError("oversized", f"it has more than {MAX_METRICS:,} metrics")
        return payload_class().FromString(payload)
    except DecodeError:
        raise UnusableError("malformed", "it is not a Sparkplug B payload") from None


def read_birth(parsed: Any, arrived_s: float) -> Birth:
    if len(parsed.metrics) > MAX_BORN_METRICS:
        raise UnusableError("oversized", f"the birth has more than {MAX_BORN_METRICS:,} metrics")
    birth = Birth(arrived_s)
    for metric in parsed.metrics:
        birth.types[name := _text(metric.name)] = metric.datatype
        if metric.HasField("alias") and birth.names.setdefault(metric.alias, name) != name:
            raise UnusableError("malformed", f"the birth gives alias {metric.alias} to two metrics")
        if metric.datatype not in _ARRAYS:
            birth.hold({name: _value(metric, name, metric.datatype)})
    return birth


def read_data(parsed: Any, birth: Birth | None) -> list[dict[str, object]]:
    """Values by name: one set, or one for each time if a metric comes more than once."""
    known, found = birth or Birth(0), []
    for metric in parsed.metrics:
        name = _text(metric.name) or (metric.HasField("alias") and known.names.get(metric.alias))
        datatype = metric.datatype or known.types.get(name or "")
        if not name or not datatype:
            what = shown(name) if name else f"alias {metric.alias}"
            raise UnusableError("no_birth", f"no birth message has defined {what}")
        found.append((metric.timestamp or parsed.timestamp, name, _value(metric, name, datatype)))
    if len({name for _, name, _ in found}) == len(found):
        time_ms = min((time_ms for time_ms, _, _ in found), default=parsed.timestamp)
        found = [(time_ms, name, value) for _, name, value in found]
    sets: dict[int, dict[str, object]] = defaultdict(dict)
    for time_ms, name, value in found:
        if name in sets[time_ms]:
            raise UnusableError("malformed", f"{shown(name)} comes twice with one timestamp")
        sets[time_ms][name] = value
    return [sets[time_ms] | {TIMESTAMP: time_ms or None} for time_ms in sorted(sets)]


def nested(values: Mapping[str, object]) -> dict[str, Any]:
    """`Vibration/X` is found as `Vibration.X`."""
    document: dict[str, Any] = {}
    for name, value in values.items():
        *folders, last = name.split("/")
        place = document
        for folder in folders:
            if not isinstance(place.get(folder), dict):
                place[folder] = {}
            place = place[folder]
        place.setdefault(last, value)
    return document


def _text(data: bytes) -> str:
    return data[:MAX_TEXT].decode(errors="replace")


def _value(metric: Any, name: str, datatype: int) -> object:
    which = metric.WhichOneof("value")
    if metric.is_null or which is None:
        return None
    value = getattr(metric, which)
    if which == "string_value":
        return _text(value)
    if which == "bytes_value" and datatype in _ARRAYS:
        if len(value) % np.dtype(_ARRAYS[datatype]).itemsize:
            raise UnusableError("malformed", f"the array {shown(name)} ends within a number")
        return np.frombuffer(value, _ARRAYS[datatype])
    if isinstance(value, int) and (bits := _SIGNED_BITS.get(datatype)):
        # Two's complement, which some senders extend to the field's width and some do not.
        return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
    return value
