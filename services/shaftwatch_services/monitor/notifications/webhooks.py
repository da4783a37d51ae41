"""Posts a notice as JSON, signed as Standard Webhooks 1.0 says."""

import hmac
import secrets
import time
from base64 import b64decode, b64encode

import httpx

from shaftwatch.errors import UnavailableError
from shaftwatch_services.monitor.notifications.queue import Notice
from shaftwatch_services.runtime.client import client_options

TIMEOUT_S = 15
_PREFIX = "whsec_"


def new_secret() -> str:
    return _PREFIX + b64encode(secrets.token_bytes(32)).decode()


def post(url: str, secret: str, notice: Notice) -> None:
    """A redirect is not followed: a notice goes only where an administrator said."""
    body, now = notice.model_dump_json(), str(int(time.time()))
    key = b64decode(secret.removeprefix(_PREFIX))
    signature = hmac.digest(key, f"{notice.id}.{now}.{body}".encode(), "sha256")
    headers = {
        "content-type": "application/json",
        "webhook-id": notice.id,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }
    try:
        # Streamed, so that the answer's body is never read.
        with (
            httpx.Client(**client_options(url, TIMEOUT_S)) as client,
            client.stream("POST", url, content=body, headers=headers) as answer,
        ):
            if not answer.is_success:
                raise UnavailableError(f"it answered {answer.status_code}")
    except httpx.HTTPError as error:
        raise UnavailableError(f"cannot reach it: {error or type(error).__name__}") from None
