"""Build the site, serve it under a sub-path as Pages does, and read it in browsers with no network."""

import functools
import io
import json
import os
import re
import subprocess
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from nbdev.config import nbpath2html
from nbdev.doclinks import nbglob
from PIL import Image
from playwright.sync_api import expect
from scripts import script
from source import ROOT

from course_tools.redirects import moved

DOCS = ROOT / "_docs"
PREFIX = "/_docs/"
SOURCES = sorted(nbglob(ROOT / "nbs", file_glob=None, file_re=r"\.(ipynb|md)$", as_path=True))
# nbdev drops a leading number from a page's name.
NOTEBOOKS = {nbpath2html(path).relative_to(ROOT / "nbs").as_posix(): path for path in SOURCES}
PAGES = list(NOTEBOOKS)
LESSONS = [name for name in PAGES if name.startswith("course/")]
MOVING = [name for name in LESSONS if "plotly.v1+json" in NOTEBOOKS[name].read_text(encoding="utf-8")]
API = [name for name in PAGES if name.startswith("api/")]
PHONE, LAPTOP = {"width": 375, "height": 700}, {"width": 1280, "height": 768}

PROSE = """() => {
    const main = document.querySelector("main").cloneNode(true);
    main.querySelectorAll("pre, code, script, style, math, svg").forEach(element => element.remove());
    return main.textContent;
}"""
DRAWING = """figure => [...figure.querySelectorAll(".cartesianlayer, .imagelayer, .layer-above")]
    .map(layer => layer.innerHTML).join()"""
OPEN_FOLDS = "document.querySelectorAll('details').forEach(details => details.open = true)"
CUT_OFF_WITH_NO_SIGN = """() => [...document.querySelectorAll("main :is(.formula, table)")]
    .filter(e => e.scrollWidth > e.clientWidth + 2)
    .filter(e => !e.previousElementSibling?.matches(".more:not([hidden])"))
    .map(e => e.textContent)"""
SHRUNK_WITH_NO_BUTTON = """() => [...document.querySelectorAll("main .cell:not(.site-only) img")]
    .filter(i => i.width < 0.75 * i.naturalWidth && i.parentElement.nextElementSibling.hidden)
    .map(i => i.src)"""
SCROLLING_CODE = """() => [...document.querySelectorAll("main .sourceCode:not(code)")]
    .filter(e => e.scrollWidth > e.clientWidth + 2).map(e => e.textContent)"""

pytestmark = pytest.mark.xdist_group("site")
in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def site(program, chromium):
    """The address of a freshly built site."""
    program("quarto")
    build = subprocess.run(
        [script("nbdev_docs")],
        cwd=ROOT,
        env={**os.environ, "KNN_SITE_REPOSITORY": "owner/name"},
        capture_output=True,
        text=True,
    )
    assert build.returncode == 0, build.stdout + build.stderr
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=ROOT)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{PREFIX}"
        server.shutdown()


@pytest.fixture(scope="module")
def tabs():
    """One tab for each browser, because a new one costs more than a page does."""
    return {}


@pytest.fixture
def browser(request):
    return request.getfixturevalue(getattr(request, "param", "chromium"))


@pytest.fixture
def visit(site, browser, tabs):
    """Open a page, and fail the test on a console error, a failed request or a request to another host."""
    if browser not in tabs:
        page, faults = tabs[browser] = browser.new_page(has_touch=browser.browser_type.name == "chromium"), []

        def refuse(route):
            faults.append(f"outside request: {route.request.url}")
            route.abort()

        page.route(re.compile(f"^(?!{re.escape(site)})"), refuse)
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("response", lambda reply: reply.status >= 400 and faults.append(f"missing: {reply.url}"))
    page, faults = tabs[browser]
    faults.clear()

    def open_page(name, viewport=LAPTOP):
        page.set_viewport_size(viewport)
        page.goto(site + name)
        return page

    yield open_page
    assert not faults


def settle(page):
    """Wait for the fonts, and for the script to see the new sizes."""
    page.evaluate(
        """async () => {
            await document.fonts.ready;
            for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
        }"""
    )


@functools.cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]*)"', path.read_text(encoding="utf-8")))


def leads_somewhere(url):
    _, _, path, _, fragment = map(unquote, urlsplit(url))
    target = ROOT / re.sub("/$", "/index.html", path).lstrip("/")
    if not (path.startswith(PREFIX) and target.is_file()):
        return False
    if target.suffix in (".ipynb", ".md"):
        return target.parent.name == "downloads"
    return not fragment or fragment.startswith("code=") or fragment in anchors(target)


