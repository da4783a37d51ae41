"""Which witnesses count, and how many of them must vouch for the ledger."""

from collections.abc import Iterable
from dataclasses import dataclass

from shaftwatch.errors import VerificationError
from shaftwatch.identity.notes import Verifier


@dataclass(frozen=True)
class Quorum:
    witnesses: tuple[Verifier, ...] = ()
    needed: int = 0

    @staticmethod
    def of(witnesses: Iterable[Verifier], needed: int | None = None) -> Quorum:
        """By default a majority, so that no two quorums can vouch for different ledgers.

        A key counts once, under however many names it is listed.
        """
        distinct = tuple({witness.raw: witness for witness in witnesses}.values())
        majority = len(distinct) // 2 + bool(distinct)
        return Quorum(distinct, majority if needed is None else needed)

    def cosigners(self, note: str) -> list[Verifier]:
        return [witness for witness in self.witnesses if witness.line_in(note)]

    def require(self, note: str) -> list[str]:
        """The names of a checkpoint's cosigners, if they are enough."""
        names = [witness.name for witness in self.cosigners(note)]
        if len(names) < self.needed:
            raise VerificationError(
                f"the checkpoint has {len(names)} of the {self.needed} cosignatures that it needs"
            )
        return names
