"""What the handout renderer keeps, drops and refuses."""

import json
from base64 import b64encode
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat import v4

from chapter17.course import plain
from chapter17.explorers import MIME_TYPE
from chapter17.publishing import handouts
from chapter17.publishing.handouts import markdown
from tests.publishing.notebook_parts import code, picture, png, prose, texts, write

LABELS = ["<b>", "$5 & $6", "Beyoncé", "$x$", "</script>", r"$\beta"]


def test_formulas_become_mathml(rendered):
    page = rendered(
        prose(r"Inline $\beta_{0j} < a_1 * b_2 * c$ and `$code$`."),
        prose("Then\n$$\n\\begin{bmatrix} a & b \\\\\nc & d \\end{bmatrix}\n$$\nfollows."),
        prose("\\begin{align}\nx &= 1 \\\\\n+ y &= 2\n\\end{align}"),
        code("say(...)", {"text/markdown": r"So $\rho = 0.47$."}),
    )
    assert [math["display"] for math in page.select("math")] == [
        "inline",
        "block",
        "block",
        "inline",
    ]
    assert len(page.select("mtr")) == 4
    assert "\\" not in page.main.text
    assert "$code$" in texts(page, "code")


def test_a_displayed_formula_can_break_at_a_wide_gap_only(rendered):
    page = rendered(prose(r"$$a = 1, \quad b\,c = 2$$"), prose(r"$$\frac{a \quad b}{c}$$"))
    assert [texts(equation, "math") for equation in page.select(".equation")] == [
        ["a=1,", "bc=2"],
        ["abc"],
    ]


def test_a_picture_and_its_caption_become_one_figure(rendered):
    caption = '**Figure 2.1.** Lines for $j = 4$.\n<!-- alt: Two "rising"\nlines, a < b. -->'
    page = rendered(code("plot();", picture()), prose(caption), prose("Next."))
    (figure,) = page.select("figure")
    assert figure["id"] == "figure-2.1"
    assert figure.img["alt"] == 'Two "rising" lines, a < b.'
    assert texts(figure, "figcaption") == ["Figure 2.1. Lines for j=4."]
    assert page.main.text.count("Figure") == 1


def test_a_captions_anchor_names_the_figure_once(rendered):
    caption = '<a id="figure-2.1"></a>**Figure 2.1.** Lines.'
    page = rendered(code("plot();", picture()), prose(caption))
    assert [element.name for element in page.select('[id="figure-2.1"]')] == ["figure"]
    assert texts(page, "figcaption") == ["Figure 2.1. Lines."]


def test_neighbouring_checks_are_folded_together(rendered):
    cells = [code(name, {"text/plain": f"{name}'s {{panel}}"}) for name in "abcd"]
    for cell in cells[1:3]:
        cell.metadata.tags = ["checks"]
    (folded,) = rendered(*cells).select("details:not([open])")
    assert texts(folded, "pre") == ["b", "b's {panel}", "c", "c's {panel}"]


def test_a_students_picture_needs_no_caption(rendered):
    page = rendered(code("plot();", picture()), prose("Next."))
    assert "no description" in page.figure.img["alt"]
    assert texts(page, "main p") == ["Its opening.", "Next."]


def test_pictures_in_prose_go_inside(rendered, tmp_path):
    (tmp_path / "my sketch.png").write_bytes(png())
    pasted = prose("![pasted](attachment:a.png)", attachments={"a.png": picture()})
    page = rendered(prose("![a sketch](my%20sketch.png)"), pasted)
    inside = "data:image/png;base64," + b64encode(png()).decode()
    assert [image["src"] for image in page.select("img")] == [inside, inside]


def test_code_is_shown_without_the_sentences_that_it_says(rendered):
    page = rendered(
        code('x = 2\nsay(\n    f"It is {x}."\n)\ny = 3', {"text/markdown": "It is 2."}),
        code('say("Only this.")', {"text/markdown": "Only this."}),
        code("%time essay()"),
    )
    assert texts(page, ".code") == ["x = 2 y = 3", "%time essay()"]
    assert texts(page, "main > p")[1:] == ["It is 2.", "Only this."]


def test_seed_and_versions_move_to_the_foot(rendered):
    page = rendered(code("versions(SEED)", {"text/markdown": "Seed 7. Bambi 1.2."}))
    assert "Seed 7. Bambi 1.2." in page.footer.text
    assert "Bayes Rules!" in page.footer.text
    assert texts(page, "main") == ["Its opening."]


