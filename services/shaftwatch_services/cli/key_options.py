"""Options of the commands that make and change keys."""

from pathlib import Path
from typing import Annotated

from typer import Option

PublicKey = Annotated[str | None, Option(help="The Multikey of a device that made its own key.")]
PreRotate = Annotated[
    bool,
    Option("--pre-rotate", help="Make the next update key here now, and promise it in the log."),
]
KeepPreRotating = Annotated[
    bool | None,
    Option(
        "--pre-rotate/--no-pre-rotate",
        help="Make the next update key here now, and promise it in the log. Default: as before.",
    ),
]
LastEpoch = Annotated[int | None, Option(metavar="N", help="The old key's last epoch.")]
LastSeq = Annotated[int | None, Option(metavar="N", help="Its last sequence number in that epoch.")]
UpdateKey = Annotated[
    Path | None, Option(metavar="FILE", help="The owner's update key, if it is kept elsewhere.")
]
