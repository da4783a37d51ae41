"""The public routes for DIDs: W3C resolution over HTTP, and the files at a DID's web location."""

from typing import Annotated
from urllib.parse import parse_qsl, unquote

from fastapi import APIRouter, Header, Path, Request
from fastapi.responses import JSONResponse, Response
from pydantic import ValidationError

from shaftwatch.errors import InputError, NotFoundError, ShaftwatchError, describe
from shaftwatch.identity.resolution import Version
from shaftwatch.identity.webvh import write_log
from shaftwatch_services.registry.resolver import Resolver, UnknownMethodError
from shaftwatch_services.runtime.schemas import EXAMPLE_DID
from shaftwatch_services.runtime.web import problem

_RESULT, _DOCUMENT = "application/did-resolution", "application/did"
_IDENTIFIERS = "/1.0/identifiers/"
# What each accepted type is answered with. Older clients use the names of earlier drafts.
_ANSWERS = {
    **dict.fromkeys([_RESULT, "application/json", "application/ld+json"], _RESULT),
    **dict.fromkeys(["application/*", "*/*"], _RESULT),
    **{kind: kind for kind in (_DOCUMENT, "application/did+json", "application/did+ld+json")},
}
_ERRORS: dict[type[ShaftwatchError], tuple[int, str]] = {
    UnknownMethodError: (501, "METHOD_NOT_SUPPORTED"),
    NotFoundError: (404, "NOT_FOUND"),
    InputError: (400, "INVALID_DID"),
    ShaftwatchError: (500, "INTERNAL_ERROR"),
}
_OPTIONS = [
    {"name": field.alias, "in": "query", "schema": {"type": "string"}}
    for field in Version.model_fields.values()
]
Place = Annotated[str, Path(pattern=r"^[\w./-]+$", examples=["device/3fa9c1d2e4b70a55"])]


def _result(status: int, document: object, metadata: object, **outcome: object) -> JSONResponse:
    body = {"didDocument": document, "didDocumentMetadata": metadata}
    return JSONResponse(body | {"didResolutionMetadata": outcome}, status, media_type=_RESULT)


def _failure(status: int, code: str, detail: str) -> JSONResponse:
    title = code.replace("_", " ").capitalize()
    error = {"type": f"https://www.w3.org/ns/did#{code}", "title": title, "detail": detail}
    return _result(status, None, {}, error=error)


def _negotiate(accept: str) -> str | None:
    """The answer's type: that of the highest weight, and a named one before a wildcard."""
    offers = []
    for order, item in enumerate(accept.lower().replace(" ", "").split(",")):
        kind, *parameters = item.split(";")
        # A weight has one digit before its point, so text sorts as the numbers do.
        weight = next((p[2:] for p in parameters if p.startswith("q=")), "1").rstrip("0.")
        if kind in _ANSWERS and weight:
            offers.append((weight, "*" not in kind, -order, _ANSWERS[kind]))
    return max(offers)[-1] if offers else None


def did_routes(resolver: Resolver, host: str) -> APIRouter:
    router = APIRouter(tags=["public"])

    @router.get(_IDENTIFIERS + "{did:path}", openapi_extra={"parameters": _OPTIONS})
    def resolve(
        request: Request,
        did: Annotated[str, Path(examples=[EXAMPLE_DID])],
        accept: Annotated[str, Header()] = _RESULT,
    ) -> JSONResponse:
        """Resolve a did:webvh, did:web or did:key. `Accept: application/did` gives the document."""
        # The decoded parameter would turn a %3A inside the DID into a colon: another DID.
        raw = request.scope["raw_path"].decode("latin-1").removeprefix(_IDENTIFIERS)
        did, _, query = (raw if raw.startswith("did:") else unquote(raw)).partition("?")
        if did.startswith("did:") and {"/", "#"} & set(did):
            return _failure(501, "FEATURE_NOT_SUPPORTED", "DID URLs are not dereferenced")
        kind = _negotiate(accept or _RESULT)
        if kind is None:
            return _failure(406, "REPRESENTATION_NOT_SUPPORTED", f"accept {_RESULT} or {_DOCUMENT}")
        try:
            version = Version.model_validate({**dict(parse_qsl(query)), **request.query_params})
            document, metadata = resolver.resolve(did, version)
        except ValidationError as error:
            return _failure(400, "INVALID_OPTIONS", describe(error.errors()))
        except ShaftwatchError as error:
            status, code = next(_ERRORS[known] for known in _ERRORS if isinstance(error, known))
            return _failure(status, code, str(error))
        if metadata.get("deactivated"):
            return _result(410, None, metadata)
        if kind == _RESULT:
            return _result(200, document, metadata, contentType=_DOCUMENT)
        return JSONResponse(document, media_type=kind)

    @router.get("/{path:path}/did.jsonl", response_class=Response, summary="A DID's log")
    def log(path: Place) -> Response:
        entries, _ = resolver.own_log(f"{host}:{path.replace('/', ':')}")
        return Response(write_log(entries), media_type="text/jsonl")

    @router.get("/{path:path}/did.json", summary="The parallel did:web document")
    def web_document(path: Place) -> JSONResponse:
        document, metadata = resolver.resolve(f"did:web:{host}:{path.replace('/', ':')}")
        if metadata["deactivated"]:
            return problem(410, "the DID is deactivated")
        return JSONResponse(document)

    return router
