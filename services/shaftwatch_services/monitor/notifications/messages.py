"""Notices in words, through Apprise: mail, chat, push and SMS."""

import logging
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from shaftwatch.errors import InputError, UnavailableError
from shaftwatch_services.monitor.alarms.policy import rank
from shaftwatch_services.monitor.notifications.queue import Notice

if TYPE_CHECKING:  # it is slow to import, and many plants use none
    from apprise import Apprise

TIMEOUT_S = 45
# Chat services read @everyone, <!channel> and <url|words> even in plain text, so those
# signs give way to their lookalikes.
_INERT = str.maketrans("@<>", "\uff20\u2039\u203a")
_KINDS = {"sensor": "sensor fault", "silence": "silent", "edge": "offline"}
_ENDED = {"alarm.returned": "back to normal", "alarm.closed": "closed"}


def open_service(url: str) -> Apprise:
    from apprise import Apprise, AppriseAsset

    # Its messages can quote an address, which holds a password.
    logging.getLogger("apprise").disabled = True
    service = Apprise(asset=AppriseAsset(interpret_emojis=False, http_redirects=False))
    if not service.add(url) or len(service) != 1:
        raise InputError("that is not one address that Apprise knows, such as mailtos://...")
    return service


def _headline(notice: Notice) -> str:
    if (alarm := notice.alarm) is None:
        return "Shaftwatch"
    fault = f", {alarm.fault.replace('_', ' ')}" if alarm.fault not in (None, "none") else ""
    what = _ENDED.get(notice.type) or _KINDS.get(alarm.kind) or alarm.severity + fault
    return f"{alarm.name}: {what}"


def _paragraph(notice: Notice, dashboard: str | None) -> str:
    alarm, lines = notice.alarm, [notice.detail]
    if alarm:
        place = f" at {alarm.site}, {alarm.line}" if alarm.site else ""
        lines.insert(0, f"{_headline(notice)} (alarm {alarm.id}{place})")
        lines += [alarm.advice] if alarm.advice and notice.type not in _ENDED else []
        lines += [f"{dashboard.rstrip('/')}/#/alarms/{alarm.id}"] if dashboard else []
    return "\n".join(filter(None, lines))


def _urgency(notice: Notice) -> int:
    return rank(notice.alarm.severity) if notice.alarm and notice.type not in _ENDED else 0


def send(url: str, notices: Sequence[Notice], dashboard: str | None) -> int:
    """Send as many as fit one message of this service, headed by the worst. Returns how many."""
    service = open_service(url)
    # Half, since escaping lengthens it. A service refuses a longer message at every try.
    room = service[0].body_maxlen // 2
    paragraphs = [_paragraph(notice, dashboard) for notice in notices]
    count = max(sum(length <= room for length in accumulate(len(p) + 2 for p in paragraphs)), 1)
    worst = max(notices[:count], key=_urgency)
    more = f", and {count - 1} more" if count > 1 else ""
    sent = service.notify(
        "\n\n".join(paragraphs[:count])[:room].translate(_INERT),
        (_headline(worst) + more).translate(_INERT),
        ("info", "warning", "warning", "failure")[_urgency(worst)],
        body_format="text",
        timeout=TIMEOUT_S,
    )
    if not sent:
        raise UnavailableError("the service did not take the message")
    return count
