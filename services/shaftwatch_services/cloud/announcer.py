"""Enters each model version in the ledger. No edge loads one that is not there."""

import threading
import time
from contextlib import suppress

from shaftwatch.errors import InputError, ShaftwatchError
from shaftwatch.inference.bundle import read_bundle
from shaftwatch_services.cloud.models import ModelStore
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials

_AGAIN_S = 2.0


class Announcer:
    """Publishing does not need the registry: what it missed is entered when it is back."""

    def __init__(self, credentials: Credentials, store: ModelStore) -> None:
        url, token = credentials.settings.url_of("registry"), credentials.text("service.token")
        self._registry, self._store = Client("registry", url, token, timeout_s=5), store
        self._settled: set[str] = set()
        self._lock = threading.Lock()

    def step(self) -> None:
        self._announce()
        time.sleep(_AGAIN_S)

    def try_now(self) -> None:
        """So that a new version is in the ledger by the time that anyone assigns it."""
        with suppress(ShaftwatchError):
            self._announce()

    def _announce(self) -> None:
        with self._lock:
            new = [v.reference for v in self._store.versions() if v.reference not in self._settled]
            entered = self._registry.get("/ledger/releases") if new else {}
            refusals = []
            for reference in new:
                try:
                    if reference not in entered:
                        # The stored signature, so that a row put into the database gets no new one.
                        signature = read_bundle(self._store.bundle(reference)).signature
                        self._registry.request("POST", "/api/v1/releases", content=signature)
                except InputError as error:
                    refusals.append(f"{reference} cannot enter the ledger: {error}")
                else:
                    self._settled.add(reference)
            if refusals:
                raise InputError("; ".join(refusals))
