"""Routes for named tokens, sign-in links and the dashboard's sessions."""

import secrets
import time
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field
from sqlalchemy import Connection, func, or_, select

from shaftwatch.errors import ConflictError, InputError, NotFoundError
from shaftwatch.messages.fields import Text
from shaftwatch.messages.profiles import check_name
from shaftwatch_services.monitor import audit
from shaftwatch_services.monitor.access import (
    FOUNDER,
    Access,
    Caller,
    Kind,
    Role,
    Who,
    digest,
    valid_at,
)
from shaftwatch_services.monitor.tables import tokens
from shaftwatch_services.runtime.credentials import new_token
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.schemas import Page

# A link is printed, and so can end up in a log.
LINK_S = 3600
SESSION_S = 30 * 24 * 3600
# For each name, of links and sessions together. Beyond that, the oldest ends.
MAX_SESSIONS = 100


class TokenRequest(BaseModel, extra="forbid"):
    name: Annotated[Text, AfterValidator(check_name)] = Field(examples=["night shift"])
    role: Role = Field(examples=["operator"])
    expires_in_s: float | None = Field(None, gt=0, le=1e9, examples=[None])


class Token(BaseModel, from_attributes=True):
    id: str
    name: str = Field(description="What the audit trail calls its holder.")
    role: Role
    kind: Kind
    created_at: AwareDatetime
    created_by: str
    expires_at: AwareDatetime | None
    revoked_at: AwareDatetime | None = None


class NewToken(Token):
    token: str = Field(description="It is shown this once.")


def _issue(connection: Connection, holder: Caller, by: str, expires_at: float | None) -> NewToken:
    token = new_token()
    row = dict(holder) | {"id": secrets.token_hex(8), "hash": digest(token)}
    row |= {"created_at": time.time(), "created_by": by, "expires_at": expires_at}
    connection.execute(tokens.insert(), row)
    return NewToken(**row, token=token)


def _derive(connection: Connection, caller: Caller, kind: Kind, lasts_s: float) -> NewToken:
    """A link or a session for this caller, which cannot outlive their named token."""
    if caller.kind == "session":
        raise InputError("a session cannot renew itself: sign in with a token, or a new link")
    now, parent = time.time(), caller.id if caller.kind == "token" else caller.parent
    own = tokens.c.kind != "token", tokens.c.name == caller.name
    kept = select(tokens.c.id).where(*own, valid_at(now)).order_by(tokens.c.created_at.desc())
    connection.execute(tokens.delete().where(*own, tokens.c.id.not_in(kept.limit(MAX_SESSIONS))))
    limit, ended = connection.execute(
        select(func.min(tokens.c.expires_at), func.min(tokens.c.revoked_at)).filter_by(id=parent)
    ).one()
    if ended:
        raise ConflictError("the token has just been revoked")
    holder = caller.model_copy(update={"kind": kind, "parent": parent})
    return _issue(connection, holder, caller.name, min(now + lasts_s, limit or float("inf")))


def token_routes(database: Database, access: Access) -> APIRouter:
    router = APIRouter(tags=["access"])
    anyone, admin = [access.only("viewer")], [access.only("administrator")]

    @router.get("/me", dependencies=anyone, summary="Your name and role")
    def me(caller: Who) -> Caller:
        return caller

    @router.post("/sign-in-links", dependencies=anyone, status_code=201, summary="A sign-in code")
    def make_link(caller: Who) -> NewToken:
        """For an hour, `/#sign-in=` and this `token` signs a browser in as you."""
        with database.write_in_turn() as connection:
            return _derive(connection, caller, "link", LINK_S)

    signing_in = [access.only("viewer", links=True)]

    @router.post("/sessions", dependencies=signing_in, status_code=201, summary="Sign in")
    def sign_in(caller: Who) -> NewToken:
        """Gives a token for 30 days, in return for a link's code or another token."""
        with database.write_in_turn() as connection:
            audit.record(connection, caller.name, "signed_in", caller.name)
            return _derive(connection, caller, "session", SESSION_S)

    @router.delete("/sessions/current", dependencies=anyone, status_code=204, summary="Sign out")
    def sign_out(caller: Who) -> None:
        if caller.kind != "session":
            raise InputError("this token is no session; an administrator can revoke it")
        with database.write() as connection:
            connection.execute(tokens.delete().filter_by(id=caller.id))

    @router.get("/tokens", dependencies=admin, summary="Named tokens, and sessions that are open")
    def list_tokens() -> Page[Token]:
        query = select(tokens).where(or_(tokens.c.kind == "token", valid_at(time.time())))
        with database.read() as connection:
            rows = connection.execute(query.order_by(tokens.c.created_at.desc()))
            return Page(items=[Token.model_validate(row) for row in rows])

    @router.post("/tokens", dependencies=admin, status_code=201, summary="Make a named token")
    def create(request: TokenRequest, caller: Who) -> NewToken:
        now, name = time.time(), request.name
        same = select(tokens.c.id).filter_by(name=name, kind="token").where(valid_at(now))
        with database.write_in_turn() as connection:
            if name.lower() in (FOUNDER.name, audit.MONITOR) or connection.scalar(same):
                raise ConflictError(f"the name {name!r} is taken")
            audit.record(connection, caller.name, "token_created", name, request.role)
            expires_at = request.expires_in_s and now + request.expires_in_s
            return _issue(connection, Caller(name=name, role=request.role), caller.name, expires_at)

    @router.delete("/tokens/{token}", dependencies=admin, summary="Revoke a token")
    def revoke(token: Annotated[Text, Path(description="Its id or name.")], caller: Who) -> Token:
        """The sessions that it opened end with it."""
        now = time.time()
        named = or_(tokens.c.id == token, (tokens.c.name == token) & (tokens.c.kind == "token"))
        newest = select(tokens).where(named).order_by(tokens.c.created_at.desc())
        with database.write_in_turn() as connection:
            row = connection.execute(newest).first()
            if row is None:
                raise NotFoundError(f"no token is called {token!r}")
            if row.revoked_at is None:
                family = or_(tokens.c.id == row.id, tokens.c.parent == row.id)
                connection.execute(tokens.update().where(family).values(revoked_at=now))
                audit.record(connection, caller.name, "token_revoked", row.name, row.kind)
            return Token.model_validate(connection.execute(newest).first())

    return router
