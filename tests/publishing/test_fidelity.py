"""What JupyterLab shows, a handout shows in the same order, or names as left out."""

from base64 import b64encode

import pandas as pd
import pytest
from nbformat import v4

from chapter17.publishing import handouts, kernels, percent
from tests.publishing.notebook_parts import code, picture, prose, texts, write

GIF = {"image/gif": b64encode(b"GIF89a").decode()}
GIF_ADDRESS = "data:image/gif;base64,R0lGODlh"


def printed(text, name="stdout"):
    return v4.new_output("stream", name=name, text=text)


@pytest.mark.parametrize("width", [300, "50%", "300px", '1" hidden="'])
def test_a_picture_keeps_the_width_that_it_was_given(rendered, width):
    shown = v4.new_output("display_data", picture(), metadata={"image/png": {"width": width}})
    assert rendered(code("Image()", shown)).select_one(".picture img")["width"] == str(width)


def test_text_and_figures_stay_in_their_order(rendered, tmp_path):
    source = """# %%
from IPython.display import SVG, display
for word in "ab":
    print(word, flush=True)
    print(word, flush=True)
    display(SVG("<svg/>"))
print("c")
# %% [markdown]
# **Figure 1.1.** Both."""
    page = rendered(*kernels.execute(percent.read(source), tmp_path).cells)
    shown = page.select("pre.output, img, figcaption")
    assert [" ".join(each.text.split()) or each.name for each in shown] == [
        *["a a", "img", "b b", "img", "c"],
        "Figure 1.1. Both.",
    ]


def test_the_console_keeps_its_colours_and_loses_its_paths(rendered):
    page = rendered(
        code(
            "work()",
            printed("10%\r100%\n"),
            printed("/home/me/a.py:7: UserWarning: Dropped 3 rows.\n", "stderr"),
            printed("\n  <b> \x1b[31mred\x1b[0m [bold]x[/bold] :smile: " + "long " * 30),
            {"text/plain": "<class 'int'>"},
            {"application/json": {"é": 1}, "text/plain": "<JSON object>"},
        ),
        v4.new_raw_cell("<i>raw</i>"),
    )
    assert texts(page, ".output") == [
        "100%",
        "UserWarning: Dropped 3 rows.",
        "<b> red [bold]x[/bold] :smile:" + " long" * 30,
        "<class 'int'>",
        '{ "é": 1 }',
        "<i>raw</i>",
    ]
    assert texts(page, '.output [style*="color"]') == ["red"]


@pytest.mark.parametrize(
    "left", ["<Axes: >", "[<matplotlib.lines.Line2D at 0x7f>]", "Text(0, 'a')"]
)
def test_a_plots_leftover_repr_is_dropped(rendered, left):
    assert texts(rendered(code("plot()", {"text/plain": left}, picture())), ".output") == []


def test_a_styler_keeps_its_colours(rendered):
    styler = pd.DataFrame({"a": [1, -2]}).style.highlight_min(color="gold")
    page = rendered(code("styler", {"text/html": styler.to_html()}))
    assert (
        f"#{page.select('tbody td')[1]['id']} {{\n  background-color: gold" in page.main.style.text
    )


@pytest.mark.parametrize(
    ("name", "link"),
    [
        ("a.gif", "![](attachment:a.gif)"),
        ("my%20shot.png", "![](attachment:my%20shot.png)"),
        ("my shot.png", "![](attachment:my%20shot.png)"),
        ("größe.png", "![](attachment:größe.png)"),
        ("größe.png", '<img src="attachment:gr%C3%B6%C3%9Fe.png">'),
    ],
)
def test_any_picture_under_any_name(rendered, name, link):
    pasted = prose(link, attachments={name[:-1]: picture(), name: GIF})
    page = rendered(pasted, code("Image()", GIF))
    assert [image["src"] for image in page.select("img")] == [GIF_ADDRESS] * 2


def test_footnotes_stay_even_in_another_cell(rendered):
    page = rendered(prose("Said[^1] twice[^b], `a[^1]`."), prose("[^1]: Gelman.\n[^b]: Two words."))
    assert texts(page, "main p")[1:] == ["Said1 twiceb, a[^1].", "1 Gelman.", "b Two words."]


