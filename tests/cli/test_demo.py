import os
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
import stub_offers
from playwright.sync_api import expect, sync_playwright
from ports import free_port

from editcl_hf.cli.demo import AUTOMATIC, LONGEST_TEXT, show
from editcl_hf.cli.loading import load_editor

MARKUP = "<img src=x onerror=\"document.title='hit'\"> **bold** ${1 + 1} {{value}}"
TEXT = "The very old bridge was subsequently widened, and it carries 900 cars a day."
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def page(scored_folder):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    port = free_port()
    command = [sys.executable, stub_offers.__file__, "demo", "--port", str(port), "--model", scored_folder]
    # The page must stay on loopback whatever Gradio's own settings say.
    environment = os.environ | {"GRADIO_SERVER_NAME": "127.0.0.2"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert f"http://127.0.0.1:{port}" in next((line for line in server.stderr if "Open" in line), "")
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
                page.outside = []

                def guard(route):
                    if urlsplit(route.request.url).hostname == "127.0.0.1":
                        return route.continue_()
                    page.outside.append(route.request.url)
                    route.abort()

                page.route("**/*", guard)
                page.goto(f"http://127.0.0.1:{port}")
                expect.set_options(timeout=60_000)
                yield page
        finally:
            server.kill()


@pytest.fixture
def editor(scored):
    return load_editor(str(scored), "cpu")


def choose(page, label, option):
    page.get_by_label(label).click()
    page.get_by_role("option", name=option, exact=True).click()


def edit(page, text, protect=""):
    page.get_by_label("Text").fill(text)
    page.get_by_label("Protect").fill(protect)
    page.get_by_role("button", name="Edit").click()


def test_markup_stays_text(page):
    edit(page, f"{MARKUP} is, as they often say, a rather odd thing to type.", MARKUP)
    expect(page.locator("#edited")).to_contain_text(MARKUP)
    expect(page.locator("#edits")).to_contain_text(MARKUP)
    assert page.locator("#result img, #result strong").count() == 0 and page.title() == "EditCL"


def test_the_minimum_score_decides_whether_a_length_is_reached(page):
    page.reload()
    edit(page, "The very old cat sat down.")
    expect(page.locator("#edited")).to_have_text("The old cat sat down.")
    assert page.locator("#shortfall").count() == 0
    choose(page, "Length", "70%")
    choose(page, "Minimum score", "0.95")
    edit(page, "The very old cat sat down.")
    expect(page.locator("#shortfall")).to_contain_text("The length that you asked for was not reached")
    choose(page, "Minimum score", "0.4")
    edit(page, "The very old cat sat down.")
    expect(page.locator("#edited")).to_have_text("The cat sat down.")
    assert page.locator("#shortfall").count() == 0


def test_edits_sizes_and_steps_are_shown_and_nothing_leaves_the_machine(page, editor):
    page.reload()
    page.get_by_label("simplify").check()
    choose(page, "Grade", "2")
    edit(page, TEXT, "900 cars")
    wanted = editor(TEXT, mode="simplify", grade=2, protect=["900 cars"])["edited_text"]
    expect(page.locator("#edited")).to_have_text(wanted)
    assert page.locator("#edits del").count() and page.locator("#edits ins").count()
    before, after = (page.locator("#sizes tr").nth(row).locator("td").all_inner_texts() for row in (1, 2))
    assert (before[3], after[3]) == (str(len(TEXT)), str(len(wanted))) and float(after[1]) < float(before[1])
    assert page.locator("#steps td").last.inner_text() == wanted
    assert page.outside == []
    if file := os.environ.get("EDITCL_SCREENSHOT"):
        page.screenshot(path=file, clip={"x": 0, "y": 0, "width": 1280, "height": 680})


def test_a_grade_out_of_reach_is_reported_only_for_a_mode_that_takes_one(editor):
    hard = "Intergovernmental organisations deliberate."
    assert "The grade that you asked for was not reached" in show(editor, hard, "simplify", AUTOMATIC, "2", "")
    assert "not reached" not in show(editor, hard, "compress", AUTOMATIC, "2", "")


@pytest.mark.parametrize(("text", "message"), [(" ", "Type or paste"), ("a" * (LONGEST_TEXT + 1), "at most")], ids="ab")
def test_a_mistake_is_explained(editor, text, message):
    assert message in show(editor, text, "compress", AUTOMATIC, AUTOMATIC, "")
