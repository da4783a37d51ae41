"""Finds values in a message, by JMESPath or by a level of its topic."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.parser import ParsedResult

from shaftwatch.errors import InputError
from shaftwatch.mapping.patterns import CAPTURE
from shaftwatch.mapping.refusals import UnusableError, shown

_compiled = lru_cache(maxsize=4096)(jmespath.compile)


def check_path(path: str) -> None:
    try:
        parsed: ParsedResult = _compiled(path)
    except JMESPathError, RecursionError:
        raise InputError(
            f"{path!r} is not a JMESPath expression; a key with other characters than letters, "
            "digits and _ needs double quotes, as in '\"X-Axis\".rms'"
        ) from None
    for name in _functions(parsed.parsed):
        if not hasattr(Functions, f"_func_{name}"):
            raise InputError(f"{path!r} calls {name}(), which JMESPath does not have")


def _functions(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if node["type"] == "function_expression":
            yield node["value"]
        for child in node["children"]:
            yield from _functions(child)


@dataclass(frozen=True)
class Item:
    """A decoded payload, or one element of it. `held` adds what earlier messages said."""

    document: object
    topic: str
    levels: Mapping[str, str]
    held: object = None

    def fresh(self, path: str) -> Any:
        """The value in this message itself; None if it has none."""
        if CAPTURE.fullmatch(path):
            return self.levels.get(path)
        return _search(path, self.document)

    def find(self, path: str) -> Any:
        value = self.fresh(path)
        if value is None and self.held is not None and not CAPTURE.fullmatch(path):
            return _search(path, self.held)
        return value

    def holds(self, condition: str) -> bool:
        """A path that is no comparison holds if it finds anything."""
        value = self.find(condition)
        return value is not None and value is not False

    def number(self, source: str | float | None) -> float | None:
        """A constant, or the number at a path. Numbers may come as text."""
        if not isinstance(source, str):
            return source
        value = self.find(source)
        return None if value is None else to_number(value, source)

    def integer(self, source: str | int | None) -> int | None:
        number = self.number(source)
        if number is not None and (number != int(number) or not 0 <= number <= 2**53):
            raise UnusableError("unmapped", f"{source} is {number:g}, which is not a count")
        return None if number is None else int(number)


def to_number(value: Any, path: str, finite: bool = True) -> float:
    try:
        if isinstance(value, bool) or not isinstance(value, int | float | str):
            raise ValueError
        number = float(value)
    except ValueError, OverflowError:
        raise UnusableError("unmapped", f"{path} is {shown(value)}, not a number") from None
    if finite and not math.isfinite(number):
        raise UnusableError("non_finite", f"{path} is {number}")
    return number


def _search(path: str, document: object) -> Any:
    try:
        return _compiled(path).search(document)
    # JMESPath's own errors are ValueErrors, and can hold the whole payload.
    except ValueError, TypeError, ArithmeticError:
        raise UnusableError("unmapped", f"{path} met a value of the wrong type") from None
