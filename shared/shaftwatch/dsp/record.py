"""The spectra of records' channels. One transform gives a channel's spectrum and its envelopes'."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from shaftwatch.dsp.spectra import SILENCE_POWER, Values, squared, tukey
from shaftwatch.recordings.recording import Samples

# Enough to stop a segment's ends from ringing like an impact, and little data is lost.
_TAPERED_SHARE = 0.1
# The whitened spectrum is demodulated whole, in halves and in quarters, and its lowest quarter in
# halves again, for fast sensors: (parts, how many of them).
_SPLITS = ((1, 1), (2, 2), (4, 4), (8, 2))
# Whitening also flattens impacts that repeat with no slip at all, so one band is left as it is.
# It starts above the shaft's harmonics.
_PLAIN_FROM = 1 / 8
# Envelopes reach up to the Nyquist frequency over this.
MIN_ENVELOPE_CYCLES = 3
# 120 dB under the highest bin there is only rounding, which whitening must not raise.
_WHITENING_DEPTH = 1e-6
# SciPy transforms this many rows side by side, each in a third of the time that one takes alone.
# More rows are no faster, and leave the cache.
_SIDE_BY_SIDE = 4
# Padding comes in steps of this part of the spectrum, so that machines of all speeds share a few
# sizes of transform. SciPy keeps only 16 plans, and making one costs more than using it.
_PADDING_PARTS = 8


@dataclass(frozen=True)
class Band:
    low_hz: float
    high_hz: float
    whitened: bool


@dataclass(frozen=True, eq=False)
class Spectra:
    """Hann spectra, averaged over `averages` segments. Bins are mean squares, and add up.

    `envelopes` has a row for each of `bands`: the spectrum of the band's squared envelope, as a
    share of that envelope's mean.
    """

    power: Values
    envelopes: Samples
    bands: tuple[Band, ...]
    bin_hz: float
    averages: int

    @property
    def hz(self) -> Values:
        return np.arange(len(self.power), dtype=np.float64) * self.bin_hz

    @property
    def top_hz(self) -> float:
        return (len(self.power) - 1) * self.bin_hz


@dataclass(frozen=True, eq=False)
class Trace:
    """A channel is `samples` times `scale`; samples near 1 keep every square within float32.

    Its segments overlap by half. A record under one and a half segments is taken whole.
    """

    samples: Samples
    scale: float
    rate_hz: float
    segment_s: float
    envelope_top_hz: float


@dataclass(frozen=True)
class _Layout:
    """The sizes of a segment's transforms, in bins. `splits` are (width, how many)."""

    size: int
    splits: tuple[tuple[int, int], ...]
    padding: int

    @property
    def half(self) -> int:
        return self.size // 2

    @property
    def plain(self) -> int:
        return int(_PLAIN_FROM * self.half)


