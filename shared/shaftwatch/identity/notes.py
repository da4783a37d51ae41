"""C2SP signed notes, with Ed25519 signatures and witnesses' cosignatures."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from hashlib import sha256

from shaftwatch.errors import InputError, VerificationError
from shaftwatch.identity.keys import PrivateKey, PublicKey, verify

# The signature types of signed-note and tlog-cosignature.
LOG, WITNESS = b"\x01", b"\x04"
MAX_SIGNATURES = 100
NAME_PATTERN = r"[^\s+\x00-\x1f]+"

_LINE = re.compile(rf"\N{{EM DASH}} ({NAME_PATTERN}) (\S+)")
_TIME_BYTES = 8


@dataclass(frozen=True)
class Verifier:
    """A log's or a witness's public key. As text, it is a verifier key: `name+id+key`."""

    name: str
    kind: bytes
    raw: bytes

    @staticmethod
    def of(name: str, kind: bytes, key: PrivateKey) -> Verifier:
        return Verifier(name, kind, key.public_key().public_bytes_raw())

    @staticmethod
    def parse(text: str, kind: bytes) -> Verifier:
        match = re.fullmatch(rf"({NAME_PATTERN})\+[0-9a-f]{{8}}\+([A-Za-z0-9+/]{{44}})", text)
        found = match and Verifier(match[1], kind, b64decode(match[2])[1:])
        if not found or str(found) != text:
            whose = "a log's" if kind == LOG else "a witness's"
            raise InputError(f"{text[:120]!r} is not {whose} verifier key, as name+1a2b3c4d+key")
        return found

    def __str__(self) -> str:
        return f"{self.name}+{self._id.hex()}+{b64encode(self.kind + self.raw).decode()}"

    @property
    def public(self) -> PublicKey:
        return PublicKey.from_public_bytes(self.raw)

    @property
    def _id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + self.kind + self.raw).digest()[:4]

    def _message(self, text: str, stamp: bytes) -> bytes:
        header = f"cosignature/v1\ntime {int.from_bytes(stamp)}\n" if self.kind == WITNESS else ""
        return (header + text).encode()

    def sign(self, text: str, key: PrivateKey, time_s: int = 0) -> str:
        """The signature line for a note's text. Only a witness's holds the time."""
        stamp = time_s.to_bytes(_TIME_BYTES) if self.kind == WITNESS else b""
        signature = self._id + stamp + key.sign(self._message(text, stamp))
        return f"\N{EM DASH} {self.name} {b64encode(signature).decode()}\n"

    def line_in(self, note: str) -> str | None:
        """This key's signature line, verified, if the note has one. Other signers are ignored."""
        text, lines = split_note(note)
        start = 4 + _TIME_BYTES * (self.kind == WITNESS)
        for line in lines:
            name, signature = _parse_line(line)
            if (name, signature[:4]) == (self.name, self._id):
                message = self._message(text, signature[4:start])
                verify(self.public, signature[start:], message, f"{name}'s note")
                return f"{line}\n"
        return None


def split_note(note: str) -> tuple[str, list[str]]:
    """The text and the signature lines. Nothing is verified."""
    text, blank, signatures = note.rpartition("\n\n")
    *lines, rest = signatures.split("\n")
    if not blank or rest or re.search("[\x00-\x09\x0b-\x1f\ud800-\udfff]", note):
        raise VerificationError("the text is not a signed note")
    if len(lines) > MAX_SIGNATURES:
        raise VerificationError(f"the note has more than {MAX_SIGNATURES} signatures")
    return f"{text}\n", lines


def _parse_line(line: str) -> tuple[str, bytes]:
    try:
        if match := _LINE.fullmatch(line):
            return match[1], b64decode(match[2], validate=True)
    except ValueError:
        pass
    raise VerificationError("a signature line of the note is malformed")
