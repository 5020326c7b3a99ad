"""The three kinds of report in headless Chromium, at desktop and phone width."""

import shutil

import pytest
from helpers import made_up_study, pursue

import anylane

pytestmark = pytest.mark.acceptance

NAMES = ["<img src=x onerror=alert(1)>", "</td><script>alert(2)</script>", "a_very_long_name_" * 6, "é & 木"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def pages(tmp_path_factory, smoke_run):
    scores = {name: [50 + place, 60, 75] for place, name in enumerate(NAMES)}
    options = {"parameters": "start", "observation": "state", "episodes": 2}
    return {
        "run": smoke_run.report_file,
        "compare": anylane.compare([smoke_run], out=tmp_path_factory.mktemp("compare")),
        "study": made_up_study(tmp_path_factory.mktemp("study"), scores, question="<b>Why?</b>").report_file,
        "stress": anylane.stress(pursue, out=tmp_path_factory.mktemp("stress"), **options).report_file,
    }


@pytest.fixture(scope="module")
def browser(pages):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("kind", ["run", "compare", "study", "stress"])
def test_a_page_needs_nothing_else_and_fits(browser, pages, tmp_path, kind, width):
    alone = shutil.copyfile(pages[kind], tmp_path / "report.html").as_uri()
    page, requests, troubles = browser.new_page(viewport={"width": width, "height": 800}, offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.goto(alone)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert ([url for url in requests if not url.startswith("data:")], troubles) == ([alone], [])
    assert page.evaluate("document.images.length > 1 && [...document.images].every(each => each.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("document.scripts.length") == 0


def test_the_finding_comes_first_and_names_stay_text(browser, pages):
    page = browser.new_page(viewport={"width": 360, "height": 800}, offline=True)
    page.goto(pages["study"].as_uri())
    assert page.inner_text("h1") == "<b>Why?</b>"
    assert "cannot separate" in page.inner_text("h1 + p")
    table = page.locator("table").first
    assert table.locator("tbody th").all_inner_texts() == NAMES
    assert table.locator("tbody th").first.bounding_box()["width"] < 180  # or it would hide the figures
