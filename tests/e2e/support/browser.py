"""Drives the console in the system's Chromium."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

from support.programs import PATIENCE_SECONDS

PAGES = ["diagnosis", "thresholds", "versions", "search", "experiments"]
expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "there is no chromium on the PATH; run scripts/install-browser"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


class Tab:
    """A browser with nothing cached or stored. It is also its Playwright page."""

    def __init__(self, browser, address, **options):
        self.address = address
        self.page = browser.new_context(**options).new_page()
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.message))
        self.page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))

    def __getattr__(self, name):
        return getattr(self.page, name)

    def open(self, route):
        """Goes to a place such as "docs/search?record=1", and waits for all of it."""
        self.page.goto(f"http://{self.address}/#/{route}")
        self.settle(route.partition("?")[0] or "/collections")

    def settle(self, place=None):
        shown = f'main[data-place="{place}"]' if place else "main > *"
        # One selector, so that both parts hold at the same moment.
        self.page.locator(f"body:has({shown}):not(:has([aria-busy]))").wait_for()

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).last.click()

    def card(self, title):
        return self.page.locator(".card", has=self.page.locator("h2", has_text=title))

    def forgive(self, status):
        """Chromium logs each refused call. Expects some with this HTTP status, and drops them."""
        refusals = [
            error for error in self.errors if f"responded with a status of {status}" in error
        ]
        assert refusals
        self.errors = [error for error in self.errors if error not in refusals]


def cells(row):
    return [text.strip() for text in row.locator("th, td").all_inner_texts()]


def number(text):
    """The figure that a text starts with."""
    word = text.split()[0].replace("\N{MINUS SIGN}", "-").replace(",", "")
    return float(word[:-1]) / 100 if word.endswith("%") else float(word)
