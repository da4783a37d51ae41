"""The process that runs one training job.

Its arguments are the manifest, the options as JSON, where to write the bundle, and perhaps a bundle
to tune. It reports on standard output, one JSON object a line.
"""

import json
import os
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from shaftwatch.errors import InputError, ShaftwatchError
from shaftwatch.inference.bundle import Bundle, read_bundle
from shaftwatch.inference.options import TrainOptions
from shaftwatch.link.log_files import LOG_FILE, read_packet_log
from shaftwatch.link.logs import PacketLog
from shaftwatch.link.manifest import LinkOptions
from shaftwatch.recordings.listing import lists_lives
from shaftwatch.recordings.manifest import LabelledRecording, read_manifest
from shaftwatch.trend.lives import RecordedLife, read_lives
from shaftwatch.trend.manifest import TrendOptions
from shaftwatch_services.runtime.process import collect_less, end_with_parent

# Training yields the processor to an edge on the same machine.
_NICENESS = 10


class Options(BaseModel, extra="forbid"):
    options: TrainOptions = Field(TrainOptions(), description="For labelled recordings.")
    trend: TrendOptions = Field(TrendOptions(), description="For lives.")
    link: LinkOptions = Field(LinkOptions(), description="For a packet log.")


def packet_log_in(dataset: Path) -> PacketLog | None:
    return read_packet_log(dataset / LOG_FILE) if (dataset / LOG_FILE).is_file() else None


def read_training_data(manifest: Path, **how: Any) -> list[LabelledRecording] | list[RecordedLife]:
    return read_lives(manifest, **how) if lists_lives(manifest) else read_manifest(manifest, **how)


def require_training(where: str) -> None:
    if not all(find_spec(module) for module in ("torch", "onnx", "onnxscript", "sklearn")):
        raise InputError(
            f"training needs PyTorch and scikit-learn, which are not installed {where}: "
            'run `pip install ".[train]"` in Shaftwatch\'s source folder'
        )


def train_on(
    data: Sequence[LabelledRecording] | Sequence[RecordedLife],
    options: Options,
    progress: Callable[[float, str], None],
    base: Bundle | None = None,
) -> Bundle:
    """Lives give a trend model, and labelled recordings a waveform model."""
    from shaftwatch_services.cloud.training import pipeline
    from shaftwatch_services.cloud.training.trend import pipeline as trend_pipeline

    if lives := [item for item in data if isinstance(item, RecordedLife)]:
        if base:
            raise InputError("a base is for waveform models; lives always tune the bundled model")
        return trend_pipeline.train(lives, options.trend, progress)
    recordings = [item for item in data if isinstance(item, LabelledRecording)]
    return pipeline.train(recordings, options.options, progress, base)


def train_link(
    log: PacketLog, options: LinkOptions, progress: Callable[[float, str], None]
) -> Bundle:
    require_training("here")
    from shaftwatch_services.cloud.training.link import pipeline

    return pipeline.train(log, options, progress)


def _train(
    progress: Callable[[float, str], None], manifest: str, options: str, out: str, base: str = ""
) -> None:
    chosen = Options.model_validate_json(options)
    if log := packet_log_in(Path(manifest)):
        if base:
            raise InputError("a base is for waveform models; a link model starts from simulation")
        bundle = train_link(log, chosen.link, progress)
    else:
        data = read_training_data(Path(manifest), confined=True)
        tuned_from = read_bundle(Path(base).read_bytes()) if base else None
        bundle = train_on(data, chosen, progress, tuned_from)
    Path(out).write_bytes(bundle.to_bytes())


def main() -> None:
    collect_less()
    end_with_parent()
    os.nice(_NICENESS)
    # Whatever a library prints goes to the log, and not among the reports.
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    def report(**fields: object) -> None:
        print(json.dumps(fields), file=reports)

    try:
        _train(lambda done, stage: report(progress=done, message=stage), *sys.argv[1:])
    except ShaftwatchError as error:
        report(error=str(error))
        sys.exit(2)


if __name__ == "__main__":
    main()
