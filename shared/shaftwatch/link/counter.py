"""Follows a sender's counter through losses, repeats, late packets, wraps and restarts."""

from dataclasses import dataclass

from shaftwatch.link.packets import Packet

# How far behind the newest number a late or repeated packet is still recognised.
WINDOW = 64
# Radios and brokers repeat within this. An old number after a longer standstill is a restart.
REPEAT_WITHIN_S = 60.0
# A jump is a loss if the sender could have sent that many at this multiple of its usual pace,
PACE_MARGIN = 4
# plus this many, for part of a burst.
BURST = 32
# The pace is a mean over about so many packets.
_PACE_MEMORY = 0.98
_SEEN_MASK = (1 << WINDOW) - 1


@dataclass(slots=True)
class Counter:
    """Bit n of `seen` is the number n before `newest`. `stray` may be a restart's first number.

    `span` is how far `newest` is past the first number that was heard, up to the window.
    """

    epoch: str | None = None
    newest: int | None = None
    newest_s: float = 0.0
    seen: int = 0
    stray: int | None = None
    paced_s: float = 0.0
    paced: float = 0.0
    span: int = WINDOW

    def count(self, packet: Packet) -> int | None:
        """By how much the packet moves the count on: 0 for a late one, and None for a repeat."""
        if packet.seq is None:
            return 1
        seq, now_s = packet.seq, packet.arrived_s
        epoch = None if packet.epoch is None else str(packet.epoch)
        if self.newest is None or epoch != self.epoch:
            self.epoch = epoch
            return self._start(seq, now_s)
        modulus = 1 << (packet.seq_bits or 64)
        ahead, behind = (seq - self.newest) % modulus, (self.newest - seq) % modulus
        waited_s, told = max(now_s - self.newest_s, 0.0), epoch is not None
        if not ahead:
            return None
        if ahead == 1 or (told and ahead < behind):
            return self._advance(seq, now_s, ahead, waited_s)
        # Counters start at 0 or 1, so a leap to there gets no benefit of the doubt.
        afresh = seq <= 1 and not told
        if behind < min(WINDOW, modulus // 4) and (told or waited_s < REPEAT_WITHIN_S):
            if not self.seen >> behind & 1:
                self.seen |= 1 << behind
                return 0
            if not (afresh and behind > PACE_MARGIN) and self.stray is None:
                return None
        elif told:
            return None
        elif ahead <= self._could_send(waited_s) + (PACE_MARGIN if afresh else BURST):
            return self._advance(seq, now_s, ahead, waited_s)
        return self._strayed(seq, now_s, modulus)

    def skipped(self, packet: Packet) -> bool:
        """Whether a late packet was missed, and is not from before the first that was heard."""
        return ((self.newest or 0) - (packet.seq or 0)) % (1 << (packet.seq_bits or 64)) < self.span

    def _could_send(self, waited_s: float) -> float:
        return PACE_MARGIN * waited_s * self.paced / self.paced_s if self.paced_s else 0.0

    def _advance(self, seq: int, now_s: float, ahead: int, waited_s: float) -> int:
        self.seen = (self.seen << min(ahead, WINDOW) | 1) & _SEEN_MASK
        self.newest, self.newest_s, self.stray = seq, now_s, None
        self.span = min(self.span + ahead, WINDOW)
        self.paced_s = self.paced_s * _PACE_MEMORY + waited_s
        self.paced = self.paced * _PACE_MEMORY + ahead
        return ahead

    def _strayed(self, seq: int, now_s: float, modulus: int) -> int | None:
        """One odd number costs nothing. A second that follows it shows a restart."""
        ahead = None if self.stray is None else (seq - self.stray) % modulus
        if ahead == 0:
            return None
        if ahead is not None and ahead <= BURST:
            self._start(seq, now_s)
            self.seen, self.span = self.seen | 1 << ahead, ahead
            return ahead
        self.stray = seq
        return 1

    def _start(self, seq: int, now_s: float) -> int:
        self.newest, self.newest_s, self.seen, self.stray = seq, now_s, 1, None
        self.span = 0
        return 1
