"""Settings, each read from the environment as SHAFTWATCH_<NAME>. docs/running.md lists them."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from shaftwatch.errors import InputError, describe
from shaftwatch.mqtt.address import BrokerAddress

Service = Literal["registry", "cloud", "edge", "monitor", "broker", "witness"]

_PORT_OFFSETS = {"monitor": 0, "registry": 1, "cloud": 2, "edge": 3, "witness": 4}


def _absolute(path: Path) -> Path:
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError("its ~ names no home folder") from None


Absolute = Annotated[Path, AfterValidator(_absolute)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SHAFTWATCH_", env_ignore_empty=True, frozen=True)

    data_dir: Absolute = Path("~/.shaftwatch")
    # An empty host would mean every interface.
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=1, le=65531)
    edge_port: int | None = Field(None, ge=0, le=65535)
    tls_cert_file: Absolute | None = None
    tls_key_file: Absolute | None = None
    ca_file: Absolute | None = None

    url: str | None = None
    token: SecretStr | None = None
    registry_url: str | None = None
    cloud_url: str | None = None
    database_url: SecretStr | None = None

    broker: Literal["auto", "embedded"] = "auto"
    mqtt_url: SecretStr | None = None
    mqtt_ca_file: Absolute | None = None
    mqtt_client_file: Absolute | None = None
    mqtt_host: str = "127.0.0.1"
    mqtt_port: int = Field(1883, ge=1, le=65535)
    mqtt_public_port: int | None = Field(None, ge=1, le=65535)
    mqtt_tls_port: int | None = Field(None, ge=1, le=65535)
    mqtt_tls_host: str | None = None
    mqtt_tls_cert_file: Absolute | None = None
    mqtt_tls_key_file: Absolute | None = None

    did_host: str = "registry.shaftwatch.internal"
    peers: str = ""
    quorum: int | None = Field(None, ge=0)
    rollforward_steps: int = Field(4, ge=0, le=32)
    stale_after_s: float = Field(300, gt=0)
    waveform_every_s: float = Field(24 * 3600, ge=3600)
    state_every_s: float = Field(900, ge=1)
    keep_days: float | None = Field(None, ge=1, le=1e5)
    public_url: str | None = None

    def folder(self, owner: Service | Literal["client"]) -> Path:
        return self.data_dir / owner

    def port_of(self, service: Service) -> int:
        if service == "broker":
            return self.mqtt_port
        if service == "edge" and self.edge_port is not None:
            return self.edge_port
        return self.port + _PORT_OFFSETS[service]

    def own_broker(self) -> BrokerAddress | None:
        """The plant's broker, if one is set."""
        if not self.mqtt_url:
            return None
        url = self.mqtt_url.get_secret_value()
        return BrokerAddress.parse(url, self.mqtt_ca_file, self.mqtt_client_file)

    def url_of(self, service: Literal["monitor", "registry", "cloud"]) -> str:
        given = {"monitor": self.url, "registry": self.registry_url, "cloud": self.cloud_url}
        return given[service] or f"http://127.0.0.1:{self.port_of(service)}"


def load_settings(**overrides: object) -> Settings:
    """The environment's settings, with every override that is not None on top."""
    given = {name: value for name, value in overrides.items() if value is not None}
    try:
        return Settings(**given)  # type: ignore[arg-type]
    except ValidationError as error:
        name, _, complaint = describe(error.errors()).partition(":")
        where = name if name in given else f"SHAFTWATCH_{name.upper()}"
        raise InputError(f"{where}:{complaint}") from None
