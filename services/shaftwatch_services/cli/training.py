"""Commands that train and score models."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from shaftwatch.errors import InputError
from shaftwatch_services.cli.models import describe_release, load_bundle
from shaftwatch_services.cli.options import Channel, Json, Rate, Sensitivity, Unit, answer
from shaftwatch_services.cli.training_options import (
    Epochs,
    Network,
    Normalise,
    Seed,
    Source,
    SplitBy,
    Step,
    TestGroups,
    Transform,
    Width,
    Window,
    options_from,
)

if TYPE_CHECKING:
    from shaftwatch.inference.bundle import Bundle


def _scores(scores: dict[str, Any]) -> str:
    from shaftwatch.report.card import describe_scores

    lines = [f"{name:<14}{text}" for name, text in describe_scores(scores).items() if text]
    return "\n".join(lines + [f"Warning       {text}" for text in scores["warnings"]])


def _trend_scores(scores: dict[str, Any]) -> str:
    def shown(name: str, form: str = ".1%") -> str:
        return "(not measurable)" if scores[name] is None else format(scores[name], form)

    return (
        f"Lives         {scores['lives']}, of which {scores['failed_lives']} failed\n"
        f"Status ahead  {shown('accuracy')} right; no change {shown('same_status_accuracy')}\n"
        f"Forecast MAE  {shown('forecast_mae', '.2f')} dB; "
        f"last value {shown('last_value_mae', '.2f')} dB\n"
        f"Life left     inside its 10 to 90% interval in {shown('life_coverage')} of records\n"
        f"Failure       {shown('risk_balanced_accuracy')} balanced accuracy; chance 50%"
    )


def describe_bundle(bundle: Bundle) -> str:
    header, scores = bundle.header, bundle.header.scores
    if header.kind == "waveform":
        return _scores(scores)
    risk = f"Risk model    {bundle.trend_manifest.risk_model}"
    return "\n".join([f"Split         {scores['split']}", _trend_scores(scores), risk])


def _local_base(base: str) -> Bundle:
    from shaftwatch.inference.bundle import STARTER, starter_bundle

    return (
        starter_bundle() if base == STARTER and not Path(base).exists() else load_bundle(Path(base))
    )


def train(
    source: Source,
    out: Annotated[Path | None, Option(metavar="BUNDLE", help="Where to write the model.")] = None,
    remote: Annotated[bool, Option("--remote", help="Train on the cloud, and publish.")] = False,
    name: Annotated[
        str | None, Option(help="With --remote, the model's name. Default: that of --out.")
    ] = None,
    promote: Annotated[
        bool, Option("--promote", help="With --remote, replace the current version at once.")
    ] = False,
    base: Annotated[
        str | None,
        Option(metavar="BUNDLE", help="Tune this model. With --remote, a name on the cloud."),
    ] = None,
    forget: Annotated[
        bool | None, Option("--forget", help="With --base: keep its weights, not its labels.")
    ] = None,
    network: Network = None,
    transform: Transform = None,
    normalise: Normalise = None,
    width: Width = None,
    sam: Annotated[
        Literal["spectral", "raw"] | None, Option(help="raw is the paper's form.")
    ] = None,
    spm: Annotated[Literal["compact", "paper"] | None, Option(help="Default: compact.")] = None,
    window: Window = None,
    epochs: Epochs = None,
    seed: Seed = None,
    split: SplitBy = None,
    test_groups: TestGroups = None,
    int8: Annotated[
        bool | None, Option("--int8", help="Export in 8 bits, if validation accuracy holds.")
    ] = None,
    step: Step = None,
    limit: Annotated[
        float | None, Option(help="For measured labels: the greatest that is healthy.")
    ] = None,
    healthy_labels: Annotated[
        list[str] | None,
        Option("--healthy", metavar="LABEL", help="A label that means no fault; may be repeated."),
    ] = None,
    risk: Annotated[
        Literal["cafanet", "gru", "lstm", "logistic"] | None,
        Option(help="For lives: what gives the chance of failure. Default: the best."),
    ] = None,
    fault: Annotated[
        str | None, Option(help="For lives: the fault to foresee. Default: any.")
    ] = None,
    horizon_s: Annotated[
        float | None,
        Option("--horizon", metavar="SECONDS", help="For lives. Default: 1/32 of the life so far."),
    ] = None,
    rate: Rate = None,
    unit: Unit = None,
    channel: Channel = None,
    sensitivity: Sensitivity = None,
    as_json: Json = False,
) -> None:
    """Train a waveform model on labelled recordings, or a trend model on machines' lives."""
    given = {key: value for key, value in locals().items() if value is not None}
    from shaftwatch.datasets.channels import layout_warnings
    from shaftwatch.datasets.packing import pack
    from shaftwatch.recordings.listing import lists_lives
    from shaftwatch.recordings.manifest import LabelledRecording
    from shaftwatch_services.cli import training_runs
    from shaftwatch_services.cloud.trainer import read_training_data, require_training, train_on

    name = training_runs.check_destination(out, remote, name, promote)
    lives = lists_lives(source)
    if base and lives:
        raise InputError("--base is for labelled recordings; lives always tune the bundled model")
    if forget and not base:
        raise InputError("--forget goes with --base")
    if base and remote and Path(base).is_file():
        raise InputError("with --remote, --base names a model on the cloud: `model push` the file")
    options, tuned_from = (
        options_from(given, lives),
        _local_base(base) if base and not remote else None,
    )
    data = read_training_data(
        source, rate=rate, unit=unit, channel=channel, sensitivity=sensitivity
    )
    job: dict[str, Any] = {}
    with training_runs.progress_bar() as progress:
        if name:
            request = options.model_dump() | {"name": name, "promote": promote, "base": base}
            bundle, job = training_runs.train_remotely(partial(pack, data), request, progress)
        else:
            require_training("here")
            bundle = train_on(data, options, progress, tuned_from)
    lines = [describe_bundle(bundle)]
    # The upload has no channel names, so the cloud could not see these.
    labelled = [item for item in data if job and isinstance(item, LabelledRecording)]
    for warning in layout_warnings(labelled) if labelled else ():
        print(f"Warning       {warning.text}", file=sys.stderr)
    if out is not None:
        lines.append(training_runs.write_bundle(bundle, out))
    if job:
        lines.append(describe_release(job["name"], job["version"], job["role"]))
    published = {key: job.get(key) for key in ("name", "version", "role")}
    answer(as_json, {**bundle.header.scores, "hash": bundle.digest, **published}, "\n".join(lines))


