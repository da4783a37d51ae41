"""Puts the edge together."""

from shaftwatch.ledger.quorum import Quorum
from shaftwatch.mqtt.link import Link
from shaftwatch_services.edge.handover import Handover
from shaftwatch_services.edge.keys import session_id
from shaftwatch_services.edge.metrics import measure
from shaftwatch_services.edge.models import Models
from shaftwatch_services.edge.orders import Orders
from shaftwatch_services.edge.receiver import Receiver
from shaftwatch_services.edge.reporter import Reporter
from shaftwatch_services.edge.sync import Sync
from shaftwatch_services.edge.uplink import Uplink
from shaftwatch_services.edge.waveforms import WaveformUplink
from shaftwatch_services.runtime.auth import require_scraper
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import open_database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.metrics import add_metrics
from shaftwatch_services.runtime.server import Loop, run_service
from shaftwatch_services.runtime.settings import Settings
from shaftwatch_services.runtime.web import create_app
from shaftwatch_services.runtime.witnesses import read_witnesses


def serve(settings: Settings) -> None:
    credentials = Credentials(settings, "edge")
    signer, token = credentials.signer, credentials.text("service.token")
    database = open_database(settings, "edge")

    def quorum() -> Quorum:
        return Quorum.of((w.key for w in read_witnesses(settings.folder("edge"))), settings.quorum)

    follower = Follower(credentials, database, quorum)
    models = Models(database, Client("cloud", settings.url_of("cloud"), token, timeout_s=5))
    sync = Sync(follower, models)
    monitor = Client("monitor", settings.url_of("monitor"), token)
    uplink = Uplink(database, monitor, signer)
    link = Link(credentials.broker("edge"), session_id(credentials))
    did = credentials.identity().did
    receiver = Receiver(database, link, sync, did, settings, uplink.wake)
    handover = Handover(database, monitor, signer, receiver.share, link, settings.state_every_s)
    waveforms = WaveformUplink(database, monitor, signer)
    orders = Orders(database, monitor, signer, link.broker)
    steps = (sync.follow_ledger, sync.follow_models, uplink.step, waveforms.step, orders.step)
    loops = [Loop(receiver.step, finish=link.close), *map(Loop, (*steps, handover.step))]

    def problems() -> list[str]:
        found = [link.problem, *(loop.problem for loop in loops), follower.waiting]
        found.append(receiver.gateway.problem)
        return list(dict.fromkeys(filter(None, (*found, *models.problems))))

    reporter = Reporter(database, monitor, signer, receiver, problems)
    app = create_app("edge", "Signed frames in over MQTT; signed results out to the monitor.")
    add_metrics(app, require_scraper(credentials), lambda: measure(database, receiver))
    run_service(settings, "edge", app, *loops, Loop(reporter.step))
