"""The command that compares networks, transforms and window lengths."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shaftwatch_services.cli.options import Channel, Json, Rate, Sensitivity, Unit
from shaftwatch_services.cli.training_options import (
    Normalise,
    Seed,
    Source,
    SplitBy,
    Step,
    TestGroups,
)

if TYPE_CHECKING:
    from rich.console import RenderableType

    from shaftwatch_services.cloud.training.sweep import Trial

_WINDOWS = (256, 512, 1024, 2048, 4096)


def sweep(
    source: Source,
    networks: Annotated[
        list[str] | None, Option("--network", help="May be repeated. Default: all nine.")
    ] = None,
    transforms: Annotated[
        list[str] | None, Option("--transform", help="May be repeated. Default: stft, wpd, dmt.")
    ] = None,
    windows: Annotated[
        list[int] | None, Option("--window", help="May be repeated. Default: 256 to 4096.")
    ] = None,
    epochs: Annotated[int, Option(help="Rounds of training for each model.")] = 3,
    width: Annotated[float, Option(help="The share of the paper's channels.")] = 0.25,
    normalise: Normalise = None,
    seed: Seed = None,
    split: SplitBy = None,
    test_groups: TestGroups = None,
    step: Step = None,
    rate: Rate = None,
    unit: Unit = None,
    channel: Channel = None,
    sensitivity: Sensitivity = None,
    as_json: Json = False,
) -> None:
    """Train each network on each transform, and the default model at each window length."""
    given = {key: value for key, value in locals().items() if value is not None}
    from shaftwatch.inference.options import NETWORKS, TRANSFORMS, TrainOptions
    from shaftwatch.recordings.manifest import read_manifest
    from shaftwatch_services.cli.tables import show
    from shaftwatch_services.cli.training_runs import progress_bar
    from shaftwatch_services.cloud.trainer import require_training

    shared = {
        key: given[key] for key in TrainOptions.model_fields.keys() & given.keys() - {"width"}
    }
    grid = [
        TrainOptions.model_validate(
            shared
            | {
                "network": network,
                "transform": transform,
                "width": 1 if network == "sam" else width,
            }
        )
        for network in dict.fromkeys(map(str.lower, networks or NETWORKS))
        for transform in dict.fromkeys(map(str.lower, transforms or TRANSFORMS))
    ]
    lengths = [TrainOptions(**shared, window=n) for n in sorted(set(windows or _WINDOWS))]
    recordings = read_manifest(
        source, rate=rate, unit=unit, channel=channel, sensitivity=sensitivity
    )
    require_training("here")
    from shaftwatch_services.cloud.training.sweep import run_trials

    with progress_bar() as progress:
        trials = list(run_trials(recordings, grid + lengths, progress))
    by_network, by_window = trials[: len(grid)], trials[len(grid) :]
    data = {
        "epochs": epochs,
        "width": width,
        "networks": list(map(asdict, by_network)),
        "windows": list(map(asdict, by_window)),
    }
    show(as_json, data, _view(by_network, by_window, epochs, width))


def _view(
    grid: Sequence[Trial], lengths: Sequence[Trial], epochs: int, width: float
) -> RenderableType:
    from rich.console import Group
    from rich.text import Text

    from shaftwatch_services.cli.tables import table

    def share(value: float | None) -> str:
        return "-" if value is None else f"{value:.1%}"

    rows: dict[str, list[str]] = {}
    for trial in grid:
        scores = f"{share(trial.test_accuracy)} ({share(trial.validation_accuracy)})"
        rows.setdefault(trial.network, [trial.network]).append(
            f"{scores} {trial.window_us:,.0f} µs"
        )
    by_window = (
        [
            t.window,
            t.error or t.split,
            *map(share, (t.test_accuracy, t.validation_accuracy, t.logistic_accuracy)),
            t.window_us,
        ]
        for t in lengths
    )
    # Of those that tie, the quickest.
    best = max([*grid, *lengths], key=lambda t: (t.validation_accuracy or 0, -(t.window_us or 0)))
    choice = f"--network {best.network} --transform {best.transform}" if best.transform else ""
    choice += f" --width {width:g}" if best.network != "sam" else ""
    budget = f"{epochs} epochs each, width {width:g}"
    return Group(
        Text(f"Test accuracy (validation) and CPU a window; split by {grid[0].split}; {budget}"),
        table(["Network", *dict.fromkeys(str(t.transform) for t in grid)], rows.values()),
        Text(f"Logistic regression on log spectra: {share(grid[0].logistic_accuracy)}\n"),
        Text("The default model by window length"),
        table(["Window", "Split", "Test", "Validation", "Logistic", "µs a window"], by_window),
        Text(f"\nBest in validation: {choice or f'--window {best.window}'}"),
        Text("Choose by validation: a test score that chose a model no longer tests it."),
    )
