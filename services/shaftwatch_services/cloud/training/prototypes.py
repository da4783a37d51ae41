"""Learning what is familiar: k-means over band levels, with a radius for each centre."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2

from shaftwatch.inference.novelty import Prototypes, squared_distances
from shaftwatch.recordings.recording import Samples

_MAX_PROTOTYPES = 256
# Enough members to tell a radius from.
_MEMBERS_EACH = 40
# The share of validation windows that must be familiar, and the margin beyond the last of them.
_COVERAGE = 0.995
_MARGIN = 1.25
# Radii are between these multiples of a prototype's RMS spread. The upper bound keeps one odd
# validation recording from switching `unknown` off.
_RADIUS_RANGE = (2.4, 4.0)


def fit_prototypes(
    levels_db: Samples, held_out_db: Samples, rng: np.random.Generator
) -> Prototypes:
    """Cluster the training windows' levels, and widen the radii until held-out windows fit."""
    count = min(_MAX_PROTOTYPES, len(levels_db) // _MEMBERS_EACH)
    with warnings.catch_warnings(action="ignore"):  # Of empty clusters, which are dropped below.
        centres, _ = kmeans2(levels_db, count, minit="points", rng=rng)
    distances = squared_distances(levels_db, centres)
    nearest = distances.argmin(1)
    members = np.bincount(nearest, minlength=count)
    squares = np.bincount(nearest, np.abs(distances.min(1)), count)
    # One member's worth of the overall spread keeps a tiny cluster's radius above zero.
    spread = np.sqrt((squares + squares.sum() / members.sum()) / (members + 1)).astype(np.float32)
    tight = Prototypes(centres[members > 0], spread[members > 0])
    needed = _MARGIN * np.quantile(tight.strangeness(held_out_db), _COVERAGE)
    return Prototypes(tight.levels_db, tight.radii_db * float(np.clip(needed, *_RADIUS_RANGE)))
