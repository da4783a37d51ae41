import pytest

from shaftwatch.errors import InputError, UnavailableError
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import open_database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.provision import provision
from shaftwatch_services.runtime.settings import Settings


def test_a_registry_that_refuses_its_follower_is_no_fault_of_the_callers(tmp_path, monkeypatch):
    """A command deletes its new keys on bad input, but here its change is already stored."""

    def refuse(*_, **__):
        raise InputError("the token is wrong")

    provision(settings := Settings(data_dir=tmp_path))
    follower = Follower(Credentials(settings, "edge"), open_database(settings, "edge"))
    monkeypatch.setattr(Client, "request", refuse)
    with pytest.raises(UnavailableError, match="the token is wrong"):
        follower.refresh()
