"""A bundle at work: SAM on every window of a record, and the rollforward from its end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shaftwatch.dsp.windows import cut_windows, history_before, rebatch
from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import Bundle
from shaftwatch.inference.conversion import convert
from shaftwatch.inference.features import Features, extract_features
from shaftwatch.inference.forecaster import Forecaster
from shaftwatch.inference.manifest import UNKNOWN
from shaftwatch.inference.network import Network
from shaftwatch.inference.novelty import Prototypes
from shaftwatch.inference.parts import SAM_FILE, SPM_FILE, unpack_parts
from shaftwatch.inference.scale import Scale
from shaftwatch.recordings.recording import Recording, Samples

__all__ = ["MAX_STEPS", "UNKNOWN", "Reading", "Step", "WaveformModel"]

MAX_STEPS = 32
# Samples in one batch. It bounds memory, and larger batches are no faster.
_BATCH_SAMPLES = 2**18
# A convolutional network holds up to 10 MB for each window that it is reading.
_IMAGES_AT_ONCE = 4


@dataclass(frozen=True)
class Step:
    """SAM's reading of one forecast window, which ends `ahead_s` after the record does."""

    label: str
    probability: float
    ahead_s: float
    certainty: float


@dataclass(frozen=True)
class Reading:
    """A record's state, with its mean probability over the record's windows.

    With a `scale`, the labels are measurements, and `certainty` is the probability of all that lie
    on this one's side of the limit. Otherwise it is this label's own.
    """

    label: str
    probability: float
    windows: int
    forecast: tuple[Step, ...]
    certainty: float
    scale: Scale | None = None


class WaveformModel:
    """SAM and SPM, loaded and checked against their manifest.

    Arrays of probabilities have a column for each of `states`: the labels, then `unknown`.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        _keep_freed_memory()
        manifest = bundle.manifest
        self.states = (*manifest.labels, UNKNOWN)
        self._parts = unpack_parts(bundle)
        shape = (manifest.channels, manifest.window)
        blank = self._features(np.zeros((1, *shape), np.float32)).inputs
        self._at_once = _IMAGES_AT_ONCE if blank.ndim == 4 else _BATCH_SAMPLES
        self._sam = Network(SAM_FILE, self._parts.sam_onnx)
        self._sam.check([blank.shape[1:]], (len(self.states),))
        spm = Network(SPM_FILE, self._parts.spm_onnx)
        spm.check([shape] * 3, shape)
        self._forecaster = Forecaster(self._parts.bank, spm)

    def prepare(self, recording: Recording) -> Samples:
        """The recording as the model reads it, (channels, samples). InputError says why not."""
        return convert(recording, self.bundle.manifest)

    def read(self, prepared: Sequence[Samples], steps: int) -> list[Reading]:
        """Read each record, and forecast `steps` windows from its end. Batches span records."""
        if not 0 <= steps <= MAX_STEPS:
            raise InputError(f"the rollforward takes 0 to {MAX_STEPS} steps, not {steps}")
        if not prepared:
            return []
        ends = [(signal, signal.shape[1]) for signal in prepared]
        futures = [future for _, batch in self.roll_forward(ends, steps) for future in batch]
        return [
            self._reading(windows, future)
            for windows, future in zip(self.classify(prepared), futures, strict=True)
        ]

    def classify(self, prepared: Sequence[Samples]) -> list[Samples]:
        """The probabilities of every whole window of each record: (windows, states)."""
        manifest = self.bundle.manifest
        stacks = [cut_windows(signal, manifest.window) for signal in prepared]
        batches = rebatch(stacks, self._batch_size(manifest.window))
        rows = np.concatenate([self._sense(batch, self._parts.measured) for batch in batches])
        return np.split(rows, np.cumsum([len(stack) for stack in stacks[:-1]], dtype=int))

    def roll_forward(
        self, origins: Sequence[tuple[Samples, int]], steps: int
    ) -> Iterator[tuple[Samples, Samples]]:
        """Forecast from each (signal, index), seeing only the samples before that index.

        Yields batches of waveforms, (origins, steps, channels, window), with SAM's probabilities
        for them, (origins, steps, states).
        """
        manifest = self.bundle.manifest
        history = manifest.preprocessing.history
        size = self._batch_size(history)
        for start in range(0, len(origins), size):
            batch = origins[start : start + size]
            waves = np.empty((len(batch), steps, manifest.channels, manifest.window), np.float32)
            if not steps:
                yield waves, np.empty((len(batch), 0, len(self.states)), np.float32)
                continue
            pasts = np.stack([history_before(signal, end, history) for signal, end in batch])
            with np.errstate(all="ignore"):
                for step, forecast in enumerate(self._forecaster.roll(pasts, steps)):
                    waves[:, step] = forecast
            rows = self._sense(waves.reshape(-1, *waves.shape[2:]), self._parts.forecast)
            yield waves, rows.reshape(len(batch), steps, -1)

    def _batch_size(self, samples_each: int) -> int:
        return max(1, _BATCH_SAMPLES // (samples_each * self.bundle.manifest.channels))

    def _features(self, windows: Samples) -> Features:
        steps = self.bundle.manifest.preprocessing
        return extract_features(windows, steps.sam_input, steps.normalise)

    def _sense(self, windows: Samples, prototypes: Prototypes) -> Samples:
        # Absurd amplitudes overflow, and then read as unknown.
        with np.errstate(all="ignore"):
            features = self._features(windows)
            familiar = prototypes.familiar(features.levels_db)
        inputs, size = features.inputs, self._at_once
        parts = [self._sam(inputs[start : start + size]) for start in range(0, len(inputs), size)]
        probabilities = np.concatenate(parts)
        strange = ~(familiar & np.isfinite(probabilities).all(1))
        probabilities[strange] = 0
        probabilities[strange, -1] = 1
        return probabilities.clip(0, 1)

    def _reading(self, windows: Samples, future: Samples) -> Reading:
        manifest = self.bundle.manifest
        mean: NDArray[np.float64] = windows.mean(0, dtype=np.float64)
        now = label, probability, certainty = self._likeliest(mean.tolist())
        # SPM knows no more than SAM does about a machine that neither was trained on.
        ahead = [now if label == UNKNOWN else self._likeliest(row) for row in future.tolist()]
        window_s = manifest.window / manifest.sample_rate_hz
        forecast = tuple(
            Step(name, share, step * window_s, sure)
            for step, (name, share, sure) in enumerate(ahead, 1)
        )
        return Reading(label, probability, len(windows), forecast, certainty, manifest.scale)

    def _likeliest(self, probabilities: list[float]) -> tuple[str, float, float]:
        manifest, greatest = self.bundle.manifest, max(probabilities)
        label = self.states[probabilities.index(greatest)]
        if manifest.scale is None or label == UNKNOWN:
            return label, greatest, greatest
        healthy = set(manifest.healthy_labels)
        shares = zip(manifest.labels, probabilities, strict=False)
        return label, greatest, sum(p for n, p in shares if (n in healthy) == (label in healthy))


def _keep_freed_memory() -> None:
    """Spare every batch the page faults of fresh memory, which would be a fifth of its cost.

    glibc hands memory back to the system only above twice the largest block that it has seen
    freed (see M_MMAP_THRESHOLD in mallopt(3)). This block is never touched, so it costs nothing.
    """
    np.empty(16 * 2**20, np.uint8)
