"""`shaftwatch up`: each service as its own process, restarted if it dies."""

import logging
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from shaftwatch.errors import InputError, ShaftwatchError, UnavailableError
from shaftwatch_services.cli.access import sign_in_link
from shaftwatch_services.cli.connection import URL_FILE
from shaftwatch_services.runtime.broker.service import chosen_mosquitto
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.files import exclusively, write_private
from shaftwatch_services.runtime.ports import listen
from shaftwatch_services.runtime.process import start_logging
from shaftwatch_services.runtime.provision import provision
from shaftwatch_services.runtime.settings import Service, Settings

LOOPBACK = "127.0.0.1"
START_S = 120
STOP_S = 12
# A process that keeps dying is restarted ever more slowly, up to this.
MAX_RESTART_DELAY_S = 30.0

log = logging.getLogger(__name__)


class Child:
    def __init__(self, name: str, arguments: list[str], environment: dict[str, str]) -> None:
        self.name = name
        self._command = [sys.executable, "-P", "-m", "shaftwatch_services", *arguments]
        self._environment = environment
        self._delay_s = 0.0
        self._restart_at: float | None = None
        self._start()

    def _start(self) -> None:
        self._started_at = time.monotonic()
        # The child ends when its standard input closes, so even kill -9 of `up` leaves none behind.
        # In a session of its own, Ctrl-C reaches it only through us, in the right order.
        self.process = subprocess.Popen(
            [*self._command, "--supervised"],
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

    def keep_alive(self) -> None:
        now = time.monotonic()
        if self._restart_at is None and self.process.poll() is not None:
            self.reap(0)
            quick = now - self._started_at < 10
            self._delay_s = min(2 * self._delay_s + 0.25, MAX_RESTART_DELAY_S) if quick else 0
            self._restart_at = now + self._delay_s
            log.warning(
                "the %s ended with status %s; restarting", self.name, self.process.returncode
            )
        if self._restart_at is not None and now >= self._restart_at:
            self._restart_at = None
            self._start()

    def reap(self, patience_s: float) -> None:
        """Wait for the process, then end it and whatever it started."""
        if self._restart_at is None:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(patience_s)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._children: list[Child] = []
        self._stopping = threading.Event()
        # Only the monitor and Mosquitto face the network, when a host is given.
        self._hosts: dict[Service, str] = {
            "broker": settings.host if chosen_mosquitto(settings) else LOOPBACK,
            "registry": LOOPBACK,
            "cloud": LOOPBACK,
            "monitor": settings.host,
        }
        if settings.mqtt_url:
            del self._hosts["broker"]
        self.url = f"http://{_reachable(settings.host)}:{settings.port}"
        if settings.tls_cert_file:
            # Also from this host, the monitor must be called by a name in its certificate.
            self.url = settings.public_url or self.url.replace("http", "https", 1)

    def check_ports(self) -> None:
        ports = [self._settings.port_of(service) for service in self._hosts]
        if len(set(ports)) < len(ports):
            raise InputError("--mqtt-port must differ from --port and the two ports after it")
        for service, host in self._hosts.items():
            listen(service, host, self._settings.port_of(service)).close()

    def run(self, demo: bool, on_ready: Callable[[], None]) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._stopping.set())
        try:
            for service, host in self._hosts.items():
                self._start(service, ["serve", service, "--host", host])
            token = Credentials(self._settings, "monitor").text("admin.token")
            registry = Client("registry", self._settings.url_of("registry"), token)
            monitor, started = Client("monitor", self.url, token), time.time()
            # Until the starter model is in the ledger, an edge would assess without it.
            self._await(lambda: registry.get("/ledger/releases") and monitor.get("/api/v1/models"))
            self._start("edge", ["serve", "edge", "--host", LOOPBACK])
            self._await(lambda: _edge_is_up(monitor, started))
            if not self._stopping.is_set():
                if demo:
                    self._start("simulator", ["simulate", "--prefix", "demo"])
                on_ready()
            while not self._stopping.wait(0.2):
                for child in self._children:
                    child.keep_alive()
        finally:
            self._stop()

    def _start(self, name: str, arguments: list[str]) -> None:
        settings = self._settings
        ours = {
            "DATA_DIR": settings.data_dir,
            "PORT": settings.port,
            "URL": self.url,
            "MQTT_HOST": _reachable(self._hosts.get("broker", LOOPBACK)),
            "MQTT_PORT": settings.mqtt_port,
            # Nothing calls the edge, so it takes any free port.
            "EDGE_PORT": settings.edge_port or 0,
            # A token in the caller's shell belongs to some other stack.
            "TOKEN": "",
        }
        if name != "monitor":
            ours |= {"TLS_CERT_FILE": "", "TLS_KEY_FILE": ""}
        environment = {**os.environ, **{f"SHAFTWATCH_{k}": str(v) for k, v in ours.items()}}
        self._children.append(Child(name, arguments, environment))

    def _await(self, is_ready: Callable[[], object]) -> None:
        deadline, cause = time.monotonic() + START_S, "it gave no reason"
        while not self._stopping.wait(0.1):
            for child in self._children:
                if code := child.process.poll():
                    kind = InputError if code == 2 else UnavailableError
                    raise kind(f"the {child.name} could not start; its message is above")
            try:
                if is_ready():
                    return
            except ShaftwatchError as error:
                cause = str(error)
            if time.monotonic() > deadline:
                raise UnavailableError(f"the stack did not start within {START_S} s: {cause}")

    def _stop(self) -> None:
        # Those that call others go first, so that nobody logs a lost connection on the way out.
        for names in (("simulator", "edge"), ("monitor",), ("registry", "cloud", "broker")):
            group = [child for child in self._children if child.name in names]
            for child in group:
                child.process.terminate()
            for child in group:
                child.reap(STOP_S)


