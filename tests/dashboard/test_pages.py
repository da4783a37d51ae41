"""Every page, in a plant where all that a user can name or write is hostile."""

import json
import re
import time
from dataclasses import replace
from urllib.parse import quote

import pytest
from cryptography.hazmat.primitives import serialization
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.publish import multiple
from playwright.sync_api import expect

from benchmarks.stack import until
from shaftwatch.identity.keys import PrivateKey, to_multikey
from tests.bundles import variant
from tests.dashboard.bearing import FAILING, NAMEPLATE, SOUND, WEARING, records, send
from tests.dashboard.browser import PHONE, PLANT_HOST
from tests.support import send_raw, vibration

# Markup for a browser and for Plotly, a template, and what has a meaning in an address.
HOSTILE = '<img src=x><a href="x"><s>%{y}&amp;\'#?%41'
NAME = HOSTILE.ljust(64, "W")
DEVICE = f"/devices/{quote(NAME, safe='')}"
MARKUP = "img[src=x], a[href=x], s, .plot a"


def send_summaries(stack, name, signal, temperatures):
    """As a sensor does that cannot sign, one a minute."""
    signals = {signal: {"path": "value", "unit": "°C"}}
    mapping = {"topic": "plant/{id}", "time": "at", "time_unit": "s", "signals": signals}
    body = {"profile": {"name": name}, "mapping": mapping | {"seq": "n", "seq_bits": 16}}
    access = stack.api.post("/sensors", json=body).raise_for_status().json()
    start_s = time.time() - 60 * len(temperatures)
    payloads = (
        json.dumps({"n": n, "at": start_s + 60 * n, "value": value + n % 3})
        for n, value in enumerate(temperatures)
    )
    messages = [(access["topics"][0], payload, 1, False) for payload in payloads]
    login = {field: access[field] for field in ("username", "password")}
    multiple(messages, "127.0.0.1", access["port"], auth=login)
    stack.health(name, len(messages))


@pytest.fixture(scope="module")
def plant(stack, mosquitto):
    """The addresses of all pages."""
    labels = tuple(f"{HOSTILE}{n}" for n, _ in enumerate(variant().manifest.labels))
    for fields in ({"labels": labels, "healthy_labels": ()}, {}):
        stack.api.post("/models/fans", content=variant(**fields).to_bytes()).raise_for_status()
    place = {"site": NAME, "line": NAME, "model": "fans"}
    _, signer = stack.register(NAME, **place, **NAMEPLATE)
    life = [replace(each, channels=(NAME,)) for each in records([*SOUND, *WEARING, *FAILING])]
    send(stack, signer, life, hours_ago=len(life))
    send_raw(stack, signer.scid, [b"no frame"])
    _, odd = stack.register("odd unit")
    send(stack, odd, [replace(vibration(), unit="<b>%{y}")] * 2, hours_ago=2)
    send_summaries(stack, "gauge", HOSTILE, [50] * 40 + [95] * 8)
    stack.health(quote(NAME, safe=""), len(life))
    for device in (DEVICE, "/devices/odd unit"):
        until(lambda device=device: stack.get(f"{device}/waveforms")["items"])
    [alarm] = stack.get("/alarms", device=NAME)["items"]
    return [
        *("/", "/alarms", f"/alarms/{alarm['id']}", "/work-orders", f"/work-orders/{alarm['id']}"),
        *(DEVICE + tab for tab in ("", "/signals", "/work", "/identity", "/profile")),
        "/devices/gauge",
        *("/advisories?show=all", "/models", "/models/fans", "/edges", "/analyse", "/register"),
        *(f"/settings/{tab}" for tab in ("", "policy", "notifiers", "tokens", "audit")),
    ]


def token_for(stack, name, role):
    return stack.api.post("/tokens", json={"name": name, "role": role}).json()["token"]