def check_fit_to_a_phone(page):
    page.evaluate(OPEN_FOLDS)
    settle(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.evaluate(CUT_OFF_WITH_NO_SIGN) == []
    assert page.evaluate(SHRUNK_WITH_NO_BUTTON) == []


@pytest.mark.parametrize("name", PAGES)
def test_page_is_whole_and_fits_a_phone_and_a_laptop(visit, site, name):
    page = visit(name, PHONE)
    links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
    inside = {link for link in links if link.startswith(site.removesuffix(PREFIX))}
    assert [link for link in inside if not leads_somewhere(link)] == []
    assert page.evaluate("[...document.images].filter(i => !i.naturalWidth || !i.alt).map(i => i.src)") == []
    # TeX that Pandoc could not convert, and markup that it left as text.
    assert page.locator("span.math").all_text_contents() == []
    markup = r".{0,30}(?:\\[a-zA-Z]{2,}|\$\$|\$\S*[_^\\]|:::|```|\*\*\w).{0,30}"
    assert re.findall(markup, page.evaluate(PROSE)) == []
    assert re.findall(r"^#\|.*", "\n".join(page.locator(".cell-code").all_text_contents()), re.M) == []
    assert page.locator("details[open] > summary", has_text=re.compile("^(Solution|Answer)$")).count() == 0
    assert page.locator(".cell-output", has_text=re.compile(r"^\s*(Correct|Figure)\.")).count() == 0
    check_fit_to_a_phone(page)
    page.set_viewport_size(LAPTOP)
    assert page.evaluate(SCROLLING_CODE) == []


@pytest.mark.parametrize("browser", ["firefox"], indirect=True)
@pytest.mark.parametrize("name", ["index.html", "course/distances.html", API[0], "reference/benchmarks.html"])
def test_each_kind_of_page_fits_a_phone_in_firefox(visit, name):
    check_fit_to_a_phone(visit(name, PHONE))


def test_the_sidebar_lists_every_page_and_the_lessons_in_order(visit, site):
    links = visit("index.html").eval_on_selector_all(
        "#quarto-sidebar a.sidebar-link[href]", "a => a.map(a => a.href)"
    )
    listed = [re.sub("/$", "/index.html", link).removeprefix(site) for link in links]
    assert sorted(listed) == sorted(PAGES)
    assert listed[1 : len(LESSONS) + 1] == LESSONS


def test_the_home_page_fits_one_screen(visit):
    page = visit("index.html")
    for part in ("main img", ".home ul", ".home pre", ".start a"):
        box = page.locator(part).first.bounding_box()
        assert box["y"] + box["height"] <= LAPTOP["height"], part


def test_each_headline_links_to_a_chart_that_links_to_its_method(visit):
    headlines = visit("index.html").locator("#headline-figures li")
    links = headlines.evaluate_all("lines => lines.map(line => line.querySelector('a').href)")
    page = visit("reference/benchmarks.html")
    assert len(links) >= 4
    for link in links:
        section = page.locator(f"[id='{urlsplit(link).fragment}']")
        assert section.locator("table.bars").count() and section.locator("p a").count(), link
    assert page.locator("#TOC a").count() > len(links)


@in_both_browsers
def test_formulas_are_set_in_the_shipped_font(visit):
    page = visit("course/density.html")
    settle(page)
    loaded = page.evaluate("[...document.fonts].filter(font => font.status == 'loaded').map(f => f.family)")
    assert "STIX Two Math" in [family.strip('"') for family in loaded]


def move_every_control(page):
    controls = page.locator(".moving :is(input, select)").all()
    assert controls
    for control in controls:
        figure = control.locator("xpath=../..").element_handle()
        before = figure.evaluate(DRAWING)
        control.press("End" if control.input_value() == "0" else "Home")
        page.wait_for_function(f"([figure, before]) => ({DRAWING})(figure) != before", arg=[figure, before])


@pytest.mark.parametrize("name", MOVING)
def test_the_keyboard_moves_every_figure(visit, name):
    move_every_control(visit(name))


@in_both_browsers
def test_the_tab_key_reaches_a_slider(visit):
    page = visit(MOVING[0])
    page.locator(".cell:has(.moving) summary").first.focus()
    page.keyboard.press("Tab")
    expect(page.locator(".moving input").first).to_be_focused()
    move_every_control(page)


def test_a_swipe_over_a_figure_scrolls_the_page_and_a_tap_moves_its_slider(visit):
    page = visit(MOVING[0], PHONE)
    figure, slider = page.locator(".moving").first, page.locator(".moving input").first
    figure.evaluate("figure => figure.scrollIntoView({block: 'center', behavior: 'instant'})")
    drawing, top, box = figure.evaluate(DRAWING), page.evaluate("scrollY"), figure.bounding_box()
    touch = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 10, "touchEnd"]):
        point = {"x": 200 + 3 * step, "y": box["y"] + 250 - 12 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point] * (kind != "touchEnd")})
    page.wait_for_function("top => scrollY > top + 50", arg=top)
    assert figure.evaluate(DRAWING) == drawing
    slider.tap(position={"x": slider.bounding_box()["width"] - 3, "y": 15})
    expect(slider).to_have_value(slider.get_attribute("max"))


