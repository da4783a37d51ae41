"""C2SP tlog-witness: `POST /add-checkpoint`. The log's signature is the only authentication."""

import logging
import re
import time
from base64 import b64decode
from collections.abc import Iterator

from fastapi import Request
from fastapi.responses import PlainTextResponse, Response
from prometheus_client import Metric
from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from shaftwatch.errors import VerificationError
from shaftwatch.identity.checkpoint import HASH_PATTERN, SIZE_PATTERN, read_checkpoint
from shaftwatch.identity.merkle import Head, verify_consistency
from shaftwatch.identity.notes import WITNESS, Verifier, split_note
from shaftwatch_services.runtime.auth import require_scraper
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import Database, open_database, upsert
from shaftwatch_services.runtime.metrics import add_metrics, gauge
from shaftwatch_services.runtime.server import run_service
from shaftwatch_services.runtime.settings import Settings
from shaftwatch_services.runtime.web import create_app
from shaftwatch_services.witness.setup import read_logs
from shaftwatch_services.witness.tables import checkpoints

_REQUEST = re.compile(rf"old ({SIZE_PATTERN})\n((?:{HASH_PATTERN}\n){{0,63}})\n(.*)", re.DOTALL)

log = logging.getLogger(__name__)


def _refusal(status: int, cause: str) -> Response:
    return PlainTextResponse(f"{cause}\n", status)


class Cosigner:
    def __init__(self, credentials: Credentials, database: Database) -> None:
        self._folder, self._database = credentials.settings.folder("witness"), database
        self._key = credentials.key("key.pem")
        self._own = Verifier.parse(credentials.text("witness.vkey"), WITNESS)

    def measure(self) -> Iterator[Metric]:
        with self._database.read() as connection:
            heads = map(read_checkpoint, connection.scalars(select(checkpoints.c.checkpoint)))
            sizes = {origin: head.size for origin, head in heads}
        yield gauge("cosigned_size", "The size last cosigned for a log.", sizes, "log")

    def add_checkpoint(self, body: bytes) -> Response:
        request = _REQUEST.fullmatch(body.decode(errors="surrogateescape"))
        if request is None:
            return _refusal(400, "the body is not an old size, a proof and a checkpoint")
        old_size, proof, note = int(request[1]), request[2].split(), request[3]
        try:
            origin, head = read_checkpoint(note)
        except VerificationError as error:
            return _refusal(400, str(error))
        keys = [key for key in read_logs(self._folder) if key.name == origin]
        if not keys:
            return _refusal(404, "this witness does not know that log")
        try:
            if not any(key.line_in(note) for key in keys):
                return _refusal(403, "the checkpoint is not signed by the log's key")
        except VerificationError as error:
            return _refusal(403, str(error))
        if old_size > head.size:
            return _refusal(400, "the old size is larger than the checkpoint's")
        return self._advance(origin, old_size, list(map(b64decode, proof)), head, note)

    def _advance(
        self, origin: str, old_size: int, proof: list[bytes], head: Head, note: str
    ) -> Response:
        # One transaction, or a slower request could set the stored checkpoint back.
        with self._database.write() as connection:
            stored = connection.scalar(select(checkpoints.c.checkpoint).filter_by(origin=origin))
            old = read_checkpoint(stored)[1] if stored else Head()
            size_line = Response(f"{old.size}\n", 409, {"Content-Type": "text/x.tlog.size"})
            if old.size != old_size:
                return size_line
            try:
                if old.size:
                    verify_consistency(old, proof, head)
                elif proof or (head.size == 0 and head != old):
                    raise VerificationError("a proof from the empty tree must be empty")
            except VerificationError as error:
                log.warning("refused a signed checkpoint (%s): %r", error, note)
                forked = head.size == old.size and head != old
                return size_line if forked else _refusal(422, str(error))
            upsert(connection, checkpoints, [{"origin": origin, "checkpoint": note}])
        return PlainTextResponse(self._own.sign(split_note(note)[0], self._key, int(time.time())))


def serve(settings: Settings) -> None:
    origins = ", ".join(key.name for key in read_logs(settings.folder("witness")))
    credentials = Credentials(settings, "witness")
    cosigner = Cosigner(credentials, open_database(settings, "witness"))
    app = create_app("witness", "Cosigns checkpoints by C2SP tlog-witness.")

    @app.post("/add-checkpoint", tags=["public"], summary="Cosign a checkpoint")
    async def add_checkpoint(request: Request) -> Response:
        return await run_in_threadpool(cosigner.add_checkpoint, await request.body())

    port, own = settings.port_of("witness"), credentials.text("witness.vkey")
    log.info("witnessing %s on port %s, as %s", origins, port, own)
    add_metrics(app, require_scraper(credentials), cosigner.measure)
    run_service(settings, "witness", app)
