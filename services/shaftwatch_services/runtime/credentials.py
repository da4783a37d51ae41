"""Reads a service's secrets from its own folder, where `provision` put them."""

import hmac
import secrets
from dataclasses import dataclass
from typing import cast

from shaftwatch.identity.documents import FIRST_KEY_ID
from shaftwatch.identity.keys import PrivateKey, from_pem, to_pem
from shaftwatch.identity.notes import LOG, Verifier
from shaftwatch.ledger.leaves import DidLeaf, decode
from shaftwatch.messages.envelope import Signer
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch_services.runtime.files import read_or_create, write_private
from shaftwatch_services.runtime.settings import Service, Settings


def new_token() -> str:
    return secrets.token_hex(24)


@dataclass(frozen=True)
class Credentials:
    settings: Settings
    service: Service

    def text(self, name: str) -> str:
        return (self.settings.folder(self.service) / name).read_text().strip()

    def metrics_token(self) -> str:
        """It opens /metrics alone, on every service of a stack. A witness has one of its own."""
        if self.service == "witness":
            path = self.settings.folder("witness") / "metrics.token"
            return read_or_create(path, new_token).strip()
        return hmac.new(self.text("service.token").encode(), b"metrics", "sha256").hexdigest()

    def key(self, name: str) -> PrivateKey:
        return from_pem(self.text(name).encode())

    def pinned(self) -> Verifier:
        """The registry's key, as it was when this folder was made."""
        return Verifier.parse(self.text("registry.vkey"), LOG)

    def identity(self, name: str = "identity.json") -> DidLeaf:
        return cast(DidLeaf, decode(self.text(name)))

    def signer(self) -> Signer:
        """A rotated key has its id on a line above it, so that the two change in one step."""
        text = self.text("key.pem")
        key_id = text.partition("-----")[0].strip() or FIRST_KEY_ID
        return Signer(self.identity().scid, key_id, from_pem(text.encode()))

    def replace_key(self, key_id: str, key: PrivateKey) -> None:
        write_private(self.settings.folder(self.service) / "key.pem", f"{key_id}\n{to_pem(key)}")

    def broker(self, username: str) -> BrokerAddress:
        """The user's own broker if one is set, or else ours with this login."""
        settings = self.settings
        if own := settings.own_broker():
            return own
        password = self.text(f"{username}.password")
        return BrokerAddress(settings.mqtt_host, settings.mqtt_port, False, username, password)
