"""Results as a terminal shows them. Every cell is `Text`, so users' words are never markup."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from shaftwatch.condition.states import STATUSES
from shaftwatch.durations import spoken
from shaftwatch_services.cli.summaries import Item, ahead, level_of, losses, state_of

_ORDER = (*STATUSES, "revoked")
_STYLES = {
    "critical": "bold white on red",
    "warning": "bold red",
    "sensor_fault": "magenta",
    "watch": "yellow",
    "stale": "yellow",
    "healthy": "green",
}


def show(as_json: bool, data: object, view: RenderableType) -> None:
    if as_json:
        print(json.dumps(data))
    else:
        console = Console()
        # A pipe has no width to fit, and should get every cell whole.
        (console if console.is_terminal else Console(width=400)).print(view)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    result = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    result.collapse_padding, result.padding = True, (0, 0)
    for row in rows:
        cells = ("-" if cell is None else cell for cell in row)
        result.add_row(*(cell if isinstance(cell, Text) else Text(str(cell)) for cell in cells))
    return result


def _status(status: str, prefix: str = "") -> Text:
    return Text(prefix + status, _STYLES.get(status, ""))


def _standing(device: Item) -> str:
    return "revoked" if device["revoked"] else str(device["status"])


def _age(time: str | None) -> str | None:
    if time is None:
        return None
    return spoken(max(0, round((datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds())))


def _edge_lines(edge: Item) -> list[Text]:
    state = Text("online", "green") if edge["online"] else Text("offline", "bold red")
    rest = f", backlog {edge['backlog']}. Frames refused or lost: {losses(edge['frames'])}"
    return [
        Text.assemble("Edge ", state, rest),
        *(Text(f"  {problem}", "yellow") for problem in edge["problems"]),
    ]


def fleet_table(
    devices: list[Item], edges: list[Item], ledger: Item, rows: int | None = None
) -> Group:
    """`rows` is the height of the screen; the least urgent devices are left out to fit it."""
    counts = Counter(map(_standing, devices))
    summary = Text(", ").join(_status(s, f"{counts[s]} ") for s in _ORDER if counts[s])
    head = [
        summary or Text("No devices yet. Add one with `shaftwatch device register NAME`."),
        *(line for edge in edges for line in _edge_lines(edge)),
        *([Text(f"Monitor: {ledger['problem']}", "bold red")] if ledger["problem"] else []),
        Text(),
    ]
    ranked = sorted(devices, key=lambda device: _ORDER.index(_standing(device)))
    body = table(
        ["Device", "Place", "Status", "Fault", "State", "Forecast", "Life", "Age"],
        (
            [
                device["name"],
                f"{device['site']}/{device['line']}",
                _status(_standing(device)),
                device["fault"],
                state_of(device),
                ahead(device["forecast"][-1]) if device["forecast"] else None,
                (life := device["remaining_life_s"]) and spoken(life["median"]),
                _age(device["received_at"]),
            ]
            for device in ranked[: None if rows is None else max(1, rows - len(head) - 3)]
        ),
    )
    return Group(*head, body)


def history_table(results: list[Item]) -> Table:
    return table(
        ["Measured", "Status", "Fault", "State", "RMS", "Result"],
        (
            [r["measured_at"], _status(r["status"]), r["fault"], state_of(r), level_of(r), r["id"]]
            for r in results
        ),
    )
