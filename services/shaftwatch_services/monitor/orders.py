"""The queue of what edges are asked to do: send a waveform, or publish an advisory."""

from collections.abc import Collection

from sqlalchemy import Connection, or_, select

from shaftwatch.messages.orders import MAX_ORDERS, Advice, Order
from shaftwatch_services.monitor.tables import advisories, holdings, orders

WAVEFORM = "waveform"
# A broker can lose what it retained, so advice is published again this often while it lasts.
REPEAT_S = 60


def place(connection: Connection, scid: str, advice: Advice | None) -> None:
    """It replaces the device's last order on the same subject."""
    key = {"scid": scid, "subject": advice.action if advice else WAVEFORM}
    connection.execute(orders.delete().filter_by(**key))
    text, until = (advice.model_dump_json(), advice.expires_at.timestamp()) if advice else (None, 0)
    connection.execute(orders.insert(), {**key, "advice": text, "repeat_until": until})


def waiting(connection: Connection, edge: str, now: float) -> list[Order]:
    """A device's orders go to the edge that holds it, or to any before one has."""
    again = (orders.c.done_at < now - REPEAT_S) & (orders.c.repeat_until > now)
    query = (
        select(orders)
        .outerjoin(holdings, holdings.c.scid == orders.c.scid)
        .where(
            orders.c.done_at.is_(None) | again,
            or_(holdings.c.holder == edge, holdings.c.scid.is_(None)),
        )
        .order_by(orders.c.id)
        .limit(MAX_ORDERS)
    )
    return [
        Order(
            id=row.id, scid=row.scid, advice=row.advice and Advice.model_validate_json(row.advice)
        )
        for row in connection.execute(query)
    ]


def finish(connection: Connection, ids: Collection[int], now: float) -> None:
    done = orders.update().where(orders.c.id.in_(ids)).values(done_at=now)
    texts = filter(None, connection.scalars(done.returning(orders.c.advice)).all())
    sent = advisories.c.id.in_([Advice.model_validate_json(text).id for text in texts])
    connection.execute(
        advisories.update().where(sent).filter_by(state="approved").values(state="sent")
    )


def awaits_waveform(connection: Connection, scid: str) -> bool:
    return bool(connection.scalar(select(orders.c.id).filter_by(scid=scid, subject=WAVEFORM)))


def waveform_came(connection: Connection, scid: str) -> None:
    connection.execute(orders.delete().filter_by(scid=scid, subject=WAVEFORM))
