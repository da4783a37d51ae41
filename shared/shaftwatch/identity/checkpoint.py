"""A tree's signed head, as a C2SP tlog-checkpoint inside a signed note."""

import re
from base64 import b64decode, b64encode

from shaftwatch.errors import VerificationError
from shaftwatch.identity.keys import PrivateKey
from shaftwatch.identity.merkle import Head
from shaftwatch.identity.notes import Verifier, split_note

# Below 2^63, which databases can store.
SIZE_PATTERN = r"0|[1-9][0-9]{0,17}"
HASH_PATTERN = r"[A-Za-z0-9+/]{43}="
_CHECKPOINT = re.compile(rf"(.+)\n({SIZE_PATTERN})\n({HASH_PATTERN})\n(?:.+\n)*")


def sign_checkpoint(head: Head, log: Verifier, key: PrivateKey) -> str:
    text = f"{log.name}\n{head.size}\n{b64encode(head.root).decode()}\n"
    return f"{text}\n{log.sign(text, key)}"


def read_checkpoint(note: str) -> tuple[str, Head]:
    """The origin and the head that a note claims. Nothing is verified."""
    match = _CHECKPOINT.fullmatch(split_note(note)[0])
    if match is None:
        raise VerificationError("the signed note is not a checkpoint")
    return match[1], Head(int(match[2]), b64decode(match[3]))


def verify_checkpoint(note: str, log: Verifier) -> Head:
    origin, head = read_checkpoint(note)
    if not log.line_in(note):
        raise VerificationError("the checkpoint is not signed by the pinned registry key")
    if origin != log.name:
        raise VerificationError("the checkpoint belongs to another ledger")
    return head
