"""The cloud's signed statement that a bundle is one version of a named model."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from shaftwatch.messages.envelope import Signed
from shaftwatch.messages.fields import ModelName

Role = Literal["current", "candidate"]


class ModelVersion(BaseModel, frozen=True):
    name: ModelName = Field(examples=["starter"])
    version: int = Field(ge=1)
    hash: str = Field(
        pattern="^[0-9a-f]{64}$", description="SHA-256 of the bundle's manifest, in hex."
    )

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"


class Release(Signed, frozen=True):
    content_type: ClassVar[str] = "application/vnd.shaftwatch.release.v1+cbor"

    model: ModelVersion


class ListedVersion(ModelVersion, frozen=True):
    """A version as the cloud lists it. None of this but the version itself is signed."""

    role: Role | None = Field(None, description="Null for any other version.")
    accuracy: float | None = Field(None, description="On its own test set.", examples=[0.997])
    split: str | None = Field(None, description="How that was set apart.", examples=["group"])


def find_version(
    reference: str, versions: Sequence[ListedVersion], role: Role = "current"
) -> ListedVersion | None:
    """What `name` (its version in that role) or `name@3` stands for."""
    matches = (
        v for v in versions if reference == v.reference or (v.name, v.role) == (reference, role)
    )
    return next(matches, None)
