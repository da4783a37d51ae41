"""Keeps a login for each mapped sensor at our Mosquitto, limited to that sensor's topics."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from shaftwatch.errors import ConflictError
from shaftwatch_services.runtime.broker.control import Command, Control
from shaftwatch_services.runtime.broker.mosquitto import MANAGER, access_rules
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.directory.sensors import mappings_of
from shaftwatch_services.runtime.directory.view import View

_LOOK_S = 0.25


def username(scid: str) -> str:
    """Short enough for firmware that allows 32 characters. Its role has the same name."""
    return f"sensor-{scid[-20:]}"


def _rights(acls: list[Command]) -> frozenset[tuple[str, str]]:
    return frozenset((acl["acltype"], acl["topic"]) for acl in acls)


def _delete_client(name: str) -> Command:
    """That also ends its connections."""
    return {"command": "deleteClient", "username": name}


class Logins:
    """The registry's profiles decide. The broker is brought in line, also after it was away."""

    def __init__(self, credentials: Credentials, view: Callable[[], View]) -> None:
        self._credentials, self._view = credentials, view
        self._lock = threading.RLock()
        self._settled = View()
        self.managed = credentials.settings.mqtt_url is None

    @contextmanager
    def changing(self) -> Iterator[Control | None]:
        """Around a change of sensors, which so is not made unless the broker can follow it."""
        if not self.managed:
            yield None
            return
        folder = self._credentials.settings.folder("monitor")
        if not (folder / f"{MANAGER}.password").exists():
            raise ConflictError(f"copy {MANAGER}.password from the broker's folder to {folder}")
        with self._lock, closing(Control(self._credentials.broker(MANAGER))) as control:
            # A revoked sensor loses its topics before another can be given them.
            self.settle(control)
            yield control

    def settle(self, control: Control) -> None:
        """The broker is asked each time, since another monitor may have been there."""
        view, [listed] = self._view(), control.run({"command": "listRoles", "verbose": True})
        roles = {role["rolename"]: _rights(role["acls"]) for role in listed["data"]["roles"]}
        for scid, mapping in mappings_of(view).items():
            name, acls = username(scid), access_rules(mapping.writes, mapping.reads)
            if scid in view.revoked:
                if name in roles:
                    role = {"command": "deleteRole", "rolename": name}
                    control.run(_delete_client(name), role, tolerated="not found")
            elif roles.get(name) != _rights(acls):
                command = "modifyRole" if name in roles else "createRole"
                role = {"command": command, "rolename": name}
                control.run({**role, "acls": acls}, tolerated="already exists")
        self._settled = view

    def create(self, control: Control, scid: str, replace: bool) -> str | None:
        """A new password. None if the sensor has one, and it is not to be replaced."""
        name, password = username(scid), secrets.token_hex(16)
        if replace:
            control.run(_delete_client(name), tolerated="not found")
        self.settle(control)
        client = {"username": name, "password": password, "roles": [{"rolename": name}]}
        [response] = control.run({"command": "createClient", **client}, tolerated="already exists")
        return None if "error" in response else password

    def step(self) -> None:
        """Ends the login of a sensor that was revoked, by whichever route."""
        time.sleep(_LOOK_S)
        view, settled = self._view(), self._settled
        if self.managed and (
            view.profiles is not settled.profiles or view.revoked != settled.revoked
        ):
            if mappings_of(view):
                with self.changing():
                    pass
            else:
                self._settled = view
