"""The devices that cannot sign, and that an edge reads through their mappings."""

from shaftwatch.mapping.spec import SensorMapping
from shaftwatch_services.runtime.directory.view import View


def mappings_of(view: View) -> dict[str, SensorMapping]:
    """By SCID, revoked ones included.

    Profiles are not in the ledger, so a mapping counts only for a DID that has never had a key.
    """
    return {
        scid: mapping
        for scid in view.profiles.may_contain('"mapping"')
        if (mapping := view.profiles[scid].mapping)
        and view.identities[scid].vouched_for_at is not None
    }
