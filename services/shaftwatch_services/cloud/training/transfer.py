"""Starting from a trained bundle: what of it passes to the model that is tuned from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from pydantic import ValidationError

from shaftwatch.dsp.wiener import FilterBank
from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import Bundle
from shaftwatch.inference.card import fingerprints_of, seen_among
from shaftwatch.inference.features import extract_features
from shaftwatch.inference.manifest import UNKNOWN
from shaftwatch.inference.model import WaveformModel
from shaftwatch.inference.novelty import Prototypes
from shaftwatch.inference.options import Architecture, TrainOptions
from shaftwatch.inference.parts import pack_arrays, unpack_array, unpack_parts
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch_services.cloud.training.classifiers import HEADS, Classifier
from shaftwatch_services.cloud.training.material import Material, prepare
from shaftwatch_services.cloud.training.rehearsal import also_in, recall
from shaftwatch_services.cloud.training.sam import TrainedSam
from shaftwatch_services.cloud.training.splits import Split
from shaftwatch_services.cloud.training.spm import TrainedSpm, fit_bank
from shaftwatch_services.cloud.training.weights import flatten, restore

WEIGHTS_FILE, SCALE_FILE = "sam_weights.npy", "sam_scale.npy"
TUNING_EPOCHS = 10
# Each tuning adds filters and prototypes. Beyond these, the oldest go.
_MAX_FILTERS = 64
_MAX_PROTOTYPES = 768


class Base:
    """`options` are those given, with the base's architecture."""

    def __init__(self, bundle: Bundle, options: TrainOptions) -> None:
        self.model = WaveformModel(bundle)
        if WEIGHTS_FILE not in bundle.files:
            raise InputError(f"the base model cannot be tuned: its bundle has no {WEIGHTS_FILE}")
        self._bundle, self._parts = bundle, unpack_parts(bundle)
        self.options = _inherit(bundle, options)

    def material(self, recordings: Sequence[LabelledRecording]) -> Material:
        manifest, options = self._bundle.manifest, self.options
        material = prepare(recordings, options, None if options.forget else manifest)
        if material.form.channels != manifest.channels:
            raise InputError(
                f"the base model reads {manifest.channels} channel(s), "
                f"but these recordings have {material.form.channels}"
            )
        rehearsed = None if options.forget else recall(self._bundle)
        missing = set(material.labels) - {clip.label for clip in material.split.train}
        if missing and not rehearsed:
            raise InputError(
                f"the base model was too large to keep samples of its labels: add recordings of "
                f"{min(missing)!r}, or give --forget"
            )
        if rehearsed:
            # What this tuning learns can no longer test the old labels.
            learnt = also_in(rehearsed.test, material.split.train + material.split.validation)
            spent = {clip for clip in learnt if clip.label not in missing}
            rehearsed = replace(rehearsed, test=[c for c in rehearsed.test if c not in spent])
        return replace(
            material,
            rehearsed=rehearsed,
            seen=material.seen | fingerprints_of(self._bundle),
            epochs=options.epochs or TUNING_EPOCHS,
        )

    def has_learnt(self, split: Split, recordings: Sequence[LabelledRecording]) -> bool:
        """Whether the base learnt from this split's test samples, as far as its bundle shows."""
        kept, tested = recall(self._bundle), {clip.file for clip in split.test}
        # A split by time of a known file may hold out the very end that the base held out.
        if split.name != "time" and tested.intersection(seen_among(self._bundle, recordings)):
            return True
        return bool(kept and also_in(kept.train, split.test))

    def spm(self, material: Material) -> TrainedSpm:
        """The network knows no machine, so only the filters are new."""
        bank, old = fit_bank(material.split.train, material.form.window), self._parts.bank
        if not self.options.forget:
            bank = FilterBank(
                np.concatenate([bank.taps, old.taps])[:_MAX_FILTERS],
                np.concatenate([bank.log_spectra, old.log_spectra])[:_MAX_FILTERS],
            )
        return TrainedSpm(bank, self._parts.spm_onnx, None)

    def start(self, labels: Sequence[str], network: Classifier) -> None:
        """Copy every weight. A new label's row of the last layers stays as it was made."""
        manifest = self._bundle.manifest
        blank = np.zeros((2, manifest.channels, manifest.window), np.float32)
        shaped = torch.from_numpy(extract_features(blank, self.options.input).inputs)
        old = Classifier(shaped, len(manifest.labels), self.options)
        restore(old, unpack_array(self._bundle, WEIGHTS_FILE, 1, len(flatten(old)))[0])
        before, after = old.state_dict(), network.state_dict()
        rows = {state: row for row, state in enumerate(self.model.states)}
        for name, tensor in after.items():
            if name.startswith(HEADS):
                for row, state in enumerate((*labels, UNKNOWN)[: len(tensor)]):
                    if state in rows:
                        tensor[row] = before[name][rows[state]]
            else:
                tensor.copy_(before[name])
        # Another machine has its own levels, which the new scale was taken from.
        if not self.options.forget:
            shape = network.mean.shape
            scale = unpack_array(self._bundle, SCALE_FILE, 2, *shape, dtype=np.dtype("<f4"))
            network.mean, network.log_scale = torch.from_numpy(scale)

    def widen(self, sam: TrainedSam) -> TrainedSam:
        """What was familiar stays so, though few samples of it were kept."""
        if self.options.forget:
            return sam
        measured, forecast = (
            Prototypes(
                np.concatenate([new.levels_db, old.levels_db])[:_MAX_PROTOTYPES],
                np.concatenate([new.radii_db, old.radii_db])[:_MAX_PROTOTYPES],
            )
            for new, old in (
                (sam.measured, self._parts.measured),
                (sam.forecast, self._parts.forecast),
            )
        )
        return replace(sam, measured=measured, forecast=forecast)


def pack_weights(sam: TrainedSam) -> dict[str, bytes]:
    """The input's scale is in the recordings' unit, and so can lie outside float16's range."""
    weights = pack_arrays({WEIGHTS_FILE: sam.weights[None]})
    return weights | pack_arrays({SCALE_FILE: sam.scale}, np.dtype("<f4"))


def _inherit(bundle: Bundle, options: TrainOptions) -> TrainOptions:
    manifest = bundle.manifest
    try:
        inherited = Architecture.model_validate(manifest.training | {"window": manifest.window})
    except ValidationError:
        raise InputError("the base model does not say how it was built") from None
    for name, value in inherited:
        if getattr(options, name) not in (value, Architecture.model_fields[name].default):
            raise InputError(f"a tuned model keeps its base's {name}: leave out --{name}")
    if options.step and not options.forget:
        raise InputError(
            "a tuned model keeps its base's classes: leave out --step, or add --forget"
        )
    return options.model_copy(update=dict(inherited))
