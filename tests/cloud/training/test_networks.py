import numpy as np
import pytest
import torch
from torch import nn

from shaftwatch.errors import ShaftwatchError
from shaftwatch.inference.features import extract_features
from shaftwatch.inference.options import Architecture
from shaftwatch_services.cloud.training.classifiers import Classifier
from shaftwatch_services.cloud.training.export import check_parity, export
from shaftwatch_services.cloud.training.loop import Course, fit
from shaftwatch_services.cloud.training.networks import PAPER, Attention, Spm

WAVES = np.random.default_rng(0).standard_normal((3, 64, 2, 256), np.float32)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def paper_spm():
    network = Spm(channels=2, window=256, segments=16, size=PAPER)
    nn.init.normal_(network.correction.weight)
    return network


def test_attention_is_pytorchs_with_six_heads():
    ours, theirs = Attention(48), nn.MultiheadAttention(48, 6, bias=False, batch_first=True)
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
    theirs.out_proj.weight = ours.out.weight
    tokens, source = torch.randn(2, 5, 48), torch.randn(2, 7, 48)
    torch.testing.assert_close(ours(tokens, source), theirs(tokens, source, source)[0])


def test_the_decoder_sees_earlier_segments_of_the_draft_and_no_later_one():
    network, (last, filtered, cycle) = paper_spm(), torch.from_numpy(WAVES)
    changed = filtered.clone()
    changed[..., 128:144] += 1
    difference = (network(last, filtered, cycle) - network(last, changed, cycle)).abs()
    assert difference[..., :128].max() == 0
    assert difference[..., 144:].mean() > 1e-3


def test_the_forecast_depends_on_what_the_encoder_reads():
    network, (last, *draft) = paper_spm(), torch.from_numpy(WAVES)
    assert (network(last, *draft) - network(-last, *draft)).abs().mean() > 1e-3


def test_the_papers_sam_exports_with_parity_and_a_changed_weight_breaks_it():
    segments = extract_features(WAVES[0], "segments").inputs
    network = Classifier(torch.from_numpy(segments), 3, Architecture(sam="raw"))
    exported = export(network, [segments])
    assert exported.parity_error < 1e-4
    network.head.bias.data[0] += 0.01
    with pytest.raises(ShaftwatchError, match="differs"):
        check_parity(network, exported.onnx, [segments])


def test_training_keeps_the_epoch_that_validates_best():
    def ones(count):
        return np.ones((count, 1), np.float32)

    # Training pulls the weight from 0 to 10, past the 3 that validation wants.
    network = nn.Linear(1, 1, bias=False)
    nn.init.zeros_(network.weight)
    validation = ones(1), 3 * ones(1)
    course = Course(lambda n: (ones(n), 10 * ones(n)), validation, nn.L1Loss(), 100, 4, 0.05)
    fit(network, course, lambda _: None)
    assert network.weight.item() == pytest.approx(3, abs=0.2)
