"""The registry as its own process, and a follower of it."""

import itertools
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from benchmarks.stack import Stack, until
from shaftwatch.errors import ConflictError, UnavailableError
from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.settings import Settings


def register(stack, name):
    url = f"http://127.0.0.1:{stack.port + 1}"
    body = {
        "public_key": to_multikey(PrivateKey.generate().public_key()),
        "profile": {"name": name},
    }
    client = Client("registry", url, stack.secret("registry/admin.token"))
    try:
        return client.json("POST", "/api/v1/devices", json=body)["did"]
    except ConflictError:
        return None


def follower_of(stack, name="follower"):
    credentials = Credentials(Settings(data_dir=stack.data_dir, port=stack.port), "edge")
    return Follower(credentials, Database(f"sqlite:///{stack.data_dir}/{name}.sqlite"))


def test_two_registries_make_one_gapless_ledger_that_keeps_all_it_acknowledged_through_a_kill(
    tmp_path, database_url
):
    first = Stack(tmp_path, database_url=database_url)
    second = Stack(tmp_path, database_url=database_url)
    with first, second:
        both, late = [first.serve("registry"), second.serve("registry")], []

        def until_killed(number):
            with suppress(UnavailableError):
                for count in itertools.count():
                    late.append(register(both[number % 2], f"late-{number}-{count}"))

        with ThreadPoolExecutor(50) as pool:
            dids = list(pool.map(lambda n: register(both[n % 2], f"m{n // 2}"), range(100)))
            assert follower_of(first).refresh().tree.size == 52
            busy = pool.map(until_killed, range(8))
            until(lambda: len(late) > 20)
            for stack in both:
                stack.stop("registry", how=signal.SIGKILL)
            list(busy)
        view = follower_of(first.serve("registry")).refresh()
        audited = first.cli("ledger", "verify", "--registry", f"http://127.0.0.1:{first.port + 1}")
    assert sum(map(bool, dids)) == 50
    assert {view.did(scid) for scid in view.profiles} >= {*filter(None, dids), *late}
    assert audited["size"] == view.tree.size == len(view.profiles) + 2


def test_a_rolled_back_forked_or_edited_ledger_is_refused_and_the_good_view_stays(tmp_path):
    with Stack(tmp_path) as stack:
        folder = stack.data_dir / "registry"
        stack.serve("registry").stop("registry")
        shutil.copytree(folder, tmp_path / "backup")
        stack.serve("registry")
        register(stack, "real")
        good = follower_of(stack).refresh()
        stack.stop("registry")
        shutil.rmtree(folder)
        shutil.copytree(tmp_path / "backup", folder)
        stack.serve("registry")
        follower = follower_of(stack)
        for number, cause in enumerate(("rolled back from 3", "forked", "forked")):
            with pytest.raises(UnavailableError, match=cause):
                follower.refresh()
            register(stack, f"fork-{number}")
        assert follower.view == good
        with closing(sqlite3.connect(folder / "registry.sqlite")) as database, database:
            edit = """replace(leaf, '"device"', '"edge"')"""
            database.execute(f"UPDATE registry_entries SET leaf = {edit} WHERE position >= 3")
        with pytest.raises(UnavailableError, match="not the signed ones"):
            follower_of(stack, "newcomer").refresh()
        done = stack.run("ledger", "verify", "--registry", f"http://127.0.0.1:{stack.port + 1}")
        assert (done.returncode, "entry 3 of the ledger is bad" in done.stderr) == (2, True)


def test_a_follower_takes_a_large_fleet_page_by_page_and_finds_it_again_at_its_next_start(tmp_path):
    key = to_multikey(PrivateKey.generate().public_key())
    with Stack(tmp_path) as stack:
        url = f"http://127.0.0.1:{stack.serve('registry').port + 1}/api/v1/registrations"
        for names in (range(1000), range(990, 1100)):
            items = [{"public_key": key, "profile": {"name": f"m{n}"}} for n in names]
            stack.api.post(url, json={"items": items}).raise_for_status()
        view = follower_of(stack).refresh()
    assert (view.trusted.size, len(view.by_name)) == (1102, 1100)
    assert follower_of(stack).view == view
