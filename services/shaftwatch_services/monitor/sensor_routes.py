"""Routes for other vendors' sensors, which cannot sign: their mappings and their broker logins."""

import time
from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel, Field

from shaftwatch.errors import ConflictError, InputError
from shaftwatch.identity.webvh import scid_of
from shaftwatch.mapping.rules import check_mapping
from shaftwatch.mapping.spec import SensorMapping
from shaftwatch.messages.profiles import Profile
from shaftwatch_services.monitor.device_routes import NameOrDid
from shaftwatch_services.monitor.edges import Edges
from shaftwatch_services.monitor.profile_routes import check_models
from shaftwatch_services.runtime.broker.logins import Logins, username
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.schemas import EXAMPLE_DID

# An edge reports once a second.
_LISTEN_S = 5.0
_EXAMPLE = {
    "topic": "plant/{id}/vibration",
    "waveform": {"channels": {"x": "samples"}, "rate_hz": 12000, "unit": "g"},
}


class NewSensor(BaseModel, extra="forbid"):
    profile: Profile
    mapping: SensorMapping = Field(examples=[_EXAMPLE])


class SensorAccess(BaseModel):
    """Where a sensor connects. On the plant's own broker, its login is made there."""

    did: str = Field(examples=[EXAMPLE_DID])
    name: str = Field(examples=["pump-01"])
    topics: list[str] = Field(description="All that it may publish to.")
    host: str | None = Field(description="Null means the host that this API is on.")
    port: int = Field(examples=[1883])
    tls_port: int | None = Field(examples=[8883])
    username: str | None = Field(description="Null on the plant's own broker.")
    password: str | None = Field(description="Given once, when it is made.")
    listening: bool | None = Field(
        None, description="Whether an edge has subscribed yet. Null if that was not waited for."
    )


def _filled(mapping: SensorMapping, default_id: str) -> SensorMapping:
    check_mapping(mapping)
    return mapping.for_sensor(default_id)


def sensor_routes(
    credentials: Credentials,
    follower: Follower,
    logins: Logins,
    edges: Edges,
    registry: Client,
    cloud: Client,
) -> APIRouter:
    router = APIRouter(tags=["sensors"])

    def find(device: str) -> tuple[str, SensorMapping]:
        view = follower.view
        profile = view.profiles[scid := view.find_device(device)]
        if profile.mapping is None:
            raise InputError(f"{profile.name!r} has its own key, and never accepts unsigned data")
        if scid in view.revoked:
            raise ConflictError(f"{profile.name!r} is revoked")
        return scid, profile.mapping

    def listening() -> bool:
        """What a sensor sends before an edge has subscribed is lost."""
        view, deadline = follower.view, time.monotonic() + _LISTEN_S
        while (
            heard := edges.have_heard_of(view.revision)
        ) is False and time.monotonic() < deadline:
            time.sleep(0.05)
        return bool(heard)

    def access(scid: str, password: str | None = None, wait: bool = False) -> SensorAccess:
        view, settings = follower.view, credentials.settings
        broker, profile = credentials.broker("publisher"), view.profiles[scid]
        own_tls_port = broker.port if broker.tls else None
        return SensorAccess(
            did=view.did(scid),
            name=profile.name,
            topics=profile.mapping.writes if profile.mapping else [],
            host=None if logins.managed else broker.host,
            port=(settings.mqtt_public_port if logins.managed else None) or broker.port,
            tls_port=settings.mqtt_tls_port if logins.managed else own_tls_port,
            username=username(scid) if logins.managed else None,
            password=password,
            listening=listening() if wait else None,
        )

    Wait = Annotated[bool, Query(description="Answer once an edge listens: about a second.")]

    @router.post("/sensors", status_code=201, summary="Add a sensor that cannot sign")
    def add(sensor: NewSensor, wait: Wait = True) -> SensorAccess:
        """The edge vouches for its data. The same again gives the same DID, and no password."""
        if sensor.profile.mapping:
            raise InputError("the mapping goes beside the profile, not in it")
        mapping = _filled(sensor.mapping, sensor.profile.name)
        profile = sensor.profile.model_copy(update={"mapping": mapping})
        check_models(cloud, dict(profile))
        with logins.changing() as control:
            body = {"profile": profile.model_dump(mode="json")}
            scid = scid_of(registry.json("POST", "/api/v1/devices", json=body)["did"])
            follower.refresh()
            password = logins.create(control, scid, replace=False) if control else None
        return access(scid, password, wait)

    @router.put("/sensors/{device}/mapping", summary="Replace a sensor's mapping")
    def remap(
        device: NameOrDid,
        mapping: Annotated[SensorMapping, Body(examples=[_EXAMPLE])],
        wait: Wait = True,
    ) -> SensorAccess:
        """Its password and its id stay, and its login follows the new topics."""
        scid, old = find(device)
        body = {"mapping": _filled(mapping, old.id or "").model_dump(mode="json")}
        with logins.changing() as control:
            registry.request("PATCH", f"/api/v1/devices/{scid}", json=body)
            follower.refresh()
            if control:
                logins.settle(control)
        return access(scid, wait=wait)

    @router.post("/sensors/{device}/login", summary="Give a sensor a new password")
    def new_login(device: NameOrDid) -> SensorAccess:
        """The old one ends at once, and so do its connections."""
        scid, _ = find(device)
        with logins.changing() as control:
            if control is None:
                raise ConflictError("logins on the plant's own broker are made on that broker")
            return access(scid, logins.create(control, scid, replace=True))

    return router
