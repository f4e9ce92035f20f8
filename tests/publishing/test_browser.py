"""The handouts in headless Chromium, as a reader meets them."""

import re
from io import BytesIO
from urllib.parse import unquote, urlsplit

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from pypdf import PdfReader

from chapter17.publishing import blanks, handouts
from chapter17.publishing.handouts import rendering
from chapter17.reading.datasets import bundled
from tests.publishing.chromium import PAPER, PHONE, resize, serious_findings, too_wide
from tests.publishing.notebook_parts import code, picture, prose, write

NOTEBOOKS = bundled("notebooks")
SCRIPTS = sorted(NOTEBOOKS.glob("*.py")) + sorted(NOTEBOOKS.glob("solutions/*.py"))
# A student's answers are not held to the standards of the course's own pages.
# The lecture is a deck, which test_slides.py tests.
NAMES = [
    script.stem
    for script in SCRIPTS
    if script.stem != "lecture"
    and not blanks.is_answered(nbformat.read(script.with_suffix(".ipynb"), as_version=4))
]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """A folder with the handouts of the committed notebooks."""
    folder = tmp_path_factory.mktemp("handouts")
    paths = [script.with_suffix(".ipynb") for script in SCRIPTS]
    notebooks = [nbformat.read(path, as_version=4) for path in paths]
    pages = list(map(handouts.Page.read, paths, notebooks))
    whole = handouts.Course.read(NOTEBOOKS, pages)
    for notebook, page in zip(notebooks, pages, strict=True):
        if page.name not in NAMES:
            notebook.cells.clear()
        render = handouts.deck if page.is_deck else handouts.handout
        (folder / f"{page.name}.html").write_bytes(render(notebook, page, whole))
    (folder / "index.html").write_bytes(handouts.index(whole))
    return folder


@pytest.mark.parametrize("name", ["index", *NAMES])
def test_a_handout_is_sound_on_a_desktop_a_phone_and_paper(course, visit, name):
    path = course / f"{name}.html"
    assert path.stat().st_size < 2.2e6
    page = visit(path)
    assert too_wide(page, "html, .table, .equation, pre") == []
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

    resize(page, PHONE)
    assert too_wide(page, "html, .equation, .code pre, .table:has(.checks)") == []
    assert serious_findings(page) == []

    page.emulate_media(media="print")
    resize(page, PAPER)
    assert too_wide(page, "html, .table, .equation, pre") == []


@pytest.mark.parametrize("name", ["index", *NAMES])
def test_a_handout_has_no_raw_tex_no_broken_link_and_no_bare_figure(course, name):
    def read(file):
        return BeautifulSoup((course / file).read_bytes(), "html.parser")

    page = read(f"{name}.html")
    for link in page.select("a[href]"):
        target = urlsplit(link["href"])
        if not target.scheme:
            assert (course / unquote(target.path)).exists()
        if not target.scheme and target.fragment:
            assert (read(target.path) if target.path else page).find(id=unquote(target.fragment))
    for figure in page.select("figure"):
        assert figure.figcaption
        assert len(figure.select("img")) == 1
        assert figure.img["alt"] != rendering.NO_ALT
        assert not re.search(r"[\\$]", figure.img["alt"])
    for element in page.select("script, style, pre, code"):
        element.decompose()
    assert not page.select(".left-out")
    assert re.findall(r".*(?:\\[a-zA-Z]+|\$[^\d\s]|[_^]\{).*", page.text) == []
    assert name == "index" or "Seed " in page.footer.text


def test_the_notebooks_link_only_to_notebooks_that_exist():
    for script in SCRIPTS:
        for target in re.findall(r"\]\(([^):]+)\.ipynb", script.read_text(encoding="utf-8")):
            assert (script.parent / f"{target}.py").exists(), f"{script.name} links to {target}"


def test_the_course_has_the_slides_six_figures_once_and_three_explorers(course):
    html = "".join((course / f"{name}.html").read_text(encoding="utf-8") for name in NAMES)
    captions = " ".join(" ".join(re.findall(r"<figcaption>.*?</figcaption>", html, re.S)).split())
    assert re.findall(r"This is the slides\W Figure (\d+)", captions) == list("123456")
    assert html.count('<div class="explorer">') == 3


