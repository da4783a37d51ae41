"""Random examples from the training data, as they were recorded or as they might have been."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from shaftwatch.dsp.windows import history_before
from shaftwatch.recordings.recording import Samples
from shaftwatch_services.cloud.training.dataset import Clip
from shaftwatch_services.cloud.training.disturbances import change_speed, outline_of, recolour

Classes = NDArray[np.int64]

# Most examples keep their speed, so that labels which differ by speed are still told apart.
_OTHER_SPEED_SHARE = 0.4
# Speeds are spread evenly, on a logarithmic scale, within this factor of the recording's.
_SPEED_FACTOR = 1.65
# Examples that share a speed, and so one FFT.
_SPEED_BATCH = 12
# A measurement shows in the level, and changes with the speed. So its examples are hardly changed.
_MEASURED_RECOLOURING = 0.15
# The share of histories that are cut short, as they are in a short record.
_SHORT_HISTORIES = 0.25


class Sampler:
    """Draws each label equally often, and each place within a label's clips equally often.

    `measured` says that the labels are ordered classes.
    """

    def __init__(
        self,
        clips: Sequence[Clip],
        labels: Sequence[str],
        window: int,
        rng: np.random.Generator,
        measured: bool = False,
    ) -> None:
        self.window = window
        self.rng = rng
        self._measured = measured
        self._signals = [clip.signal for clip in clips]
        self._classes = np.array([labels.index(clip.label) for clip in clips])
        self._lengths = np.array([signal.shape[1] for signal in self._signals])
        self.window_count = int((self._lengths // window).sum())
        # What a base model kept of a label counts as much as all that is new of it.
        sources = 2 * self._classes + [clip.kept for clip in clips]
        shares = self._lengths / np.bincount(sources, self._lengths)[sources]
        shares /= np.bincount(np.unique(sources) // 2)[self._classes]
        self._bounds = np.cumsum(shares / shares.sum())[:-1]

    def windows(self, count: int) -> tuple[Samples, Classes]:
        """(count, channels, window), and each one's index among the labels."""
        return self.stretches(count, self.window)

    def stretches(self, count: int, length: int, after: float = 0) -> tuple[Samples, Classes]:
        """Stretches whose last window lies in a clip, past the share `after` if there is room.

        Zeros stand for whatever came before the clip.
        """
        chosen = self._choose(count)
        lengths = self._lengths[chosen]
        earliest = np.minimum((after * lengths).astype(int) + self.window, lengths)
        ends = self.rng.integers(earliest, lengths, endpoint=True)
        pasts = [
            history_before(self._signals[i], e, length) for i, e in zip(chosen, ends, strict=True)
        ]
        return np.stack(pasts), self._classes[chosen]

    def varied(self, count: int, length: int) -> tuple[Samples, Classes]:
        """Stretches through other sensors, and some of them at other speeds."""
        moved = 0 if self._measured else int(self.rng.binomial(count - 1, _OTHER_SPEED_SHARE))
        sizes = np.diff([*range(0, moved, _SPEED_BATCH), moved])
        parts = [self.stretches(count - moved, length)]
        parts += [self._at_another_speed(size, length) for size in sizes.tolist()]
        signals, classes = map(np.concatenate, zip(*parts, strict=True))
        return recolour(signals, _MEASURED_RECOLOURING if self._measured else 1, self.rng), classes

    def shorten(self, histories: Samples) -> Samples:
        """Blank the start of some histories, in place. The shortest are hardest, so commonest."""
        length = histories.shape[-1]
        for index in np.flatnonzero(self.rng.random(len(histories)) < _SHORT_HISTORIES):
            kept = self.window * round((length / self.window) ** self.rng.random())
            histories[index, :, : length - kept] = 0
        return histories

    def _choose(self, count: int) -> Classes:
        return np.searchsorted(self._bounds, self.rng.random(count))

    @cached_property
    def _outlines(self) -> Samples:
        return np.stack([outline_of(signal) for signal in self._signals])

    def _at_another_speed(self, count: int, length: int) -> tuple[Samples, Classes]:
        margin = self.window // 8
        speed = _SPEED_FACTOR ** self.rng.uniform(-1, 1)
        # Even, and quick to transform. Such lengths lie a few percent apart.
        taken = 2 * fft.next_fast_len(round(speed * (length / 2 + margin)))
        chosen = self._choose(count)
        starts = self.rng.integers(np.maximum(self._lengths[chosen] - taken, 0), endpoint=True)
        signals = [
            self._signals[index].take(np.arange(start, start + taken), 1, mode="wrap")
            if start + taken > self._lengths[index]
            else self._signals[index][:, start : start + taken]
            for index, start in zip(chosen, starts, strict=True)
        ]
        whole = length + 2 * margin
        changed = change_speed(np.stack(signals), self._outlines[chosen], whole, self.rng)
        return changed[..., margin:-margin], self._classes[chosen]
