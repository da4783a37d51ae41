"""Versions and their roles, on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from alembic import command

from shaftwatch.errors import ConflictError, InputError, NotFoundError
from shaftwatch.identity.keys import PrivateKey
from shaftwatch.messages.envelope import Signer
from shaftwatch_services.cloud import models, tables
from shaftwatch_services.cloud.models import ModelStore
from shaftwatch_services.cloud.rollouts import Rollout
from shaftwatch_services.runtime.database import Database
from tests.bundles import variant

CLOUD = "shaftwatch_services.cloud"


def open_store(database):
    database.migrate(CLOUD)
    return ModelStore(database, Signer("Qm" + "a" * 44, "key-1", PrivateKey.generate()))


def bundle(seed):
    return variant(training={"seed": seed})


def push(store, seed, promote=False):
    model = store.add("pumps", bundle(seed).to_bytes(), promote=promote)
    return model.version, model.role


def roll_back(store):
    return store.steer("pumps", lambda rollout, _: rollout.roll_back()).current


def roles(store, name="pumps"):
    return {model.version: model.role for model in store.versions() if model.name == name}


@pytest.fixture
def store(database_url):
    return open_store(Database(database_url))


def test_only_a_promotion_changes_what_a_name_means_and_each_can_be_undone(store):
    assert [push(store, 1), push(store, 2)] == [(1, "current"), (2, "candidate")]
    assert store.get("pumps").hash == bundle(1).digest
    assert store.steer("pumps", Rollout.promote).current == 2
    assert [push(store, 3), push(store, 4, promote=True)] == [(3, "candidate"), (4, "current")]
    assert roles(store) == {1: None, 2: None, 3: None, 4: "current"}
    store.steer("pumps@4", Rollout.promote)
    store.steer("pumps@1", Rollout.shadow)
    assert (roll_back(store), roles(store)[1]) == (2, "candidate")
    assert roll_back(store) == 1

    assert [push(store, 1), push(store, 4)] == [(1, "current"), (4, None)]
    assert roles(store) == {1: "current", 2: None, 3: None, 4: None}
    for error, cause, refused in [
        (ConflictError, "before pumps@1", partial(roll_back, store)),
        (ConflictError, "no candidate", partial(store.steer, "pumps", Rollout.promote)),
        (ConflictError, "is the current", partial(store.steer, "pumps@1", Rollout.shadow)),
        (NotFoundError, "pumps@9", partial(store.steer, "pumps@9", Rollout.promote)),
        (InputError, "bundled", partial(store.steer, "starter@1", Rollout.promote)),
    ]:
        with pytest.raises(error, match=cause):
            refused()


def test_releases_at_the_same_time_each_get_their_own_version_and_promotion(store):
    with ThreadPoolExecutor(4) as pool:
        pushed = pool.map(lambda seed: push(store, seed, promote=True)[0], range(4))
    assert sorted(pushed) == [1, 2, 3, 4]
    assert [roll_back(store) for _ in range(3)] == [3, 2, 1]


def test_a_store_from_before_rollouts_opens_with_its_newest_versions_current(
    database_url, monkeypatch
):
    database, upgrade = Database(database_url), command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _: upgrade(config, "0001"))
        database.migrate(CLOUD)
    common = {"created_at": 0, "manifest": '{"kind": "waveform"}', "bundle": b""}
    stored = [("pumps", 2, 2), ("pumps", 3, 1), ("pumps", 1, 1), ("starter", 1, 7)]
    rows = [
        {"name": name, "version": version, "hash": bundle(seed).digest, **common}
        for name, version, seed in stored
    ]
    with database.write() as connection:
        connection.execute(tables.models.insert(), rows)
    store = open_store(database)
    assert roles(store) == {1: None, 2: None, 3: "current"}
    assert (push(store, 1), roll_back(store), roll_back(store)) == ((3, "current"), 2, 1)

    assert roles(store, "starter") == {1: None, 2: "current"}
    monkeypatch.setattr(models, "starter_bundle", lambda: bundle(7))
    assert roles(open_store(database), "starter") == {1: "current", 2: None}


def test_scores_of_another_type_are_left_out_of_the_list(tmp_path):
    store = open_store(Database(f"sqlite:///{tmp_path}/cloud.sqlite"))
    odd = variant(scores={"accuracy": "high", "split": [1]})
    model = store.add("pumps", odd.to_bytes(), promote=False)
    assert (model.accuracy, model.split, store.get("starter").split) == (
        None,
        None,
        "group, simulated",
    )
