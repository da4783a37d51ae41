"""Delegation, to a peer on loopback that serves whatever the test gives it."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import httpx

from benchmarks.stack import Stack
from shaftwatch.identity.webvh import MAX_LOG_BYTES, write_log
from tests.identity.test_webvh import DID, LIFE

PATH = "/base/device/1/did.jsonl"


class Peer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body = self.server.answer
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_a_listed_peers_log_is_verified_here_and_no_other_host_is_asked(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Peer) as peer:
        threading.Thread(target=peer.serve_forever, daemon=True).start()
        listed = f"plant.example=http://127.0.0.1:{peer.server_port}/base"
        with Stack(tmp_path, peers=listed) as stack:
            stack.serve("registry")

            def resolve(did, body=b"", status=200):
                peer.asked, peer.answer = [], (status, body)
                url = f"http://127.0.0.1:{stack.port + 1}/1.0/identifiers/{quote(did, safe='')}"
                answer = httpx.get(url, trust_env=False)
                return answer.status_code, peer.asked, answer.json()["didDocument"]

            good = write_log(LIFE[:2])
            assert resolve(DID, good) == (200, [PATH], LIFE[1]["state"])
            assert resolve("did:web:plant.example:device:1", good)[2]["alsoKnownAs"] == [DID]
            assert resolve(f"{DID}?versionNumber=1", good)[2] == LIFE[0]["state"]
            for expected, body, status in [
                (410, write_log(LIFE), 200),
                (400, good.replace(b'"lastSeq":4', b'"lastSeq":5'), 200),
                (400, b"[" * 100_000, 200),
                (400, b" " * (MAX_LOG_BYTES + 1), 200),
                (404, b"", 404),
                (500, good, 302),
            ]:
                assert resolve(DID, body, status) == (expected, [PATH], None)
            assert resolve(DID + "0", good)[0] == 400
            assert resolve("did:web:plant.example:device:2", good)[0] == 404
            for host in (f"127.0.0.1%3A{peer.server_port}", f"localhost%3A{peer.server_port}"):
                assert resolve(DID.replace("plant.example", host), good) == (404, [], None)
            for path in ("..", "%2E%2E", "a%2F..%2F.."):
                assert resolve(DID.replace("device", path), good) == (400, [], None)
        peer.shutdown()
