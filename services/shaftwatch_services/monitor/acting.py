"""What the routes for alarms and work share."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import AfterValidator, BaseModel, StringConstraints

from shaftwatch_services.monitor.alarms.episodes import Episodes
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower


def _plain(text: str) -> str:
    if any(character < " " and character not in "\t\r\n" for character in text):
        raise ValueError("may hold no control characters but tabs and line breaks")
    return text


NoteText = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(_plain)
]


class Note(BaseModel, frozen=True, extra="forbid"):
    note: NoteText | None = None


NO_NOTE = Note()


@contextmanager
def acting(database: Database, follower: Follower) -> Iterator[Episodes]:
    with database.write_in_turn() as connection:
        yield Episodes(connection, follower.view, time.time())