def evaluate(
    bundle: Annotated[Path, Argument(help="A file, or trend-starter for the bundled one.")],
    source: Source,
    steps: Annotated[int, Option(min=1, max=32, help="Rollforward steps.")] = 4,
    rate: Rate = None,
    unit: Unit = None,
    channel: Channel = None,
    sensitivity: Sensitivity = None,
    as_json: Json = False,
) -> None:
    """Score a bundle on every window of these recordings, or on these lives."""
    from shaftwatch.datasets.findings import counted, named
    from shaftwatch.inference import evaluation
    from shaftwatch.inference.card import seen_among
    from shaftwatch.inference.loading import load_model
    from shaftwatch.link.model import LinkModel
    from shaftwatch.recordings.manifest import read_manifest
    from shaftwatch.trend.lives import read_lives
    from shaftwatch.trend.model import STARTER, TrendModel, starter_model
    from shaftwatch.trend.scores import evaluate_lives

    bundled = str(bundle) == STARTER and not bundle.exists()
    model = starter_model() if bundled else load_model(load_bundle(bundle))
    if isinstance(model, LinkModel):
        raise InputError("it is a link model: use `shaftwatch link evaluate LOG --model BUNDLE`")
    how: dict[str, Any] = {
        "rate": rate,
        "unit": unit,
        "channel": channel,
        "sensitivity": sensitivity,
    }
    if isinstance(model, TrendModel):
        scores = evaluate_lives(model, read_lives(source, **how))
        answer(as_json, scores, _trend_scores(scores))
    else:
        recordings = read_manifest(source, **how)
        scores = evaluation.evaluate(model, recordings, steps)
        seen, foreign = seen_among(model.bundle, recordings), scores["labels_not_in_model"]
        warnings = [
            seen and f"This is no test: the model learnt from {counted(len(seen))}: {named(seen)}",
            foreign and f"The model has no label {named(foreign)}; those windows count as wrong",
        ]
        scores |= {"files_seen_in_training": seen, "warnings": list(filter(None, warnings))}
        answer(as_json, scores, _scores(scores))
