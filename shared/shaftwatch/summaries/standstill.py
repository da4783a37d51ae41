"""Whether a summary is of a machine that stands still."""

from collections.abc import Mapping

from shaftwatch.summaries.pattern import Pattern
from shaftwatch.summaries.tracks import Track

_SILENT_SHARE = 0.1


def find_standstill(tracks: Mapping[str, Track], pattern: Pattern) -> str | None:
    """Vibration tells it. Without any, current or power does, or else signals with no unit."""
    witnesses = (
        {name: track for name, track in tracks.items() if track.scale.kind == "vibration"}
        or {name: track for name, track in tracks.items() if track.scale.kind == "load"}
        or {name: track for name, track in tracks.items() if track.unit is None}
    )
    if not witnesses:
        return None
    if all(abs(track.level) <= track.scale.rest for track in witnesses.values()):
        return "no more than a sensor reads on a machine at rest"
    lowest = pattern.lowest()
    if all(abs(own.level) < _SILENT_SHARE * lowest.get(name, 0) for name, own in witnesses.items()):
        return "the signals are under a tenth of their baseline"
    return None
