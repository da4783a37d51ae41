"""Puts the registry together."""

from collections.abc import Iterator

from prometheus_client import Metric

from shaftwatch_services.registry.api_routes import admin_routes, service_routes
from shaftwatch_services.registry.devices import Devices
from shaftwatch_services.registry.ledger import Ledger, size_of
from shaftwatch_services.registry.ledger_routes import ledger_routes
from shaftwatch_services.registry.lifecycle import Lifecycle
from shaftwatch_services.registry.peers import Peers
from shaftwatch_services.registry.resolution import did_routes
from shaftwatch_services.registry.resolver import Resolver
from shaftwatch_services.registry.witnessing import Gatherer
from shaftwatch_services.runtime.auth import require_scraper, require_token
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import open_database
from shaftwatch_services.runtime.metrics import add_metrics, gauge
from shaftwatch_services.runtime.server import Loop, run_service
from shaftwatch_services.runtime.settings import Settings
from shaftwatch_services.runtime.web import create_app


def serve(settings: Settings) -> None:
    credentials, peers = Credentials(settings, "registry"), Peers(settings.peers)
    ledger = Ledger(credentials, open_database(settings, "registry"))
    devices, lifecycle = Devices(credentials, ledger), Lifecycle(credentials, ledger)
    for path in sorted((settings.folder("registry") / "enrolled").glob("*.json")):
        lifecycle.enrol(credentials.identity(f"enrolled/{path.name}"))
    gatherer = Gatherer(credentials, ledger)

    def measure() -> Iterator[Metric]:
        with ledger.read() as connection:
            size = size_of(connection)
        behind = {witness.key: size - witness.size for witness in gatherer.states()}
        yield gauge("ledger_size", "Leaves in the ledger.", size)
        yield gauge("witness_lag", "Leaves that a witness has not cosigned.", behind, "witness")

    app = create_app("registry", "DIDs, device profiles and the Merkle ledger.")
    for router, services in (
        (admin_routes(ledger, devices, lifecycle, gatherer), False),
        (service_routes(ledger, devices, lifecycle), True),
    ):
        token = require_token(credentials, services=services)
        app.include_router(router, prefix="/api/v1", dependencies=[token])
    app.include_router(ledger_routes(ledger))
    app.include_router(did_routes(Resolver(ledger, peers), ledger.host))
    add_metrics(app, require_scraper(credentials), measure)
    run_service(settings, "registry", app, Loop(gatherer.step))
