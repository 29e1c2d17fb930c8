"""`editcl demo` in a browser. As a script, it takes the manual's picture with the bundled model: `browsing.py FILE`."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright
from ports import free_port

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
COMMAND = ["-c", "from editcl_hf.cli import main; main()"]
PICTURED = (
    "The committee, which had already met several times during the spring, finally decided on Tuesday to postpone the"
    " vote. It is important to note that a large number of residents were very unhappy with the original proposal."
    " In order to address their concerns, the council will subsequently hold a public meeting at the town hall."
)


@contextmanager
def open_page(command, *options):
    """The page of a new server. `page.outside` lists the requests for other hosts, none of which is sent."""
    port = free_port()
    command = [sys.executable, *command, "demo", "--port", str(port), *options]
    # The page must stay on loopback whatever Gradio's own settings say.
    environment = os.environ | {"GRADIO_SERVER_NAME": "127.0.0.2"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = []
            for line in server.stderr:
                said.append(line)
                if "Open" in line:
                    break
            assert f"http://127.0.0.1:{port}" in "".join(said), "".join(said)
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
                page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
                page.outside = []

                def refuse(route):
                    page.outside.append(route.request.url)
                    route.abort()

                page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", refuse)
                page.set_default_timeout(120_000)
                expect.set_options(timeout=60_000)
                page.goto(f"http://127.0.0.1:{port}")
                yield page
        finally:
            server.kill()


def choose(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()
    expect(page.get_by_role("option")).to_have_count(0)  # A menu fades out, and the next has options of the same name.


def edit(page, text, protect="", limit=""):
    page.get_by_label("Text").fill(text)
    page.get_by_label("Protect").fill(protect)
    page.get_by_label("Limit").fill(limit)
    page.get_by_role("button", name="Edit", exact=True).click()


def take_picture(page, file):
    page.set_viewport_size({"width": 1280, "height": 790})
    edit(page, PICTURED, "town hall", "40")
    expect(page.locator("#edits")).to_contain_text("town hall")
    expect(page.get_by_label("Drop sentences")).to_be_enabled()
    page.mouse.move(0, 0)
    page.screenshot(path=file, animations="disabled")


if __name__ == "__main__":
    with open_page(COMMAND) as opened:
        take_picture(opened, sys.argv[1])
