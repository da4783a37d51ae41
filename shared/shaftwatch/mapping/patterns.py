"""Topic patterns: MQTT filters in which `{name}` stands for one level, and names it."""

import re
from collections.abc import Iterable

from shaftwatch.errors import InputError

SENSOR_ID = "{id}"
SPARKPLUG = "spBv1.0"
CAPTURE = re.compile(r"\{(\w+)\}", re.ASCII)
_OURS = "shaftwatch"
# Mosquitto replaces %c and %u in access rules, from version 2.1 on.
_SPECIAL = re.compile(r"[+#{}]|%[cu]")


def check_pattern(pattern: str) -> None:
    """A pattern becomes a login's right to write, so it may not reach into others' topics."""
    first, *rest = levels = pattern.replace(SENSOR_ID, "id").split("/")
    if not pattern.isprintable() or pattern != pattern.strip():
        raise InputError(f"the topic {pattern!r} has a control character, or a space at an end")
    for number, level in enumerate(levels, 1):
        wild = level == "+" or CAPTURE.fullmatch(level) or (level, number) == ("#", len(levels))
        if not wild and _SPECIAL.search(level):
            raise InputError(
                f"in the topic {pattern!r}, + and {{name}} must each be a whole level, "
                "# must be the last, and %c and %u cannot be used"
            )
    # After a leading slash, the second level is the first that has a name.
    if _SPECIAL.search(first or "".join(rest[:1])):
        raise InputError(f"the topic {pattern!r} must start with a fixed level, not a wildcard")
    if first == _OURS or first.startswith("$"):
        raise InputError(f"topics under {first}/ are not for sensors: choose another")


def fill(pattern: str, sensor_id: str) -> str:
    if SENSOR_ID in pattern and (not sensor_id or "/" in sensor_id or _SPECIAL.search(sensor_id)):
        raise InputError(
            f"{sensor_id!r} cannot stand for {SENSOR_ID} in a topic: "
            "give an id without / + # { } %c or %u"
        )
    return pattern.replace(SENSOR_ID, sensor_id)


def to_filter(pattern: str) -> str:
    return CAPTURE.sub("+", pattern)


def captures(pattern: str, topic: str) -> dict[str, str] | None:
    """The topic's named levels, by `{name}`. None if the topic does not match."""
    if not overlap(to_filter(pattern), topic):
        return None
    pairs = zip(pattern.split("/"), topic.split("/"), strict=False)
    return {name: level for name, level in pairs if name.startswith("{")}


def id_in(pattern: str, topic: str) -> str | None:
    """The id with which the pattern matches this topic."""
    for own, level in zip(pattern.split("/"), topic.split("/"), strict=False):
        before, found, after = own.partition(SENSOR_ID)
        sensor_id = level.removeprefix(before).removesuffix(after)
        if found and overlap(to_filter(pattern.replace(SENSOR_ID, sensor_id)), topic):
            return sensor_id
    return None


def overlap(first: str, second: str) -> bool:
    """Whether some topic matches both filters."""
    short, long = sorted((first.split("/"), second.split("/")), key=len)
    for one, other in zip(short, long, strict=False):
        if "#" in (one, other):
            return True
        if one != other and "+" not in (one, other):
            return False
    # `a/#` also matches `a`.
    return long[len(short) :] in ([], ["#"])


def sparkplug_topics(data_topic: str, kinds: Iterable[str]) -> list[str]:
    """Its relatives of these kinds. One that starts with N is the node's, and D the device's."""
    _, group, _, node, *device = data_topic.split("/")
    return [
        "/".join([SPARKPLUG, group, kind, node, *(device if kind[0] == "D" else [])])
        for kind in kinds
        if device or kind[0] == "N"
    ]
