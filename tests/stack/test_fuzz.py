"""A short run of benchmarks/fuzz.py."""

from benchmarks.fuzz import fuzz
from benchmarks.stack import Stack


def test_no_made_up_request_gets_a_server_error(tmp_path):
    with Stack(tmp_path) as stack:
        assert not any(fuzz(stack.up(), examples=2, phases="fuzzing")), stack.log.read_text()