def _reachable(host: str) -> str:
    return LOOPBACK if host == "0.0.0.0" else host


def _edge_is_up(monitor: Client, since: float) -> bool:
    """A report from before `since` is left over from the last run."""
    for edge in monitor.get("/api/v1/edges")["items"]:
        if edge["reported_at"] and datetime.fromisoformat(edge["reported_at"]).timestamp() > since:
            if not edge["online"]:
                raise UnavailableError("; ".join(edge["problems"]))
            return True
    return False


def _banner(settings: Settings, url: str, demo: bool) -> str:
    if settings.mqtt_url:
        broker = f"yours, at {Credentials(settings, 'edge').broker('edge')}"
    elif chosen_mosquitto(settings):
        broker = f"Mosquitto on port {settings.mqtt_port}"
    else:
        broker = f"embedded, on loopback port {settings.mqtt_port}; real sensors need Mosquitto"
    monitor = Client("monitor", url, Credentials(settings, "monitor").text("admin.token"))
    # The line reads the token from its file, so that no log of this output holds it.
    token_file = shlex.quote(str(settings.folder("monitor") / "admin.token"))
    command = Path(sys.executable).with_name("shaftwatch")
    prefix = f"SHAFTWATCH_DATA_DIR={shlex.quote(str(settings.data_dir))} "
    status = f"{shlex.quote(str(command)) if command.exists() else 'shaftwatch'} status"
    return (
        f"Shaftwatch is running{' with a simulated shop floor' if demo else ''}. "
        "Ctrl-C stops it.\n\n"
        f"  Dashboard  {sign_in_link(monitor, settings)}\n"
        "             (good for an hour; `shaftwatch dashboard` prints a new link)\n"
        f"  API        {url}/docs\n  Broker     {broker}\n  Data       {settings.data_dir}\n\n"
        f'  curl -s -H "Authorization: Bearer $(cat {token_file})" {url}/api/v1/fleet\n'
        f"  {prefix if 'SHAFTWATCH_DATA_DIR' in os.environ else ''}{status}\n"
    )


def run_stack(settings: Settings, demo: bool) -> None:
    start_logging("up")
    provision(settings)
    supervisor = Supervisor(settings)
    lock = settings.data_dir / ".up.lock"
    with exclusively(lock, f"a stack is already running in {settings.data_dir}"):
        supervisor.check_ports()
        write_private(settings.folder("client") / URL_FILE, supervisor.url)
        supervisor.run(demo, lambda: print(_banner(settings, supervisor.url, demo), flush=True))