@pytest.mark.parametrize("name", NAMES)
def test_each_handout_numbers_its_figures_in_one_series(course, name):
    html = (course / f"{name}.html").read_text(encoding="utf-8")
    numbers = re.findall(r'<figure id="figure-([^"]+)"', html)
    assert numbers == [f"{int(name[:2])}.{k + 1}" for k in range(html.count("<figure"))]


def test_the_keyboard_hides_the_code_and_scrolls_a_wide_table(tmp_path, visit):
    wide = pd.DataFrame(np.ones((2, 15)) * 1000.5).to_html()
    page = visit(write(tmp_path, code("secret()", {"text/html": wide}, picture())))
    resize(page, PHONE)
    for key in ["Tab", "Tab", "Tab", "Space"]:
        page.keyboard.press(key)
    expect(page.get_by_text("secret")).to_be_hidden()
    expect(page.locator("figure")).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".table")).not_to_have_js_property("scrollLeft", 0)
    assert too_wide(page, "html") == []
    assert serious_findings(page) == []


def test_on_a_phone_a_figure_is_legible_and_a_tap_shows_it_whole(tmp_path, visit):
    page = visit(write(tmp_path, code("plot()", picture())))
    image, button = page.locator("figure img"), page.get_by_role("button")
    expect(button).to_be_hidden()
    resize(page, PHONE)
    assert image.bounding_box()["width"] > 1.5 * PHONE
    button.click()
    assert image.bounding_box()["width"] == PHONE
    image.click()
    assert image.bounding_box()["width"] > 1.5 * PHONE


def test_a_handout_with_an_explorer_holds_vegas_licence(course, visit):
    page = visit(course / "03_varying_slopes.html")
    page.get_by_text("The licences of Vega").click()
    expect(page.get_by_text("Redistributions in binary form")).to_be_visible()


def test_hidden_code_stays_hidden_from_page_to_page(course, visit):
    page = visit(course / "01_hierarchical_models.html")
    page.get_by_role("switch").uncheck()
    page.reload()
    page.locator(".masthead a").click()
    page.locator(".parts a").nth(1).click()
    expect(page.get_by_role("switch")).not_to_be_checked()
    expect(page.locator(".code").first).to_be_hidden()


@pytest.mark.parametrize("paper", ["Letter", "A4"])
def test_no_printout_ends_on_a_page_with_only_the_foot(tmp_path, visit, paper):
    page = visit(write(tmp_path, *[prose("A line.") for _ in range(43)], prose("Last.")))
    lengths = set()
    for _ in range(10):  # the end of the text moves across the end of the second page
        page.get_by_text("A line.").first.evaluate("line => line.after(line.cloneNode(true))")
        pages = PdfReader(BytesIO(page.pdf(format=paper))).pages
        assert "Last." in pages[-1].extract_text()
        lengths.add(len(pages))
    assert lengths == {2, 3}


@pytest.mark.parametrize("shown", [True, False])
def test_a_pdf_may_leave_the_code_out(tmp_path, shown):
    printed = handouts.print_to_pdf(write(tmp_path, code("secret()")), shown)
    assert ("secret" in PdfReader(BytesIO(printed)).pages[0].extract_text()) == shown


def test_a_pdf_has_whole_code_open_answers_and_no_local_path(tmp_path):
    long_line = "total = " + " + ".join(f"term_{k}" for k in range(40))
    wide = pd.DataFrame([[f"{k}.12345" for k in range(14)]]).to_html()
    answer = "<details><summary>Hint</summary>\n\nFolded [away](01_sample.ipynb).\n\n</details>"
    html = write(tmp_path, code(long_line, {"text/html": wide}), prose(answer))
    printed = handouts.print_to_pdf(html)
    text = "".join(
        "".join(page.extract_text().split()) for page in PdfReader(BytesIO(printed)).pages
    )
    assert long_line.replace(" ", "") in text
    assert "13.12345" in text
    assert "Foldedaway" in text
    assert tmp_path.name.encode() not in printed


def test_a_pdf_holds_each_figure_whole_with_its_caption(course):
    html = course / "04_posterior_simulation.html"
    pages = PdfReader(BytesIO(handouts.print_to_pdf(html))).pages
    assert not any("Checks" in page.extract_text() for page in pages)  # not in the contents either
    # A picture that was cut would be drawn on two pages.
    assert sum(len(page.images) for page in pages) == html.read_text("utf-8").count("<figure")
    for page in pages:
        assert len(re.findall(r"Figure\s[\d.]+\.\s", page.extract_text())) >= len(page.images)
