"""The models that this edge runs: fetched from the cloud, verified, and kept for working alone."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from sqlalchemy import select

from shaftwatch.errors import InputError, ShaftwatchError, UnavailableError, VerificationError
from shaftwatch.inference.bundle import Bundle, bundled, read_bundle
from shaftwatch.inference.loading import Model, load_model
from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.releases import ListedVersion, ModelVersion, Release, find_version
from shaftwatch.trend.model import STARTER
from shaftwatch_services.edge.tables import assignments, bundles, listing
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.database import Database, upsert
from shaftwatch_services.runtime.directory.view import View

RETRY_REFUSED_S = 30
# A device's waveform model is kept under its SCID, and its other own models with these after it.
TREND = "/trend"
LINK = "/link"
# The candidate that runs beside any is kept under that key with this after it.
CANDIDATE = "/candidate"

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Running:
    version: ModelVersion
    bundle: Bundle
    model: Model

    @staticmethod
    def load(version: ModelVersion, bundle: Bundle) -> Running:
        return Running(version, bundle, load_model(bundle))


@cache
def trend_starter() -> Running:
    """It comes with the code, so every device has a trend forecast with no cloud at all."""
    bundle = bundled(STARTER)
    return Running.load(ModelVersion(name=STARTER, version=1, hash=bundle.digest), bundle)


class Models:
    def __init__(self, database: Database, cloud: Client) -> None:
        self._database, self._cloud = database, cloud
        self._refused: dict[ModelVersion, tuple[float, str]] = {}
        self._profiles: object = None
        self._wanted: dict[str, str] = {}
        self.problems: list[str] = []
        stored = {}
        with database.read() as connection:
            for key, data in connection.execute(select(bundles)):
                version = ModelVersion.model_validate_json(key)
                try:
                    stored[key] = Running.load(version, read_bundle(data))
                except Exception:
                    log.exception("the stored %s no longer loads", version.reference)
            self.by_device: Mapping[str, Running] = {
                scid: stored[key]
                for scid, key in connection.execute(select(assignments))
                if key in stored
            }
            # While the cloud is away, the roles hold, and a new device can still share a model.
            listed = connection.scalars(select(listing.c.model).order_by(listing.c.id))
            self._listed = [ListedVersion.model_validate_json(text) for text in listed]

    def update(self, view: View) -> None:
        """Give each device the models that its profile names, and their candidates.

        The new model is loaded before the old one is let go, so a device whose new model cannot
        be had, or is refused, keeps the one that it has.
        """
        if view.profiles is not self._profiles:
            self._profiles, self._wanted = (
                view.profiles,
                {
                    key: reference
                    for scid, profile in view.profiles.items()
                    for key, reference in (
                        (scid, profile.model),
                        (scid + TREND, profile.trend_model),
                        (scid + LINK, profile.link_model),
                    )
                    if reference
                },
            )
        wanted, problems = self._wanted, list[str]()
        try:
            if wanted:
                self._fetch_list()
        except ShaftwatchError as error:
            problems.append(str(error))
        loaded = {running.version: running for running in set(self.by_device.values())}

        def obtain(what: str, listed: ListedVersion | None) -> Running | None:
            try:
                if listed is None:
                    raise InputError("no version of it is known")
                version = ModelVersion.model_validate(dict(listed))
                if version not in loaded:
                    loaded[version] = self._obtain(view, version)
                return loaded[version]
            except UnavailableError as error:
                problems.append(str(error))
            except InputError as error:
                problems.append(f"{what} is refused: {error}")
            return None

        references = sorted(set(wanted.values()))
        found = {r: obtain(f"model {r}", find_version(r, self._listed)) for r in references}
        candidates = {
            listed.name: obtain(f"candidate {listed.reference}", listed)
            for listed in self._listed
            if listed.role == "candidate" and listed.name in references
        }
        chosen: dict[str, Running] = {}
        for key, reference in wanted.items():
            if running := found[reference] or self.by_device.get(key):
                chosen[key] = running
                candidate = candidates.get(reference)
                # A device that had to keep its model may be on another name, or on this version.
                if candidate and candidate is not running and running.version.name == reference:
                    chosen[key + CANDIDATE] = candidate
        if chosen != self.by_device:
            self._save(chosen)
        self.by_device, self.problems = chosen, list(dict.fromkeys(problems))

    def _fetch_list(self) -> None:
        items = self._cloud.get("/api/v1/models")["items"]
        listed = [ListedVersion.model_validate(item) for item in items]
        if listed != self._listed:
            rows = [{"id": i, "model": model.model_dump_json()} for i, model in enumerate(listed)]
            with self._database.write() as connection:
                connection.execute(listing.delete())
                upsert(connection, listing, rows)
            self._listed = listed

    def _obtain(self, view: View, version: ModelVersion) -> Running:
        if not view.has_released(version):
            entered = version.reference in view.releases
            what = "witnesses" if entered else "the cloud to enter it in the ledger"
            raise UnavailableError(f"{version.reference} waits for {what}")
        retry_at, cause = self._refused.get(version, (0.0, ""))
        if time.monotonic() < retry_at:
            raise InputError(cause)
        try:
            return self._download(view, version)
        except UnavailableError:
            raise
        # However one bundle fails, the edge must go on hearing of devices and other models.
        except Exception as error:
            cause = str(error) if isinstance(error, InputError) else repr(error)[:200]
            self._refused[version] = time.monotonic() + RETRY_REFUSED_S, cause
            raise InputError(cause) from error

    def _download(self, view: View, version: ModelVersion) -> Running:
        response = self._cloud.request("GET", f"/api/v1/models/{version.reference}/bundle")
        bundle = read_bundle(response.content)
        if bundle.signature is None:
            raise VerificationError("its bundle is not signed")
        release = view.open(Release, Envelope.parse(bundle.signature), "cloud")
        if release.model != version or bundle.digest != version.hash:
            raise VerificationError("its signature is for another bundle or version")
        return Running.load(version, bundle)

    def _save(self, chosen: Mapping[str, Running]) -> None:
        keys = {running: running.version.model_dump_json() for running in set(chosen.values())}
        new = keys.keys() - set(self.by_device.values())
        files = [{"model": keys[r], "bundle": r.bundle.to_bytes()} for r in new]
        changed = [
            {"scid": scid, "model": keys[running]}
            for scid, running in chosen.items()
            if running is not self.by_device.get(scid)
        ]
        with self._database.write() as connection:
            for scid in self.by_device.keys() - chosen.keys():
                connection.execute(assignments.delete().filter_by(scid=scid))
            upsert(connection, assignments, changed)
            upsert(connection, bundles, files)
            connection.execute(bundles.delete().where(bundles.c.model.not_in(keys.values())))
