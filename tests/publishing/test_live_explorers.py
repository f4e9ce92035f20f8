"""The explorers' controls in Chromium: in a handout, and in JupyterLab."""

import os
import re
import secrets
import socket
import subprocess
import sys

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

import chapter17 as ch
from chapter17 import explorers
from tests.publishing.chromium import DESKTOP, PHONE, resize, too_wide
from tests.publishing.notebook_parts import EXPLORER_STATES, code, prose, write

LABELS = ["<b>", "$5 & $6", "Beyoncé", "</script>", "'\"", "a + b"]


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
    expect(page.get_by_role("status")).to_contain_text("(the posterior) Runner 10")
    assert drawn(page, "partial") == [[50, 61], lines[int(explorer.controls[1]["value"])]]

    page.get_by_role("slider").press("Home")
    expect(page.get_by_role("status")).to_contain_text("spread 0 (complete pooling)")
    assert drawn(page, "partial")[1] == lines[0]

    expect(page.locator("label", has=page.get_by_role("slider"))).not_to_have_text(
        re.compile(r"\d")
    )
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", re.compile("spread 0"))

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
        expect(page.get_by_role("status")).to_contain_text(f"{label}, age")
    expect(page.locator("main b, main i")).to_have_count(0)


def test_after_back_the_controls_say_what_is_drawn(all_three, visit):
    page = visit(all_three)
    opening = page.evaluate(EXPLORER_STATES)
    for control in page.locator(".vega-bindings :is(input, select)").all():
        control.press("End")
    moved = page.evaluate(EXPLORER_STATES)
    assert all(before != after for before, after in zip(opening, moved, strict=True))
    page.locator(".turn a").click()
    page.wait_for_url("**/index.html")
    for steps in [[page.go_back], [page.go_forward, page.go_back], [page.reload]]:
        for step in steps:
            step()
        expect(page.locator(".explorer.live")).to_have_count(3)
        assert page.evaluate(EXPLORER_STATES) in (opening, moved)


# A phone at 150% and 200%, a phone on its side, and a short window.
@pytest.mark.parametrize(("width", "height"), [(250, 445), (188, 333), (667, 320), (1280, 300)])
def test_a_readout_is_whole_and_beside_its_slider_in_a_small_window(
    all_three, visit, width, height
):
    page = visit(all_three)
    resize(page, width, height)
    for explorer in page.locator(".explorer").all():
        slider, readout = explorer.get_by_role("slider").last, explorer.get_by_role("status")
        slider.press("End")
        slider.evaluate("slider => slider.scrollIntoView({block: 'end'})")
        expect(readout).to_be_in_viewport(ratio=1)
        assert readout.bounding_box()["height"] > 30
        box = explorer.bounding_box()
        edges = "all => all.map(e => e.getBoundingClientRect().right)"
        assert max(explorer.locator("svg text").evaluate_all(edges)) <= box["x"] + box["width"]
        assert "\N{HORIZONTAL ELLIPSIS}" not in explorer.locator("svg").text_content()
    assert too_wide(page, "html, .vega-bindings, [role=status]") == []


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


def test_explorers_work_in_jupyterlab_with_no_kernel(bundles, browser, lab):
    outputs = [nbformat.v4.new_output("display_data", data, metadata=m) for data, m in bundles]
    page = browser.new_page(viewport={"width": DESKTOP, "height": 2400})
    page.set_default_timeout(120_000)
    page.goto(lab(nbformat.v4.new_notebook(cells=[code("explorer", each) for each in outputs])))
    page.locator(".jp-Dialog").get_by_role("button", name="No Kernel").click()
    pooling, covariance, prediction = (page.locator(".vega-embed").nth(k) for k in range(3))
    for explorer, control, keys, heading in [
        (pooling, "slider", ["Home", "ArrowLeft"], "spread 0 (complete pooling)"),
        (pooling, "slider", ["ArrowRight"] * 12 + ["ArrowDown"], "(the posterior)"),
        (covariance, "slider", ["Home", "ArrowRight", "ArrowUp"], "= \N{MINUS SIGN}0.8,"),
        (prediction, "slider", ["ArrowLeft"], "New, age 60"),
        (prediction, "combobox", ["ArrowDown", "ArrowDown", "ArrowUp"], "Runner 1, age 60"),
    ]:
        element = explorer.get_by_role(control).first
        element.focus()
        for key in keys:
            page.keyboard.press(key)
        expect(explorer.locator("svg")).to_contain_text(heading)
        expect(element).to_be_focused()
    expect(prediction.get_by_role("combobox")).to_have_value("1")
    expect(pooling.get_by_role("combobox")).to_have_value("1")  # it stayed, though named alike
    expect(pooling.locator(".vega-bindings label").last).to_have_text("Spread between groups")

    covariance.get_by_role("slider").first.press("j")  # JupyterLab keeps its other keys
    expect(page.locator(".jp-Cell").nth(2)).to_contain_class("jp-mod-active")
    page.close()
