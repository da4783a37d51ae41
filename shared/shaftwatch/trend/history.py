"""A life's indicators in bounded memory: the newest records whole, older ones ever more merged."""

from dataclasses import dataclass, field

import numpy as np

from shaftwatch.dsp.spectra import Values
from shaftwatch.recordings.recording import Samples
from shaftwatch.trend.names import COLUMNS, INDICATORS

MAX_SPANS = 48
# A model reads the last few records, and before them the means between these lags, in steps.
LAST_RECORDS = 4
_LAGS = np.array([256, 160, 96, 64, 48, 32, 24, 16, 12, 8, 4, 2, 0.0])
STEPS_A_LIFE = float(_LAGS[0])
MOMENTS = LAST_RECORDS + len(_LAGS) - 1
# The bundled model's lives have no more. Of a denser stream, all but the very last "record" are
# means over this part of a step, or a steep rise would look like a level that is about to pass.
_MOST_RECORDS_A_STEP = 5.5
# The interval and the scatter follow about this many records.
_FOLLOWED_RECORDS = 16
_STORED = np.dtype("<f4")


@dataclass
class History:
    """Span `i` runs from `edges_s[i]` to the next edge, in running time.

    `means` holds a row of COLUMNS for each span. `scatter_db` is how much each indicator differs
    from one record to the next.
    """

    records: int = 0
    interval_s: float = 0.0
    edges_s: list[float] = field(default_factory=list)
    means: bytes = b""
    scatter_db: list[float] = field(default_factory=list)

    @property
    def age_s(self) -> float:
        return self.edges_s[-1]

    @property
    def step_s(self) -> float:
        """The trend's unit of time. It grows with the life, so that a model fits any pace."""
        return max(self.interval_s, self.age_s / STEPS_A_LIFE)

    def table(self) -> Samples:
        return np.frombuffer(self.means, _STORED).reshape(-1, COLUMNS)

    def add(self, running_s: float, usual_s: float, values: Samples) -> None:
        """`usual_s` is the span of a first record, which has none before it."""
        self.edges_s = self.edges_s or [running_s - usual_s]
        self.records += 1
        span_s = running_s - self.edges_s[-1]
        self.interval_s += (span_s - self.interval_s) / min(self.records, _FOLLOWED_RECORDS)
        if self.means:
            jumps = np.abs(values - self.table()[-1])[: len(INDICATORS)]
            scatter = np.array(self.scatter_db or jumps, np.float64)
            scatter += (jumps - scatter) / min(self.records - 1, _FOLLOWED_RECORDS)
            self.scatter_db = scatter.round(3).tolist()
        self.edges_s.append(running_s)
        self.means += values.astype(_STORED).tobytes()
        if len(self.edges_s) > MAX_SPANS + 1:
            self._merge()

    def moments(self, step_s: float) -> tuple[Samples, Values]:
        """MOMENTS rows, oldest first, and how long ago each was. Before its start a life is 0."""
        last_s = self.edges_s[-2:]
        for edge_s in self.edges_s[-3 : -2 - LAST_RECORDS : -1]:
            last_s.insert(0, min(edge_s, last_s[0] - step_s / _MOST_RECORDS_A_STEP))
        earlier_s = last_s[0] - step_s * _LAGS
        bounds_s = np.concatenate([earlier_s, last_s[1:]])
        starts_s, ends_s = bounds_s[:-1, None], bounds_s[1:, None]
        within_s = np.minimum(np.maximum(np.array(self.edges_s), starts_s), ends_s)
        weights = ((within_s[:, 1:] - within_s[:, :-1]) / (ends_s - starts_s)).astype(np.float32)
        times_s = np.concatenate([(earlier_s[1:] + earlier_s[:-1]) / 2, last_s[1:]])
        return weights @ self.table(), self.age_s - times_s

    def _merge(self) -> None:
        """Join the two neighbours that are shortest for how long ago they were."""
        edges_s, table = np.array(self.edges_s[:-LAST_RECORDS]), self.table().copy()
        costs = (edges_s[2:] - edges_s[:-2]) / (self.age_s - edges_s[2:] + self.step_s)
        first = int(costs.argmin())
        start_s, middle_s, end_s = self.edges_s[first : first + 3]
        table[first + 1] += (table[first] - table[first + 1]) * (
            (middle_s - start_s) / (end_s - start_s)
        )
        self.means = table[:first].tobytes() + table[first + 1 :].tobytes()
        del self.edges_s[first + 1]
