"""Notices, to servers on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from benchmarks.stack import Stack, until
from shaftwatch_services.monitor.notifications import messages
from shaftwatch_services.monitor.notifications.queue import Notice
from tests.monitor.plant import Machine, Plant


@contextmanager
def listener():
    """It answers with its `status`, and keeps each request as (status, headers, body)."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = self.rfile.read(int(self.headers["content-length"])), server.status
            server.got.append((status, dict(self.headers), body))
            self.send_response(status)
            self.send_header("location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.got, server.place = 200, [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def taken(server):
    return [json.loads(body) for status, _, body in server.got if status == 200]


def test_a_webhook_is_signed_and_tried_again_in_order_across_a_crash(tmp_path):
    with Stack(tmp_path) as stack, listener() as server:
        plant, server.status = Plant(stack.serve("registry", "monitor"), ""), 307
        url = f"http://{server.place}/hook?key=hidden"
        secret = plant.act("/notifiers", name="cmms", kind="webhook", url=url)["secret"]
        Machine(plant, "pump").reads("warning warning critical")
        listed = until(lambda: (n := stack.get("/notifiers")["items"][0])["problem"] and n)
        assert (listed["waiting"], listed["problem"]) == (2, "it answered 307")
        stack.processes["monitor"].kill()
        stack.stop("monitor")
        server.status = 200
        stack.serve("monitor")
        until(lambda: not stack.get("/notifiers")["items"][0]["waiting"])
        assert [notice["type"] for notice in taken(server)] == ["alarm.raised", "alarm.escalated"]
        notices = [Webhook(secret).verify(body, headers) for _, headers, body in server.got]
        assert len({notice["id"] for notice in notices}) == 2
        for text in (stack.api.get("/notifiers").text, stack.log.read_text()):
            assert "hidden" not in text
            assert secret not in text


def test_apprise_gets_one_message_for_what_has_gathered_with_names_as_text(plant):
    with listener() as server:
        url, chosen = f"json://{server.place}/?format=html", {"site": "chat", "kind": "apprise"}
        added = plant.act("/notifiers", name="chat", url=url, min_severity="critical", **chosen)
        names = {"<!channel> @all &": "chat", "second": "chat", "elsewhere": "other"}
        machines = [Machine(plant, name, site=site) for name, site in names.items()]
        mild = Machine(plant, "mild", site="chat").results("warning warning")
        plant.deliver(*mild, *(each.results("critical", fault="ball")[0] for each in machines))
        [message] = until(lambda: taken(server))
        assert message["title"].replace("&nbsp;", " ").endswith("critical, ball, and 1 more")
        assert (message["type"], "second" in message["message"]) == ("failure", True)
        for absent in ("<!", "@", "elsewhere", "mild", " &:"):
            assert absent not in message["message"]
        plant.stack.api.delete(f"/notifiers/{added['id']}").raise_for_status()


def test_a_digest_fits_the_limit_of_its_service():
    notices = [Notice.make("test", 0, "x" * 900, None)] * 20
    with listener() as server:
        count = messages.send(f"mmost://{server.place}/token", notices, None)
    assert 1 < count < 20
    assert count * 900 < len(taken(server)[0]["text"]) <= 4000


def test_an_alarm_that_chatters_or_is_shelved_floods_nobody(plant):
    with listener() as server:
        url = f"http://{server.place}"
        added = plant.act("/notifiers", name="calm", kind="webhook", url=url, site="calm")
        machine, cycle = Machine(plant, "chatter", site="calm"), "critical warning" + " healthy" * 3
        [alarm] = machine.reads(" ".join([cycle] * 10))
        plant.act(f"/alarms/{alarm['id']}/acknowledge")
        plant.act(f"/alarms/{alarm['id']}/shelve", duration_s=600)
        machine.reads(cycle)
        plant.act(f"/work-orders/{alarm['id']}/close", finding="nothing_found", repaired=False)
        until(lambda: taken(server) and taken(server)[-1]["type"] == "alarm.closed")
        told = [notice["type"].removeprefix("alarm.") for notice in taken(server)]
        assert told == ["raised", "returned", "reminder", "closed"]
        path = f"/notifiers/{added['id']}"
        assert plant.post(f"{path}/test").status_code == 204
        server.status = 500
        assert plant.post(f"{path}/test").json()["detail"] == "it answered 500"
        plant.stack.api.delete(path).raise_for_status()


@pytest.mark.parametrize(
    ("kind", "url"),
    [("webhook", "file:///hidden"), ("webhook", "http:///hidden"), ("apprise", "nope://hidden")],
)
def test_an_address_that_cannot_work_is_refused_without_repeating_it(plant, kind, url):
    answer = plant.post("/notifiers", name="bad", kind=kind, url=url)
    assert (answer.status_code, "hidden" in answer.text) == (422, False)