@pytest.mark.parametrize(
    ("formula", "same"),
    [
        (r"\E[y] + \Var(\pair{a}{b}) + \sq x", r"\mathbb{E}[y] + \operatorname{Var}(a, b) + x^2"),
        (r"x = 1 \tag{3}", r"x = 1 \qquad\text{(3)}"),
        (r"{\rm Var}(y) {\bf x_{1} z} {\cal N}", r"{\mathrm{Var}}(y) {\mathbf{x_1 z}} \mathcal{N}"),
        (r"\begin{matrix} \bf a & b \\ \bf c \\ d \end{matrix}", None),
        (r"\left( \bf a \right) b", r"\left( \mathbf{a} \right) b"),
    ],
)
def test_mathjaxs_tex_is_understood(rendered, formula, same):
    same = same or r"\begin{matrix} \mathbf{a} & b \\ \mathbf{c} \\ d \end{matrix}"
    macros = r"""$\newcommand{\E}{\mathbb{E}} \DeclareMathOperator{\Var}{Var}$
        $$\newcommand\pair[2]{#1, #2} \def\sq#1{#1^2}$$"""
    page = rendered(prose(macros), prose(f"$${formula}$$"), prose(f"$${same}$$"))
    assert not page.select(".left-out")
    *_, ours, plain = page.select(".equation")
    assert ours.text == plain.text


def test_a_removed_cell_lends_its_macros_and_nothing_else(rendered):
    removed = prose(
        r"Secret $\newcommand{\E}{z}$ ![](gone.png)", metadata={"tags": ["remove-cell"]}
    )
    page = rendered(removed, prose(r"\\(\E\\) and \\[\E\\]"))
    assert [(math["display"], math.text) for math in page.select("math")] == [
        ("inline", "z"),
        ("block", "z"),
    ]
    assert "Secret" not in str(page)
    assert not page.select(".left-out")


def test_a_colour_lasts_to_the_end_of_its_group(rendered):
    page = rendered(prose(r"$a {\color{red} b + c} d \textcolor{#00f}{e} f$"))
    coloured = [(part["mathcolor"], part.text) for part in page.select("[mathcolor]")]
    assert coloured == [("red", "b+c"), ("#00f", "e")]
    assert page.math.text == "ab+cdef"


@pytest.mark.parametrize(
    ("metadata", "shown", "folded"),
    [
        ({"tags": ["remove-cell"]}, [], []),
        ({"tags": ["remove_input"]}, ["result"], []),
        ({"tags": ["remove-output"]}, ["source"], []),
        ({"tags": ["hide-input"]}, ["source", "result"], ["source"]),
        ({"jupyter": {"outputs_hidden": True}}, ["source", "result"], ["result"]),
        ({"tags": ["hide-cell"]}, ["source", "result"], ["source", "result"]),
    ],
)
def test_tags(rendered, metadata, shown, folded):
    cell = code("source", printed("result"))
    cell.metadata = metadata
    page = rendered(cell)
    assert (texts(page, "main pre"), texts(page, "details pre")) == (shown, folded)


def test_an_expected_error_is_shown(rendered, tmp_path):
    notebook = percent.read('# %% tags=["raises-exception"]\n1 / 0\n# %%\nprint("on")')
    error, after = texts(rendered(*kernels.execute(notebook, tmp_path).cells), ".output")
    assert error.endswith("ZeroDivisionError: division by zero")
    assert after == "on"


@pytest.mark.parametrize(
    ("cell", "named"),
    [
        (prose(r"Good $x$, bad $\nosuch{x} < 1$, good $y$."), r"cannot be read, \nosuch{x} < 1"),
        (prose(r"$$\frac{1}{$$"), "cannot be read"),
        (prose(r"Never closed: $\beta_0 and so on."), "never closed"),
        (prose("$$\nx = 1"), "never closed"),
        (code("say(...)", {"text/markdown": r'$\nosuch"$'}), r'\nosuch"'),
        (prose("![a picture](missing.png)"), "missing.png"),
        (prose("![a picture](https://example.org/a.png)"), "example.org"),
        (prose("```mermaid\ngraph LR\n```"), "Mermaid"),
        (code("fig", {"application/vnd.plotly.v1+json": {}, "text/plain": "Figure"}), "plotly"),
        (code("fig", {"text/html": "<div></div><script>draw()</script>"}), "<script>"),
        (code("video", {"text/html": '<iframe src="https://example.org"></iframe>'}), "<iframe>"),
    ],
)
def test_what_is_left_out_is_named_with_its_cell(tmp_path, cell, named):
    html = write(tmp_path, prose("$z$"), cell, prose("$w$")).read_text(encoding="utf-8")
    (message,) = handouts.left_out(html)
    assert message.startswith("cell 3. Left out: ")
    assert named in message


def test_bad_math_in_a_caption_names_the_caption(tmp_path):
    path = write(tmp_path, code("plot()", picture()), prose(r"**Figure 1.** $\nosuch$"))
    assert handouts.left_out(path.read_text(encoding="utf-8"))[0].startswith("cell 3. ")


def test_a_picture_stands_in_for_a_script(rendered):
    page = rendered(code("chart", picture() | {"text/html": "<script>draw()</script>"}))
    assert page.figure.img
    assert not page.select(".left-out")
