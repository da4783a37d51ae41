"""Runs Mosquitto if it is installed, and the embedded broker if not."""

import signal
import subprocess

from shaftwatch.errors import InputError, UnavailableError
from shaftwatch_services.runtime.broker.mosquitto import find_mosquitto, write_mosquitto_files
from shaftwatch_services.runtime.ports import listen
from shaftwatch_services.runtime.settings import Settings


def chosen_mosquitto(settings: Settings) -> str | None:
    return find_mosquitto() if settings.broker == "auto" else None


def serve(settings: Settings) -> None:
    listen("broker", settings.host, settings.mqtt_port).close()
    mosquitto = chosen_mosquitto(settings)
    if mosquitto is None:
        if settings.mqtt_tls_port:
            raise InputError("the embedded broker has no TLS: install Mosquitto")
        from shaftwatch_services.runtime.broker.embedded import run_embedded

        run_embedded(settings)
        return
    write_mosquitto_files(settings)
    if settings.mqtt_tls_port:
        listen("broker", settings.mqtt_tls_host or settings.host, settings.mqtt_tls_port).close()
    folder = settings.folder("broker")
    with subprocess.Popen([mosquitto, "-c", "mosquitto.conf"], cwd=folder, umask=0o077) as process:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: process.terminate())
    if process.returncode:
        raise UnavailableError(f"Mosquitto ended with status {process.returncode}")
