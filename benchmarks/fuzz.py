"""Runs Schemathesis on every service's API, and exits 1 if any request gets a 500.

python -m benchmarks.fuzz [--examples 50] [--phases examples,coverage,fuzzing] [--database-url URL]
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.stack import Stack, until
from shaftwatch.simulation.machine import Machine

# Half the requests name things that exist, so that they get past the 404.
_CONFIG = """
hooks = "hooks.py"

[checks]
enabled = false
not_a_server_error = {{ enabled = true }}

[dictionaries]
devices = {{ values = ["pump", "idle"] }}
ids = {{ values = ["1", "2", "{waveform}"] }}
models = {{ values = ["starter", "starter@1"] }}

[parameters]
"path.device" = {{ dictionary = "devices", probability = 0.8 }}
"path.id" = {{ dictionary = "ids", probability = 0.7 }}
"path.model" = {{ dictionary = "models", probability = 0.5 }}
"""
_HOOKS = """
import schemathesis
schemathesis.serializer.alias("application/zip", "application/octet-stream")
"""


def _run(stack: Stack, port: int, waveform: str, options: list[str]) -> str | None:
    """Schemathesis's report, if it found something."""
    folder = stack.log.parent
    (folder / "schemathesis.toml").write_text(_CONFIG.format(waveform=waveform))
    (folder / "hooks.py").write_text(_HOOKS)
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run"),
        *(f"http://127.0.0.1:{port}/openapi.json", "--seed", "0", "--no-shrink"),
        *("--header", f"Authorization: Bearer {stack.secret('monitor/admin.token')}"),
        *("--suppress-health-check", "all", "--warnings", "off", "--max-redirects", "0"),
        *("--continue-on-failure", *options),
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    print(port - stack.port, *(line for line in done.stdout.splitlines() if "generated" in line))
    return done.stdout + done.stderr if done.returncode else None


def fuzz(stack: Stack, examples: int, phases: str) -> Iterator[str | None]:
    """The stack must be new: with no alarm, nothing is sent to a made-up notifier's address."""
    options = ["--max-examples", str(examples), "--phases", phases]
    notifiers = ["--include-path-regex", "/notifiers", "--exclude-path-regex", "/test$"]
    yield _run(stack, stack.port, "", [*options, *notifiers])
    for notifier in stack.get("/notifiers")["items"]:
        stack.api.delete(f"/notifiers/{notifier['id']}").raise_for_status()

    record = stack.log.with_name("record.npy")
    np.save(record, Machine(7, "outer_race", rpm=1780).record(1).samples)
    stack.register("idle")
    stack.cli("device", "register", "pump", "--rpm", 1780, "--bearing", 6205)
    stack.cli("publish", "pump", *[record] * 3, "--interval", 60, "--rate", 25_600, "--unit", "g")
    waveform = until(lambda: stack.get("/devices/pump/waveforms")["items"])[0]["id"]
    until(lambda: stack.get("/alarms")["items"])
    others = ["--exclude-path-regex", "/notifiers$|/revoke$"]
    yield _run(stack, stack.port, waveform, [*options, *others])
    yield _run(stack, stack.port, waveform, [*options, "--include-path-regex", "/revoke$"])
    for port in (stack.port + 1, stack.port + 2):
        yield _run(stack, port, waveform, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=50)
    parser.add_argument("--phases", default="examples,coverage,fuzzing")
    parser.add_argument("--database-url", default="")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack(Path(folder), database_url=options.database_url) as stack,
    ):
        reports = list(filter(None, fuzz(stack.up(), options.examples, options.phases)))
        print(*reports, stack.log.read_text() if reports else "No server error", sep="\n")
    sys.exit(bool(reports))


if __name__ == "__main__":
    main()
