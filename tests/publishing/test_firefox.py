"""Math, explorers and slides in Firefox, whose layout and history differ from Chromium's."""

import pytest

from tests.publishing.firefox import launch
from tests.publishing.notebook_parts import EXPLORER_STATES, prose, write
from tests.publishing.test_slides import marked

ALL_LIVE = "document.querySelectorAll('.explorer.live').length == 3"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with launch(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def tab(firefox):
    """The test fails if a page wrote to the console."""
    firefox.complaints.clear()
    yield firefox
    assert firefox.complaints == []


def boxes(tab, selector):
    """The place and colour of each match, by its text."""
    return tab.evaluate(
        f"""Object.fromEntries([...document.querySelectorAll("{selector}")].map(e => [
          e.textContent,
          {{ ...e.getBoundingClientRect().toJSON(), colour: getComputedStyle(e).color }},
        ]))"""
    )


def test_fractions_stack_rows_align_and_colours_show(tmp_path, tab):
    rows = r"\begin{aligned} a + b + c &= d \\ e &\sim f + g + h \end{aligned}"
    formulas = prose(rf"$$\frac{{1}}{{2345}} + x_6^7 + {{\color{{red}} y}}$$ $${rows}$$")
    tab.open(write(tmp_path, formulas))
    at = boxes(tab, "math :is(mi, mn, mo)")
    above, below = at["1"], at["2345"]
    assert above["bottom"] < below["top"]
    assert above["left"] + above["right"] == pytest.approx(below["left"] + below["right"], abs=2)
    assert at["7"]["bottom"] < at["x"]["bottom"] < at["6"]["bottom"]

    assert at["c"]["bottom"] < at["e"]["top"]
    assert at["c"]["right"] == pytest.approx(at["e"]["right"], abs=1)
    assert at["="]["left"] == pytest.approx(at["\N{TILDE OPERATOR}"]["left"], abs=1)
    assert at["y"]["colour"] == "rgb(255, 0, 0)" != at["x"]["colour"]
    fonts = tab.evaluate("[...document.fonts].filter(f => f.status == 'loaded').map(f => f.family)")
    assert "Handout Math" in [font.strip('"') for font in fonts]


def test_the_controls_move_each_explorer_and_agree_with_it_after_back(all_three, tab):
    tab.open(all_three)
    tab.wait_for(ALL_LIVE)
    opening = tab.evaluate(EXPLORER_STATES)
    for k, keys in enumerate([["Down"], ["Home"], ["Left"], ["End"], ["Down"], ["Left", "Left"]]):
        tab.evaluate(f"document.querySelectorAll('.vega-bind :is(input, select)')[{k}].focus()")
        tab.press(*keys)
    tab.wait_for("document.body.innerText.includes('Runner 1, age 59')")
    moved = tab.evaluate(EXPLORER_STATES)
    assert "(complete pooling)\nRunner 2" in moved[0][1]
    assert "= 0.6, sd of slopes 2," in moved[1][1]
    assert all(before[2] != after[2] for before, after in zip(opening, moved, strict=True))

    tab.open(all_three.with_name("index.html"))
    tab.browse("traverseHistory", delta=-1)
    tab.wait_for(ALL_LIVE)
    assert tab.evaluate(EXPLORER_STATES) in (opening, moved)
    tab.browse("reload", wait="complete")
    tab.wait_for(ALL_LIVE)
    assert tab.evaluate(EXPLORER_STATES) in (opening, moved)


def test_keys_move_the_slides_a_reload_keeps_the_place_and_notes_stay_hidden(tmp_path, tab):
    cells = {"slide": "## Why?", "fragment": "Because.", "notes": "Wait.", "subslide": "## Next"}
    tab.open(write(tmp_path, *(marked(kind, text) for kind, text in cells.items())), 1024, 768)

    def seen_after(*keys):
        tab.press(*keys)
        text = tab.evaluate("document.body.innerText")
        return [word for word in ("Why?", "Because.", "Wait.", "Next") if word in text]

    assert seen_after() == []
    assert seen_after("PageDown") == ["Why?"]
    assert seen_after(" ") == ["Why?", "Because."]
    tab.browse("reload", wait="complete")
    assert seen_after() == ["Why?", "Because."]
    assert seen_after("Right") == ["Next"]
    (slide,) = boxes(tab, ".slide.current").values()
    place = [slide[side] for side in ("left", "top", "width", "height")]
    assert place == pytest.approx([0, 96, 1024, 576], abs=1)
    assert seen_after("Left", "PageUp") == ["Why?"]