def test_a_viewer_reads_every_page_and_is_offered_no_change(stack, plant, visitor):
    viewer, offered = visitor().sign_in(token_for(stack, "guest", "viewer")), set()
    for address in plant:
        viewer.visit(address)
        expect(viewer.page.locator(".problem")).to_have_count(0)
        offered |= set(viewer.page.locator("main button.button:enabled").all_inner_texts())
        if address != "/analyse":
            expect(viewer.page.locator("main [name]:enabled")).to_have_count(0)
    downloads = {"Export CSV", "Samples", "Receipt", "did.jsonl", "Card", "Bundle"}
    assert offered == {"", "Analyse", "Print", *downloads}
    assert viewer.page.locator(".tabs a").all_inner_texts() == ["Display", "Alarm policy", "Audit"]

    stack.api.delete("/tokens/guest").raise_for_status()
    viewer.sees("Your session has ended")
    viewer.excuse("401")


def test_an_operator_hands_the_work_on_and_what_they_write_stays_text(stack, plant, admin, visitor):
    admin.visit("/settings/tokens")
    admin.answer("Create a token", "Create", Name=NAME, Role="operator")
    operator = visitor().sign_in(admin.page.locator("dialog code").inner_text())
    operator.sees(NAME, ".user")

    operator.visit(plant[2])
    operator.answer("Shelve…", "Shelve", Note=f"shelf {HOSTILE}")
    operator.sees("Shelved", ".title")
    operator.press("Unshelve")
    operator.sees("Unacknowledged", ".title")
    operator.fill(Note=f"note {HOSTILE}")
    operator.press("Add note")
    for text in (f"shelf {HOSTILE}", f"note {HOSTILE}", f"by {NAME}"):
        operator.sees(text, ".trail")

    operator.visit(f"{DEVICE}/work")
    reason = {"Action": "slow_down", "Value": "55", "Reason": f"why {HOSTILE}"}
    operator.answer("Propose…", "Propose", **reason)
    operator.answer("Approve…", "Approve and send", **{"Value, %": "60"})
    [advisory] = until(lambda: stack.get("/advisories", state="sent")["items"])
    assert (advisory["value"], advisory["decided_by"]) == (60, NAME)
    operator.sees(f"why {HOSTILE}")
    operator.press("Withdraw")
    until(lambda: not stack.get("/advisories", state="sent")["items"])
    operator.answer("Propose…", "Propose", Action="inspect", Reason="listen to it")
    operator.press("Reject")
    until(lambda: stack.get("/advisories", state="rejected")["items"])
    operator.answer("Take out of service…", "Take out of service", Note=HOSTILE)
    operator.sees("Out of service", ".title")
    operator.press("Return to service")
    expect(operator.button("Take out of service…")).to_be_visible()

    operator.visit(plant[4])
    operator.answer("Assign…", "Assign", To=f"crew {HOSTILE}")
    operator.sees(f"crew {HOSTILE}", ".facts")
    operator.fill(**{"What was found": "own", "Your own label": f"found {HOSTILE}"})
    operator.press("Close work order")
    operator.sees(f"found {HOSTILE}", ".facts")
    operator.answer(
        "Correct…", "Save", **{"What was found": "own", "Your own label": f"or {HOSTILE}"}
    )
    operator.sees(f"or {HOSTILE}", ".facts")

    operator.visit(f"{DEVICE}/profile")
    expect(operator.field("Name")).to_be_disabled()
    expect(operator.page.locator(MARKUP)).to_have_count(0)


def test_an_administrator_sets_notifiers_and_the_policy(stack, plant, admin):
    admin.visit("/settings/notifiers")
    address = f"http://127.0.0.1:{stack.port}/healthz"
    admin.answer("Add a notifier", "Add", Name=NAME, Kind="webhook", Address=address)
    admin.sees("whsec_", "dialog")
    admin.press("Done")
    admin.sees(NAME, "tbody")

    admin.visit("/settings/policy")
    admin.fill(**{"After records": "4"})
    admin.press("Save policy")
    admin.sees("The policy is saved")
    assert stack.get("/alarm-policy")["delay_records"] == 4


