"""The options that `train` and `sweep` share, and what they mean to the trainer."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from shaftwatch.errors import InputError

if TYPE_CHECKING:
    from shaftwatch_services.cloud.trainer import Options

Source = Annotated[
    Path,
    Argument(
        metavar="MANIFEST",
        help="A CSV with file and label, or for lives file and interval_s; "
        "or a folder with a subfolder for each label.",
    ),
]
Network = Annotated[
    str | None,
    Option(help="sam (default), lenet, cnn, mscnn, resnet10, resnet18, lstm, bilstm or bigru."),
]
Transform = Annotated[
    str | None, Option(help="stft, wpd or dmt. Default: SAM's spectra, or else stft.")
]
Normalise = Annotated[
    Literal["none", "minmax"] | None,
    Option(help="minmax hides each window's level. Default: minmax with a transform."),
]
Width = Annotated[
    float | None, Option(help="The share of the paper's channels, from 0.125 to 1. Not for SAM.")
]
Window = Annotated[int | None, Option(help="Samples in a window, from 256 to 4096 (1024).")]
Epochs = Annotated[int | None, Option(help="Rounds of training.")]
Seed = Annotated[int | None, Option(help="Seeds the split and the weights.")]
SplitBy = Annotated[
    Literal["group", "time"] | None,
    Option(help="What keeps the test set apart. Default: group, where there are groups."),
]
TestGroups = Annotated[
    list[str] | None,
    Option("--test-group", metavar="GROUP", help="Test on this group; may be repeated."),
]
Step = Annotated[
    str | None,
    Option(help="Labels are measurements, in classes this wide. Default for labels in um: 0.5."),
]
_OPTION_NAMES = {"healthy_labels": "healthy", "horizon_s": "horizon", "test_groups": "test-group"}


def options_from(given: dict[str, Any], lives: bool) -> Options:
    """`given` holds a command's arguments that are not None, by name."""
    from shaftwatch.inference.options import Architecture, TrainOptions
    from shaftwatch.trend.manifest import TrendOptions
    from shaftwatch_services.cloud.trainer import Options

    fields = TrainOptions.model_fields.keys(), TrendOptions.model_fields.keys()
    own, other = fields[::-1] if lives else fields
    if misplaced := sorted(given.keys() & other - own):
        option = _OPTION_NAMES.get(misplaced[0], misplaced[0])
        raise InputError(f"--{option} is for a manifest of {'labels' if lives else 'lives'}")
    if "base" in given and (fixed := sorted(given.keys() & Architecture.model_fields.keys())):
        raise InputError(f"a tuned model keeps its base's {fixed[0]}: leave out --{fixed[0]}")
    chosen = {key: given[key] for key in own & given.keys()}
    chosen |= {key: chosen[key].lower() for key in chosen.keys() & {"network", "transform"}}
    return (
        Options(trend=TrendOptions(**chosen)) if lives else Options(options=TrainOptions(**chosen))
    )
