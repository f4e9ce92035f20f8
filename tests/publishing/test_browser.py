"""The handouts in headless Chromium, as a reader meets them."""

import os
import re
import secrets
import socket
import subprocess
import sys
from io import BytesIO
from urllib.parse import unquote, urlsplit

import nbformat
import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

import chapter17 as ch
from chapter17 import explorers
from chapter17.publishing import blanks, handouts
from chapter17.publishing.handouts import pdf, rendering
from chapter17.reading.datasets import bundled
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
DESKTOP, PHONE, PAPER = 1280, 375, 612  # CSS pixels; the last is the text's width on A4
LABELS = ["<b>", "$5 & $6", "Beyoncé", "</script>", "'\"", "a + b"]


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


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)  # patience for a busy machine
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=pdf.find_chromium(), args=pdf.OFFLINE)


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page made a request or wrote to the console."""
    context, complaints = browser.new_context(offline=True), []

    def note_request(request):
        if not (request.is_navigation_request() and request.url.startswith("file:")):
            complaints.append(request.url)

    def open_file(path):
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", note_request)
        resize(page, DESKTOP)
        page.goto(path.as_uri())
        expect(page.locator(".explorer:not(.live)")).to_have_count(0)
        return page

    yield open_file
    context.close()
    assert complaints == []


def resize(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    for _ in range(3):  # explorers follow the width a frame later
        page.evaluate("() => new Promise(requestAnimationFrame)")


def too_wide(page, selector):
    script = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"
    return [" ".join(text.split())[:80] for text in page.locator(selector).evaluate_all(script)]


def serious_findings(page):
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], each["nodes"][0]["html"][:200]) for each in serious]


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
    assert re.findall(r'id="figure-(\d+)"', html) == list("123456")
    assert html.count('<div class="explorer">') == 3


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


def test_hidden_code_stays_hidden_from_page_to_page(course, visit):
    page = visit(course / "01_hierarchical_models.html")
    page.get_by_role("switch").uncheck()
    page.reload()
    page.locator(".masthead a").click()
    page.locator(".parts a").nth(1).click()
    expect(page.get_by_role("switch")).not_to_be_checked()
    expect(page.locator(".code").first).to_be_hidden()


@pytest.mark.parametrize("shown", [True, False])
def test_no_printout_ends_on_a_page_with_only_the_foot(tmp_path, shown):
    lines = [prose("A line.") for _ in range(23)]  # with the title and the code, about a page
    html = write(tmp_path, code("secret()"), *lines, prose("Last."))
    pages = [
        each.extract_text() for each in PdfReader(BytesIO(handouts.print_to_pdf(html, shown))).pages
    ]
    assert len(pages) == 2
    assert "Last." in pages[-1]
    assert ("secret" in pages[0]) == shown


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
    # A picture that was cut would be drawn on two pages.
    assert sum(len(page.images) for page in pages) == html.read_text("utf-8").count("<figure")
    for page in pages:
        assert len(re.findall(r"Figure\s[\d.]+\.\s", page.extract_text())) >= len(page.images)


def handout_of(explorer, folder):
    shown = code("explorer", explorer._repr_mimebundle_()[0])
    return write(folder, shown, prose("**Figure 1.** Move it.\n<!-- alt: Two panels. -->"))


def drawn(page, mark):
    """Read a mark's points off the screen, in the units of the labels on its panel's axes."""
    pixels, *axes = page.locator(f"svg g.{mark}").evaluate(
        """mark => {
          const place = (e, x, y) => new DOMPoint(x, y).matrixTransform(e.getScreenCTM());
          const ends = e => e.tagName == "line" || e.parentNode.matches(".mark-line")
            ? [0, e.getTotalLength()].map(at => e.getPointAtLength(at)) : [{ x: 0, y: 0 }];
          const points = [...mark.children].flatMap(e => ends(e).map(p => place(e, p.x, p.y)));
          const axes = [...mark.closest(".role-scope").querySelectorAll(".role-axis")];
          const ticks = (axis, i) => [...axis.querySelectorAll(".role-axis-tick line")].map(
            (tick, k) => [place(tick, 0, 0)["xy"[i]], axis.querySelectorAll("text")[k].textContent]
          );
          return [points.map(p => [p.x, p.y]), ...axes.map(ticks)];
        }"""
    )
    values = []
    for along, ticks in zip(np.transpose(pixels), axes, strict=True):
        try:
            labels = [float(label.replace("\N{MINUS SIGN}", "-")) for _, label in ticks]
        except ValueError:  # an axis of names
            labels = []
        scale = np.polyfit([at for at, _ in ticks], labels, 1) if labels else [np.nan, np.nan]
        values.append(
            pytest.approx(np.polyval(scale, along), abs=1.5 * abs(scale[0]) if labels else 1)
        )
    return values


def press(control, key, times=1):
    for _ in range(times):
        control.press(key)


def test_the_pooling_controls_move_the_line(slopes_fit, running, tmp_path, visit):
    explorer = explorers.pooling(slopes_fit)
    page = visit(handout_of(explorer, tmp_path))
    lines = explorer.tables["lines"].query("group == '10'")["y"].tolist()
    page.get_by_role("combobox").select_option("10")
    expect(page.get_by_role("status")).to_contain_text("(the posterior). Runner 10")
    assert drawn(page, "partial") == [[50, 61], lines[int(explorer.controls[1]["value"])]]

    page.get_by_role("slider").press("Home")
    expect(page.get_by_role("status")).to_contain_text("spread 0 (complete pooling)")
    assert drawn(page, "partial")[1] == lines[0]

    page.get_by_role("slider").press("End")
    expect(page.get_by_role("status")).to_contain_text("(no pooling)")
    races = running[running["runner"] == 10]
    assert drawn(page, "partial")[1] == np.polyval(np.polyfit(races.age, races.net, 1), [50, 61])
    assert drawn(page, "observed") == [races["age"].tolist(), races["net"].tolist()]


def test_the_covariance_controls_move_the_fan_and_the_ellipse(slopes_fit, tmp_path, visit):
    explorer = explorers.covariance(slopes_fit)
    page = visit(handout_of(explorer, tmp_path))
    resize(page, PHONE)
    press(page.get_by_role("slider", name="Correlation"), "ArrowLeft", 10)
    press(page.get_by_role("slider", name="Spread of slopes"), "ArrowRight", 3)
    expect(page.get_by_role("status")).to_contain_text("= \N{MINUS SIGN}0.3, sd of slopes 1.8")
    setting = "rho == -0.3 and sigma_1 == 1.8"
    (fan,) = explorer.tables["groups"].query(setting).itertuples()
    (edge,) = explorer.tables["edge"].query(setting)["slope"]
    assert drawn(page, "fan")[1] == np.column_stack([fan.left, fan.right]).ravel()
    assert drawn(page, "dots") == [fan.left + 5 * fan.slope, fan.slope]
    assert drawn(page, "ellipse")[1] == edge[[0, -1]]


def test_the_prediction_controls_move_the_density_and_the_bars(slopes_fit, tmp_path, visit):
    explorer = explorers.prediction(slopes_fit, new="Miles")
    page = visit(handout_of(explorer, tmp_path))
    for runner, age in [("Miles", 58), ("1", 55)]:
        page.get_by_role("combobox").select_option(runner)
        press(page.get_by_role("slider"), "ArrowLeft", 3)
        expect(page.get_by_role("status")).to_contain_text(f"{runner}, age {age}")
        (row,) = explorer.tables["shown"].query("group == @runner and at == @age").itertuples()
        reach = 4.5 * np.sqrt(row.noise + row.line + row.between)
        assert drawn(page, "interval")[0] == [row.lower, row.upper]
        assert drawn(page, "density")[0] == [row.mean - reach, row.mean + reach]
        for part in ("noise", "line", "between"):
            label = page.locator(f"svg g.{part}_label").text_content()
            assert float(label) == pytest.approx(getattr(row, part), rel=0.005, abs=0.01)

    page.emulate_media(media="print")
    expect(page.locator(".explorer img")).to_be_visible()
    expect(page.get_by_role("slider")).to_be_hidden()


def test_labels_stay_text_in_an_explorer(running, tmp_path, visit):
    table = running[running["runner"].astype(int) <= len(LABELS)].copy()
    table["runner"] = [LABELS[runner - 1] for runner in table["runner"]]
    table.attrs = {"labels": {"age": "<i>Age</i>", "runner": "<i>Who</i>"}}
    fit = ch.fit(ch.model("net ~ age + (1 | runner)", table), seed=1)
    page = visit(handout_of(explorers.prediction(fit, new="<i>new</i>"), tmp_path))
    menu = page.get_by_role("combobox", name="<i>Who</i>")
    assert sorted(menu.locator("option").all_text_contents()) == sorted([*LABELS, "<i>new</i>"])
    for label in LABELS:
        menu.select_option(label=label)
        expect(page.locator("svg tspan").first).to_contain_text(f"{label}, age")
    expect(page.locator("main b, main i")).to_have_count(0)


@pytest.fixture
def lab(tmp_path):
    """JupyterLab on this machine, with no user settings. Yields how to get a notebook's address."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
    token = secrets.token_hex()
    settings = os.environ | {name: str(tmp_path / name) for name in folders}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"]
    command += ["--LabApp.extension_manager=readonly", f"--IdentityProvider.token={token}"]

    def serve(notebook):
        nbformat.write(notebook, tmp_path / "explore.ipynb")
        trust = [sys.executable, "-m", "jupyter", "trust", "explore.ipynb"]
        subprocess.run(trust, cwd=tmp_path, env=settings, check=True)
        return f"http://127.0.0.1:{port}/lab/tree/explore.ipynb?token={token}"

    server = subprocess.Popen(
        command, cwd=tmp_path, env=settings, stderr=subprocess.PIPE, text=True
    )
    with server:
        try:
            assert any("is running at" in line for line in server.stderr)
            yield serve
        finally:
            server.kill()


def test_explorers_work_in_jupyterlab_with_no_kernel(slopes_fit, browser, lab):
    makers = [explorers.pooling, explorers.covariance, explorers.prediction]
    bundles = [make(slopes_fit)._repr_mimebundle_() for make in makers]
    outputs = [nbformat.v4.new_output("display_data", data, metadata=m) for data, m in bundles]
    page = browser.new_page(viewport={"width": DESKTOP, "height": 2400})
    page.set_default_timeout(120_000)
    page.goto(lab(nbformat.v4.new_notebook(cells=[code("explorer", each) for each in outputs])))
    page.locator(".jp-Dialog").get_by_role("button", name="No Kernel").click()
    headings = ["spread 0 (complete pooling)", "= \N{MINUS SIGN}1.0,", "New, age 50"]
    for number, heading in enumerate(headings):
        explorer = page.locator(".vega-embed").nth(number)
        explorer.get_by_role("slider").first.press("Home")
        expect(explorer.locator("svg")).to_contain_text(heading)
    page.close()
