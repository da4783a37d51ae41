"""Status, forecasts and remaining life on real lives, each scored by a model that never saw it.

python benchmarks/lives.py DATA_DIR [--bundled-only]
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from diagnosis import XJTU
from numpy.lib.stride_tricks import sliding_window_view

from shaftwatch.condition.replay import replay
from shaftwatch.condition.states import Assessment
from shaftwatch.trend.lives import RecordedLife, read_lives
from shaftwatch.trend.manifest import TrendOptions
from shaftwatch.trend.model import QUANTILES, TrendModel, starter_model
from shaftwatch.trend.traces import trace

# Onset is the first of ONSET_RUN records in a row whose RMS on some channel is over ONSET_RATIO
# times that channel's median in the first FIRST_RECORDS.
ONSET_RATIO, ONSET_RUN, FIRST_RECORDS = 1.5, 5, 20
THRESHOLD_RATIO = 2.0
# A baseline gets whichever of these serves it best, in records.
WINDOWS = (3, 5, 10, 20, 50)
ALARMS = ("warning", "critical")


@dataclass(frozen=True)
class Truth:
    """`ratios` is each record's RMS over the first records', on the channel where it is highest."""

    life: RecordedLife
    ratios: np.ndarray
    onset: int

    @property
    def left_s(self) -> np.ndarray:
        """For each record from the onset on."""
        return np.arange(len(self.ratios) - self.onset)[::-1] * self.life.interval_s


def real_lives(data: Path) -> list[RecordedLife]:
    """XJTU-SY publishes its bearing's geometry, so those lives have it."""
    return [
        replace(life, nameplate=life.nameplate.model_copy(update={"fault_orders": XJTU}))
        if life.name.startswith("xjtu")
        else life
        for life in read_lives(data / "lives" / "manifest.csv")
    ]


def truth_of(life: RecordedLife) -> Truth:
    rms = np.array([record.samples.std(0) for record in life.records])
    ratios = (rms / np.median(rms[:FIRST_RECORDS], 0)).max(1)
    over = np.append(ratios > ONSET_RATIO, [True] * (ONSET_RUN - 1))
    return Truth(life, ratios, int(sliding_window_view(over, ONSET_RUN).all(1).argmax()))


def lead(alarmed: Sequence[bool], truth: Truth) -> str:
    """From the start of the alarm that lasts to the end."""
    records = next((n for n, on in enumerate(reversed(alarmed)) if not on), len(alarmed)) - 1
    return f"{records * truth.life.interval_s / 60:.1f} min" if records >= 0 else "none"


def changes(states: Sequence[object]) -> int:
    return sum(first != second for first, second in pairwise(states))


