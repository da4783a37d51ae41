"""Runs `shaftwatch dataset` as a user does."""

import json
import subprocess
import sys


def run(*arguments):
    command = [sys.executable, "-m", "shaftwatch_services", "dataset", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def run_json(*arguments):
    done = run(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
