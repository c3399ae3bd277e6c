"""The programs and browsers that the site's tests need, and what happens without them."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def program(request):
    """Find the first of some programs on PATH, or skip the test."""

    def find(*names):
        if path := next(filter(None, map(shutil.which, names)), None):
            return path
        stop = pytest.fail if request.config.getoption("--require-site") else pytest.skip
        stop(f"{names[0]} is not on PATH")

    return find


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="module")
def chromium(program, playwright):
    path = program("chromium", "google-chrome", "chromium-browser")
    return playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture(scope="module")
def firefox(program, playwright):
    """The system's own Firefox. Playwright's usual one is a patched build, which it would download."""
    return playwright.firefox.launch(channel="moz-firefox", executable_path=program("firefox-esr", "firefox"))