def test_every_page_fits_a_phone_and_shows_no_text_as_markup(stack, plant, visitor):
    user = visitor(PHONE | {"color_scheme": "dark"}).sign_in(stack.secret("monitor/admin.token"))
    named = 0
    for address in plant:
        user.visit(address)
        for frame in user.page.frames:
            expect(frame.locator(MARKUP)).to_have_count(0)
        expect(user.page.locator("h1")).to_have_count(1)
        widths = user.page.evaluate(
            "[document.documentElement, ...document.querySelectorAll('.table')]"
            ".map(each => each.scrollWidth)"
        )
        assert max(widths) <= PHONE["viewport"]["width"], address
        named += HOSTILE in user.page.locator("main").inner_text()
    assert named >= 14


def test_a_unit_stays_text_in_a_chart(plant, admin):
    admin.visit("/devices/odd unit/signals")
    plot = admin.page.get_by_role("figure", name="Waveform").locator(".plot")
    plot.hover()
    expect(plot.locator(".hoverlayer")).to_contain_text("<b>%{y}")


def test_the_envelope_marks_the_fault_in_hz_cpm_and_orders(plant, admin):
    admin.visit(f"{DEVICE}/signals")
    plot = admin.page.get_by_role("figure", name="Envelope spectrum").locator(".plot")
    # A 6205's outer race is struck 3.5848 times a turn, less the slip.
    for axis, per_order in {"CPM": 1780, "Orders": 1, "Hz": 1780 / 60}.items():
        admin.press(axis)
        expect(plot.locator(".xtitle")).to_have_text(axis, ignore_case=True)
        cursor = plot.evaluate("plot => plot.layout.annotations.find(a => a.text == 'BPFO').x")
        highest = re.search(r"at ([\d.,]+)", plot.get_attribute("aria-label"))[1]
        assert cursor == pytest.approx(3.5848 * per_order, rel=0.02)
        harmonic = float(highest.replace(",", "")) / cursor
        assert harmonic == pytest.approx(round(harmonic), rel=0.02)


def test_a_sensor_of_summaries_shows_its_readings_and_who_vouches_for_them(plant, admin):
    admin.visit("/devices/gauge")
    admin.sees(f"{HOSTILE}97.0 °C", "[aria-label=Readings]")
    admin.sees("Anomaly score")
    admin.sees("Packet error rate0.0%")
    admin.follow("Identity")
    admin.sees("The edge, for a sensor that cannot sign")


def test_imperial_units_convert_the_velocity(stack, plant, admin):
    admin.visit(DEVICE)
    admin.press("Imperial")
    admin.sees(f"{stack.get(DEVICE)['velocity_rms_mm_s'] / 25.4:.2g}", ".metrics")
    admin.sees("in/s RMS", ".chart")
    admin.press("Metric")
    admin.sees("mm/s RMS", ".chart")


def test_an_update_keeps_the_zoom_the_focus_and_what_is_being_typed(stack, plant, admin):
    _, signer = stack.register("fan", **NAMEPLATE)
    send(stack, signer, records([0] * 3), hours_ago=5)
    stack.health("fan", 3)
    until(lambda: stack.get("/devices/fan/waveforms")["items"])
    admin.visit("/devices/fan/signals")
    plot = admin.page.get_by_role("figure", name="Velocity spectrum").locator(".plot")
    whole = plot.get_attribute("data-view")
    box, mouse = plot.bounding_box(), admin.page.mouse
    mouse.move(box["x"] + 100, box["y"] + 90)
    mouse.down()
    mouse.move(box["x"] + 250, box["y"] + 90, steps=3)
    mouse.up()
    expect(plot).not_to_have_attribute("data-view", whole)
    zoomed, before = plot.get_attribute("data-view"), plot.evaluate("plot => plot.data[0].y[40]")
    admin.press("Ask for a waveform")
    admin.sees("Asked.")
    until(
        lambda: (
            send(stack, signer, [vibration()], 0)
            or stack.get("/devices/fan/waveforms")["items"][0]["reason"] == "request"
        )
    )
    until(lambda: plot.evaluate("plot => plot.data[0].y[40]") != before)
    assert plot.get_attribute("data-view") == zoomed
    plot.press("0")
    expect(plot).to_have_attribute("data-view", whole)

    admin.visit("/devices/fan/profile")
    admin.field("Line").fill("cool")
    stack.api.patch("/devices/fan", json={"site": "south"}).raise_for_status()
    admin.sees("south · default", ".head")
    admin.page.keyboard.type("ing\n")
    admin.sees("south · cooling", ".head")