class _Average:
    """One trace's segments, and the sums of their spectra."""

    def __init__(self, trace: Trace) -> None:
        samples = trace.samples
        wanted = max(round(min(trace.segment_s * trace.rate_hz, len(samples))), 2)
        count = round(2 * len(samples) / wanted) - 1 if len(samples) >= 1.5 * wanted else 1
        size = fft.prev_fast_len(wanted if count > 1 else len(samples), real=True)
        starts = (index * (len(samples) - size) // max(count - 1, 1) for index in range(count))
        self.segments = [samples[start : start + size] for start in starts]
        self._scale, self._bin_hz, half = trace.scale, trace.rate_hz / size, size // 2
        self.top = top = int(min(trace.envelope_top_hz / self._bin_hz, half // MIN_ENVELOPE_CYCLES))
        # A band narrower than that holds few of the modulations asked for.
        splits = tuple((half // parts, used) for parts, used in _SPLITS if 0 < top < half // parts)
        step = max(half // _PADDING_PARTS, 1)
        self.layout = _Layout(size, splits, -(-top // step) * step)
        self._sums: tuple[Samples, Samples] | None = None

    def add(self, power: Samples, envelopes: Samples) -> None:
        envelopes = envelopes[:, : self.top]
        if self._sums:
            power, envelopes = self._sums[0] + power, self._sums[1] + envelopes
        self._sums = power, envelopes

    def spectra(self) -> Spectra:
        assert self._sums
        count, bin_hz = len(self.segments), self._bin_hz
        power, envelopes = self._sums[0].astype(np.float64), self._sums[1] / np.float32(count)
        power *= self._scale**2 / count
        # As if the transform had ended here, whichever segments it was shared with.
        envelopes[:, -1:] = 0
        return Spectra(power, envelopes, _bands(self.layout, bin_hz), bin_hz, count)


def measure_spectra(traces: Sequence[Trace]) -> list[Spectra]:
    """Segments of one layout are transformed together. No trace changes another's result."""
    averages = [_Average(trace) for trace in traces]
    alike: dict[_Layout, list[tuple[_Average, Samples]]] = defaultdict(list)
    for average in averages:
        alike[average.layout] += [(average, segment) for segment in average.segments]
    for layout, pairs in alike.items():
        for start in range(0, len(pairs), _SIDE_BY_SIDE):
            owners, segments = zip(*pairs[start : start + _SIDE_BY_SIDE], strict=True)
            spectra = _transform(segments)
            envelopes = _envelopes(spectra, layout, max(owner.top for owner in owners))
            for owner, spectrum, own in zip(owners, spectra, envelopes, strict=True):
                owner.add(_hann_power(spectrum), own)
    return [average.spectra() for average in averages]


@lru_cache(maxsize=64)
def _bands(layout: _Layout, bin_hz: float) -> tuple[Band, ...]:
    whitened = [
        Band(i * width * bin_hz, (i + 1) * width * bin_hz, True)
        for width, used in layout.splits
        for i in range(used)
    ]
    plain = Band(layout.plain * bin_hz, layout.half * bin_hz, False)
    return (*whitened, plain) if layout.padding else ()


def _transform(segments: Sequence[Samples]) -> Samples:
    size = len(segments[0])
    tapered = np.empty((len(segments), size), np.float32)
    for row, segment in zip(tapered, segments, strict=True):
        np.subtract(segment, segment.sum() / size, out=row)
        row *= _taper(size)
    spectra: Samples = fft.rfft(tapered, overwrite_x=True)
    return spectra


def _envelopes(spectra: Samples, layout: _Layout, bins: int) -> Samples:
    """The power of each segment's envelopes, as (segments, bands, bins)."""
    if not bins:
        return np.zeros((len(spectra), 0, 0), np.float32)
    magnitude = np.abs(spectra)
    highest = magnitude.max(1, keepdims=True) + SILENCE_POWER
    magnitude += _WHITENING_DEPTH * highest
    white = spectra * np.reciprocal(magnitude, out=magnitude)
    plain = spectra[:, None, layout.plain : layout.half] * (1 / highest[:, None])
    # From the last band to the first, since a band can be made from its two halves.
    parts, finer = [_demodulate(plain, layout.padding, bins)], None
    for width, used in reversed(layout.splits):
        bands = white[:, : width * used].reshape(-1, used, width)
        if finer == (width / 2, 2 * used):
            halves = parts[0][:, ::2] + parts[0][:, 1::2]
            parts.insert(0, halves + _beats(bands, layout.padding, bins))
        else:
            parts.insert(0, _demodulate(bands, layout.padding, bins))
        finer = width, used
    shares = np.concatenate(parts, 1)
    shares *= 1 / (shares[..., :1].real + SILENCE_POWER)
    shares[..., 0] = 0
    return _hann_power(shares)


def _demodulate(bands: Samples, padding: int, bins: int) -> Samples:
    """The first bins of each squared envelope's transform. The padding keeps aliases out."""
    size = fft.next_fast_len(max(bands.shape[-1], padding) + padding, real=True)
    squares = squared(fft.ifft(bands, size, norm="ortho"))
    spectra: Samples = fft.rfft(squares, overwrite_x=True)[..., :bins]
    return spectra


def _beats(bands: Samples, padding: int, bins: int) -> Samples:
    """What `_demodulate` gives for each band, less what it gives for the band's two halves.

    That is the beating of one half with the other. Only what lies near their border beats slowly.
    """
    middle = bands.shape[-1] // 2
    reach = min(padding, middle)
    size = fft.next_fast_len(2 * reach, real=True)
    sides = bands[..., middle - reach : middle + reach].reshape(*bands.shape[:-1], 2, reach)
    waves = fft.ifft(sides, size, norm="ortho")
    beats: Samples = fft.fft(waves[..., 1, :] * waves[..., 0, :].conj(), overwrite_x=True)
    return beats[..., size - reach :][..., :bins]


def _hann_power(spectra: Samples) -> Samples:
    """One-sided power under a Hann window, which is three taps in frequency."""
    windowed = np.empty(spectra.shape, np.complex64)
    # The rows are taken end to end, which spoils only their first and last bins.
    bins, inner = spectra.ravel(), windowed.ravel()[1:-1]
    np.add(bins[2:], bins[:-2], out=inner)
    inner *= -0.5
    inner += bins[1:-1]
    windowed[..., 0] = windowed[..., -1] = 0
    power = squared(windowed)
    power *= 4 / 3  # two sides, over the window's mean square
    return power


@lru_cache(maxsize=8)
def _taper(size: int) -> Samples:
    return tukey(size, _TAPERED_SHARE) / np.float32(size)
