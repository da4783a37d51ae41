"""Candidates in the edge's transaction, on its real database."""

from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import select

from shaftwatch.condition.baseline import FIRST_RECORDS
from shaftwatch.inference.bundle import bundled, starter_bundle
from shaftwatch.inference.model import WaveformModel
from shaftwatch.messages.releases import ModelVersion
from shaftwatch.trend.life import MIN_RECORDS
from shaftwatch_services.edge import shadows, tables
from shaftwatch_services.edge.models import CANDIDATE, TREND, Running
from tests.bundles import confused, variant
from tests.edge.test_intake import Edge
from tests.edge.test_memories import Watched
from tests.support import frames, vibration


def running(bundle, version, name="pumps"):
    return Running.load(ModelVersion(name=name, version=version, hash=bundle.digest), bundle)


def watch(folder, candidate, key="", current=None, kind=Edge):
    """An edge with all the time that it wants, whose device has this candidate."""
    folder.mkdir(exist_ok=True)
    edge = kind(folder)
    edge.shadows = shadows.Shadows(lambda: 0.0)
    key = edge.signer.scid + key
    edge.knowledge.models[key] = current or running(starter_bundle(), 1)
    if candidate:
        edge.knowledge.models[key + CANDIDATE] = candidate
    return edge


def effects(edge):
    """All that the edge has concluded, without who it is about."""
    with edge.database.read() as connection:
        memories = connection.scalars(select(tables.memories.c.memory)).all()
    nobody = {"id": None, "did": None, "ledger_root": None}
    results = [result | nobody | {"shadows": None} for result in edge.results()]
    return results, [health | nobody for health in edge.retained], memories


class Throwing(WaveformModel):
    def read(self, prepared, steps):
        raise RuntimeError(f"{steps} steps cannot run")


@pytest.mark.parametrize(
    ("candidate", "outcome", "said"),
    [
        (lambda: running(confused(), 2), "compared", "cage"),
        (lambda: running(variant(sample_rate_hz=96_000), 2), "unreadable", "too slow"),
        (lambda: replace(running(confused(), 2), model=Throwing(confused())), "failed", "0 steps"),
    ],
)
def test_a_candidate_is_reported_and_changes_nothing(tmp_path, candidate, outcome, said):
    edges = watch(tmp_path / "a", candidate()), watch(tmp_path / "b", None)
    for edge in edges:
        edge.take(*(frames(vibration("gear"), seq, time_us=seq)[0] for seq in range(3)))
    assert effects(edges[0]) == effects(edges[1])
    [shadow] = edges[0].results()[-1]["shadows"]
    assert (shadow["outcome"], shadow["current_label"]) == (outcome, "gear")
    assert (shadow["model"]["version"], shadow["current_version"]) == (2, 1)
    assert said in (shadow["problem"] or shadow["state"]["label"])


def test_a_slow_candidate_keeps_to_its_share_and_the_devices_take_turns(tmp_path):
    now, spent, window_s = [0.0], [], 0.07

    class Slow(WaveformModel):
        def read(self, prepared, steps):
            spent.append(window_s * (prepared[0].shape[1] // self.bundle.manifest.window))
            now[0] += spent[-1]
            return super().read(prepared, steps)

    edge = watch(tmp_path, replace(running(confused(), 2), model=Slow(confused())))
    edge.shadows = shadows.Shadows(lambda: now[0])
    first, second = edge.signer, edge.enrol("device")
    for key in ("", CANDIDATE):
        edge.knowledge.models[second.scid + key] = edge.knowledge.models[first.scid + key]
    record = vibration(seconds=1)
    for seq in range(20):
        now[0] += 1
        edge.take_from([(signer, frames(record, seq)[0]) for signer in (first, second)])
    said = [(result["did"], *result["shadows"]) for result in edge.results()]
    compared = [did for did, shadow in said if shadow["state"] and shadow["partial"]]
    assert len(compared) + sum(shadow["outcome"] == "skipped" for _, shadow in said) == 40
    assert max(spent) <= shadows.SLICE_S
    assert sum(spent) == pytest.approx(shadows.SHARE * now[0], abs=2 * shadows.SLICE_S)
    assert len(set(compared[::2])) == len(set(compared[1::2])) == 1 < len(set(compared))


def test_a_trend_candidate_is_compared_by_the_status_that_it_foresees(tmp_path):
    current, twin = (running(bundled("trend-starter"), v, "wear") for v in (1, 2))
    edge = watch(tmp_path, twin, TREND, current, Watched)
    edge.profile()
    edge.send([1] * (FIRST_RECORDS + MIN_RECORDS + 1))
    last = edge.results()[-1]
    [shadow], furthest = last["shadows"], last["forecast"][-1]
    assert shadow["current_label"] == shadow["state"]["label"] == furthest["label"]
    assert shadow["state"]["probability"] == furthest["probability"]
    assert edge.results()[0]["shadows"] == []

    broken = replace(twin.model, sam=lambda *inputs: twin.model.sam(*inputs) * np.nan)
    edge.knowledge.models[edge.signer.scid + TREND + CANDIDATE] = replace(twin, model=broken)
    assert edge.send([1]) == ["healthy"]
    assert edge.results()[-1]["shadows"][0]["outcome"] == "failed"
