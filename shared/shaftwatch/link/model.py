"""The link network at work."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shaftwatch.inference.bundle import Bundle
from shaftwatch.link.features import FEATURES, Table, one_hot, quantize
from shaftwatch.link.limits import MAX_STEPS
from shaftwatch.link.manifest import LinkManifest
from shaftwatch.recordings.recording import Samples

NETWORK_FILE = "link.onnx"
_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class LinkModel:
    """For each step ahead, `network` gives the log-odds that it is usable if those before were."""

    manifest: LinkManifest
    network: Callable[[Samples], Samples]

    @staticmethod
    def load(bundle: Bundle) -> LinkModel:
        from shaftwatch.inference.network import Network

        manifest, network = bundle.link_manifest, Network(NETWORK_FILE, bundle.file(NETWORK_FILE))
        network.check([(manifest.history * len(FEATURES) * manifest.levels,)], (MAX_STEPS,))
        return LinkModel(manifest, network)

    @cached_property
    def _edges(self) -> Table:
        return np.array(self.manifest.edges)

    def inputs(self, windows: Table) -> Samples:
        return one_hot(quantize(windows, self._edges), self.manifest.levels)

    def chances(self, windows: Table) -> Table:
        """(windows, N): the chance that all of the next N steps are usable. It falls with N."""
        parts = (windows[start : start + _AT_ONCE] for start in range(0, len(windows), _AT_ONCE))
        odds = np.concatenate([self.network(self.inputs(part)) for part in parts])
        return np.cumprod((1 + np.tanh(np.nan_to_num(odds).astype(np.float64) / 2)) / 2, axis=1)
