"""Which sequence numbers each device has used: repeats, gaps, and what can be confirmed."""

import json
from bisect import bisect_right
from dataclasses import dataclass
from hashlib import sha256

from sqlalchemy import Connection, bindparam, func, select

from shaftwatch.messages.frames import Confirmation, Frame
from shaftwatch_services.edge.counters import RefusedError, Tally
from shaftwatch_services.edge.tables import digests, streams

# Far above what a resending publisher's window can leave open. Beyond it, the oldest gap is final.
MAX_GAPS = 256
# Some 25 MB. A frame under a number older than these counts as a duplicate, whatever it holds.
KEPT_DIGESTS = 500_000

_find_stream = select(streams.c.id, streams.c.used).where(
    streams.c.scid == bindparam("scid"), streams.c.epoch == bindparam("epoch")
)
_save_stream = streams.update().where(streams.c.id == bindparam("stream"))
_find_digest = select(digests.c.digest).where(
    digests.c.stream == bindparam("stream"), digests.c.seq == bindparam("seq")
)
_add_digest = digests.insert()
_forget_digests = digests.delete().where(
    digests.c.id <= select(func.max(digests.c.id)).scalar_subquery() - KEPT_DIGESTS
)


@dataclass
class UsedNumbers:
    """Sorted runs [start, end). The first always starts at 0, though it may be empty."""

    runs: list[list[int]]

    def __contains__(self, seq: int) -> bool:
        return seq < self.runs[self._run_before(seq)][1]

    @property
    def unbroken(self) -> int:
        """How many numbers from 0 on have all been used."""
        return self.runs[0][1]

    @property
    def end(self) -> int:
        return self.runs[-1][1]

    def add(self, seq: int) -> int:
        """Use a new number, and return by how much that changes the count of missing ones."""
        missing = max(seq - self.end, -1)
        index = self._run_before(seq)
        if self.runs[index][1] < seq:
            index += 1
            self.runs.insert(index, [seq, seq])
        self.runs[index][1] += 1
        if index + 1 < len(self.runs) and self.runs[index + 1][0] == seq + 1:
            self.runs[index][1] = self.runs.pop(index + 1)[1]
        if len(self.runs) > MAX_GAPS + 1:
            self.runs[0][1] = self.runs.pop(1)[1]
        return missing

    def _run_before(self, seq: int) -> int:
        return bisect_right(self.runs, seq, key=lambda run: run[0]) - 1


class Streams:
    """The streams that one transaction touches."""

    def __init__(self, connection: Connection, tally: Tally) -> None:
        self._connection, self._tally = connection, tally
        self._open: dict[tuple[str, int], tuple[int, UsedNumbers]] = {}
        self._digests: dict[tuple[int, int], bytes] = {}

    def admit(self, scid: str, frame: Frame, payload: bytes) -> bool:
        """Use the frame's number. False means that it is a repeat."""
        stream, used = self._stream(scid, frame.epoch)
        key, digest = (stream, frame.seq), sha256(payload).digest()[:16]
        if frame.seq in used:
            stored = {"stream": stream, "seq": frame.seq}
            first = self._digests.get(key) or self._connection.scalar(_find_digest, stored)
            if first not in (None, digest):
                raise RefusedError("reused_sequence")
            self._tally[scid, "duplicates"] += 1
            return False
        if frame.resends and frame.first_seq > used.unbroken:
            # It will come again. Taken now, it would keep the lost record out of the baseline.
            raise RefusedError("out_of_turn")
        self._tally[scid, "missing"] += used.add(frame.seq)
        self._digests[key] = digest
        return True

    def save(self) -> list[tuple[str, Confirmation]]:
        """Write the streams, and return what can be confirmed once that is committed."""
        if self._digests:
            new = [{"stream": s, "seq": n, "digest": d} for (s, n), d in self._digests.items()]
            self._connection.execute(_add_digest, new)
        if self._open:
            rows = [{"stream": id_, "used": json.dumps(u.runs)} for id_, u in self._open.values()]
            self._connection.execute(_save_stream, rows)
            self._connection.execute(_forget_digests)
        return [
            (scid, Confirmation(epoch=epoch, seq=used.unbroken - 1))
            for (scid, epoch), (_, used) in self._open.items()
            if used.unbroken
        ]

    def _stream(self, scid: str, epoch: int) -> tuple[int, UsedNumbers]:
        if (scid, epoch) not in self._open:
            key = {"scid": scid, "epoch": epoch}
            row = self._connection.execute(_find_stream, key).first()
            if row is None:
                new = streams.insert().returning(streams.c.id, streams.c.used)
                row = self._connection.execute(new, {**key, "used": "[[0, 0]]"}).one()
            self._open[scid, epoch] = row.id, UsedNumbers(json.loads(row.used))
        return self._open[scid, epoch]
