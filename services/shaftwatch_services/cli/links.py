"""Commands for the health of wireless links."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import DeviceName, Json, answer
from shaftwatch_services.cli.training_options import Epochs, Seed

if TYPE_CHECKING:
    from shaftwatch.inference.bundle import Bundle
    from shaftwatch.link.manifest import LinkOptions

app = Typer(help="Train and score link models on packet logs, and set a link's limits.")

Log = Annotated[Path, Argument(metavar="LOG", help="A CSV with time_s and sequence, and more.")]
StepS = Annotated[float | None, Option("--step", metavar="SECONDS", help="A step's length (30).")]
Steps = Annotated[int | None, Option("--steps", metavar="N", help="Steps ahead, to 16 (4).")]
Confidence = Annotated[float | None, Option(help="One minus delta (0.9).")]
MaxLoss = Annotated[float | None, Option("--max-loss", help="The share of packets (0.2).")]
MaxDelay = Annotated[float | None, Option("--max-delay", metavar="SECONDS", help="Mean (2).")]
MinThroughput = Annotated[float | None, Option("--min-throughput", metavar="BIT/S")]
MaxUtilisation = Annotated[float | None, Option(help="The share of time that the radio is busy.")]
MaxEnergy = Annotated[float | None, Option("--max-energy", metavar="NJ/BIT")]
TxPower = Annotated[float | None, Option("--tx-power", metavar="DBM", help="If packets lack it.")]
Payload = Annotated[int | None, Option("--payload", metavar="BYTES", help="If packets lack it.")]
BitRate = Annotated[float | None, Option("--bit-rate", metavar="BIT/S", help="The radio's (250k).")]
History = Annotated[int | None, Option(metavar="L", help="Steps to look back, to 64 (32).")]
Levels = Annotated[int | None, Option(help="Levels of each quantized input, to 32 (8).")]
Quantizer = Annotated[Literal["lloyd-max", "uniform"] | None, Option(help="Default: lloyd-max.")]


def _given(arguments: dict[str, Any], names: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name in names and value is not None}


def _options(arguments: dict[str, Any]) -> LinkOptions:
    from shaftwatch.link.limits import LinkLimits
    from shaftwatch.link.manifest import LinkOptions

    limits = LinkLimits(**_given(arguments, LinkLimits.model_fields))
    return LinkOptions(limits=limits, **_given(arguments, LinkOptions.model_fields))


def _describe(scores: dict[str, Any]) -> str:
    from shaftwatch.report.card import describe_link_scores, warnings_of

    lines = [f"{name:<14}{text}" for name, text in describe_link_scores(scores).items() if text]
    return "\n".join(lines + [f"Warning       {text}" for text in warnings_of(scores)])


def _train_here(log: Path, options: LinkOptions) -> Bundle:
    from shaftwatch.link.log_files import read_packet_log
    from shaftwatch_services.cli.training_runs import progress_bar
    from shaftwatch_services.cloud.trainer import train_link

    packets = read_packet_log(log)
    with progress_bar() as progress:
        return train_link(packets, options, progress)


@app.command()
def evaluate(
    log: Log,
    model: Annotated[
        Path | None,
        Option(metavar="BUNDLE", help="Train nothing: score this, or link-starter, on all of LOG."),
    ] = None,
    step_s: StepS = None,
    steps: Steps = None,
    confidence: Confidence = None,
    max_packet_error_rate: MaxLoss = None,
    max_delay_s: MaxDelay = None,
    min_throughput_bps: MinThroughput = None,
    max_utilisation: MaxUtilisation = None,
    max_energy_nj_per_bit: MaxEnergy = None,
    tx_power_dbm: TxPower = None,
    payload_bytes: Payload = None,
    bit_rate_bps: BitRate = None,
    history: History = None,
    levels: Levels = None,
    quantizer: Quantizer = None,
    epochs: Epochs = None,
    seed: Seed = None,
    sweep: Annotated[
        bool, Option("--sweep", help="Compare L, N and levels, within the first two thirds.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Train on the first two thirds of a packet log, and score the last."""
    options = _options(locals())
    if model and (sweep or options.model_fields_set != {"limits"}):
        raise InputError("--model trains nothing, so it goes only with limits")
    if sweep:
        _sweep(log, options, as_json)
    else:
        scores = _score(model, log, options) if model else _train_here(log, options).header.scores
        answer(as_json, scores, _describe(scores))


def _score(path: Path, log: Path, options: LinkOptions) -> dict[str, Any]:
    from dataclasses import replace

    from shaftwatch.inference.bundle import bundled
    from shaftwatch.link.log_files import read_packet_log
    from shaftwatch.link.manifest import STARTER
    from shaftwatch.link.model import LinkModel
    from shaftwatch.link.scores import score_log
    from shaftwatch_services.cli.models import load_bundle

    own = str(path) != STARTER or path.exists()
    model = LinkModel.load(load_bundle(path) if own else bundled(STARTER))
    limits = model.manifest.limits.model_copy(update=options.limits.model_dump(exclude_unset=True))
    model = replace(model, manifest=model.manifest.model_copy(update={"limits": limits}))
    return score_log(model, read_packet_log(log))


