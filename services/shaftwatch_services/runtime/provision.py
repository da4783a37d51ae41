"""First start: makes every secret, and gives each service only those that it needs.

It is also how an administrator enrols the edge and the cloud: their first DID entries are made
here, with the registry's update key, and left for the registry to append.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import get_args

from filelock import FileLock

from shaftwatch.errors import InputError
from shaftwatch.identity.keys import PrivateKey, from_pem, to_multikey, to_pem
from shaftwatch.identity.notes import LOG, Verifier
from shaftwatch.identity.webvh import HOST_PATTERN
from shaftwatch.ledger.leaves import Role, encode, new_identity
from shaftwatch_services.runtime.credentials import Credentials, new_token
from shaftwatch_services.runtime.edge_names import NAMED
from shaftwatch_services.runtime.files import read_or_create, write_private
from shaftwatch_services.runtime.settings import Service, Settings

DATABASE_OWNERS: tuple[Service, ...] = ("registry", "cloud", "monitor")
PROVISIONED = ".provisioned"
# The login with which the monitor makes the sensors' logins.
_MANAGER_PASSWORD = "manager.password"
_MANAGERS: tuple[Service, ...] = ("broker", "monitor")


def provision(settings: Settings) -> None:
    """Make whatever is missing. Nothing that exists is replaced, so it can be run again."""
    if not re.fullmatch(HOST_PATTERN, settings.did_host):
        raise InputError("SHAFTWATCH_DID_HOST must be a lower-case name of two labels or more")
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(settings.data_dir / ".provision.lock"):
        _provision(settings)


def ensure_provisioned(settings: Settings, service: Service) -> None:
    """Provision, unless this service's folder is ready: it may be the only one on its host."""
    # A witness is someone else's, and gets no stack made around it.
    if service != "witness" and not (settings.folder(service) / PROVISIONED).exists():
        provision(settings)
    elif service in _MANAGERS and not (settings.folder(service) / _MANAGER_PASSWORD).exists():
        # A folder from before there were logins for sensors. The other may be on another host.
        with FileLock(settings.data_dir / ".provision.lock"):
            here = [
                holder for holder in _MANAGERS if (settings.folder(holder) / PROVISIONED).exists()
            ]
            if "broker" in here:
                _share(settings, _MANAGER_PASSWORD, new_token, *here)


def _share(settings: Settings, name: str, make: Callable[[], str], *holders: Service) -> str:
    paths = [settings.folder(holder) / name for holder in holders]
    value = next((path.read_text() for path in paths if path.exists()), None) or make()
    for path in paths:
        read_or_create(path, lambda: value)
    return value.strip()


def _provision(settings: Settings) -> None:
    share = partial(_share, settings)

    def key(name: str, holder: Service) -> PrivateKey:
        return from_pem(share(name, lambda: to_pem(PrivateKey.generate()), holder).encode())

    def identity(role: Role, subject: PrivateKey) -> str:
        return encode(new_identity(role, host, subject.public_key(), update_key))

    share("admin.token", new_token, "monitor", "registry", "cloud")
    share("service.token", new_token, "monitor", "registry", "cloud", "edge")
    share("edge.password", new_token, "broker", "edge")
    share("publisher.password", new_token, "broker", "monitor")
    share(_MANAGER_PASSWORD, new_token, *_MANAGERS)
    host = share("did.host", lambda: settings.did_host, "registry")
    ledger_key, update_key = key("ledger.pem", "registry"), key("update.pem", "registry")
    pinned = str(Verifier.of(f"{host}/ledger", LOG, ledger_key))
    share("registry.vkey", lambda: pinned, "registry", "monitor", "edge")
    for role in ("cloud", "edge"):
        leaf = share("identity.json", partial(identity, role, key("key.pem", role)), role)
        scid = Credentials(settings, role).identity().scid
        share(f"enrolled/{scid}.json", partial(str, leaf), "registry")
    for service in set(get_args(Service)) - {"witness"}:
        write_private(settings.folder(service) / PROVISIONED, "")


def provision_edge(
    here: Settings, there: Settings, name: str, enrol: Callable[[str], dict[str, str]], broker: bool
) -> str:
    """Make a further edge's folder, and return its DID. It can be run again if it was cut short.

    `enrol` takes the public key. Without a `broker` of its own, it gets the login that is `here`.
    """
    folder, credentials = there.folder("edge"), Credentials(there, "edge")
    if (folder / "identity.json").exists() and not credentials.identity().did.endswith(
        NAMED + name
    ):
        raise InputError(f"{there.data_dir} holds another edge: name a new folder with --out")
    _share(there, "key.pem", lambda: to_pem(PrivateKey.generate()), "edge")
    files = enrol(to_multikey(credentials.key("key.pem").public_key()))
    for file in ("service.token", "registry.vkey", "identity.json"):
        write_private(folder / file, files[file])
    if broker:
        _share(there, "edge.password", new_token, "broker", "edge")
        for file in ("publisher.password", _MANAGER_PASSWORD):
            _share(there, file, new_token, "broker")
        write_private(there.folder("broker") / PROVISIONED, "")
    elif (login := here.folder("edge") / "edge.password").exists():
        _share(there, login.name, login.read_text, "edge")
    write_private(folder / PROVISIONED, "")
    return credentials.identity().did


def provision_postgres(settings: Settings) -> None:
    """Give each service a database password, as a libpq password file, and PostgreSQL all."""
    folder = settings.data_dir / "postgres"
    read_or_create(folder / "postgres.password", new_token)
    for owner in DATABASE_OWNERS:
        password = read_or_create(folder / f"{owner}.password", new_token)
        write_private(settings.folder(owner) / "pgpass", f"*:*:{owner}:{owner}:{password}\n")
