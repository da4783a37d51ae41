"""Routes for the model store, and for each name's rollout."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response
from starlette.concurrency import run_in_threadpool

from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import read_bundle
from shaftwatch.messages.fields import ModelName, ModelReference
from shaftwatch.messages.releases import ListedVersion
from shaftwatch_services.cloud.announcer import Announcer
from shaftwatch_services.cloud.models import ModelStore, StoredModel
from shaftwatch_services.cloud.rollouts import Rollout
from shaftwatch_services.runtime.auth import require_token
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.schemas import Page

_ZIP = {"application/zip": {"schema": {"type": "string", "format": "binary"}}}
ZIP_BODY: dict[str, Any] = {"requestBody": {"required": True, "content": _ZIP}}


def model_routes(credentials: Credentials, store: ModelStore, announcer: Announcer) -> APIRouter:
    router = APIRouter(tags=["models"])
    admin, services = [require_token(credentials)], [require_token(credentials, services=True)]

    @router.get("/models", dependencies=services)
    def list_models() -> Page[ListedVersion]:
        return Page(items=store.versions())

    @router.post("/models/{model}", dependencies=admin, status_code=201, openapi_extra=ZIP_BODY)
    async def upload_model(
        model: ModelName, request: Request, promote: bool = False
    ) -> StoredModel:
        """The body is a bundle. It is signed and stored as this model's next version.

        That is the candidate, unless it is the first or `promote` is set.
        """
        stored = await run_in_threadpool(store.add, model, await request.body(), promote=promote)
        await run_in_threadpool(announcer.try_now)
        return stored

    @router.get("/models/{model}", dependencies=services)
    def get_model(model: ModelReference) -> StoredModel:
        """`name` is the current version, and `name@3` a fixed one."""
        return store.get(model)

    @router.get(
        "/models/{model}/bundle",
        dependencies=services,
        response_class=Response,
        responses={200: {"content": _ZIP}},
    )
    def download_bundle(model: ModelReference) -> Response:
        return Response(store.bundle(model), media_type="application/zip")

    @router.get("/models/{model}/card", dependencies=services)
    def get_card(model: ModelReference) -> dict[str, Any]:
        """Its scores, curves and size. The latency is measured now, on the cloud's machine."""
        from shaftwatch.report.card import card_of  # It loads ONNX Runtime.

        return card_of(read_bundle(store.bundle(model)))

    @router.get("/models/{model}/card.html", dependencies=services, response_class=HTMLResponse)
    def get_card_page(model: ModelReference) -> str:
        """The card as one page that needs no other file."""
        from shaftwatch.report.card import card_page

        return card_page(read_bundle(store.bundle(model)))

    @router.post("/models/{model}/shadow", dependencies=admin)
    def start_shadow(model: ModelReference) -> Rollout:
        """Makes `name@3` the candidate."""
        if "@" not in model:
            raise InputError(f"name the version to run in shadow, as {model}@N")
        return store.steer(model, Rollout.shadow)

    @router.delete("/models/{model}/shadow", dependencies=admin)
    def stop_shadow(model: ModelName) -> Rollout:
        """Leaves the name with no candidate. The version is kept."""
        return store.steer(model, Rollout.shadow)

    @router.post("/models/{model}/promote", dependencies=admin)
    def promote(model: ModelReference) -> Rollout:
        """Makes the candidate of `name` current, or the version `name@3`."""
        return store.steer(model, Rollout.promote)

    @router.post("/models/{model}/rollback", dependencies=admin)
    def roll_back(model: ModelName) -> Rollout:
        """Undoes the last promotion. Each call goes one further back."""
        return store.steer(model, lambda rollout, _: rollout.roll_back())

    return router
