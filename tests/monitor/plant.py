"""Results made by hand, sealed with a real edge's key."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta

from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.results import Result, Seal, result_id
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import open_database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.settings import Settings
from tests.support import Sensor

START = datetime(2026, 3, 1, tzinfo=UTC)


class Plant:
    def __init__(self, stack, url):
        self.stack, settings = stack, Settings(data_dir=stack.data_dir, database_url=url or None)
        credentials = Credentials(settings, "edge")
        self.signer, self.edge_did = credentials.signer(), credentials.identity().did
        self.database = open_database(settings, "monitor")
        self.view = lambda: Follower(credentials, self.database).view

    def result(self, sensor, seq, status="healthy", epoch=1, silent_s=0, **fields):
        defaults = {
            "id": result_id(scid_of(sensor.did), epoch, seq),
            "did": sensor.did,
            "edge_did": self.edge_did,
            "attested_by": "device",
            "measured_at": START + timedelta(minutes=seq),
            "received_at": datetime.now(UTC) - timedelta(seconds=silent_s),
            "ledger_size": 3,
            "sample_rate_hz": 1000,
            "duration_s": 1,
            **dict.fromkeys(["model", "rpm", "unit"]),
        }
        own = {"status": status, "epoch": epoch, "seq": seq, "evidence": [], "channels": []}
        return Result(**defaults | own | fields).model_dump_json()

    def deliver(self, *results, signer=None, sealed=None):
        seal = b64encode(Seal.over(sealed or results).sign(signer or self.signer)).decode()
        return self.stack.api.post("/edges/batches", json={"results": results, "seal": seal})

    def post(self, path, token=None, **body):
        headers = {"Authorization": f"Bearer {token}"} if token else None
        return self.stack.api.post(path, json=body, headers=headers)

    def act(self, path, **body):
        return self.post(path, **body).raise_for_status().json()


class Machine:
    """A device that has a record a minute."""

    def __init__(self, plant, name, **profile):
        self.plant, self.name, self.seq = plant, name, 0
        self.sensor = Sensor.register(plant.stack, name, **profile)

    def results(self, statuses, **fields):
        first, self.seq = self.seq, self.seq + len(statuses.split())
        numbered = enumerate(statuses.split(), first)
        return [self.plant.result(self.sensor, *each, **fields) for each in numbered]

    def reads(self, statuses, **fields):
        """Deliver these, and return all the device's alarms, oldest first."""
        self.plant.deliver(*self.results(statuses, **fields)).raise_for_status()
        return self.alarms()

    def alarms(self):
        return self.plant.stack.get("/alarms", device=self.name)["items"][::-1]

    def health(self):
        return self.sensor.health(0)
