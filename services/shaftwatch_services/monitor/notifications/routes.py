"""Routes with which an administrator says where notices go."""

import time
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from fastapi import APIRouter
from pydantic import AwareDatetime, BaseModel, Field, StringConstraints
from sqlalchemy import Connection, Row, func, select

from shaftwatch.errors import ConflictError, InputError, NotFoundError
from shaftwatch.messages.fields import Text
from shaftwatch_services.monitor import audit
from shaftwatch_services.monitor.access import Who
from shaftwatch_services.monitor.alarms.policy import Severity
from shaftwatch_services.monitor.notifications import messages, webhooks
from shaftwatch_services.monitor.notifications.courier import deliver
from shaftwatch_services.monitor.notifications.queue import Notice
from shaftwatch_services.monitor.paging import Number
from shaftwatch_services.monitor.tables import notices, notifiers
from shaftwatch_services.runtime.client import client_options
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.schemas import Page

MAX_NOTIFIERS = 100
_waiting = select(func.count()).where(notices.c.notifier == notifiers.c.id).scalar_subquery()
_all = select(notifiers, _waiting.label("waiting")).order_by(notifiers.c.id)


class Choices(BaseModel):
    name: Text = Field(examples=["maintenance mail"])
    kind: Literal["apprise", "webhook"]
    min_severity: Severity = "watch"
    site: Text | None = Field(None, description="Null is every site.", examples=[None])


class NotifierRequest(Choices, extra="forbid"):
    url: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^\P{C}+$")
    ] = Field(examples=["mailtos://user:password@mail.example.com?to=shift@example.com"])


class Notifier(Choices):
    id: int
    address: str = Field(description="Only as much of the URL as cannot be a secret.")
    waiting: int
    last_sent_at: AwareDatetime | None
    problem: str | None


class NewNotifier(Notifier):
    secret: str | None = Field(description="A webhook's signing key. It is shown this once.")


def _shown(row: Row[Any]) -> dict[str, Any]:
    """In many of Apprise's addresses, the host's place holds a token."""
    scheme = row.url.partition("://")[0]
    host = f"{urlsplit(row.url).hostname}/" if row.kind == "webhook" else ""
    return row._asdict() | {"address": f"{scheme}://{host}\N{HORIZONTAL ELLIPSIS}"}


def _get(connection: Connection, id_: int) -> Row[Any]:
    row = connection.execute(_all.where(notifiers.c.id == id_)).first()
    if row is None:
        raise NotFoundError(f"there is no notifier {id_}")
    return row


def _check(request: NotifierRequest) -> None:
    if request.kind == "apprise":
        messages.open_service(request.url)
        return
    try:
        client_options(request.url, webhooks.TIMEOUT_S)
        host = urlsplit(request.url).hostname
    except InputError, ValueError:
        host = None
    if not host:
        raise InputError("a webhook's URL has the form http[s]://host[:port]/path")


def notifier_routes(database: Database, dashboard: str | None) -> APIRouter:
    router = APIRouter(prefix="/notifiers", tags=["notifications"])

    @router.get("", summary="Where notices go, and how many wait")
    def list_notifiers() -> Page[Notifier]:
        with database.read() as connection:
            return Page(items=[Notifier(**_shown(row)) for row in connection.execute(_all)])

    @router.post("", status_code=201, summary="Add an Apprise address or a webhook")
    def add(request: NotifierRequest, who: Who) -> NewNotifier:
        _check(request)
        secret = webhooks.new_secret() if request.kind == "webhook" else None
        row = request.model_dump() | {"secret": secret, "failures": 0, "next_at": 0}
        with database.write_in_turn() as connection:
            names = connection.scalars(select(notifiers.c.name)).all()
            if request.name in names:
                raise ConflictError(f"a notifier is already called {request.name!r}")
            if len(names) >= MAX_NOTIFIERS:
                raise InputError(f"there can be at most {MAX_NOTIFIERS} notifiers")
            id_ = connection.execute(notifiers.insert().returning(notifiers.c.id), row).scalar_one()
            audit.record(connection, who.name, "notifier_added", request.name, request.kind)
            return NewNotifier(**_shown(_get(connection, id_)))

    @router.delete("/{id}", status_code=204, summary="Remove it, with its queue")
    def remove(id: Number, who: Who) -> None:
        with database.write_in_turn() as connection:
            row = _get(connection, id)
            connection.execute(notices.delete().filter_by(notifier=id))
            connection.execute(notifiers.delete().filter_by(id=id))
            detail = f"{row.waiting} notices were waiting"
            audit.record(connection, who.name, "notifier_removed", row.name, detail)

    @router.post("/{id}/test", status_code=204, summary="Send a test message now")
    def test(id: Number, who: Who) -> None:
        """Answers 503, with the cause, if it could not be delivered."""
        with database.read() as connection:
            row = _get(connection, id)
        deliver(row, [Notice.make("test", time.time(), f"A test by {who.name}.", None)], dashboard)

    return router
