"""The page in a browser, with a scorer whose answers are known. The tests share one page, and leave it as it was."""

import json
import re
import shutil

import pytest
import stub_offers
from browsing import choose, edit, open_page
from playwright.sync_api import expect

from editcl_hf.cli.demo import AUTOMATIC, LONGEST_TEXT

MARKUP = "<img src=x onerror=\"document.title='hit'\"> **bold** ${1 + 1} {{value}}"
CAT = "The very old cat sat down."
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 700}
COLOURS = """element => {
    const ink = getComputedStyle(element).color;
    while (getComputedStyle(element).backgroundColor.startsWith("rgba")) element = element.parentElement;
    return [ink, getComputedStyle(element).backgroundColor];
}"""


@pytest.fixture(scope="module")
def page(scored_folder):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with open_page([stub_offers.__file__], "--model", scored_folder) as page:
        yield page


def luminance(colour):
    shares = [int(channel) / 255 for channel in re.fullmatch(r"rgb\((\d+), (\d+), (\d+)\)", colour).groups()]
    linear = [share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_clicks_and_keys_change_the_result_its_size_and_what_is_copied(page):
    expect(page.locator("#size")).to_contain_text(f"at most {LONGEST_TEXT:,} characters")
    edit(page, CAT, limit="5")
    result = page.locator("#edited")
    expect(result).to_have_text("The old cat sat down.")
    page.locator("#edits .edit").click()
    expect(result).to_have_text(CAT)
    expect(page.locator("#shortfall")).to_contain_text("The limit of 5 words was not reached")
    page.keyboard.press("Space")
    expect(result).to_have_text("The old cat sat down.")
    page.locator("#edits .suggestion", has_text="old").click()
    expect(result).to_have_text("The cat sat down.")
    expect(page.locator("#sizes tr").last.locator("td")).to_have_text(["After", "under 2", "4", "17", "65%"])
    expect(page.locator("#shortfall")).to_have_count(0)
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copied")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "The cat sat down."
    edit(page, CAT, limit="5")
    expect(result).to_have_text("The old cat sat down.")


def test_markup_stays_text(page):
    edit(page, f"{MARKUP} is a very odd thing to type.", f"{MARKUP}\n{MARKUP}!")
    expect(page.locator("#edited")).to_have_text(f"{MARKUP} is an odd thing to type.")
    page.get_by_role("button", name="Reject all").click()
    expect(page.locator("#edited")).to_contain_text("a very odd")
    for part in ("#edited", "#edits", "#messages"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert page.locator("#result img, #result strong").count() == 0 and page.title() == "EditCL"


def test_the_minimum_score_decides_whether_a_length_is_reached(page):
    choose(page, "Length", "70%")
    choose(page, "Minimum score", "0.95")
    edit(page, CAT)
    expect(page.locator("#shortfall")).to_contain_text("The length that you asked for was not reached")
    choose(page, "Minimum score", "0.4")
    edit(page, CAT)
    expect(page.locator("#edited")).to_have_text("The cat sat down.")
    assert page.locator("#shortfall").count() == 0
    for label in ("Length", "Minimum score"):
        choose(page, label, AUTOMATIC)


def test_a_control_that_does_not_apply_is_faded(page):
    for label, enable, disable in (
        ("Grade", page.get_by_label("simplify").check, page.get_by_label("compress").check),
        ("Drop sentences", lambda: page.get_by_label("Limit").fill("9"), page.get_by_label("Limit").clear),
    ):
        block = page.locator("#form .block", has=page.get_by_label(label))
        enable()
        expect(block).to_have_css("opacity", "1")
        disable()
        expect(block).to_have_css("opacity", "0.45")
        expect(page.get_by_label(label)).to_be_disabled()


@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_with_a_long_text_the_button_the_messages_and_the_result_stay_in_view(page, screen):
    page.set_viewport_size(screen)
    edit(page, "The very large cat sat on the mat in the hall by the door.\n\n" * 30, f"dog {screen['width']}", "9")
    expect(page.locator("#messages")).to_contain_text(f"dog {screen['width']}")
    for part in ("#go", "#messages", "#edits", "#copy", "#outcome", "#sizes", "#shortfall"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
    assert page.locator("#edits").evaluate("pane => pane.scrollTop") == 0
    last = page.locator("#edits .edit").last
    last.click()
    expect(page.locator("#tally")).to_have_text("29 made, 1 on offer")
    expect(last).to_be_in_viewport()
    assert page.locator("#outcome").evaluate("pane => pane.scrollTop") > 0


@pytest.mark.parametrize("dark", [True, False])
def test_an_error_has_enough_contrast(page, dark):
    page.evaluate("dark => document.body.classList.toggle('dark', dark)", dark)
    edit(page, " ")
    alert = page.locator("#result [role=alert]")
    expect(alert).to_contain_text("Type or paste")
    low, high = sorted(map(luminance, alert.evaluate(COLOURS)))
    assert (high + 0.05) / (low + 0.05) >= 4.5


def test_the_released_route_takes_its_five_values_and_nothing_leaves_the_machine(page):
    route = f"{page.url.rstrip('/')}/gradio_api/call/lambda_1"
    event = page.request.post(route, data={"data": [CAT, "compress", AUTOMATIC, AUTOMATIC, ""]}).json()["event_id"]
    [answer] = json.loads(page.request.get(f"{route}/{event}").text().rpartition("\ndata: ")[2])
    assert '<p id="edited" dir="auto">The old cat sat down.</p>' in answer
    assert page.outside == []
