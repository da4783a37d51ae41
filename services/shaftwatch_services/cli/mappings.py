"""Commands that try a mapping out, with no server."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import Json, answer

app = Typer(help="Try out the mappings that read other vendors' sensors.")

MappingFile = Annotated[
    str, Argument(metavar="MAPPING", help="A TOML file, or the name of an example.")
]


@app.command()
def example(name: Annotated[str | None, Argument()] = None) -> None:
    """Print an example to start from, or list them all."""
    from shaftwatch.mapping.files import examples

    texts = {known: path.read_text(encoding="utf-8") for known, path in examples().items()}
    if name is None:
        print("\n".join(f"{k:<16}{text.splitlines()[0][2:]}" for k, text in texts.items()))
    elif name in texts:
        sys.stdout.buffer.write(texts[name].encode())
    else:
        raise InputError(f"no example is called {name!r}: there are {', '.join(texts)}")


def _payloads(files: list[Path], lines: bool) -> Iterator[tuple[int, str, bytes]]:
    """Each with the number of its file, and a name for it."""
    from shaftwatch.recordings.files import MAX_TEXT_BYTES, blaming, check_file

    for number, file in enumerate(files):
        with blaming(file):
            check_file(file, MAX_TEXT_BYTES)
            data = file.read_bytes()
        if not lines:
            yield number, str(file), data
        for line, text in enumerate(data.splitlines() if lines else [], 1):
            if text.strip():
                yield number, f"{file}:{line}", text


@app.command()
def test(
    mapping_file: MappingFile,
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="Payloads, in order of arrival.")
    ] = None,
    message: Annotated[
        list[str] | None, Option("--message", "-m", help="A payload, in place of a file.")
    ] = None,
    topic: Annotated[
        list[str] | None,
        Option("--topic", "-t", help="Once, or once for each payload. Default: the mapping's."),
    ] = None,
    lines: Annotated[bool, Option("--lines", help="Each line of a file is a payload.")] = False,
    as_json: Json = False,
) -> None:
    """Show what payloads become, or why they are refused. With none, check the mapping alone."""
    from shaftwatch.mapping.files import read_mapping
    from shaftwatch.mapping.outcome import Message
    from shaftwatch.mapping.trial import Trial

    if files and message:
        raise InputError("give files or --message, not both")
    count, topics = len(files or message or []), topic or []
    if len(topics) not in (0, 1, count):
        raise InputError(f"give --topic once, or once for each of the {count} payloads")
    trial = Trial(read_mapping(mapping_file), topics)
    typed = (
        (number, f"message {number + 1}", text.encode(errors="surrogateescape"))
        for number, text in enumerate(message or [])
    )
    for number, name, payload in _payloads(files, lines) if files else typed:
        on = topics[number % len(topics)] if topics else trial.default_topic()
        trial.take(name, Message(on, payload, time.time()))
    report = trial.report()
    answer(as_json, report.model_dump(mode="json"), report.text())
    if report.refused:
        raise InputError(f"{report.refused[0].message} is refused: {report.refused[0].cause}")
