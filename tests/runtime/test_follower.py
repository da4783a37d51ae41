from dataclasses import replace

import pytest

from shaftwatch.errors import InputError, UnavailableError, VerificationError
from shaftwatch.messages.profiles import Profile
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import open_database
from shaftwatch_services.runtime.directory import store
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.provision import provision
from shaftwatch_services.runtime.settings import Settings
from tests.authority import Authority


def test_a_registry_that_refuses_its_follower_is_no_fault_of_the_callers(tmp_path, monkeypatch):
    """A command deletes its new keys on bad input, but here its change is already stored."""

    def refuse(*_, **__):
        raise InputError("the token is wrong")

    provision(settings := Settings(data_dir=tmp_path))
    follower = Follower(Credentials(settings, "edge"), open_database(settings, "edge"))
    monkeypatch.setattr(Client, "request", refuse)
    with pytest.raises(UnavailableError, match="the token is wrong"):
        follower.refresh()


def test_a_slower_replica_sets_nothing_back_and_keeps_up_without_the_registry(
    tmp_path, database_url, monkeypatch
):
    provision(settings := Settings(data_dir=tmp_path, database_url=database_url))
    credentials, database = Credentials(settings, "monitor"), open_database(settings, "monitor")
    quick, slow = (Follower(credentials, database) for _ in range(2))
    ledger = Authority()
    pump = ledger.enrol("device")
    enrolled = dict(ledger.book.identities)
    ledger.bar(pump)

    def take(follower, leaves, identities, name):
        tree = follower.view.tree.extend(leaf.encode() for leaf in leaves)
        view = replace(follower.view, tree=tree, revision=len(leaves), trusted=tree.head)
        profiles = {pump.scid: Profile(name=name)}
        follower.view = store.save(database, view, name, identities, profiles=profiles)

    def away(*_, **__):
        raise UnavailableError("the registry is away")

    take(quick, ledger.leaves, ledger.book.identities, "new")
    take(slow, ledger.leaves[:1], enrolled, "old")
    with pytest.raises(VerificationError, match="fork"):
        take(slow, ["another second leaf"], {}, "forked")
    assert not slow.view.revoked and store.last_checkpoint(database) == "new"
    monkeypatch.setattr(Client, "request", away)
    slow.keep_up()
    assert (slow.view.revoked, list(slow.view.by_name)) == ({pump.scid}, ["new"])
    assert (slow.view.tree, slow.view.trusted) == (quick.view.tree, quick.view.trusted)
