"""Bearer tokens. The administrator's opens every route; the services' only what an edge needs."""

from collections.abc import Iterable
from secrets import compare_digest
from typing import Annotated

from fastapi import Depends, HTTPException, params
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from shaftwatch_services.runtime.credentials import Credentials

_bearer = HTTPBearer(auto_error=False, description="`shaftwatch token` prints it.")


async def _given(given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> str:
    return given.credentials if given else ""


Bearer = Annotated[str, Depends(_given)]


def is_among(token: str, accepted: Iterable[str]) -> bool:
    return any(compare_digest(token.encode(), known.encode()) for known in accepted)


def unauthorized() -> HTTPException:
    return HTTPException(
        401,
        "the bearer token is missing or wrong; `shaftwatch token` prints the right one",
        {"WWW-Authenticate": "Bearer"},
    )


def _require(accepted: list[str]) -> params.Depends:
    async def check(token: Bearer) -> None:
        if not is_among(token, accepted):
            raise unauthorized()

    return params.Depends(check)


def require_token(credentials: Credentials, *, services: bool = False) -> params.Depends:
    """A dependency that lets in the administrator and, if asked, the other services."""
    names = ["admin.token", "service.token"] if services else ["admin.token"]
    return _require([credentials.text(name) for name in names])


def require_scraper(credentials: Credentials) -> params.Depends:
    """Lets in the metrics token and, where the service knows it, the administrator's."""
    knows = credentials.service not in ("edge", "witness")
    admin = [credentials.text("admin.token")] if knows else []
    return _require([credentials.metrics_token(), *admin])
