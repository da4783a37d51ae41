"""The limits of services are tried in tests/stack/test_faults.py."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.past_limits import CASES


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    paths = [str(Path(__file__).parents[1]), *sys.path]
    done = subprocess.run(
        [sys.executable, "-m", "tests.past_limits"],
        cwd=tmp_path_factory.mktemp("limits"),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        stdout=subprocess.PIPE,
        timeout=120,
        check=True,
    )
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused_by_name_under_a_memory_cap(refusals, name):
    assert CASES[name][1] in refusals[name]
