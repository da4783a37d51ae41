"""Two monitors and two clouds on PostgreSQL, behind a proxy. One of each is killed."""

import psycopg
import pytest

from benchmarks.replicas import Replicated, dataset, find_haproxy, lose_a_monitor
from benchmarks.stack import until
from shaftwatch.identity.keys import PrivateKey
from tests.authority import public
from tests.support import require


@pytest.fixture(scope="module")
def replicas(tmp_path_factory, postgres):
    require(find_haproxy(), "HAProxy")
    with Replicated(tmp_path_factory.mktemp("replicas"), database_url=postgres()) as stack:
        yield stack.start()


def test_a_change_through_one_monitor_holds_at_the_other_and_either_may_die(replicas):
    monitors = [replicas.direct("monitor", number) for number in (0, 1)]
    for number in range(6):
        one, other = monitors[number % 2], monitors[1 - number % 2]
        body = {"public_key": public(PrivateKey.generate()), "profile": {"name": f"fan-{number}"}}
        one.post("/devices", json=body).raise_for_status()
        other.post(f"/devices/fan-{number}/revoke").raise_for_status()
        assert one.get(f"/devices/fan-{number}").json()["revoked"]
    outcome = lose_a_monitor(replicas, 10)
    assert outcome["stored"] == outcome["confirmed"]


def test_a_job_is_cancelled_through_any_replica_and_outlives_its_worker(replicas):
    clouds = [replicas.direct("cloud", number) for number in (0, 1)]
    uploaded = clouds[0].post("/datasets", content=dataset()).json()

    def start():
        request = {"dataset": uploaded["id"], "name": "pumps", "options": {"epochs": 1000}}
        path = f"/jobs/{clouds[1].post('/jobs', json=request).json()['id']}"
        [busy] = until(replicas.training)
        return path, busy

    path, busy = start()
    assert clouds[1 - busy].post(f"{path}/cancel").json()["state"] == "cancelled"
    until(lambda: not replicas.training())

    path, busy = start()
    replicas.kill("cloud", busy)
    with psycopg.connect(replicas.env["SHAFTWATCH_DATABASE_URL"]) as connection:
        # The benchmark waits for the lease to lapse.
        connection.execute("UPDATE cloud_jobs SET lease_until = 0")
    assert until(replicas.training) == [1 - busy]
    job = until(lambda: replicas.get(path))
    assert (job["state"], job["attempts"]) == ("running", 2)
