"""Where a broker is, and how to log in."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from shaftwatch.errors import InputError

_DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class BrokerAddress:
    """For TLS, `ca_file` replaces the system's CAs; `client_file` has a certificate and its key."""

    host: str
    port: int
    tls: bool = False
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    client_file: Path | None = None

    @staticmethod
    def parse(
        url: str, ca_file: Path | None = None, client_file: Path | None = None
    ) -> BrokerAddress:
        if (ca_file or client_file) and url.lower().startswith("mqtt:"):
            raise InputError("a certificate is given, so the broker's URL must start with mqtts://")
        try:
            parts = urlsplit(url)
            if parts.scheme in _DEFAULT_PORTS and parts.hostname:
                return BrokerAddress(
                    parts.hostname,
                    parts.port or _DEFAULT_PORTS[parts.scheme],
                    parts.scheme == "mqtts",
                    parts.username and unquote(parts.username),
                    parts.password and unquote(parts.password),
                    ca_file,
                    client_file,
                )
        except ValueError:
            pass
        # The URL is not repeated, since it may hold a password.
        raise InputError("a broker's URL has the form mqtt[s]://[user:password@]host[:port]")

    def tls_context(self) -> ssl.SSLContext:
        """It checks the broker's certificate, and that it is for `host`."""
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise _unusable(self.ca_file, "a CA's certificate", error) from None
        if self.client_file:
            load_certificate(context, self.client_file, self.client_file)
        return context

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def load_certificate(context: ssl.SSLContext, cert_file: Path, key_file: Path) -> None:
    try:
        # With no password at all, OpenSSL would ask for one on the terminal.
        context.load_cert_chain(cert_file, key_file, password="")
    except OSError as error:
        files = " and ".join(map(str, dict.fromkeys((cert_file, key_file))))
        raise _unusable(files, "a certificate and its unencrypted key", error) from None


def _unusable(files: object, content: str, error: OSError) -> InputError:
    return InputError(f"{files} must hold {content}, as PEM: {error.strerror}")
