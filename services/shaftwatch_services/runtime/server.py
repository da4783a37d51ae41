"""Runs a service: its HTTP application, and its loops on threads beside it."""

import gc
import logging
import signal
import ssl
import threading
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI

from shaftwatch.errors import InputError, ShaftwatchError
from shaftwatch.mqtt.address import load_certificate
from shaftwatch_services.runtime.ports import listen
from shaftwatch_services.runtime.settings import Service, Settings

RETRY_S = 1.0

log = logging.getLogger(__name__)


class Loop:
    """Calls `step` again and again. An error is logged once, shown as `problem`, and retried.

    A loop with `finish` gets to end its step at shutdown; the others are cut off.
    """

    def __init__(self, step: Callable[[], object], finish: Callable[[], None] | None = None):
        self.problem: str | None = None
        self._step, self._finish = step, finish
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._finish:
            self._thread.join(timeout=5)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._step()
                self.problem = None
            except Exception as error:
                expected = isinstance(error, ShaftwatchError)
                problem = str(error) if expected else repr(error)[:200]
                if problem != self.problem:
                    log.warning("%s", problem, exc_info=not expected)
                self.problem = problem
                self._stopping.wait(RETRY_S)
        if self._finish:
            self._finish()


def _check_certificate(settings: Settings) -> None:
    cert_file, key_file = settings.tls_cert_file, settings.tls_key_file
    if cert_file:
        load_certificate(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), cert_file, key_file or cert_file)
    elif key_file:
        raise InputError("SHAFTWATCH_TLS_KEY_FILE is set, so SHAFTWATCH_TLS_CERT_FILE must be too")


def run_service(settings: Settings, service: Service, app: FastAPI, *loops: Loop) -> None:
    """Serve until SIGINT or SIGTERM."""
    _check_certificate(settings)
    listener = listen(service, settings.host, settings.port_of(service))
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        ws="none",
        lifespan="off",
        ssl_certfile=settings.tls_cert_file,
        ssl_keyfile=settings.tls_key_file,
        # Longer than clients keep an idle connection, so that we never close one under them.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    # uvicorn raises the signal again when it has stopped, which would skip the loops' ends.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # What is loaded by now stays, and would be searched again at every full collection.
    gc.collect()
    gc.freeze()
    for loop in loops:
        loop.start()
    try:
        uvicorn.Server(config).run([listener])
    except KeyboardInterrupt:
        pass
    finally:
        for loop in loops:
            loop.stop()
