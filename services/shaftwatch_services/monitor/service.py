"""Puts the monitor together."""

from fastapi import APIRouter, Depends

from shaftwatch_services.monitor.access import Access, Role
from shaftwatch_services.monitor.alarms.routes import alarm_routes
from shaftwatch_services.monitor.alarms.timers import Timers
from shaftwatch_services.monitor.analysis_routes import analysis_routes
from shaftwatch_services.monitor.dashboard_routes import add_dashboard
from shaftwatch_services.monitor.device_routes import reading_routes
from shaftwatch_services.monitor.edge_routes import delivery_routes, edge_routes
from shaftwatch_services.monitor.edges import Edges
from shaftwatch_services.monitor.expiry import keep_only
from shaftwatch_services.monitor.fleet import Floor
from shaftwatch_services.monitor.forwarding import (
    cloud_routes,
    document_cloud_routes,
    registry_routes,
)
from shaftwatch_services.monitor.history_routes import history_routes
from shaftwatch_services.monitor.key_routes import key_routes
from shaftwatch_services.monitor.ledger_routes import ledger_routes
from shaftwatch_services.monitor.metrics import measure
from shaftwatch_services.monitor.model_routes import model_routes
from shaftwatch_services.monitor.notifications.courier import Courier
from shaftwatch_services.monitor.notifications.routes import notifier_routes
from shaftwatch_services.monitor.plant_routes import plant_routes
from shaftwatch_services.monitor.profile_routes import profile_routes
from shaftwatch_services.monitor.results import Results
from shaftwatch_services.monitor.rollups import catch_up
from shaftwatch_services.monitor.sensor_routes import sensor_routes
from shaftwatch_services.monitor.token_routes import token_routes
from shaftwatch_services.monitor.waveform_routes import waveform_routes
from shaftwatch_services.monitor.work.advisory_routes import advisory_routes
from shaftwatch_services.monitor.work.finding_routes import finding_routes
from shaftwatch_services.monitor.work.order_routes import work_order_routes
from shaftwatch_services.runtime.auth import require_scraper, require_token
from shaftwatch_services.runtime.broker.logins import Logins
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import open_database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.metrics import add_metrics
from shaftwatch_services.runtime.server import Loop, run_service
from shaftwatch_services.runtime.settings import Settings
from shaftwatch_services.runtime.web import create_app


def serve(settings: Settings) -> None:
    credentials = Credentials(settings, "monitor")
    database = open_database(settings, "monitor")
    follower = Follower(credentials, database)
    following = Loop(follower.follow)
    results, edges = Results(database), Edges(database)
    floor = Floor(database, edges, settings.stale_after_s)
    token, cloud_url = credentials.text("admin.token"), settings.url_of("cloud")
    registry = Client("registry", settings.url_of("registry"), token)
    cloud = Client("cloud", cloud_url, token)

    app = create_app(
        "monitor",
        "Every machine's health, by name or DID. "
        "Press **Authorize** and paste what `shaftwatch token` prints.",
    )
    logins = Logins(credentials, lambda: follower.view)
    access = Access(database, token)
    admin = access.only("administrator")
    # A device that was registered through another replica is known here at once.
    current = [Depends(follower.keep_up)] if database.shared else []
    # Anyone who is signed in may read. The role is the one that it takes to change something.
    guarded: dict[Role, list[APIRouter]] = {
        "viewer": [
            reading_routes(follower, floor),
            history_routes(database, follower),
            ledger_routes(credentials, database, follower, following, registry),
            registry_routes(registry.url),
            analysis_routes(follower),
        ],
        "operator": [
            alarm_routes(database, follower, admin),
            work_order_routes(database, follower, registry),
            advisory_routes(database, follower, floor),
            waveform_routes(database, follower),
        ],
        "administrator": [
            profile_routes(follower, floor, registry, cloud),
            sensor_routes(credentials, follower, logins, edges, registry, cloud),
            key_routes(follower, floor, edges, registry),
            model_routes(database, follower, edges, registry, cloud),
            finding_routes(database, follower, cloud),
            edge_routes(credentials, follower, edges, admin),
            plant_routes(credentials, database, follower, edges, registry),
        ],
    }
    for role, routers in guarded.items():
        for router in routers:
            app.include_router(
                router, prefix="/api/v1", dependencies=[access.changes_by(role), *current]
            )
    app.include_router(token_routes(database, access), prefix="/api/v1")
    app.include_router(
        notifier_routes(database, settings.public_url), prefix="/api/v1", dependencies=[admin]
    )
    app.include_router(
        delivery_routes(database, follower, results, edges),
        prefix="/api/v1",
        dependencies=[require_token(credentials, services=True), *current],
    )
    app.include_router(
        cloud_routes(cloud_url, token), dependencies=[access.changes_by("administrator")]
    )
    add_dashboard(app)
    document_cloud_routes(app, cloud_url)
    add_metrics(
        app, require_scraper(credentials), lambda: measure(database, follower, floor, edges)
    )
    timers = Timers(database, follower, settings.stale_after_s)
    steps = (timers.step, Courier(database, settings.public_url).step, lambda: catch_up(database))
    loops = [following, Loop(logins.step), *map(Loop, steps)]
    if keep_days := settings.keep_days:
        loops.append(Loop(lambda: keep_only(database, keep_days)))
    run_service(settings, "monitor", app, *loops)
