"""The machine's Chromium, headless, with none of its own traffic."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH"
    with sync_playwright() as driver, closing(driver.chromium.launch(executable_path=program, args=FLAGS)) as browser:
        yield browser
