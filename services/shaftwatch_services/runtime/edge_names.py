"""An enrolled edge's name ends its DID. The edge that came with the stack is called `first`."""

from typing import Annotated

from pydantic import StringConstraints

from shaftwatch.errors import NotFoundError
from shaftwatch_services.runtime.directory.view import View

EdgeName = Annotated[str, StringConstraints(pattern="^[a-z0-9][a-z0-9-]{0,39}$")]
FIRST = "first"
NAMED = ":edge:named:"


def given_name(did: str) -> str:
    return did.partition(NAMED)[2]


def edge_names(view: View) -> dict[str, str]:
    """By SCID: the first edge, and then the others as they were enrolled.

    An edge's folder that was lost and made again gives a new first edge.
    """

    def enrolled_at(scid: str) -> int:
        return min(key.position for key in view.identities[scid].keys.values())

    names = {scid: given_name(view.did(scid)) for scid in sorted(view.edges, key=enrolled_at)}
    first = dict.fromkeys([scid for scid in names if not names[scid]][-1:], FIRST)
    return first | {scid: name or scid[-6:] for scid, name in names.items() if scid not in first}


def find_edge(view: View, name_or_did: str) -> str:
    for scid, name in edge_names(view).items():
        if name_or_did in (name, view.did(scid)):
            return scid
    raise NotFoundError(f"no edge is called {name_or_did!r}")