def _sweep(log: Path, options: LinkOptions, as_json: bool) -> None:
    from shaftwatch.link.log_files import read_packet_log
    from shaftwatch_services.cli.tables import show, table
    from shaftwatch_services.cli.training_runs import progress_bar
    from shaftwatch_services.cloud.trainer import require_training

    packets = read_packet_log(log)
    require_training("here")
    from shaftwatch_services.cloud.training.link import pipeline

    with progress_bar() as progress:
        found = list(pipeline.sweep(packets, options, progress))
    rows = (
        [row[key] for key in ("history", "steps", "levels", "quantizer")]
        + [f"{row[key]:.4f}" for key in ("brier", "brier_logistic", "brier_base_rate")]
        for row in found
    )
    headings = ["L", "N", "Levels", "Quantizer", "Brier", "Logistic", "Base rate"]
    show(as_json, {"items": found}, table(headings, rows))


@app.command()
def train(
    log: Log,
    out: Annotated[Path | None, Option(metavar="BUNDLE", help="Where to write the model.")] = None,
    remote: Annotated[bool, Option("--remote", help="Train on the cloud, and publish.")] = False,
    name: Annotated[
        str | None, Option(help="With --remote, the model's name. Default: that of --out.")
    ] = None,
    promote: Annotated[
        bool, Option("--promote", help="With --remote, replace the current version at once.")
    ] = False,
    step_s: StepS = None,
    steps: Steps = None,
    confidence: Confidence = None,
    max_packet_error_rate: MaxLoss = None,
    max_delay_s: MaxDelay = None,
    min_throughput_bps: MinThroughput = None,
    max_utilisation: MaxUtilisation = None,
    max_energy_nj_per_bit: MaxEnergy = None,
    tx_power_dbm: TxPower = None,
    payload_bytes: Payload = None,
    bit_rate_bps: BitRate = None,
    history: History = None,
    levels: Levels = None,
    quantizer: Quantizer = None,
    int8: Annotated[bool, Option("--int8/--float", help="The export's numbers.")] = True,
    epochs: Epochs = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Train a link model as `evaluate` does, and keep it."""
    options = _options(locals())
    from shaftwatch.datasets.packing import pack_log
    from shaftwatch.link.log_files import read_packet_log
    from shaftwatch_services.cli import training_runs
    from shaftwatch_services.cli.models import describe_release

    job: dict[str, Any] = {}
    if name := training_runs.check_destination(out, remote, name, promote):
        request = {"link": options.model_dump(), "name": name, "promote": promote, "base": None}
        pack = partial(pack_log, read_packet_log(log))
        with training_runs.progress_bar() as progress:
            bundle, job = training_runs.train_remotely(pack, request, progress)
    else:
        bundle = _train_here(log, options)
    lines = [_describe(bundle.header.scores)]
    if out is not None:
        lines.append(training_runs.write_bundle(bundle, out))
    if job:
        lines.append(describe_release(job["name"], job["version"], job["role"]))
    published = {key: job.get(key) for key in ("name", "version", "role")}
    answer(as_json, {**bundle.header.scores, "hash": bundle.digest, **published}, "\n".join(lines))


@app.command("limits")
def set_limits(
    device: DeviceName,
    step_s: StepS = None,
    steps: Steps = None,
    confidence: Confidence = None,
    max_packet_error_rate: MaxLoss = None,
    max_delay_s: MaxDelay = None,
    min_throughput_bps: MinThroughput = None,
    max_utilisation: MaxUtilisation = None,
    max_energy_nj_per_bit: MaxEnergy = None,
    tx_power_dbm: TxPower = None,
    payload_bytes: Payload = None,
    bit_rate_bps: BitRate = None,
    reset: Annotated[bool, Option("--reset", help="Drop its own limits first.")] = False,
    as_json: Json = False,
) -> None:
    """Show or change the limits of a device's link. With none of its own, it has its model's."""
    changes = _options(locals()).limits.model_dump(exclude_unset=True)
    from shaftwatch_services.cli.connection import Connection, segment

    connection, route = Connection(), f"/api/v1/devices/{segment(device)}"
    limits = connection.get(route)["profile"]["link_limits"]
    if changes or reset:
        wanted = ({} if reset else limits or {}) | changes
        changed = connection.json("PATCH", route, json={"link_limits": wanted or None})
        limits = changed["profile"]["link_limits"]
    lines = [f"{key:<22}{value:g}" for key, value in (limits or {}).items() if value is not None]
    answer(as_json, {"link_limits": limits}, "\n".join(lines) or "It has its model's limits.")


@app.command()
def simulate(
    out: Annotated[Path, Option(metavar="LOG", help="Where to write the CSV.")],
    nodes: Annotated[int, Option(min=1, max=1000)] = 10,
    hours: Annotated[float, Option(min=0.01, max=100_000)] = 3,
    interval_s: Annotated[float, Option("--interval", metavar="SECONDS", min=0.001)] = 2,
    seed: Annotated[int, Option(min=0)] = 0,
    as_json: Json = False,
) -> None:
    """Write the packet log of simulated links that fade."""
    from shaftwatch.link.log_files import log_text
    from shaftwatch.simulation.links import simulate_log

    log = simulate_log(seed, nodes, 3600 * hours, interval_s)
    out.write_text(log_text(log), encoding="utf-8")
    count = sum(map(len, log.nodes.values()))
    answer(as_json, {"out": str(out), "packets": count}, f"Wrote {count:,} packets to {out}")
