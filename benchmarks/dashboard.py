"""The fleet's page in Chromium, with 1,000 simulated devices.

python -m benchmarks.dashboard
"""

import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.stack import Stack, until
from shaftwatch.identity.documents import FIRST_KEY_ID
from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.envelope import Signer
from shaftwatch.mqtt.publisher import Publisher
from shaftwatch.simulation.machine import Machine
from tests.dashboard.browser import DESK, User, chromium
from tests.support import broker_of

DEVICES = 1000
# Enough for a baseline, and then a trend line.
RECORDS = 40
WATCH_S = 30
TRIES = 5


def fill(stack: Stack) -> None:
    keys = [PrivateKey.generate() for _ in range(DEVICES)]
    items = [
        {
            "public_key": to_multikey(key.public_key()),
            "profile": {"name": f"pump-{n:04}", "site": f"site-{n % 5}", "line": f"line-{n % 8}"},
        }
        for n, key in enumerate(keys)
    ]
    registered = stack.api.post("/registrations", json={"items": items}).json()["items"]
    machine = Machine(1, sample_rate_hz=6400)
    with closing(Publisher(broker_of(stack))) as publisher:
        streams = [
            publisher.open(Signer(scid_of(device["did"]), FIRST_KEY_ID, key))
            for device, key in zip(registered, keys, strict=True)
        ]
        for step in range(RECORDS):
            record, time_s = machine.record(0.25), time.time() - 3600 * (RECORDS - step)
            # At the end, a tenth of them get much louder.
            louder = record.samples * (4 if step > RECORDS - 5 else 1)
            for n, stream in enumerate(streams):
                own = record if n % 10 else replace(record, samples=louder)
                stream.add(own, round(time_s * 1e6))
            publisher.flush(600)
    until(lambda: stack.get(f"/devices/pump-{DEVICES - 1:04}")["records"] == RECORDS, 600)


def timed_ms(action: Callable[[int], object]) -> float:
    times = []
    for attempt in range(TRIES):
        started = time.perf_counter()
        action(attempt)
        times.append(1000 * (time.perf_counter() - started))
    return median(times)


def measure(stack: Stack, user: User) -> None:
    page = user.page

    def shown(text: str) -> None:
        check = "text => document.querySelector('tbody')?.textContent.includes(text)"
        page.wait_for_function(check, arg=text)

    def load(_: int) -> None:
        page.reload(wait_until="commit")
        shown("pump-")

    def search(attempt: int) -> None:
        page.get_by_label("Search machines").fill(f"pump-09{attempt}1")
        shown(f"pump-09{attempt}1")

    print(f"Reload, until the rows show: {timed_ms(load):.0f} ms")
    print(f"Search, until the row shows: {timed_ms(search):.0f} ms")
    user.follow("Clear filters")
    shown("pump-0000")

    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent_s() -> tuple[float, float]:
        metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
        return metrics["TaskDuration"], sum(monitor.cpu_times()[:2])

    def while_watching() -> list[float]:
        before = spent_s()
        page.wait_for_timeout(1000 * WATCH_S)
        return [(end - start) / WATCH_S for start, end in zip(before, spent_s(), strict=True)]

    monitor = stack.child("monitor")
    page.evaluate(
        """() => {
            window.long = [];
            new PerformanceObserver(list => long.push(...list.getEntries().map(t => t.duration)))
                .observe({ type: "longtask" });
        }"""
    )
    browser_share, monitor_share = while_watching()
    print(f"Of a core, while it is open: page {browser_share:.1%}, monitor {monitor_share:.1%}")
    print(f"Tasks over 50 ms in {WATCH_S} s: {page.evaluate('long')}")
    page.goto("about:blank")
    print(f"Of a core, with no page open: monitor {while_watching()[1]:.1%}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), stale_after_s=3600) as stack:
        fill(stack.up())
        print({status: count for status, count in stack.get("/fleet")["counts"].items() if count})
        with chromium() as browser:
            user = User(browser.new_page(**DESK), f"http://127.0.0.1:{stack.port}")
            measure(stack, user.sign_in(stack.secret("monitor/admin.token")))


if __name__ == "__main__":
    main()