def test_the_fleet_is_worst_first_and_can_be_searched_and_filtered(stack, plant, admin):
    mills = [f"mill {n:03}" for n in range(102)]
    items = [
        {
            "public_key": to_multikey(PrivateKey.generate().public_key()),
            "profile": {"name": name, "site": "quarry"},
        }
        for name in mills
    ]
    stack.api.post("/registrations", json={"items": items}).raise_for_status()
    names = admin.page.locator("tbody .name")
    admin.visit("/")
    expect(names.first).to_have_text(NAME)
    admin.page.get_by_label("Site", exact=True).select_option("quarry")
    expect(names).to_have_text(mills[:100])
    admin.follow("Next page")
    expect(names).to_have_text(mills[100:])
    admin.page.get_by_label("Search machines").press_sequentially("LL 042")
    expect(names).to_have_text(["mill 042"])
    admin.follow("Clear filters")
    admin.press("Critical 1")
    expect(names).to_have_text([NAME])


def test_a_model_is_compared_promoted_rolled_back_and_assigned(stack, plant, admin):
    def current():
        return stack.get("/models/fans")["version"]

    def compared():
        send(stack, signer, [vibration()], hours_ago=0)
        return stack.get("/models/fans/comparison")["disagreements"]

    _, signer = stack.register("blower", model="fans")
    until(compared)
    admin.visit("/models/fans")
    admin.sees(f"Compared{stack.get('/models/fans/comparison')['compared']}")
    admin.sees(HOSTILE, "[aria-label=Disagreements]")
    expect(admin.page.frame_locator("iframe").locator("body")).to_contain_text("How it was made")
    admin.answer("Promote…", "Promote")
    assert current() == 2
    admin.answer("Roll back…", "Roll back")
    assert current() == 1
    admin.answer("Assign…", "Assign", **{"One device": "odd unit"})
    assert stack.get("/devices/odd unit")["profile"]["model"] == "fans"


def test_the_edges_page_counts_refused_frames_by_reason(plant, admin):
    admin.visit("/edges")
    admin.sees("Malformed1It could not be read.")


def test_the_receipt_that_the_page_saves_verifies_offline(stack, plant, admin):
    admin.visit(f"{DEVICE}/identity")
    receipt = admin.download("Receipt")
    assert re.fullmatch(r"[\w.-]+", receipt.suggested_filename)
    verified = stack.cli("verify", receipt.path(), "--key", stack.get("/ledger")["key"])
    assert verified["status"] == "critical"


def test_a_dropped_file_is_diagnosed_and_a_missing_rate_is_named(admin):
    text = "\n".join([f"{NAME[:10]} [g]", *map(str, vibration("inner_race").samples[:, 0])])
    admin.visit("/analyse")
    dropped = admin.page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        ["<img src=x>.csv", text],
    )
    admin.page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    admin.sees("rate", ".problem")
    admin.excuse("422")
    admin.fill(**{"Sample rate, Hz": "25600", "Speed, rpm": "1780", "Bearing": "6205"})
    admin.press("Analyse")
    admin.sees("Inner race", ".verdict h2")
    admin.sees("BPFI, diagnosed")
    admin.sees("<img src=x>.csv", ".result")
    admin.settle()
    expect(admin.page.locator(MARKUP)).to_have_count(0)


