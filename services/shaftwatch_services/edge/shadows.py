"""Runs candidates beside the current models, within a share of the edge's time."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from shaftwatch.condition.assessment import Case
from shaftwatch.condition.second_opinion import foresee_again, read_again
from shaftwatch.condition.states import State
from shaftwatch.errors import InputError
from shaftwatch.inference.model import WaveformModel
from shaftwatch.messages.releases import ModelVersion
from shaftwatch.messages.results import Shadow
from shaftwatch.trend.model import TrendModel
from shaftwatch_services.edge.models import CANDIDATE, TREND, Running
from shaftwatch_services.edge.sync import Knowledge

# Of the clock's time, for all candidates together.
SHARE = 0.2
# The most time that is saved up, and the most that one record is given. So a batch of records
# waits about twice this at worst.
SLICE_S = 0.5
_MAX_PROBLEM = 200

log = logging.getLogger(__name__)


def _trials(knowledge: Knowledge, scid: str, case: Case) -> Iterator[tuple[Running, int, str]]:
    """Each candidate whose current model spoke on this record, with that one's version and word."""
    foreseen = [step for step in case.assessment.forecast if step.scale == "trend"]
    said = {scid: case.assessment.state, scid + TREND: foreseen[-1] if foreseen else None}
    for key, state in said.items():
        current, candidate = knowledge.models.get(key), knowledge.models.get(key + CANDIDATE)
        if state and current and candidate:
            yield candidate, current.version.version, state.label


class Shadows:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._credit_s, self._credited_at = SLICE_S, clock()
        self._turn_at: dict[str, float] = {}
        # The seconds of signal that each candidate reads in a slice, as last measured.
        self._reach_s: dict[ModelVersion, float] = {}
        self._logged: set[ModelVersion] = set()

    def run(self, knowledge: Knowledge, cases: Sequence[tuple[str, Case]]) -> list[list[Shadow]]:
        """Take (SCID, case) pairs, and return what the candidates say of each."""
        shadows: list[list[Shadow]] = [[] for _ in cases]
        # When time is short, it goes to the devices that have waited longest.
        turns = sorted(enumerate(cases), key=lambda item: self._turn_at.get(item[1][0], -math.inf))
        for index, (scid, case) in turns:
            # Asked once, so that a slow waveform candidate does not starve the trend's.
            has_time = self._credit() > 0
            for candidate, version, label in _trials(knowledge, scid, case):
                fields: dict[str, Any] = {"outcome": "skipped"}
                if has_time:
                    started = self._turn_at[scid] = self._clock()
                    fields = self._attempt(candidate, case)
                    self._credit_s -= self._clock() - started
                shadows[index].append(
                    Shadow(
                        model=candidate.version,
                        current_version=version,
                        current_label=label,
                        **fields,
                    )
                )
        return shadows

    def _credit(self) -> float:
        now = self._clock()
        self._credit_s = min(SLICE_S, self._credit_s + SHARE * (now - self._credited_at))
        self._credited_at = now
        return self._credit_s

    def _attempt(self, candidate: Running, case: Case) -> dict[str, Any]:
        try:
            state, partial = self._ask(candidate, case)
            # JSON has no NaN, so the monitor would refuse the whole batch for ever.
            if not math.isfinite(state.probability):
                raise ArithmeticError("its probability is not a number")
        except InputError as error:
            return {"outcome": "unreadable", "problem": str(error)[:_MAX_PROBLEM]}
        except Exception as error:
            if candidate.version not in self._logged:
                self._logged.add(candidate.version)
                log.exception("the candidate %s failed", candidate.version.reference)
            return {"outcome": "failed", "problem": repr(error)[:_MAX_PROBLEM]}
        return {"outcome": "compared", "state": state, "partial": partial}

    def _ask(self, candidate: Running, case: Case) -> tuple[State, bool]:
        """What the candidate says, and whether it read only the start of the record."""
        model, version = candidate.model, candidate.version
        if isinstance(model, TrendModel):
            return foresee_again(case, model), False
        assert isinstance(model, WaveformModel)
        # A new candidate is first timed on one window.
        for _ in range(1 if version in self._reach_s else 2):
            started = self._clock()
            state, read_s = read_again(case, model, self._reach_s.get(version, 0))
            self._reach_s[version] = SLICE_S * read_s / max(self._clock() - started, 1e-6)
        return state, read_s < case.subject.recording.duration_s
