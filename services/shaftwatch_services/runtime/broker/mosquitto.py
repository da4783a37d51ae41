"""Mosquitto's settings, logins and access rules, written to the broker's folder."""

import json
import os
import secrets
import shutil
import ssl
from base64 import b64encode
from collections.abc import Iterable
from hashlib import pbkdf2_hmac
from typing import Any

from shaftwatch.errors import InputError
from shaftwatch.mapping.patterns import SPARKPLUG
from shaftwatch.messages import topics
from shaftwatch.mqtt.address import load_certificate
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.files import read_or_create, write_private
from shaftwatch_services.runtime.settings import Settings

USERS = ("edge", "publisher")
# The one login that the dynamic-security plugin starts with. It makes those of the sensors.
MANAGER = "manager"
COMMANDS = "$CONTROL/dynamic-security/v1"
RESPONSES = f"{COMMANDS}/response"
# The count that mosquitto_passwd 2.0 uses. These passwords are random, so more would add nothing.
_ITERATIONS = 101
# What waits for an edge that is away: ten minutes at 0.89 MB, or 166 messages, a second.
QUEUE_MESSAGES = 100_000
QUEUE_BYTES = 512 << 20
# A crash loses what came since the last save. Each save writes the whole queue while clients wait.
_SAVE_S = 30

# Paths are relative: Mosquitto runs in this folder.
_CONFIG = f"""\
# Written at every start. Put your own settings in conf.d/*.conf; they override these.
listener {{port}} {{host}}
{{tls}}allow_anonymous false
password_file passwords
acl_file acl
# Without a folder, it is found wherever this system keeps its libraries.
plugin mosquitto_dynamic_security.so
plugin_opt_config_file sensors.json
set_tcp_nodelay true

persistence true
autosave_interval {_SAVE_S}
max_inflight_messages 256
max_queued_messages {QUEUE_MESSAGES}
max_queued_bytes {QUEUE_BYTES}
# Sparkplug, and many small clients, publish at QoS 0. That too waits while the edge is away.
queue_qos0_messages true
# Above the edge's limit on a frame, so that the edge gets to count an oversized one.
max_packet_size 16777216

log_dest stderr
log_type error
log_type warning
{{user}}
include_dir conf.d
"""

_TLS = """\
listener {port} {host}
certfile {cert_file}
keyfile {key_file}
tls_version tlsv1.2
"""

# Mapped sensors choose their own topics, and Sparkplug ones are asked for a missed birth.
_ACL = f"""\
user edge
topic read #
topic write {SPARKPLUG}/+/NCMD/+
topic write {topics.CONFIRMED}+
topic write {topics.HEALTH}+
topic write {topics.ADVISORY}+/+

user publisher
topic write {topics.FRAMES}+
topic read {topics.CONFIRMED}+
topic read {topics.HEALTH}+
topic read {topics.ADVISORY}+/+
"""


def find_mosquitto() -> str | None:
    # Packages put it in sbin, which is not on an ordinary user's PATH.
    folders = [*os.get_exec_path(), "/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"]
    return shutil.which("mosquitto", path=os.pathsep.join(folders))


def _salted(password: str) -> tuple[str, str]:
    """A new salt and the password's hash, in base64."""
    salt = secrets.token_bytes(12)
    digest = pbkdf2_hmac("sha512", password.encode(), salt, _ITERATIONS)
    return b64encode(salt).decode(), b64encode(digest).decode()


def access_rules(writes: Iterable[str], reads: Iterable[str]) -> list[dict[str, Any]]:
    """A dynamic-security role's rules, from MQTT filters."""
    rules = [("publishClientSend", topic) for topic in writes]
    rules += [(kind, t) for t in reads for kind in ("subscribePattern", "publishClientReceive")]
    return [{"acltype": kind, "topic": topic, "allow": True} for kind, topic in rules]


def _first_sensors_file(password: str) -> str:
    """What the plugin does not grant is left to the password and ACL files."""
    salt, digest = _salted(password)
    login = {"username": MANAGER, "password": digest, "salt": salt, "iterations": _ITERATIONS}
    denied = dict.fromkeys(("publishClientSend", "publishClientReceive", "subscribe"), False)
    return json.dumps(
        {
            "defaultACLAccess": denied | {"unsubscribe": True},
            "clients": [login | {"roles": [{"rolename": MANAGER}]}],
            "roles": [{"rolename": MANAGER, "acls": access_rules([COMMANDS], [RESPONSES])}],
        }
    )


def tls_listener(settings: Settings) -> str:
    """Its lines of the settings, if one is asked for. Raises if Mosquitto could not use them."""
    cert_file = settings.mqtt_tls_cert_file
    key_file = settings.mqtt_tls_key_file or cert_file
    if not (settings.mqtt_tls_port or key_file):
        return ""
    if not (settings.mqtt_tls_port and cert_file and key_file):
        raise InputError(
            "TLS needs both SHAFTWATCH_MQTT_TLS_PORT and SHAFTWATCH_MQTT_TLS_CERT_FILE"
        )
    load_certificate(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), cert_file, key_file)
    port, host = settings.mqtt_tls_port, settings.mqtt_tls_host or settings.host
    return _TLS.format(port=port, host=host, cert_file=cert_file, key_file=key_file)


def write_mosquitto_files(settings: Settings) -> None:
    folder, credentials = settings.folder("broker"), Credentials(settings, "broker")
    logins = [
        "$".join([f"{user}:$7${_ITERATIONS}", *_salted(credentials.text(f"{user}.password"))])
        for user in USERS
    ]
    # Started as root, it would change to a user that cannot read this folder.
    user, tls = "user root\n" if os.geteuid() == 0 else "", tls_listener(settings)
    config = _CONFIG.format(port=settings.mqtt_port, host=settings.host, user=user, tls=tls)
    write_private(folder / "passwords", "\n".join([*logins, ""]))
    write_private(folder / "acl", _ACL)
    write_private(folder / "mosquitto.conf", config)
    # From here on, Mosquitto itself keeps this file.
    password = credentials.text(f"{MANAGER}.password")
    read_or_create(folder / "sensors.json", lambda: _first_sensors_file(password))
    (folder / "conf.d").mkdir(exist_ok=True)