def test_tables_have_one_header_row_and_numbers_to_the_right(rendered):
    table = pd.DataFrame({"term": ["a", "b"], "median": [-1.5, 20.0]}).rename_axis("row")
    page = rendered(code("table", {"text/html": table._repr_html_()}))
    assert texts(page, "thead tr") == ["row term median"]
    assert texts(page, ".number") == ["median", "\N{MINUS SIGN}1.5", "20.0"]
    assert not page.main.select("style")


def test_labels_stay_text(rendered):
    table = pd.DataFrame({"artist": LABELS}, index=LABELS)
    page = rendered(
        code("table", {"text/html": table._repr_html_()}),
        *(code("say(...)", {"text/markdown": f"By {plain(label)}."}) for label in LABELS),
        code("explorer", picture() | {MIME_TYPE: {"labels": LABELS}}),
        prose("From $5 & $6."),
    )
    assert texts(page, "tbody td") == texts(page, "tbody th") == LABELS
    assert texts(page, "main > p")[1:] == [*(f"By {label}." for label in LABELS), "From $5 & $6."]
    assert json.loads(page.select_one(".explorer script").text) == {"labels": LABELS}
    assert not page.select("main b, math")


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.text("<>b&$\\*_`[]()#|~!:/.é -1\n'\"\u2018\u2019“”„", min_size=1), min_size=20))
def test_plain_text_survives_markdown(labels):
    page = BeautifulSoup("".join(markdown.block(f"a {plain(x)} z") for x in labels), "html.parser")
    markdown.convert(page)
    assert [p.text.split() for p in page.select("p")] == [["a", *x.split(), "z"] for x in labels]
    assert {tag.name for tag in page.find_all()} <= {"p", "span"}
    assert all(piece == "$" or "$" not in piece for piece in page.strings)


def test_each_cell_is_read_whole_and_on_its_own(rendered):
    page = rendered(
        prose("```python\nif a < b: pass"),
        prose("| a | $|b|$ |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |"),
        prose("<details><summary>$x$</summary>\n\n~~No~~, it's *here*.\n\n</details>"),
    )
    assert texts(page, "pre .k") == ["if", "pass"]
    assert texts(page, "tr") == ["a |b|", "1 2", "3 4"]
    assert texts(page, "summary math, details del, details em") == ["x", "No", "here"]


def test_links_lead_to_handouts_and_nowhere_else(rendered):
    first = handouts.Page(Path("00_first.ipynb"), "The <first>", "")
    last = handouts.Page(Path("solutions/02 last.ipynb"), "The last", "")
    links = "[a](../00_first.ipynb#The-end) [b](solutions/02%20last.ipynb) [c](../data/README.md) "
    page = rendered(prose(links + "[d](#A-part)\n\n## A part\n\n## A part"), others=[first, last])
    assert {link.text: link["href"] for link in page.main.select("a")} == {
        "a": "00_first.html#The-end",
        "b": "02%20last.html",
        "d": "#A-part",
    }
    assert [link["href"] for link in page.select(".contents a")] == ["#A-part", "#A-part-"]
    assert [link["href"] for link in page.select("a[rel]")] == ["00_first.html", "02%20last.html"]
    assert texts(page, "[rel=prev]") == ["Previous The <first>"]


def test_the_index_gives_each_title_and_opening():
    opening = prose("# On $\\rho$\n\nAfter [one](01_a.ipynb),\nthis.\n\nNot this.")
    pages = [
        handouts.Page.read(Path("01_a.ipynb"), v4.new_notebook(cells=[code("1")])),
        handouts.Page.read(Path("02_b.ipynb"), v4.new_notebook(cells=[opening])),
    ]
    index = BeautifulSoup(handouts.index(handouts.Course(pages)), "html.parser")
    assert texts(index, ".parts li") == [
        "1 01 a",
        "2 On \N{GREEK SMALL LETTER RHO} After one, this.",
    ]
    assert [link["href"] for link in index.select("a")] == ["01_a.html", "02_b.html", "01_a.html"]


def test_cell_ids_do_not_reach_the_page(tmp_path):
    pages = [write(tmp_path / name, prose("## A $x$"), code("1", picture())) for name in "ab"]
    assert pages[0].read_bytes() == pages[1].read_bytes()


def test_a_missing_browser_is_named_with_the_setting(tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMIUM", "no-such-browser")
    with pytest.raises(handouts.HandoutError, match=r"no-such-browser.*CHROMIUM"):
        handouts.print_to_pdf(write(tmp_path))


def test_a_browser_that_prints_nothing_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMIUM", "true")
    html = write(tmp_path)
    with pytest.raises(handouts.HandoutError, match=r"could not print 01_sample\.html"):
        handouts.print_to_pdf(html)
