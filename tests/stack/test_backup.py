"""A backup of a running stack, restored elsewhere."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from zipfile import ZipFile

import pytest

from benchmarks.stack import Stack, until
from shaftwatch.errors import InputError
from shaftwatch_services.runtime.backup.restoring import restore_backup
from shaftwatch_services.runtime.settings import Settings
from tests.support import Sensor, noise


def test_a_backup_under_load_restores_every_confirmed_result_and_carries_on(stack, tmp_path):
    pump, confirmed, stopping = Sensor.register(stack, "backed-up"), [], threading.Event()

    def work():
        for number in count():
            if stopping.is_set():
                return
            pump.publish(noise(seed=number))
            confirmed.append(number)
            # The registry moves on too, so followers would refuse snapshots in the wrong order.
            stack.api.patch("/devices/backed-up", json={"line": f"line-{number}"})

    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        until(lambda: len(confirmed) >= 3)
        before = len(confirmed)
        try:
            stack.cli("backup", file := tmp_path / "plant.zip")
        finally:
            stopping.set()
        working.result()
    assert file.stat().st_mode & 0o777 == 0o600
    with file.open("rb") as source, pytest.raises(InputError, match="a stack is running"):
        restore_backup(Settings(data_dir=stack.data_dir), source, set_aside=True)
    databases = [name for name in ZipFile(file).namelist() if name.endswith(".sqlite")]
    order = list(dict.fromkeys(name.split("/")[1] for name in databases))
    assert order[-4:] == ["edge", "monitor", "registry", "cloud"]

    with Stack(tmp_path) as restored:
        restored.cli("restore", file)
        pump = Sensor(restored.up(), pump.did, pump.signer)
        pump.health(before)
        until(lambda: restored.get("/edges")["items"][0]["backlog"] == 0)
        records = pump.health()["records"]
        pump.publish(noise())
        assert pump.health(records + 1)["attested_by"] == stack.health(pump.did)["attested_by"]
        new = Sensor.register(restored, "after-the-restore")
        new.publish(noise())
        assert new.health()["records"] == 1
        assert "refused" not in restored.log.read_text()