def print_statuses(truths: Sequence[Truth], runs: Sequence[list[Assessment]]) -> None:
    print("| Life | Records | Onset | Lead | Changes | Threshold's lead | Its changes |")
    print("|---" * 7 + "|")
    early, threshold_early, warned, critical = [], [], 0, 0
    for truth, run in zip(truths, runs, strict=True):
        statuses, over = [r.status for r in run], list(truth.ratios > THRESHOLD_RATIO)
        alarmed = [status in ALARMS for status in statuses]
        early += alarmed[: truth.onset]
        threshold_early += over[: truth.onset]
        warned += any(alarmed[:-1])
        critical += "critical" in statuses[: len(run) // 3 + 1]
        cells = [f"`{Path(truth.life.name).stem}`", len(run), truth.onset]
        cells += [lead(alarmed, truth), changes(statuses), lead(over, truth), changes(over)]
        print("|", *(f"{cell} |" for cell in cells))
    print(
        f"\nWarned before the last record: {warned} of {len(runs)}. Critical in the first third: "
        f"{critical}. Warning or worse before onset: {np.mean(early):.1%} of {len(early)} records "
        f"(the threshold: {np.mean(threshold_early):.1%})\n"
    )


def forecast_errors(truth: Truth, run: list[Assessment]) -> Iterator[dict[str, np.ndarray]]:
    """For each forecast step after onset whose target was recorded: each method's errors in dB."""
    known = [index for index, result in enumerate(run) if result.indicators_db]
    series = np.array([list(run[index].indicators_db.values()) for index in known])
    for row, index in enumerate(known):
        for step in run[index].forecast if index >= truth.onset else ():
            ahead = round(step.ahead_s / truth.life.interval_s)
            if index + ahead >= len(run) or not run[index + ahead].indicators_db:
                continue
            low, median, high = np.array(list(step.indicators_db.values())).T
            guesses = {"model": median, "last value": series[row]}
            for window in WINDOWS:
                past = slice(max(row + 1 - window, 0), row + 1)
                guesses[f"recent mean {window}"] = series[past].mean(0)
                slope, now = np.polyfit(np.array(known[past]) - index, series[past], 1)
                guesses[f"straight line {window}"] = now + slope * ahead
            real = np.array(list(run[index + ahead].indicators_db.values()))
            errors = {name: np.abs(guess - real) for name, guess in guesses.items()}
            yield errors | {"inside": (low <= real) & (real <= high)}


def extrapolated_s(truth: Truth, others: Sequence[Truth]) -> np.ndarray:
    """When an exponential through the RMS since onset reaches the others' level at failure."""
    end = np.log(np.median([other.ratios[-1] for other in others]))
    longest_s, logs = max(other.left_s[0] for other in others), np.log(truth.ratios)
    guesses = []
    for index in range(truth.onset, len(logs)):
        past = np.arange(max(truth.onset - ONSET_RUN, 0), index + 1)
        slope, now = np.polyfit((past - index) * truth.life.interval_s, logs[past], 1)
        guesses.append(np.clip((end - now) / slope, 0, longest_s) if slope > 0 else longest_s)
    return np.array(guesses)


def life_quantiles(truth: Truth, others: Sequence[Truth], run: list[Assessment]) -> dict:
    """Where the product gives no interval, it scores as the constant, and as a miss."""
    constant = np.quantile(np.concatenate([other.left_s for other in others]), QUANTILES)
    floor_s = truth.life.interval_s
    ratios = [(o.left_s + floor_s) / (extrapolated_s(o, others) + floor_s) for o in others]
    spread = np.quantile(np.concatenate(ratios), QUANTILES)
    lives = [result.remaining_life_s for result in run[truth.onset :]]
    point_s = extrapolated_s(truth, others)[:, None]
    return {
        "model": np.array([(x.low, x.median, x.high) if x else constant for x in lives]),
        "given": np.array([life is not None for life in lives]),
        "constant": np.tile(constant, (len(lives), 1)),
        "exponential": np.tile(point_s, len(QUANTILES)),
        "exponential, with learnt errors": (point_s + floor_s) * spread,
    }


def pinball_s(quantiles: np.ndarray, left_s: np.ndarray) -> float:
    errors, levels = left_s[:, None] - quantiles, np.array(QUANTILES)
    return float(np.maximum(levels * errors, (levels - 1) * errors).mean())


def print_predictions(truths: Sequence[Truth], runs: Sequence[list[Assessment]]) -> None:
    pairs = list(zip(truths, runs, strict=True))
    rows = [errors for truth, run in pairs for errors in forecast_errors(truth, run)]
    means = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
    best = {
        kind: min(error for name, error in means.items() if name.startswith(kind))
        for kind in ("last value", "recent mean", "straight line")
    }
    print(
        f"Forecast error {means['model']:.3f} dB, {1 - means['model'] / min(best.values()):.1%} "
        f"under the best of: {', '.join(f'{k} {e:.3f}' for k, e in best.items())}. "
        f"Inside the 10-90% band: {means['inside']:.1%}"
    )
    lives = [life_quantiles(t, [o for o in truths if o is not t], run) for t, run in pairs]
    pooled = {name: np.concatenate([life[name] for life in lives]) for name in lives[0]}
    given, left_s = pooled.pop("given"), np.concatenate([truth.left_s for truth in truths])
    inside = given & (pooled["model"][:, 0] <= left_s) & (left_s <= pooled["model"][:, 2])
    each = np.split(inside, np.cumsum([len(truth.left_s) for truth in truths])[:-1])
    print(
        f"Remaining life inside its interval: {inside.mean():.1%} of {len(inside)} records, of "
        f"which {(~given).sum()} had none. By life: {', '.join(f'{x.mean():.0%}' for x in each)}"
    )
    own_s = pinball_s(pooled.pop("model"), left_s)
    for name, quantiles in pooled.items():
        other_s = pinball_s(quantiles, left_s)
        print(
            f"Pinball loss {own_s:.0f} s, {1 - own_s / other_s:.1%} under {name}: {other_s:.0f} s"
        )


def held_out_models(lives: Sequence[RecordedLife]) -> Iterator[TrendModel]:
    """For each life, what `shaftwatch train` makes of all the others."""
    from shaftwatch_services.cloud.training.trend.pipeline import tune

    traces = [trace(life) for life in lives]
    for left_out in traces:
        others = [each for each in traces if each is not left_out]
        yield TrendModel.load(tune(others, TrendOptions(), lambda *_: None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, help="the folder that holds lives/")
    parser.add_argument("--bundled-only", action="store_true", help="train nothing")
    options = parser.parse_args()
    lives = real_lives(options.data_dir)
    truths = [truth_of(life) for life in lives]

    def run(life: RecordedLife, model: TrendModel) -> list[Assessment]:
        return list(replay(life.records, life.interval_s, life.nameplate, trend=model))

    runs = [run(life, starter_model()) for life in lives]
    print_statuses(truths, runs)
    print("The bundled model:")
    print_predictions(truths, runs)
    if not options.bundled_only:
        print("\nTrained on the other lives:")
        print_predictions(truths, list(map(run, lives, held_out_models(lives), strict=True)))


if __name__ == "__main__":
    main()