def test_without_a_secure_context_a_public_key_is_pasted_and_a_private_one_is_not_sent(
    stack, visitor
):
    user, key, bodies = visitor(host=PLANT_HOST), PrivateKey.generate(), []
    user.sign_in(stack.secret("monitor/admin.token")).visit("/register")
    user.page.on("request", lambda request: request.post_data and bodies.append(request.post_data))
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    user.sees("the browser cannot make a key")
    user.fill(**{"Name": "pump $(reboot)", "Public key": (private + public).decode()})
    user.press("Register")
    user.sees("That is a private key, and it was not sent", ".problem")
    assert bodies == []
    user.fill(**{"Public key": public.decode()})
    user.press("Register")
    user.sees("pump $(reboot) is registered")
    user.sees(f"shaftwatch publish {stack.get('/devices/pump $(reboot)')['did']} record.csv")


def test_a_wrong_link_or_token_says_so(visitor):
    user = visitor()
    user.page.goto(f"{user.origin}/#sign-in=wrong")
    user.sees("That link has expired")
    assert "wrong" not in user.page.url
    user.fill(Token="“quoted”")
    user.press("Sign in")
    user.sees("That token is wrong", ".problem")
    user.excuse("401")


def test_a_hidden_page_asks_for_nothing_and_says_so_until_it_has_caught_up(stack, visitor):
    user, asked = visitor(), []
    user.page.clock.install()
    user.sign_in(stack.secret("monitor/admin.token")).visit("/alarms")
    user.page.evaluate("Object.defineProperty(document, 'hidden', { value: true, writable: true })")
    user.page.wait_for_load_state("networkidle")
    user.page.route("**/api/**", lambda route: asked.append(route))
    user.page.clock.run_for(60_000)
    assert asked == []
    user.page.evaluate(
        "document.hidden = false; document.dispatchEvent(new Event('visibilitychange'))"
    )
    user.sees("Catching up", ".banner")
    user.page.unroute("**/api/**")
    expect(user.page.locator(".banner")).to_have_count(0)


ROWS = st.lists(st.tuples(st.integers(0, 5), st.text(min_size=1)), max_size=8)


@given(before=ROWS, after=ROWS)
def test_an_update_gives_the_new_rows_and_keeps_the_elements_of_old_ones(
    admins_window, before, after
):
    shown = admins_window.page.evaluate(
        """async ([before, after]) => {
            const { h, patch } = await import("./dashboard/any/core/dom.js");
            const list = document.createElement("ul");
            const draw = (rows) => patch(list, rows.map(([key, text]) => h("li", { key }, text)));
            draw(before);
            const old = [...list.children];
            draw(after);
            return [...list.children].map((row) => [row.textContent, old.indexOf(row)]);
        }""",
        [[list(row) for row in rows] for rows in (before, after)],
    )
    old_keys, new_keys = [key for key, _ in before], [key for key, _ in after]
    assert [text for text, _ in shown] == [text for _, text in after]
    for key in set(old_keys) & set(new_keys):
        assert shown[new_keys.index(key)][1] == old_keys.index(key)


def test_an_administrator_undoes_settings_starts_a_life_and_moves_a_line(stack, plant, admin):
    hook = {"name": "spare", "kind": "webhook", "url": f"http://127.0.0.1:{stack.port}/healthz"}
    stack.api.post("/notifiers", json=hook | {"site": "none"}).raise_for_status()
    token_for(stack, "spare", "viewer")
    for listed, action in (("notifiers", "Remove"), ("tokens", "Revoke")):
        admin.visit(f"/settings/{listed}")
        row = admin.page.locator("tr", has_text="spare")
        row.get_by_role("button", name=f"{action}…").click()
        admin.press(action)
        expect(row.get_by_role("button")).to_have_count(0)

    admin.visit("/devices/odd unit/profile")
    admin.answer("Learn a new baseline…", "Start afresh")
    assert stack.get("/devices/odd unit")["profile"]["relearn_at"]

    key = to_multikey(PrivateKey.generate().public_key())
    stack.api.post("/edges", json={"name": "second", "public_key": key}).raise_for_status()
    admin.visit("/edges")
    admin.answer("Move…", "Move", **{"To the edge": "second"})
    assert stack.get("/edges")["items"][1]["assigned"] == [{"site": NAME, "line": NAME}]
