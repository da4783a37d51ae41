"""Times and durations as people write them."""

from datetime import UTC, datetime, timedelta

_UNITS = ((86_400.0, "d"), (3600.0, "h"), (60.0, "min"), (1.0, "s"))
_1970 = datetime.fromtimestamp(0, UTC)


def unit_for(seconds: float) -> tuple[float, str]:
    """The largest unit that goes into it twice: its size in seconds, and its symbol."""
    return next((unit for unit in _UNITS if seconds >= 2 * unit[0]), _UNITS[-1])


def spoken(seconds: float) -> str:
    size_s, symbol = unit_for(seconds)
    return f"{seconds:.1g} s" if 0.001 <= seconds < 1 else f"{seconds / size_s:.0f} {symbol}"


def parse_time(text: str) -> datetime:
    """ISO 8601, in UTC unless it has an offset. pydantic would read 20280101 as seconds."""
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def microseconds(time: datetime) -> int:
    """Since 1970, exactly."""
    return (time - _1970) // timedelta(microseconds=1)


def from_microseconds(count: int) -> datetime:
    return _1970 + timedelta(microseconds=count)
