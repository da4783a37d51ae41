"""Spreads a batch of records over the edge's cores.

Transforms and networks run outside Python's lock, so threads gain with no second copy of a model.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from shaftwatch.condition.assessment import Case, Subject, assess_cases
from shaftwatch.mapping.outcome import Message
from shaftwatch.mqtt.link import MAX_POLL_BYTES, MAX_POLL_MESSAGES

# A smaller share loses more by its small transforms than another core gains.
MIN_SHARE = 8
# Half the work runs under Python's lock, so more would only wait for it.
MAX_THREADS = 2

_pool = ThreadPoolExecutor(MAX_THREADS - 1, "assessment")


def cores_for(messages: Sequence[Message]) -> int:
    """A second thread costs CPU and memory, so only an edge that is behind uses one."""
    size = sum(len(message.payload) for message in messages)
    behind = len(messages) >= MAX_POLL_MESSAGES or size >= MAX_POLL_BYTES
    return min(os.process_cpu_count() or 1, MAX_THREADS) if behind else 1


def assess_spread(subjects: Sequence[Subject], steps: int, cores: int) -> list[Case]:
    """As `assess_cases`, on up to `cores` threads. One device's records stay on one, in order."""
    count = min(cores, len(subjects) // MIN_SHARE)
    if count < 2:
        return assess_cases(subjects, steps)
    shares: list[list[int]] = [[] for _ in range(count)]
    homes: dict[int, list[int]] = {}
    for index, subject in enumerate(subjects):
        homes.setdefault(id(subject.memory), min(shares, key=len)).append(index)

    def assess(share: list[int]) -> dict[int, Case]:
        return dict(zip(share, assess_cases([subjects[n] for n in share], steps), strict=True))

    others = [_pool.submit(assess, share) for share in shares[1:]]
    try:
        cases = assess(shares[0])
    finally:
        wait(others)
    for other in others:
        cases |= other.result()
    return [cases[index] for index in range(len(subjects))]
