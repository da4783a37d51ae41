"""Which sensor holds which topics. A topic is all that tells the edge who sent a message."""

from sqlalchemy import Connection, select

from shaftwatch.errors import ConflictError, InputError
from shaftwatch.mapping.patterns import SENSOR_ID, overlap
from shaftwatch.mapping.rules import check_mapping
from shaftwatch.mapping.spec import SensorMapping
from shaftwatch_services.registry.tables import devices, topics


def claim(connection: Connection, scid: str, mapping: SensorMapping) -> None:
    """Refuse a mapping under which one sensor could write what is heard as another."""
    check_mapping(mapping)
    if any(SENSOR_ID in pattern for pattern in mapping.patterns):
        raise InputError(f"the mapping's {SENSOR_ID} is not filled in")
    release(connection, scid)
    wanted = {topic: topic in mapping.filters for topic in mapping.writes}
    for holder, held, heard in connection.execute(select(topics)).all():
        for topic in wanted:
            if (heard or wanted[topic]) and overlap(topic, held):
                name = connection.scalar(select(devices.c.name).filter_by(scid=holder))
                raise ConflictError(
                    f"the topic {topic} overlaps {held}, which belongs to {name!r}: "
                    f"give each sensor its own, as with {SENSOR_ID} in the mapping"
                )
    rows = [{"scid": scid, "topic": topic, "heard": heard} for topic, heard in wanted.items()]
    connection.execute(topics.insert(), rows)


def release(connection: Connection, scid: str) -> None:
    connection.execute(topics.delete().filter_by(scid=scid))
