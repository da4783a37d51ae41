"""A candidate's comparison, as a terminal shows it."""

import shlex
from datetime import datetime, timedelta

from rich.console import Group, RenderableType
from rich.text import Text

from shaftwatch_services.cli.summaries import Item
from shaftwatch_services.cli.tables import table

_NOT_COMPARED = {
    "skipped": "skipped for lack of time",
    "unreadable": "that the candidate cannot read",
    "failed": "on which the candidate failed",
}


def score_of(model: Item) -> list[str | None]:
    """The cells for its test accuracy and split."""
    return [None if model["accuracy"] is None else f"{model['accuracy']:.2%}", model["split"]]


def comparison_view(found: Item) -> Group:
    scores = (
        [
            role if model["role"] == role else f"was {role}",
            f"{model['name']}@{model['version']}",
            *score_of(model),
        ]
        for role, model in (("current", found["current"]), ("candidate", found["candidate"]))
    )
    parts: list[RenderableType] = [table(["Role", "Model", "Test accuracy", "Split"], scores)]
    parts += [Text(), Text(_summary(found))]
    parts += [Text(f"Edge: {problem}", "yellow") for problem in found["edge_problems"]]
    if found["disagreements"]:
        headings = ["Current says", "Candidate says", "Records", "Devices", "Latest"]
        parts += [Text(), table(headings, map(_pair_row, found["disagreements"]))]
    if troubled := [d for d in found["devices"] if d["disagreements"] or d["problem"]]:
        headings = ["Device", "Compared", "Disagree", "Mostly", "Latest"]
        parts += [Text(), table(headings, map(_device_row, troubled))]
        parts += [Text(f"{d['name']}: {d['problem']}", "yellow") for d in troubled if d["problem"]]
    if found["disagreements"]:
        parts.append(Text(f"\nTo look up the first: {_look_up(found)}"))
    return Group(*parts)


def _summary(found: Item) -> str:
    text = "No record has been compared yet."
    if found["compared"]:
        text = (
            f"They agree on {found['agreed']:,} of {found['compared']:,} records "
            f"({found['agreement']:.1%}), from {found['device_count']:,} device(s)."
        )
    left = [f"{found[key]:,} {why}" for key, why in _NOT_COMPARED.items() if found[key]]
    return f"{text} Not compared: {', '.join(left)}." if left else text


def _look_up(found: Item) -> str:
    example = found["disagreements"][0]["examples"][0]
    # A history is newest first, and stops short of its end.
    end = datetime.fromisoformat(example["measured_at"]) + timedelta(microseconds=1)
    return f"shaftwatch device history {shlex.quote(example['device'])} --end {end.isoformat()}"


def _pair_row(pair: Item) -> list[object]:
    latest = "\n".join(f"{each['measured_at']} {each['device']}" for each in pair["examples"])
    return [pair["current"], pair["candidate"], pair["records"], pair["devices"], latest]


def _device_row(device: Item) -> list[object]:
    row = [device["name"], device["compared"], device["compared"] - device["agreed"]]
    if not device["disagreements"]:
        return [*row, None, None]
    pair = device["disagreements"][0]
    return [*row, f"{pair['current']} -> {pair['candidate']}", pair["measured_at"][0]]
