"""Which version of a name is current, which is its candidate, and which were current before."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, select

from shaftwatch.errors import ConflictError
from shaftwatch.messages.releases import Role
from shaftwatch_services.cloud.tables import rollouts
from shaftwatch_services.runtime.database import insert_for


class Rollout(BaseModel):
    name: str = Field(examples=["pumps"])
    current: int = Field(examples=[3])
    candidate: int | None = Field(description="It runs in shadow.", examples=[4])
    earlier: list[int] = Field(
        description="What was current before. A rollback takes the last.", examples=[[1, 2]]
    )

    def role_of(self, version: int) -> Role | None:
        if version == self.current:
            return "current"
        return "candidate" if version == self.candidate else None

    def shadow(self, version: int | None) -> None:
        if version == self.current:
            raise ConflictError(
                f"{self.name}@{version} is the current version; name another as {self.name}@N"
            )
        self.candidate = version

    def promote(self, version: int | None) -> None:
        """None is the candidate. Any promotion ends the shadow, which tried the old current."""
        version = version or self.candidate
        if version is None:
            raise ConflictError(
                f"{self.name!r} has no candidate; name the version to promote as {self.name}@N"
            )
        if version != self.current:
            self.earlier.append(self.current)
            self.current, self.candidate = version, None

    def roll_back(self) -> None:
        if not self.earlier:
            raise ConflictError(f"no version was current before {self.name}@{self.current}")
        self.current = self.earlier.pop()
        if self.candidate == self.current:
            self.candidate = None


def parse(row: Row[Any]) -> Rollout:
    *earlier, current = json.loads(row.promoted)
    return Rollout(name=row.name, current=current, candidate=row.candidate, earlier=earlier)


@contextmanager
def changing(connection: Connection, name: str) -> Iterator[Rollout]:
    """The name's rollout, locked until the transaction ends. A new name starts at version 1."""
    first = insert_for(connection, rollouts).values(name=name, promoted="[1]")
    connection.execute(first.on_conflict_do_nothing())
    locked = select(rollouts).filter_by(name=name).with_for_update()
    rollout = parse(connection.execute(locked).one())
    yield rollout
    promoted = json.dumps([*rollout.earlier, rollout.current])
    update = rollouts.update().filter_by(name=name)
    connection.execute(update.values(promoted=promoted, candidate=rollout.candidate))
