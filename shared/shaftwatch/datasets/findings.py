"""A warning about a dataset, of bounded size."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, Field

MAX_FILES = 20
MAX_NAMED = 4  # more would hide the advice
_MAX_NAME_LENGTH = 200

Kind = Literal["duplicate", "flat", "clipped", "channels", "imbalance", "rate", "level"]


class DataWarning(BaseModel, frozen=True):
    kind: Kind
    text: str = Field(description="One line: what is wrong, and what to do.")
    files: list[str] = Field(description=f"Up to {MAX_FILES} of the files that it concerns.")


def warning(kind: Kind, text: str, files: Iterable[str] = ()) -> DataWarning:
    return DataWarning(kind=kind, text=text, files=list(dict.fromkeys(files))[:MAX_FILES])


def named(names: Iterable[str]) -> str:
    """The first few of these names, in quotes."""
    quoted = [repr(name[-_MAX_NAME_LENGTH:]) for name in dict.fromkeys(names)]
    rest = f" and {len(quoted) - MAX_NAMED:,} more" if len(quoted) > MAX_NAMED else ""
    return ", ".join(quoted[:MAX_NAMED]) + rest


def counted(files: int) -> str:
    return f"{files:,} file{'s' * (files != 1)}"
