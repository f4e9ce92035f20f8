"""Decks: what goes on which slide, and presenting one in headless Chromium."""

import re
from io import BytesIO
from itertools import accumulate

import nbformat
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from chapter17.publishing import build, handouts
from chapter17.reading.datasets import bundled
from tests.publishing import tiny_course
from tests.publishing.notebook_parts import code, picture, prose, texts, write

# The text on view that lies outside the window, or is under `least` pixels high.
UNREADABLE = """least => {
  const found = [];
  const texts = document.createTreeWalker(document.querySelector(".current"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode, range = new Range();
    range.selectNode(text);
    const box = range.getBoundingClientRect();
    if (!text.data.trim() || !box.width || !text.parentElement.checkVisibility()) continue;
    if (text.parentElement.closest("[role=status]")) continue;
    const isInside = box.left >= 0 && box.top >= 0 && box.right <= innerWidth
      && box.bottom <= innerHeight;
    const isSmall = box.height < least && !text.parentElement.closest("math");
    if (!isInside || isSmall) found.push(text.data);
  }
  return found;
}"""


def marked(kind, cell):
    cell = prose(cell) if isinstance(cell, str) else cell
    cell.metadata["slideshow"] = {"slide_type": kind}
    return cell


@pytest.fixture
def small(tmp_path):
    return write(
        tmp_path,
        marked("slide", "## Why?"),
        marked("fragment", "Because."),
        marked("notes", "Wait for hands."),
        marked("subslide", "## Größe"),
        code("shown()"),
    )


@pytest.fixture(scope="module")
def lecture(tmp_path_factory):
    path = bundled("notebooks") / "lecture.ipynb"
    notebook = nbformat.read(path, as_version=4)
    page = handouts.Page.read(path, notebook)
    html = tmp_path_factory.mktemp("deck") / "lecture.html"
    html.write_bytes(handouts.deck(notebook, page, handouts.Course.read(path.parent, [page])))
    return html


@pytest.fixture
def present(browser):
    """Open a deck. The test fails if a window made a request or wrote to the console."""
    screen = {"width": 1280, "height": 720}
    context, complaints = browser.new_context(offline=True, has_touch=True, viewport=screen), []
    context.on("console", lambda message: complaints.append(message.text))
    context.on("weberror", lambda event: complaints.append(str(event.error)))
    context.on("request", lambda r: r.url.startswith("file:") or complaints.append(r.url))

    def open_file(path, place=""):
        page = context.new_page()
        page.goto(path.as_uri() + place)
        expect(page.locator(".explorer:not(.live)")).to_have_count(0)
        return page

    yield open_file
    context.close()
    assert complaints == []


def after(page, *keys):
    """Press keys, and return the place in the address."""
    for key in keys:
        page.keyboard.press(key)
    return page.evaluate("location.hash")


