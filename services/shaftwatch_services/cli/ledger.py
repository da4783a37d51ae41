"""Commands that audit the ledger, and that export and check receipts."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import Json, answer

app = Typer(help="Audit and export the ledger.")

Key = Annotated[
    str | None,
    Option(metavar="KEY_OR_FILE", help="The registry's verifier key. Default: your stack's."),
]
Witnesses = Annotated[
    list[str] | None,
    Option("--witness", metavar="KEY_OR_FILE", help="A witness's verifier key. Can be repeated."),
]
Needed = Annotated[
    int | None, Option("--quorum", min=0, help="How many of them must cosign. Default: most.")
]
Registry = Annotated[
    str | None, Option(metavar="URL", help="Ask this registry, with no token, not your stack's.")
]


@app.command("key")
def print_key(as_json: Json = False) -> None:
    """Print the registry's verifier key: all that someone needs to check a receipt or an export."""
    from shaftwatch_services.cli.trust import registry_key

    key = str(registry_key(None, ask_monitor=True))
    answer(as_json, {"key": key}, key)


@app.command()
def status(as_json: Json = False) -> None:
    """Show how far the monitor, each edge and each witness have followed the ledger."""
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.tables import show, table

    connection = Connection()
    state = connection.get("/api/v1/ledger") | {"edges": connection.get("/api/v1/edges")["items"]}
    rows = [
        ["monitor", state["size"], state["problem"]],
        *(["edge", e["ledger_size"], "; ".join(e["problems"]) or None] for e in state["edges"]),
        *(
            [f"witness {w['key'].partition('+')[0]}", w["size"], w["problem"]]
            for w in state["witnesses"]
        ),
    ]
    show(as_json, state, table(["Follower", "Entries", "Problem"], rows))


@app.command()
def export(
    file: Annotated[Path, Argument(metavar="FILE")],
    registry: Registry = None,
    as_json: Json = False,
) -> None:
    """Write the whole ledger and its checkpoint to a file, as the registry serves them."""
    from shaftwatch_services.cli.ledger_copies import download, write_export

    size = write_export(download(registry), file)
    answer(as_json, {"size": size, "file": str(file)}, f"Wrote {size:,} entries to {file}")


@app.command("verify")
def verify_ledger(
    file: Annotated[
        Path | None, Argument(metavar="[EXPORT]", help="Default: the running one.")
    ] = None,
    key: Key = None,
    registry: Registry = None,
    since: Annotated[
        Path | None,
        Option(metavar="FILE", help="An earlier export or checkpoint that it must extend."),
    ] = None,
    witnesses: Witnesses = None,
    quorum: Needed = None,
    as_json: Json = False,
) -> None:
    """Check every entry of the ledger against the signed checkpoint. Names the first bad one."""
    from shaftwatch.ledger.audit import audit
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.ledger_copies import download, read_earlier, read_export
    from shaftwatch_services.cli.trust import quorum_of, registry_key, witnessed_by

    if file and registry:
        raise InputError("give an export or --registry, not both")
    own = not (file or registry)
    log, needed = registry_key(key, ask_monitor=own), quorum_of(witnesses, quorum)
    earlier = read_earlier(since) if since else None
    if own and not since:
        earlier = Connection().get("/api/v1/ledger")["checkpoint"]
    found = audit(read_export(file) if file else download(registry), log, needed, earlier)
    text = (
        f"All {found.size:,} entries of {found.origin} hold: {found.devices:,} device(s), "
        f"{found.revoked:,} of them revoked, and {found.releases:,} model release(s)."
    )
    answer(as_json, found.model_dump(), text + witnessed_by(found.witnesses))


def receipt(
    result: Annotated[
        str,
        Argument(metavar="RESULT_ID_OR_NAME", help="An id from `device history`, or a device."),
    ],
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: standard output.")] = None,
    as_json: Json = False,
) -> None:
    """Export a stored result, or a device's current one, with its proofs."""
    from shaftwatch_services.cli.connection import Connection, segment

    kind = "results" if re.fullmatch("[0-9a-f]{32}", result) else "devices"
    text = Connection().request("GET", f"/api/v1/{kind}/{segment(result)}/receipt").content + b"\n"
    if out is None:
        sys.stdout.buffer.write(text)
    else:
        out.write_bytes(text)
        answer(as_json, {"file": str(out)}, f"Wrote {out}. `shaftwatch verify` checks it.")


def verify(
    file: Annotated[Path, Argument(metavar="RECEIPT")],
    key: Key = None,
    witnesses: Witnesses = None,
    quorum: Needed = None,
    as_json: Json = False,
) -> None:
    """Check a receipt offline, with the registry's public key alone."""
    from shaftwatch.ledger.receipts import read_receipt, verify_receipt
    from shaftwatch_services.cli.summaries import describe_receipt
    from shaftwatch_services.cli.trust import quorum_of, registry_key

    found = verify_receipt(read_receipt(file), registry_key(key), quorum_of(witnesses, quorum))
    data = found.model_dump(mode="json")
    answer(as_json, data, describe_receipt(data))
