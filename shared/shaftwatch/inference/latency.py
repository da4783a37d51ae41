"""What a waveform model costs on this machine, signal processing included."""

import time
from collections.abc import Callable

import numpy as np

from shaftwatch.inference.model import WaveformModel
from shaftwatch.recordings.recording import Recording

RECORD_SAMPLES = 32_768
_STEPS = 4
_LEAST_S = 0.1


def measure_latency(model: WaveformModel) -> dict[str, float]:
    """CPU time for one record alone: a window's share of naming it, and all with a forecast."""
    manifest = model.bundle.manifest
    noise = np.random.default_rng(0).standard_normal((RECORD_SAMPLES, manifest.channels), "f4")
    names = tuple(map(str, range(manifest.channels)))
    record = Recording(noise, manifest.sample_rate_hz, manifest.unit, names)
    naming_s = _quickest_s(lambda: model.classify([model.prepare(record)]))
    return {
        "window_us": round(1e6 * naming_s / (RECORD_SAMPLES // manifest.window), 1),
        "record_ms": round(
            1e3 * _quickest_s(lambda: model.read([model.prepare(record)], _STEPS)), 2
        ),
    }


def _quickest_s(work: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < _LEAST_S:
        started = time.thread_time()
        work()
        times.append(time.thread_time() - started)
    return min(filter(None, times))
