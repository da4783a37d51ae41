"""The drive-end recordings of the Case Western Reserve University Bearing Data Center."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import httpx

from shaftwatch.datasets.download import download
from shaftwatch.datasets.writing import Entry
from shaftwatch.dsp.resampling import resample
from shaftwatch.errors import InputError
from shaftwatch.recordings.reader import read_channels
from shaftwatch.recordings.recording import Samples

PUBLISHER_URL = "https://engineering.case.edu/sites/default/files"
CREDIT = (
    "Data: Case Western Reserve University Bearing Data Center, "
    "https://engineering.case.edu/bearingdatacenter. Credit it wherever you report a figure."
)
RPM_BY_LOAD_HP = {0: 1797, 1: 1772, 2: 1750, 3: 1730}  # nominal; some files state no speed
RATES_HZ = {"12k": 12_000, "48k": 48_000}  # no file states its rate

# The record numbers at each load, by set. A label ends in the fault's width in thousandths of an
# inch. An outer-race fault lies in the load zone, at 6 o'clock, unless its label says otherwise.
_HEALTHY = (97, 98, 99, 100)  # at 48 kHz, whichever set they are used with
_USUAL = {
    "healthy": {"12k": _HEALTHY, "48k": _HEALTHY},
    "inner_race_07": {"12k": (105, 106, 107, 108), "48k": (109, 110, 111, 112)},
    "inner_race_14": {"12k": (169, 170, 171, 172), "48k": (174, 175, 176, 177)},
    "inner_race_21": {"12k": (209, 210, 211, 212), "48k": (213, 214, 215, 217)},
    "ball_07": {"12k": (118, 119, 120, 121), "48k": (122, 123, 124, 125)},
    "ball_14": {"12k": (185, 186, 187, 188), "48k": (189, 190, 191, 192)},
    "ball_21": {"12k": (222, 223, 224, 225), "48k": (226, 227, 228, 229)},
    "outer_race_07": {"12k": (130, 131, 132, 133), "48k": (135, 136, 137, 138)},
    "outer_race_14": {"12k": (197, 198, 199, 200), "48k": (201, 202, 203, 204)},
    "outer_race_21": {"12k": (234, 235, 236, 237), "48k": (238, 239, 240, 241)},
}
_FURTHER = {
    "outer_race_07_at_3": {"12k": (144, 145, 146, 147), "48k": (148, 149, 150, 151)},
    "outer_race_07_at_12": {"12k": (156, 158, 159, 160), "48k": (161, 162, 163, 164)},
    "outer_race_21_at_3": {"12k": (246, 247, 248, 249), "48k": (250, 251, 252, 253)},
    "outer_race_21_at_12": {"12k": (258, 259, 260, 261), "48k": (262, 263, 264, 265)},
    "inner_race_28": {"12k": (3001, 3002, 3003, 3004)},
    "ball_28": {"12k": (3005, 3006, 3007, 3008)},
}
# A variable is always taken by name, since 99, 175 and 217 also hold another record's.
# These records' variables bear a number that is not their own.
_NAMED_AS = {174: 173, 3001: 56, 3002: 57, 3003: 58, 3004: 59}
_NAMED_AS |= {3005: 48, 3006: 49, 3007: 50, 3008: 51}
# The clipping and the noise are as others report them from Smith and Randall's study of 2015.
_NOTES = {
    174: "only 1.3 s long",
    177: "reported to hold electrical noise",
    **dict.fromkeys((191, 214, 215, 228, 229, 236, 237), "reported to be clipped in places"),
    **dict.fromkeys(range(3001, 3009), "a bearing by NTN where the others are by SKF"),
}


def cwru_dataset(
    which: str, loads_hp: Collection[int], every_fault: bool, mirror: str
) -> tuple[str, list[Entry]]:
    """What the set `which` is, and its entries. Each downloads its file when asked for samples."""
    _check_url(mirror)
    if unknown := set(loads_hp) - RPM_BY_LOAD_HP.keys():
        raise InputError(f"--load is 0, 1, 2 or 3 (hp), not {min(unknown)}")
    loads, rate_hz, dataset = sorted(set(loads_hp or RPM_BY_LOAD_HP)), RATES_HZ[which], []
    for label, sets in (_USUAL | (_FURTHER if every_fault else {})).items():
        for load in loads if which in sets else ():
            number = sets[which][load]
            recorded_hz = RATES_HZ["48k"] if number in _HEALTHY else rate_hz
            # At its own rate, a healthy recording would be known by that alone.
            resampled = "resampled from 48 kHz" if recorded_hz != rate_hz else ""
            row = {
                "file": f"{number}.npy",
                "label": label,
                "sample_rate": rate_hz,
                "unit": "g",
                "rpm": RPM_BY_LOAD_HP[load],
                "group": f"{load}hp",
                "note": _NOTES.get(number, resampled),
            }
            read = partial(_drive_end, number, recorded_hz, rate_hz)
            dataset.append(
                Entry(row, partial(download, f"{mirror.rstrip('/')}/{number}.mat", read))
            )
    about = (
        f"The {which} drive-end set of bearing vibration, at {', '.join(map(str, loads))} hp, "
        f"with {'every fault' if every_fault else 'the ten usual labels'}.\n{CREDIT}\n"
    )
    return about, dataset


def _check_url(text: str) -> None:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) >= 2**16 or url.query:
        raise InputError(f"--mirror is a folder's http:// or https:// address, not {text[:80]!r}")


def _drive_end(number: int, recorded_hz: int, rate_hz: int, path: Path) -> Samples:
    (channel,) = read_channels(path, channel=f"X{_NAMED_AS.get(number, number):03d}_DE_time")
    return resample(channel.samples, recorded_hz, rate_hz)
