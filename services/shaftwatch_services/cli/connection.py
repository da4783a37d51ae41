"""How commands find the stack, and act on its devices."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from shaftwatch.errors import InputError
from shaftwatch.identity.documents import Last
from shaftwatch.identity.proofs import Json
from shaftwatch.identity.webvh import read_log, scid_of
from shaftwatch.messages.envelope import Signer
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch_services.cli.keyring import Keyring, public, read_key
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.settings import Settings, load_settings

Device = dict[str, Any]
# `up` leaves the monitor's URL in this file of the client's folder.
URL_FILE = "url"
_LOOPBACK_URL = re.compile(r"http://(127\.0\.0\.1|localhost)(:\d+)?/?$")


def admin_token(settings: Settings) -> str:
    path = settings.folder("monitor") / "admin.token"
    if settings.token:
        return settings.token.get_secret_value().strip()
    if not path.exists():
        raise InputError(
            f"no stack has run in {settings.data_dir}: start one with `shaftwatch up`, "
            "or set SHAFTWATCH_DATA_DIR, or SHAFTWATCH_URL and SHAFTWATCH_TOKEN"
        )
    return path.read_text().strip()


def segment(text: str) -> str:
    """The text as one segment of a URL's path."""
    return quote(text, safe="", errors="replace").replace(".", "%2E") or "%20"


class Connection(Client):
    def __init__(self, timeout_s: float = 30) -> None:
        self.settings = settings = load_settings()
        self.keyring = Keyring(settings)
        left = settings.folder("client") / URL_FILE
        local = f"http://127.0.0.1:{settings.port}"
        if left.exists() and (settings.tls_cert_file or "port" not in settings.model_fields_set):
            local = left.read_text()
        url = settings.url or local
        # The local stack's token must never be sent to another host.
        if not settings.token and url != local and not _LOOPBACK_URL.match(url):
            raise InputError("SHAFTWATCH_URL is set, so SHAFTWATCH_TOKEN must be set too")
        super().__init__("monitor", url, admin_token(settings), timeout_s)

    def device(self, name_or_did: str) -> Device:
        device: Device = self.get(f"/api/v1/devices/{segment(name_or_did)}")
        return device

    def devices(self, **filters: str | None) -> Iterator[Device]:
        cursor = ""
        while cursor is not None:
            page = self.get("/api/v1/devices", limit=1000, cursor=cursor, **filters)
            yield from page["items"]
            cursor = page["next"]

    def change(self, name_or_did: str, changes: dict[str, Any]) -> Device:
        device: Device = self.json("PATCH", f"/api/v1/devices/{segment(name_or_did)}", json=changes)
        return device

    def act(self, name_or_did: str, action: str, body: object = None) -> Device:
        path = f"/api/v1/devices/{segment(name_or_did)}/{action}"
        device: Device = self.json("POST", path, json=body)
        return device

    def log(self, name_or_did: str) -> list[Json]:
        return read_log(self.request("GET", f"/api/v1/devices/{segment(name_or_did)}/log").content)

    def register(self, profile: dict[str, Any], **source: object) -> Device:
        """`source` is a `public_key` or a `log`. With neither, a key is made here."""
        if not source:
            with self.keyring.making():
                return self.register(profile, public_key=self.keyring.new_signing_keys()[0])
        device: Device = self.json("POST", "/api/v1/devices", json={"profile": profile, **source})
        return device

    def last_frame(self, device: Device) -> Last | None:
        """The device's last frame, as far as this client and the monitor know."""
        known = [self.keyring.last_signed(key) for key in device["keys"].values()]
        known.append(device["last_frame"] and Last(**device["last_frame"]))
        return max(filter(None, known), key=lambda last: last.order, default=None)

    def signer(self, device: Device, key_file: Path | None = None) -> Signer:
        if device["revoked"]:
            raise InputError(f"{device['name']!r} is revoked, so edges refuse its frames")
        if device["profile"].get("mapping"):
            raise InputError(
                f"{device['name']!r} has no key: it sends on its own topics, through its mapping"
            )
        for key_id, multikey in device["keys"].items():
            path = key_file or self.keyring.signing_path(multikey)
            if (key_file or path.exists()) and public(key := read_key(path)) == multikey:
                return Signer(scid_of(device["did"]), key_id, key)
        if key_file:
            raise InputError(f"{key_file} does not hold the current key of {device['name']!r}")
        raise InputError(
            f"the private key of {device['name']!r} is not in {self.keyring.signing}: "
            "use the data directory that it was registered from, or give its file with --key"
        )

    def broker(self) -> BrokerAddress:
        settings = self.settings
        if own := settings.own_broker():
            return own
        login = self.get("/api/v1/broker")
        login["host"] = login["host"] or urlsplit(self.url).hostname
        return BrokerAddress(
            **login, ca_file=settings.mqtt_ca_file, client_file=settings.mqtt_client_file
        )
