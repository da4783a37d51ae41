"""A running witness, asked as tlog-witness says that a log asks."""

import signal
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.stack import Stack
from shaftwatch.identity.checkpoint import sign_checkpoint
from shaftwatch.identity.notes import LOG, WITNESS, Verifier
from tests.authority import Authority, Tree

LEDGER = Authority()
LEAVES = [str(n) for n in range(9)]
FORK = ["other", *LEAVES[1:]]


def request(old, leaves, log=LEDGER.log, key=LEDGER.key, proof=None):
    tree = Tree(leaves)
    proof = (tree.consistency(old) if 0 < old <= len(leaves) else []) if proof is None else proof
    lines = "".join(f"{b64encode(node).decode()}\n" for node in proof)
    return f"old {old}\n{lines}\n{sign_checkpoint(tree.head(), log, key)}"


def test_a_witness_cosigns_only_a_known_log_that_grows_and_forgets_nothing(tmp_path):
    with Stack(tmp_path) as stack:
        assert "witness init" in stack.run("serve", "witness").stderr
        witness = Verifier.parse(stack.cli("witness", "init", LEDGER.log)["key"], WITNESS)
        stack.serve("witness")

        def post(body):
            url = f"http://127.0.0.1:{stack.port + 4}/add-checkpoint"
            return httpx.post(url, content=body, trust_env=False)

        assert post(request(0, LEAVES[:3], proof=[bytes(32)])).status_code == 422
        first = request(0, LEAVES[:3])
        assert witness.line_in(first.partition("\n\n")[2] + post(first).text)
        stack.stop("witness", how=signal.SIGKILL)
        stack.serve("witness")
        stale = post(request(0, LEAVES))
        assert (stale.status_code, stale.text) == (409, "3\n")
        assert stale.headers["content-type"] == "text/x.tlog.size"
        stranger = Authority()
        for status, body in [
            (400, b"\xff"),
            (400, request(3, LEAVES).replace("old 3", "old 03")),
            (400, request(3, LEAVES, proof=[bytes(32)] * 64)),
            (400, request(3, LEAVES[:2])),
            (404, request(3, LEAVES, Verifier.of("other.example", LOG, LEDGER.key))),
            (403, request(3, LEAVES, stranger.log, stranger.key)),
            (403, request(3, LEAVES, key=stranger.key)),
            (409, request(3, FORK[:3])),
            (422, request(3, FORK)),
            (413, bytes(70_000)),
            (200, request(3, LEAVES[:3])),
        ]:
            assert post(body).status_code == status, body
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(post, [request(3, LEAVES[:size]) for size in range(4, 10)]))
        assert sorted(answer.status_code for answer in answers) == [200, *[409] * 5]
        assert [path.name for path in stack.data_dir.iterdir()] == ["witness"]
