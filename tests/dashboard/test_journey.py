"""From an empty plant to a repair, as a reliability engineer goes through it."""

import csv
import shlex
import signal

import numpy as np
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from playwright.sync_api import expect

from benchmarks.stack import until
from shaftwatch.identity.documents import FIRST_KEY_ID
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.envelope import Signer
from tests.dashboard.bearing import FAILING, SOUND, WEARING, records, send
from tests.dashboard.browser import printed_link


def test_a_bearing_goes_from_healthy_to_critical_and_after_its_repair_to_learning(
    stack, visitor, tmp_path
):
    user, link, sent = visitor(), printed_link(stack), []
    page, code = user.page, link.partition("#sign-in=")[2]
    page.on("request", lambda request: sent.append(request))
    page.goto(link)
    user.sees("Add your first device")
    assert page.url == f"{user.origin}/#/"
    assert page.evaluate("history.length") == 2
    assert code not in page.evaluate("JSON.stringify(localStorage)")

    user.follow("Register a device")
    user.fill(Name="pump-01", Site="north", Bearing="6205", Support="flexible")
    user.fill(**{"Speed, rpm": "1780", "ISO 10816-3 group": "2"})
    key_file = user.download("Register")
    pem = key_file.path().read_text()
    assert not any(pem.splitlines()[1] in (request.post_data or "") for request in sent)
    assert not any("plotly" in request.url for request in sent)
    command = page.locator("code", has_text="shaftwatch publish").inner_text()
    did = stack.get("/devices/pump-01")["did"]
    signer = Signer(scid_of(did), FIRST_KEY_ID, load_pem_private_key(pem.encode(), None))
    life = list(records([*SOUND, *WEARING, *FAILING]))

    user.follow("Open the device")
    user.sees("Waiting for its first record")
    send(stack, signer, life[: len(SOUND)], hours_ago=len(life))
    user.sees("Healthy", ".verdict h2")
    send(stack, signer, life[len(SOUND) :], hours_ago=len(life) - len(SOUND))
    user.sees("CriticalOuter race", ".verdict h2")
    user.sees("stop it as soon as you safely can")
    user.sees("Forecast, 80% band")
    user.sees("Zone B", ".plot")
    with user.download("Export CSV").path().open(encoding="utf-8-sig") as history:
        assert len(list(csv.DictReader(history))) == len(life)

    user.follow("Fleet")
    user.sees("1 of 1 machine needs attention")
    user.follow("Unacknowledged")
    user.press("Acknowledge")
    user.sees("Acknowledged by administrator", ".trail")

    user.follow("Work order")
    user.fill(**{"What was found": "outer_race", "Note": "Spalled over a third of the race."})
    page.get_by_label("The machine was repaired").check()
    user.press("Close work order")
    user.sees("Closed", ".title")
    user.follow("pump-01")
    user.sees("Learning", ".verdict h2")
    [alarm] = stack.get("/alarms")["items"]
    assert (alarm["severity"], alarm["state"]) == ("critical", "normal")

    # The line that the page gave works as it stands, with the file that the browser saved.
    key_file.save_as(tmp_path / key_file.suggested_filename)
    np.savetxt(tmp_path / "record.csv", life[0].samples)
    words = shlex.split(command)[1:]
    stack.cli(*(tmp_path / word if (tmp_path / word).exists() else word for word in words))
    user.sees(f"{len(life) + 1} records")
    user.sees("Learning", ".verdict h2")

    token = page.evaluate("JSON.parse(localStorage['shaftwatch.session']).token")
    user.press("Sign out")
    user.sees("You have signed out")
    until(lambda: stack.api.get("/me", headers={"Authorization": f"Bearer {token}"}).is_error)
    # A poll that was under way may have been refused.
    user.excuse("401")


def test_old_data_never_looks_live_while_the_monitor_is_away(stack, admin):
    admin.visit("/edges")
    admin.sees("Live", ".live")
    # Held still, `up` cannot start the monitor again yet.
    stack.processes["up"].send_signal(signal.SIGSTOP)
    try:
        stack.child("monitor").kill()
        admin.sees("The monitor cannot be reached. What you see is from", ".banner")
        admin.sees("Not live", ".live")
        admin.sees("Backlog")
    finally:
        stack.processes["up"].send_signal(signal.SIGCONT)
    expect(admin.page.locator(".banner")).to_have_count(0)
    admin.excuse("net::ERR_")
