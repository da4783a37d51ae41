"""What is known of one message's journey, whatever it carried."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Packet:
    """One message as it arrived, repeats included. None means that the sensor does not say."""

    arrived_s: float
    """By the receiver's clock."""
    seq: int | None = None
    """The sender's counter, which rises by one a packet. Without it, losses cannot be seen."""
    seq_bits: int | None = None
    """The counter wraps at 2 to this power."""
    sent_s: float | None = None
    """By the sender's clock, which may be wrong or count uptime. Leave it out if it does not say
    when the packet left, as for a record that was stored and sent later."""
    size_bytes: int | None = None
    """Of the payload."""
    rssi_dbm: float | None = None
    tx_power_dbm: float | None = None
    retries: int | None = None
    """How often the radio had to send it again."""
    delay_s: float | None = None
    """The time under way, where the network itself measures it. It replaces `sent_s`."""
    epoch: int | str | bytes | None = None
    """Anything that changes whenever the counter starts again, such as a count of boots."""
