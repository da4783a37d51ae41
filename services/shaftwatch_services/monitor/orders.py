"""The queue of what edges are asked to do: send a waveform, or publish an advisory."""

from collections.abc import Collection

from sqlalchemy import Connection, or_, select

from shaftwatch.messages.orders import MAX_ORDERS, Advice, Order
from shaftwatch_services.monitor.tables import advisories, latest, orders

WAVEFORM = "waveform"


def place(connection: Connection, scid: str, advice: Advice | None) -> None:
    """It replaces the device's waiting order on the same subject."""
    key = {"scid": scid, "subject": advice.action if advice else WAVEFORM}
    connection.execute(orders.delete().filter_by(**key))
    text = advice.model_dump_json() if advice else None
    connection.execute(orders.insert(), {**key, "advice": text, "done": False})


def waiting(connection: Connection, edge: str) -> list[Order]:
    """A device's orders go to the edge that last assessed it or, before that, to any."""
    query = (
        select(orders)
        .outerjoin(latest, latest.c.scid == orders.c.scid)
        .where(~orders.c.done, or_(latest.c.edge == edge, latest.c.edge.is_(None)))
        .order_by(orders.c.id)
        .limit(MAX_ORDERS)
    )
    return [
        Order(
            id=row.id, scid=row.scid, advice=row.advice and Advice.model_validate_json(row.advice)
        )
        for row in connection.execute(query)
    ]


def finish(connection: Connection, ids: Collection[int]) -> None:
    among = orders.c.id.in_(ids)
    published = orders.delete().where(among, orders.c.subject != WAVEFORM)
    texts = connection.scalars(published.returning(orders.c.advice)).all()
    sent = advisories.c.id.in_([Advice.model_validate_json(text).id for text in texts])
    connection.execute(
        advisories.update().where(sent).filter_by(state="approved").values(state="sent")
    )
    connection.execute(orders.update().where(among).values(done=True))


def awaits_waveform(connection: Connection, scid: str) -> bool:
    return bool(connection.scalar(select(orders.c.id).filter_by(scid=scid, subject=WAVEFORM)))


def waveform_came(connection: Connection, scid: str) -> None:
    connection.execute(orders.delete().filter_by(scid=scid, subject=WAVEFORM))
