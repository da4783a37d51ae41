"""Spreads a batch of records over the edge's cores.

Transforms and networks run outside Python's lock, so threads gain with no second copy of a model.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from shaftwatch.condition.assessment import Case, Subject, assess_cases

# A smaller share loses more by its small transforms than another core gains.
MIN_SHARE = 16
# Half the work runs under Python's lock, so more would only wait for it.
MAX_THREADS = 2


_pool = ThreadPoolExecutor(MAX_THREADS - 1, "assessment")


def assess_spread(subjects: Sequence[Subject], steps: int, cores: int | None = None) -> list[Case]:
    """As `assess_cases`, on up to `cores` threads. One device's records stay on one, in order."""
    count = min(cores or os.cpu_count() or 1, MAX_THREADS, len(subjects) // MIN_SHARE)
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
