"""What makes a mapping usable, beyond the types of its fields."""

import re

from shaftwatch.errors import InputError
from shaftwatch.mapping.paths import check_path
from shaftwatch.mapping.patterns import CAPTURE, SPARKPLUG, check_pattern, to_filter
from shaftwatch.mapping.samples import MAX_RATE_HZ, MIN_RATE_HZ
from shaftwatch.mapping.spec import Burst, SensorMapping, Waveform
from shaftwatch.messages.frames import check_record_size
from shaftwatch.recordings.files import blaming
from shaftwatch.recordings.units import normalise_unit

_SPARKPLUG_DATA = re.compile(
    rf"{re.escape(SPARKPLUG)}/[^/+#]+/(NDATA/[^/+#]+|DDATA/[^/+#]+/[^/+#]+)"
)


def check_mapping(mapping: SensorMapping) -> None:
    _check_topics(mapping)
    levels = {level for pattern in mapping.patterns for level in pattern.split("/")}
    for field, path in mapping.paths():
        with blaming(field):
            if CAPTURE.fullmatch(path):
                _need(path in levels and path != "{id}", f"no topic has a level {path} to read")
            else:
                check_path(path)
    _need(mapping.waveform or mapping.signals, "it maps nothing: add [waveform] or [signals]")
    _need(
        bool(mapping.time) == bool(mapping.time_unit),
        "time and time_unit go together; the unit is s, ms, us, ns, iso or uptime_ms",
    )
    _need(
        bool(mapping.seq) == bool(mapping.seq_bits),
        "seq and seq_bits go together; a counter that wraps after 255 has 8 bits",
    )
    _need(mapping.format == "binary" or not mapping.header, 'a header needs format = "binary"')
    _need(mapping.format == "json" or not mapping.each, 'each needs format = "json"')
    for name, source in mapping.signals.items():
        with blaming(f"signals.{name}"):
            _need(source.scale, "its scale cannot be 0")
            normalise_unit(source.unit or "-")
    if mapping.waveform:
        with blaming("waveform"):
            _check_waveform(mapping.waveform, mapping.format == "binary")


def _need(condition: object, complaint: str) -> None:
    if not condition:
        raise InputError(complaint)


def _check_topics(mapping: SensorMapping) -> None:
    given = [*mapping.topic, *filter(None, [mapping.metadata_topic])]
    for pattern in given:
        check_pattern(pattern)
    if mapping.format == "sparkplug":
        _need(
            len(given) == 1 and _SPARKPLUG_DATA.fullmatch(to_filter(given[0].replace("{id}", "i"))),
            f"a Sparkplug mapping has one topic, without wildcards: {SPARKPLUG}/GROUP/NDATA/NODE "
            f"or {SPARKPLUG}/GROUP/DDATA/NODE/DEVICE",
        )
    else:
        _need(
            all(pattern.split("/")[0] != SPARKPLUG for pattern in given),
            f'topics under {SPARKPLUG}/ need format = "sparkplug"',
        )


def _check_waveform(waveform: Waveform, binary: bool) -> None:
    rate, channels = waveform.rate_hz, waveform.channels
    _need(rate is not None, "give rate_hz, as a number or a path: a sample rate is never guessed")
    _need(
        not isinstance(rate, float) or MIN_RATE_HZ <= rate <= MAX_RATE_HZ,
        f"rate_hz must be from {MIN_RATE_HZ:g} to {MAX_RATE_HZ:g}",
    )
    _need(
        bool(waveform.unit) != bool(waveform.unit_from),
        'give either unit, such as "g" or "counts", or a path in unit_from: it is never guessed',
    )
    normalise_unit(waveform.unit or "-")
    _need(waveform.scale, "scale cannot be 0")
    _need(len(set(channels)) == len(channels), "a channel is named twice")
    if isinstance(channels, dict):
        _need(not waveform.samples, "with samples, channels is a list of the columns' names")
    else:
        _need(
            waveform.samples or binary,
            'give samples, the path of the columns, or a path for each channel: { x = "ax" }',
        )
        _need(waveform.encoding or not binary, "binary samples need an encoding, such as int16")
    check_record_size((waveform.record_samples or 0) * len(channels))
    if waveform.burst:
        _need(not waveform.record_samples, "a burst is one record, so it takes no record_samples")
        _check_burst(waveform.burst, waveform)


def _check_burst(burst: Burst, waveform: Waveform) -> None:
    _need(not (burst.index and burst.offset), "give a burst's index or its offset, not both")
    _need(
        burst.chunks or waveform.length,
        "give burst.chunks or length: without either, nothing shows that a burst is whole",
    )
    _need(burst.index or not burst.counts_down, "counts_down needs the chunks' index")
