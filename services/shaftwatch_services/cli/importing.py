"""The command that registers every device in a CSV file."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from shaftwatch_services.cli.options import Json, answer


def import_devices(
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV file with a column called name.")],
    as_json: Json = False,
) -> None:
    """Register the devices in a CSV file. Any field of a profile, or public_key, can be a column.

    Every row is checked first. Devices that are already registered in that way are left alone.
    """
    from shaftwatch.messages.device_lists import read_device_list
    from shaftwatch.recordings.files import blaming
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.runtime.schemas import MAX_REGISTRATIONS

    with blaming(file):
        listed = read_device_list(file)
    connection = Connection(timeout_s=120)
    dids: dict[str, str | None] = {}

    def pages(items: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
        return [
            items[at : at + MAX_REGISTRATIONS] for at in range(0, len(items), MAX_REGISTRATIONS)
        ]

    def send(path: str, page: list[dict[str, Any]]) -> None:
        found = connection.json("POST", f"/api/v1/registrations{path}", json={"items": page})
        dids.update((item["name"], item["did"]) for item in found["items"])

    rows: list[dict[str, Any]] = [
        {
            "profile": d.profile.model_dump(mode="json", exclude_unset=True),
            "public_key": d.public_key,
        }
        for d in listed.devices
    ]
    for page in pages(rows):
        send("/check", page)
    new = [row for row in rows if not dids[row["profile"]["name"]]]
    for page in pages(new):
        keyless = [row for row in page if not row["public_key"]]
        with connection.keyring.making():
            for row, key in zip(
                keyless, connection.keyring.new_signing_keys(len(keyless)), strict=True
            ):
                row["public_key"] = key
            send("", page)
    lines = [f"Registered {len(new):,} device(s); {len(rows) - len(new):,} already were."]
    if listed.ignored_columns:
        lines.append(f"Ignored columns: {', '.join(map(repr, listed.ignored_columns))}")
    items = [row | {"name": (name := row["profile"]["name"]), "did": dids[name]} for row in rows]
    data = {"registered": len(new), "ignored_columns": listed.ignored_columns, "items": items}
    answer(as_json, data, "\n".join(lines))
