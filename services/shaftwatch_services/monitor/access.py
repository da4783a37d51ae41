"""Who is calling the monitor, and whether their role lets them."""

import time
from hashlib import sha256
from typing import Annotated, Literal, get_args

from fastapi import Depends, HTTPException, Request, params
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, and_, or_, select
from starlette.concurrency import run_in_threadpool

from shaftwatch_services.monitor.tables import tokens
from shaftwatch_services.runtime.auth import Bearer, is_among, unauthorized
from shaftwatch_services.runtime.database import Database

# Each may do all that those before it may.
Role = Literal["viewer", "operator", "administrator"]
ROLES: tuple[Role, ...] = get_args(Role)
Kind = Literal["token", "session", "link"]


class Caller(BaseModel, frozen=True, from_attributes=True):
    name: str = Field(examples=["night shift"])
    role: Role
    id: str | None = Field(None, exclude=True)
    kind: Kind = Field("token", exclude=True)
    parent: str | None = Field(None, exclude=True)


# The holder of the token that is made on first start. It is a file, and has no row.
FOUNDER = Caller(name="administrator", role="administrator")


def digest(token: str) -> str:
    """Tokens are random, so a slow hash would add nothing."""
    return sha256(token.encode()).hexdigest()


def valid_at(now: float) -> ColumnElement[bool]:
    return and_(
        tokens.c.revoked_at.is_(None), or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > now)
    )


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


# For a route that one of Access's dependencies guards.
Who = Annotated[Caller, Depends(_caller)]


class Access:
    """Tokens are looked up at each request, so a revocation counts at once."""

    def __init__(self, database: Database, admin_token: str) -> None:
        self._database, self._admin_token = database, admin_token

    def only(self, role: Role, *, links: bool = False) -> params.Depends:
        """A sign-in link's code opens nothing, unless `links` says so."""
        return self._guard(role, role, links)

    def changes_by(self, role: Role) -> params.Depends:
        """A viewer may GET; anything else takes this role."""
        return self._guard("viewer", role, False)

    def _guard(self, reading: Role, changing: Role, links: bool) -> params.Depends:
        async def check(request: Request, token: Bearer) -> None:
            founder = is_among(token, [self._admin_token])
            caller = FOUNDER if founder else await run_in_threadpool(self._find, token)
            if caller is None or (caller.kind == "link" and not links):
                raise unauthorized()
            needed = reading if request.method == "GET" else changing
            if ROLES.index(caller.role) < ROLES.index(needed):
                raise HTTPException(403, f"this takes the {needed} role; yours is {caller.role}")
            request.state.caller = caller

        return params.Depends(check)

    def _find(self, token: str) -> Caller | None:
        query = select(tokens).where(tokens.c.hash == digest(token), valid_at(time.time()))
        with self._database.read() as connection:
            row = connection.execute(query).first()
        return Caller.model_validate(row) if row else None
