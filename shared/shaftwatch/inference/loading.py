"""A bundle of any kind, ready to run."""

from shaftwatch.inference.bundle import Bundle
from shaftwatch.inference.model import WaveformModel
from shaftwatch.link.model import LinkModel
from shaftwatch.trend.model import TrendModel

Model = WaveformModel | TrendModel | LinkModel


def load_model(bundle: Bundle) -> Model:
    """InputError says what of it does not load, or does not match its manifest."""
    if bundle.header.kind == "link":
        return LinkModel.load(bundle)
    return TrendModel.load(bundle) if bundle.header.kind == "trend" else WaveformModel(bundle)
