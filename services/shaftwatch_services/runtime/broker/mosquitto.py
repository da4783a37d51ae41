"""Mosquitto's settings, logins and access rules, written to the broker's folder."""

import os
import secrets
import shutil
from base64 import b64encode
from hashlib import pbkdf2_hmac

from shaftwatch.messages import topics
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.files import write_private
from shaftwatch_services.runtime.settings import Settings

USERS = ("edge", "publisher")
# The count that mosquitto_passwd 2.0 uses. These passwords are random, so more would add nothing.
_ITERATIONS = 101

# Paths are relative: Mosquitto runs in this folder.
_CONFIG = """\
# Written at every start. Put your own settings in conf.d/*.conf; they override these.
listener {port} {host}
allow_anonymous false
password_file passwords
acl_file acl
set_tcp_nodelay true

persistence true
autosave_interval 30
max_inflight_messages 256
max_queued_messages 100000
max_queued_bytes 536870912
# Above the edge's limit on a frame, so that the edge gets to count an oversized one.
max_packet_size 16777216

log_dest stderr
log_type error
log_type warning
{user}
include_dir conf.d
"""

_ACL = f"""\
user edge
topic read {topics.FRAMES}+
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


def _hash(password: str) -> str:
    salt = secrets.token_bytes(12)
    digest = pbkdf2_hmac("sha512", password.encode(), salt, _ITERATIONS)
    return f"$7${_ITERATIONS}${b64encode(salt).decode()}${b64encode(digest).decode()}"


def write_mosquitto_files(settings: Settings) -> None:
    folder, credentials = settings.folder("broker"), Credentials(settings, "broker")
    logins = (f"{user}:{_hash(credentials.text(f'{user}.password'))}\n" for user in USERS)
    # Started as root, it would change to a user that cannot read this folder.
    user = "user root\n" if os.geteuid() == 0 else ""
    config = _CONFIG.format(port=settings.mqtt_port, host=settings.host, user=user)
    write_private(folder / "passwords", "".join(logins))
    write_private(folder / "acl", _ACL)
    write_private(folder / "mosquitto.conf", config)
    (folder / "conf.d").mkdir(exist_ok=True)