def test_a_tap_enlarges_a_figure_and_not_the_page(visit):
    page = visit("course/density.html", PHONE)
    page.locator(".enlarge").first.tap()
    assert page.locator(".frame img").first.evaluate("image => image.width == image.naturalWidth")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_moving_figure_keeps_its_white_paper_in_automatic_dark_mode(site, chromium):
    page = chromium.new_page()
    page.context.new_cdp_session(page).send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    page.goto(site + MOVING[0])
    text, figure = (
        np.median(Image.open(io.BytesIO(page.locator(part).first.screenshot())).convert("L"))
        for part in ("main > p", ".plotly-graph-div")
    )
    page.close()
    assert text < 50 and figure > 200


@pytest.mark.parametrize(
    "browser, words, first",
    [
        ("chromium", "Mahalanobis", "course/distances.html|reference/glossary.html"),
        ("chromium", "missing values", "course/your_table.html.*#missing-values|glossary.html.*#missing"),
        ("chromium", "kneighbors", "api/knn.html.*#kneighbors"),
        ("firefox", "predict_proba", "api/knn.html.*#predict_proba"),
    ],
    indirect=["browser"],
)
def test_search_leads_to_the_right_place(visit, words, first):
    page = visit("index.html")
    page.locator("#quarto-search input").first.fill(words)
    expect(page.locator(".aa-Panel a[href]").first).to_have_attribute(
        "href", re.compile(first), timeout=30_000
    )


def test_search_holds_no_tex_and_no_answers(site):
    index = json.loads((DOCS / "search.json").read_bytes())
    assert {entry["href"].partition("#")[0] for entry in index} == set(PAGES)
    assert [entry["href"] for entry in index if not leads_somewhere(site + entry["href"])] == []
    text = " ".join(entry["text"] for entry in index if entry["href"].startswith("course/"))
    assert re.findall(r"\\(?:frac|sum|hat|sqrt)|\w+_solution\b", text) == []
    page = (DOCS / "course" / "density.html").read_text(encoding="utf-8")
    answers = re.findall(r"Answer\s*</summary>\s*<p>([\w ,.]{20,})", page)
    assert answers and [answer for answer in answers if answer in text] == []


@pytest.mark.parametrize("name", API)
def test_each_api_entry_has_straight_quotes_and_a_link_to_its_code(visit, site, name):
    page = visit(name)
    assert re.findall(r"“\w+”", page.evaluate(PROSE)) == []
    links = page.eval_on_selector_all(".source a", "links => links.map(link => link.href)")
    assert 0 < len(links) == NOTEBOOKS[name].read_text(encoding="utf-8").count('"show_doc(')
    for link in sorted(set(links)):
        line = visit(link.removeprefix(site)).locator(".definition")
        expect(line).to_contain_text(re.compile(rf"(def|class) {re.split('[=.]', link)[-1]}\b"))
        expect(line).to_be_in_viewport()


def test_an_api_example_has_its_imports(visit):
    example = visit("api/knn.html").locator("#knnregressor .cell-code").first
    assert "from knn_tutorial.knn import KNNRegressor\n" in example.text_content()


def test_each_lesson_offers_its_notebook_and_colab(site):
    for name in LESSONS:
        page, notebook = (DOCS / name).read_text(encoding="utf-8"), NOTEBOOKS[name]
        assert f'href="../downloads/{notebook.name}"' in page
        assert (DOCS / "downloads" / notebook.name).read_bytes() == notebook.read_bytes()
        assert f"/github/owner/name/blob/colab/{notebook.name}" in page
        assert "https://github.com/owner/name " in (DOCS / "downloads/colab" / notebook.name).read_text(
            "utf-8"
        )


def test_the_home_page_offers_the_whole_course(visit):
    page = visit("index.html")
    expect(page.get_by_text("Source on GitHub")).to_have_attribute("href", "https://github.com/owner/name")
    with page.expect_download() as download:
        page.get_by_text("Download the course").click()
    names = {name.removeprefix("knn_tutorial/") for name in zipfile.ZipFile(download.value.path()).namelist()}
    assert {path.relative_to(ROOT).as_posix() for path in SOURCES} < names
    assert {"pyproject.toml", "README.md", "tools/pyproject.toml", "knn_tutorial/data/iris.csv.gz"} < names
    assert [name for name in names if "__pycache__" in name] == []


def test_every_released_page_keeps_its_address():
    released = Path(__file__).with_name("released_pages.txt").read_text().split()
    assert [name for name in released if moved().get(name, name) not in PAGES] == [], "add them to moved.txt"
    assert moved().keys() & PAGES == set(), "a redirect would replace these pages"


@in_both_browsers
def test_a_moved_page_leads_to_the_same_section(visit, site):
    assert [old for old in moved() if not (DOCS / old).is_file()] == []
    visit("library/storage.html#the-format").wait_for_url(f"{site}library/model/storage.html#the-format")
