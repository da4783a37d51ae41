"""The model store: named, versioned and signed bundles. A version never changes."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import AwareDatetime, Field
from sqlalchemy import Connection, select

from shaftwatch.errors import InputError, NotFoundError
from shaftwatch.inference.bundle import STARTER, Bundle, read_bundle, starter_bundle
from shaftwatch.link.manifest import STARTER as LINK_STARTER
from shaftwatch.messages.envelope import Signer
from shaftwatch.messages.releases import ListedVersion, ModelVersion, Release, find_version
from shaftwatch.trend.model import STARTER as TREND_STARTER
from shaftwatch_services.cloud.rollouts import Rollout, changing, parse
from shaftwatch_services.cloud.tables import models, rollouts
from shaftwatch_services.runtime.database import Database

_BUNDLED = (STARTER, TREND_STARTER, LINK_STARTER)


class StoredModel(ListedVersion, frozen=True):
    created_at: AwareDatetime
    manifest: dict[str, Any] = Field(description="Labels, preprocessing, sample rate and scores.")


def check_own_name(name: str | None) -> None:
    if name in _BUNDLED:
        raise InputError(f"{name!r} is a bundled model's name; choose another")


def runnable_bundle(data: bytes) -> Bundle:
    """The bundle, once it is known to run."""
    # Loading ONNX Runtime is left until it is needed: many clouds never publish a model.
    from shaftwatch.inference.loading import load_model

    bundle = read_bundle(data)
    load_model(bundle)
    return bundle


class ModelStore:
    def __init__(self, database: Database, signer: Signer) -> None:
        self._database = database
        self._signer = signer
        # By hash. Edges ask for the list every few seconds, and a manifest can be large.
        self._scores: dict[str, dict[str, Any]] = {}
        with database.write() as connection:
            self.release(connection, STARTER, starter_bundle(), promote=True)

    def add(self, name: str, data: bytes, *, promote: bool) -> StoredModel:
        """Publish a bundle that was trained elsewhere."""
        check_own_name(name)
        bundle = runnable_bundle(data)
        with self._database.write() as connection:
            version = self.release(connection, name, bundle, promote=promote)
        return self.get(version.reference)

    def release(
        self, connection: Connection, name: str, bundle: Bundle, *, promote: bool
    ) -> ListedVersion:
        """Sign the bundle as the name's next version: the first is current, a later one candidate.

        A bundle that the name has already keeps its version and, unless promoted, its role.
        """
        with changing(connection, name) as rollout:
            query = select(models.c.version).filter_by(name=name, hash=bundle.digest)
            same = connection.scalars(query).all()
            if same:
                number = rollout.current if rollout.current in same else max(same)
            else:
                number = self._insert(connection, name, bundle)
            if promote:
                rollout.promote(number)
            elif not same and number != rollout.current:
                rollout.shadow(number)
        return self._find(connection, f"{name}@{number}")

    def steer(self, reference: str, change: Callable[[Rollout, int | None], None]) -> Rollout:
        """Change a name's rollout. `change` also gets the version that `reference` pins, if any."""
        name, pinned, _ = reference.partition("@")
        if name in _BUNDLED:
            raise InputError(f"{name!r} is bundled, and follows the installed release")
        with self._database.write() as connection:
            model = self._find(connection, reference)
            with changing(connection, name) as rollout:
                change(rollout, model.version if pinned else None)
        return rollout

    def versions(self) -> list[ListedVersion]:
        with self._database.read() as connection:
            return self._versions(connection)

    def get(self, reference: str) -> StoredModel:
        with self._database.read() as connection:
            model = self._find(connection, reference)
            return StoredModel(
                **dict(model),
                created_at=_cell(connection, model.name, model.version, "created_at"),
                manifest=_manifest(connection, model.name, model.version),
            )

    def bundle(self, reference: str) -> bytes:
        with self._database.read() as connection:
            model = self._find(connection, reference)
            return bytes(_cell(connection, model.name, model.version, "bundle"))

    def _insert(self, connection: Connection, name: str, bundle: Bundle) -> int:
        newest = max(connection.scalars(select(models.c.version).filter_by(name=name)), default=0)
        if newest and (kind := _manifest(connection, name, newest)["kind"]) != bundle.header.kind:
            raise InputError(f"{name!r} is a {kind} model; choose another name")
        model = ModelVersion(name=name, version=newest + 1, hash=bundle.digest)
        signed = replace(bundle, signature=Release(model=model).sign(self._signer))
        connection.execute(
            models.insert().values(
                **model.model_dump(),
                created_at=time.time(),
                manifest=bundle.header.model_dump_json(),
                bundle=signed.to_bytes(),
            )
        )
        return model.version

    def _find(self, connection: Connection, reference: str) -> ListedVersion:
        model = find_version(reference, self._versions(connection))
        if model is None:
            raise NotFoundError(f"no model is called {reference!r}")
        return model

    def _versions(self, connection: Connection) -> list[ListedVersion]:
        # One statement, so that a release in progress is seen whole or not at all.
        query = (
            select(rollouts, models.c.version, models.c.hash)
            .join(models, models.c.name == rollouts.c.name)
            .order_by(models.c.name, models.c.version)
        )
        listed = []
        for row in connection.execute(query).all():
            if row.hash not in self._scores:
                self._scores[row.hash] = _headline(_manifest(connection, row.name, row.version))
            model = {"name": row.name, "version": row.version, "hash": row.hash}
            role = parse(row).role_of(row.version)
            listed.append(ListedVersion(**model, role=role, **self._scores[row.hash]))
        return listed


def _headline(manifest: dict[str, Any]) -> dict[str, Any]:
    """A manifest's scores have no schema, so those of another type are left out."""
    scores = manifest.get("scores", {})
    accuracy, split = scores.get("accuracy"), scores.get("split")
    return {
        "accuracy": accuracy if isinstance(accuracy, int | float) and 0 <= accuracy <= 1 else None,
        "split": split if isinstance(split, str) else None,
    }


def _manifest(connection: Connection, name: str, version: int) -> Any:
    return json.loads(_cell(connection, name, version, "manifest"))


def _cell(connection: Connection, name: str, version: int, column: str) -> Any:
    query = select(models.c[column]).filter_by(name=name, version=version)
    return connection.execute(query).scalar_one()
