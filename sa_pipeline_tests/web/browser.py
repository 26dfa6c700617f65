"""What the tests in Chromium share."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

NAMES = (os.environ.get("SA_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
PATIENCE_MS = 90_000

needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH, or SA_CHROMIUM")


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        yield browser
        browser.close()


def label(tab, field):
    return tab.locator(f".label[data-field={field}]")


def let_it_be_seen(tab):
    """The page takes a key that follows a refusal or a new segment at once for a double press."""
    tab.wait_for_timeout(450)
