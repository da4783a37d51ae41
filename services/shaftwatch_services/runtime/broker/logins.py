"""Keeps a login for each mapped sensor at our Mosquitto, limited to that sensor's topics."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from shaftwatch.errors import ConflictError
from shaftwatch.mapping.spec import SensorMapping
from shaftwatch_services.runtime.broker.control import Command, Control
from shaftwatch_services.runtime.broker.mosquitto import MANAGER, access_rules
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.directory.sensors import mappings_of
from shaftwatch_services.runtime.directory.view import View

_LOOK_S = 0.25

Rights = frozenset[tuple[str, str]]


def username(scid: str) -> str:
    """Short enough for firmware that allows 32 characters. Its role has the same name."""
    return f"sensor-{scid[-20:]}"


def _rights(acls: list[Command]) -> Rights:
    return frozenset((acl["acltype"], acl["topic"]) for acl in acls)


class Logins:
    """The registry's profiles decide. The broker is brought in line, also after it was away."""

    def __init__(self, credentials: Credentials, view: Callable[[], View]) -> None:
        self._credentials, self._view = credentials, view
        self._lock = threading.RLock()
        self._settled = View()
        # What the broker is known to allow, by role. None until it is asked.
        self._roles: dict[str, Rights] | None = None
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
        view, roles, self._roles = self._view(), self._roles, None
        if roles is None:
            [listed] = control.run({"command": "listRoles", "verbose": True})
            roles = {role["rolename"]: _rights(role["acls"]) for role in listed["data"]["roles"]}
        for scid, mapping in mappings_of(view).items():
            name = username(scid)
            if scid not in view.revoked:
                self._allow(control, roles, name, mapping)
            elif roles.pop(name, None) is not None:
                # Deleting a client also ends its connections.
                client = {"command": "deleteClient", "username": name}
                control.run(
                    client, {"command": "deleteRole", "rolename": name}, tolerated="not found"
                )
        self._roles, self._settled = roles, view

    def _allow(
        self, control: Control, roles: dict[str, Rights], name: str, mapping: SensorMapping
    ) -> None:
        acls = access_rules(mapping.writes, mapping.reads)
        if roles.get(name) != _rights(acls):
            command = "modifyRole" if name in roles else "createRole"
            # Another replica of the monitor may have made it just now.
            role = {"command": command, "rolename": name, "acls": acls}
            control.run(role, tolerated="already exists")
            roles[name] = _rights(acls)

    def create(self, control: Control, scid: str, replace: bool) -> str | None:
        """A new password. None if the sensor has one, and it is not to be replaced."""
        name, password = username(scid), secrets.token_hex(16)
        if replace:
            # The broker may have lost its file, and the role with it.
            self._roles = None
            control.run({"command": "deleteClient", "username": name}, tolerated="not found")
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
