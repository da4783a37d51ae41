"""Routes that register devices and change their profiles. The registry owns both."""

from collections.abc import Mapping
from pathlib import Path
from shutil import copyfileobj
from tempfile import NamedTemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Body, UploadFile
from pydantic import TypeAdapter, ValidationError

from shaftwatch.errors import InputError, NotFoundError
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.device_lists import read_device_list
from shaftwatch.messages.fields import ModelReference
from shaftwatch_services.monitor.device_routes import NameOrDid
from shaftwatch_services.monitor.fleet import Floor
from shaftwatch_services.monitor.schemas import Device, Registered
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.schemas import MAX_REGISTRATIONS, Page, Registration, Registrations

# The profile's field for each kind of model.
MODEL_FIELDS = {"waveform": "model", "trend": "trend_model", "link": "link_model"}
_model_reference: TypeAdapter[str] = TypeAdapter(ModelReference)


def check_models(cloud: Client, fields: Mapping[str, object]) -> None:
    for wanted, field in MODEL_FIELDS.items():
        if (reference := fields.get(field)) is None:
            continue
        try:
            found = cloud.get(f"/api/v1/models/{_model_reference.validate_python(reference)}")
        except NotFoundError, ValidationError:
            raise InputError(f"no model is called {reference!r}") from None
        if (kind := found["manifest"]["kind"]) != wanted:
            raise InputError(f"{field} cannot be {reference!r}, which is a {kind} model")


def profile_routes(follower: Follower, floor: Floor, registry: Client, cloud: Client) -> APIRouter:
    router = APIRouter(tags=["devices"])

    def register_all(registrations: Registrations, path: str = "") -> list[Registered]:
        profiles = [registration.profile for registration in registrations.items]
        if any(profile.mapping for profile in profiles):
            raise InputError("a sensor with a mapping has no key, and is added by POST /sensors")
        for named in {(p.model, p.trend_model, p.link_model) for p in profiles}:
            check_models(cloud, dict(zip(MODEL_FIELDS.values(), named, strict=True)))
        body = registrations.model_dump(mode="json", exclude_unset=True)
        dids = registry.json("POST", f"/api/v1/registrations{path}", json=body)
        follower.refresh()
        return [Registered(name=p.name, did=did) for p, did in zip(profiles, dids, strict=True)]

    @router.post("/devices", status_code=201, summary="Register a device")
    def register(registration: Registration) -> Device:
        """Sending the same registration again gives the same device."""
        [registered] = register_all(Registrations(items=[registration]))
        return floor.devices(follower.view, [scid_of(str(registered.did))])[0]

    @router.post("/registrations", status_code=201, summary="Register many devices")
    def register_many(registrations: Registrations) -> Page[Registered]:
        """All or none. Those that are already registered in the same way keep their DIDs."""
        return Page(items=register_all(registrations))

    @router.post("/registrations/check", summary="Check registrations, and change nothing")
    def check_many(registrations: Registrations) -> Page[Registered]:
        """Keys may be left out. `did` is null for each device that is not registered yet."""
        return Page(items=register_all(registrations, "/check"))

    @router.post("/registrations/csv", status_code=201, summary="Register the devices in a CSV")
    def register_listed(file: UploadFile) -> Page[Registered]:
        """It needs the columns `name` and `public_key`; any field of a profile may be another."""
        with NamedTemporaryFile() as copy:
            copyfileobj(file.file, copy)
            copy.flush()
            listed = read_device_list(Path(copy.name), MAX_REGISTRATIONS).devices
        items = [Registration(profile=each.profile, public_key=each.public_key) for each in listed]
        return Page(items=register_all(Registrations(items=items)))

    @router.patch("/devices/{device}", summary="Change a profile, or assign a model")
    def update(
        device: NameOrDid,
        changes: Annotated[dict[str, Any], Body(examples=[{"model": "starter", "line": "press"}])],
    ) -> Device:
        """The body holds the profile's fields to set. A null resets a field."""
        scid = follower.view.find_device(device)
        if "mapping" in changes:
            raise InputError("a mapping is changed by `shaftwatch sensor map`, or its route")
        check_models(cloud, changes)
        registry.request("PATCH", f"/api/v1/devices/{scid}", json=changes)
        return floor.devices(follower.refresh(), [scid])[0]

    return router