def swipe(page, start, end):
    touch = page.context.new_cdp_session(page)
    for kind, points in [("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])]:
        places = [{"x": x, "y": y} for x, y in points]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": places})
    return after(page)


def notes_window(page):
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    expect(opened.value.locator("#remarks")).to_contain_text("Slide")
    return opened.value


def test_each_slide_type_puts_its_cell_in_its_place(rendered):
    deck = rendered(
        marked("skip", r"Secret. $\newcommand{\E}{\mathrm{E}}$ ![](missing.png)"),
        marked("skip", code("secret()", {"text/plain": "secret"})),
        marked("slide", r"One $\E$"),
        marked("notes", "Aside"),
        marked("", "Two"),
        marked("fragment", "Three"),
        marked("-", "Four"),
        marked("subslide", "Five"),
        nbformat.v4.new_code_cell("secret()", metadata={"tags": ["checks"]}),
    )
    _, second, third = deck.select("main .slide")
    assert texts(deck, ".slide h1") == ["A sample"]
    assert texts(second, ".slide-step > p") == ["One E", "Two", "Three", "Four"]
    assert texts(second, ".slide-step + .slide-step > p") == ["Three", "Four"]
    assert texts(second, ".slide-notes") == ["Aside"]
    assert texts(third, ".slide-step") == ["Five"]
    assert not re.search("secret|missing.png", str(deck), re.IGNORECASE)
    assert not deck.select(".left-out")


def test_a_caption_joins_its_figure_unless_it_is_marked_for_elsewhere(rendered):
    deck = rendered(
        marked("slide", code("draw()", picture())),
        prose("<!-- alt: A blue box. -->"),
        marked("slide", code("draw()", picture())),
        marked("notes", "**Figure 2.** For my eyes."),
    )
    assert deck.img["alt"] == "A blue box."
    assert "my eyes" not in "".join(texts(deck, ".sheet"))
    assert texts(deck, ".slide-notes")[-1] == "Figure 2. For my eyes."


def test_the_first_slide_names_the_course_as_text(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[marked("slide", "Hello")])
    page = handouts.Page.read(tmp_path / "talk.ipynb", notebook)
    course = handouts.Course([page], code="<b>612</b>", term="Autumn")
    deck = BeautifulSoup(handouts.deck(notebook, page, course), "html.parser")
    assert texts(deck, ".sheet p") == ["<b>612</b> · Autumn", "Hello"]


def test_blank_metadata_makes_no_deck_and_a_misspelt_type_is_named(rendered):
    assert not rendered(marked("", "As JupyterLab leaves it.")).select(".slide")
    with pytest.raises(handouts.HandoutError, match="cell 3: 'note' is no slide type"):
        rendered(marked("slide", "One"), marked("note", "Not for the room"))


def test_a_built_deck_is_in_the_index_and_gives_nothing_away(tmp_path, capsys):
    for name in ("01_a", "03_c"):
        tiny_course.write(tmp_path, name)
    cells = [
        marked("skip", "# Secret\n\nThe secret quiz."),
        marked("slide", "# Tuesday\n\n![](gone.png)"),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "notebooks" / "02_b.ipynb")
    build.build(tmp_path)
    assert "02_b.ipynb, cell 2. Left out: the picture gone.png" in capsys.readouterr().err
    files = {path.stem: path.read_text("utf-8") for path in tmp_path.glob("handouts/[!.]*")}
    assert not any("secret" in text.lower() for text in files.values())
    pages = {name: BeautifulSoup(text, "html.parser") for name, text in files.items()}
    assert texts(pages["index"], ".name") == ["Slides: Tuesday", "A title", "A title"]
    assert pages["01_a"].select_one("[rel=next]")["href"] == "03_c.html"
    assert not pages["02_b"].select("[download]")


def test_keys_and_swipes_move_through_the_deck_and_a_reload_keeps_the_place(small, present):
    page = present(small)
    assert after(page, "PageUp", "PageDown") == "#2"
    expect(page.get_by_text("Because.")).to_be_hidden()
    assert after(page, "Space") == "#2.1"
    page.reload()
    expect(page.get_by_text("Because.")).to_be_visible()
    expect(page.get_by_text("Wait for hands.")).to_be_hidden()
    assert after(page, "ArrowRight", "ArrowDown", "ArrowDown") == "#4"
    expect(page.get_by_text("Elvan Ceyhan")).to_be_visible()
    assert after(page, "ArrowLeft", "ArrowUp", "Shift+Space") == "#2"
    assert swipe(page, (900, 400), (500, 420)) == "#2.1"
    assert swipe(page, (900, 200), (840, 600)) == "#2.1"
    assert swipe(page, (500, 400), (900, 420)) == "#2"
    assert [after(page, "End"), after(page, "Home")] == ["#4", "#1"]
    assert after(present(small, "#Größe")) == "#3"


def test_a_clicker_blanks_the_screen_and_goes_full_screen(small, present):
    page = present(small, "#2")
    lit = page.screenshot()
    for blank, back in [(".", "."), ("b", "PageDown"), ("B", "Escape")]:
        after(page, blank)
        assert Image.open(BytesIO(page.screenshot())).convert("L").getextrema() == (0, 0)
        assert after(page, back) == "#2"
        assert page.screenshot() == lit
    assert after(page, "F5") == "#2"
    assert page.evaluate("new Promise(done => setTimeout(() => done(document.fullscreen), 0))")


def test_the_notes_window_stays_in_step_through_reloads(small, present):
    page = present(small, "#2")
    notes = notes_window(page)
    expect(notes.locator("#notes")).to_have_text("Wait for hands.")
    after(notes, "PageDown")
    expect(page.get_by_text("Because.")).to_be_visible()
    expect(page.get_by_text("Wait for hands.")).to_be_hidden()
    page.reload()
    after(page, "PageDown")
    expect(notes.locator("#remarks")).to_have_text("Slide 3 of 4.")
    notes.reload()
    after(page, ".")
    expect(notes.locator("#remarks")).to_have_text("Slide 3 of 4. The screen is blank.")


def test_a_slide_that_is_too_full_is_shrunk_and_the_presenter_is_told(tmp_path, present):
    lines = "\n".join(f"- Point {k}" for k in range(30))
    wide = code("wide()", {"text/plain": "word " * 40 + "end"})
    html = write(tmp_path, marked("slide", lines), marked("slide", wide))
    page = present(html)
    for place in ("#2", "#3"):
        assert after(page, "PageDown") == place
        assert page.evaluate(UNREADABLE, 0) == []
    expect(notes_window(page).locator("#remarks")).to_contain_text("Too full: shrunk to")
    pages = [each.extract_text() for each in PdfReader(BytesIO(handouts.print_to_pdf(html))).pages]
    assert len(pages) == 4
    assert "Point 29" in pages[1]
    assert "end" in pages[2]


@pytest.mark.parametrize("shown", [True, False])
def test_a_pdf_has_the_answers_and_no_notes_and_may_leave_the_code_out(small, shown):
    pages = PdfReader(BytesIO(handouts.print_to_pdf(small, shown))).pages
    text = [page.extract_text() for page in pages]
    assert "Because." in text[1]
    assert "hands" not in "".join(text)
    assert ("shown()" in text[2]) == shown


def test_an_explorer_takes_its_own_keys_and_swipes_but_never_the_clicker(lecture, present):
    page = present(lecture, "#From-complete-pooling-to-no-pooling")
    here, slider = after(page), page.get_by_role("slider")
    start = int(slider.input_value())
    slider.focus()
    assert after(page, "ArrowRight") == here
    assert int(slider.input_value()) == start + 1
    assert after(page, "PageDown") != here
    assert after(page, "ArrowLeft") == here
    assert int(slider.input_value()) == start + 1

    slider.click(position={"x": 2, "y": 20})
    expect(page.get_by_role("status")).to_contain_text("(complete pooling)")
    assert after(page, "ArrowRight") != here
    assert after(page, "ArrowLeft") == here
    box = slider.bounding_box()
    left, y = box["x"], box["y"] + box["height"] / 2
    assert swipe(page, (left + 8, y), (left + box["width"], y)) == here
    expect(page.get_by_role("status")).to_contain_text("(no pooling)")

    notes = notes_window(page)
    expect(notes.get_by_role("slider")).to_have_value(slider.input_value())
    notes.get_by_role("combobox").select_option("10")
    expect(page.get_by_role("status")).to_contain_text("Runner 10")


def test_every_slide_of_the_lecture_fits_and_reads_from_the_back_row(lecture, present):
    page = present(lecture)
    assert page.locator(".explorer").count() == 3
    assert page.locator(".left-out, img[alt*='no description']").count() == 0
    for width, height in [(1280, 720), (1024, 768)]:
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function("document.querySelector('.slide').getBoundingClientRect().x == 0")
        place, last = after(page, "Home"), None
        while place != last:
            assert page.evaluate(UNREADABLE, width / 60) == [], place
            place, last = after(page, "PageDown"), place
    assert page.locator("main .slide:not([data-percent='100']) h2").all_text_contents() == []


def test_the_lecture_prints_one_slide_a_page(lecture):
    slides = BeautifulSoup(lecture.read_bytes(), "html.parser").select(".slide")
    pages = PdfReader(BytesIO(handouts.print_to_pdf(lecture))).pages
    assert [len(page.images) for page in pages] == [len(each.select("img")) for each in slides]
    assert {page.mediabox.width / page.mediabox.height for page in pages} == {16 / 9}


def test_the_notes_add_up_to_the_class_and_each_question_holds_back_its_answer(lecture):
    slides = BeautifulSoup(lecture.read_bytes(), "html.parser").select("main .slide")
    notes = [texts(slide, ".slide-notes")[0] for slide in slides]
    *starts, total = accumulate((int(re.match(r"(\d) min\.", n)[1]) for n in notes), initial=0)
    assert total == 75
    clocks = [
        (int(said[1]), start)
        for note, start in zip(notes, starts, strict=True)
        if (said := re.search(r"The clock shows (\d+)", note))
    ]
    assert len(clocks) == 5
    assert all(said == start for said, start in clocks)
    questions = [slide for slide in slides if slide.h2 and slide.h2.text.startswith("Question")]
    assert [len(slide.select(".slide-step")) for slide in questions] == [2] * 6
