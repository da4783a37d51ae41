"""Chromium, as a user of the dashboard has it."""

import re
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

from playwright.sync_api import Page, expect, sync_playwright

from tests.support import require

DESK = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
# It leads to loopback, but a browser takes it for another machine, and so as no secure context.
PLANT_HOST = "plant.test"
_OPTIONS = [
    *("--disable-gpu", "--disable-background-networking", "--disable-component-update"),
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {PLANT_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    program = require(shutil.which("chromium"), "Chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OPTIONS)


def printed_link(stack):
    return re.search(r"http://\S+#sign-in=\S+", stack.log.read_text())[0]


@dataclass
class User:
    """`complaints` are errors in the console, and requests that leave the monitor."""

    page: Page
    origin: str
    complaints: list = field(default_factory=list)
    excused: list = field(default_factory=list)

    def __post_init__(self):
        def logged(message):
            if message.type == "error":
                self.complaints.append(message.text)

        def requested(request):
            if not request.url.removeprefix("blob:").startswith(f"{self.origin}/"):
                self.complaints.append(request.url)

        self.page.on("console", logged)
        self.page.on("pageerror", lambda error: self.complaints.append(error.stack))
        self.page.context.on("request", requested)

    def excuse(self, failure):
        """The browser logs each failed request, also one that a test has brought about."""
        self.excused.append(failure)

    def take_complaints(self):
        left = [text for text in self.complaints if not any(each in text for each in self.excused)]
        self.complaints, self.excused = [], []
        return left

    def sign_in(self, token):
        self.page.goto(self.origin)
        self.field("Token").fill(token)
        self.press("Sign in")
        self.page.locator(".shell").wait_for()
        return self

    def visit(self, address):
        """Open a page, and wait until its data and its charts are there."""
        self.page.goto(f"{self.origin}/#{address}")
        self.settle()

    def settle(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.page.locator(".page:not(:has(.loading, .plot:not([data-view])))").wait_for()

    @property
    def front(self):
        """The dialog if one is open, and otherwise the page."""
        return self.page.locator("dialog[open], body:not(:has(dialog[open]))").last

    def button(self, name):
        return self.front.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).first.click()

    def follow(self, name):
        self.page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()

    def field(self, label):
        named = self.page.get_by_text(label, exact=True)
        return self.front.locator("label", has=named).locator("input, select, textarea")

    def answer(self, opener, submit, **fields):
        """Open a dialog, fill in its fields by their labels, and see it through."""
        self.press(opener)
        dialog = self.page.locator("dialog[open]").element_handle()
        self.fill(**fields)
        self.press(submit)
        dialog.wait_for_element_state("hidden")

    def fill(self, **fields):
        for label, value in fields.items():
            control = self.field(label)
            if control.evaluate("control => control.tagName") == "SELECT":
                control.select_option(value)
            else:
                control.fill(value)

    def download(self, name):
        with self.page.expect_download() as started:
            self.press(name)
        return started.value

    def sees(self, text, where="body"):
        expect(self.page.locator(where).first).to_contain_text(text)
