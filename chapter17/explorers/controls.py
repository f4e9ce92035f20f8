"""An explorer's sliders and menus, as Vega's signals."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

Control = dict[str, Any]

SLIDER_KEYS = {"ArrowLeft": -1, "ArrowDown": -1, "ArrowRight": 1, "ArrowUp": 1}
MENU_KEYS = {"ArrowLeft": -1, "ArrowUp": -1, "ArrowRight": 1, "ArrowDown": 1}


def slider(
    name: str,
    label: str,
    values: Sequence[float] | np.ndarray,
    start: float,
    numbered: bool = True,
) -> Control:
    """A control that moves through evenly spaced `values`, from the one nearest to `start`.

    If it is `numbered`, its value stands beside it.
    """
    steps = np.asarray(values, dtype=float)
    low, high, step = steps[0].item(), steps[-1].item(), float(f"{steps[1] - steps[0]:.6g}")
    # Vega adds the number to a "range", and passes any other spelling to the browser as it is.
    kind = "range" if numbered else "RANGE"
    bind = {"input": kind, "name": f"{label} ", "min": low, "max": high, "step": step}
    first = steps[np.abs(steps - start).argmin()].item()
    return {"name": name, "value": first, "choices": steps.tolist(), "bind": bind}


def menu(name: str, label: str, options: list[str]) -> Control:
    """A control that chooses one of `options`, at first the first."""
    bind = {"input": "select", "name": f"{label} ", "options": options}
    return {"name": name, "value": options[0], "choices": options, "bind": bind}


def signals(control: Control, owner: int) -> list[dict[str, Any]]:
    """The signal that holds a control's setting, and the one that is bound to its element.

    JupyterLab takes the arrow keys to move between cells, so there the chart catches them first and
    makes the step itself. It knows its own elements by the number `owner` in their names.
    """
    name, choices = control["name"], json.dumps(control["choices"])
    element, is_menu = f"{name}_{owner}", control["bind"]["input"] == "select"
    move = f"{json.dumps(MENU_KEYS if is_menu else SLIDER_KEYS)}[event.key]"
    arrows = {
        "source": ".jp-LabShell, .jp-NotebookPanel",
        "type": "keydown",
        "filter": [f"event.target.name === '{element}'", move, "!event.altKey"],
        "consume": True,
    }
    setting = element if is_menu else f"toNumber({element})"
    place = f"clamp(indexof({choices}, {setting}) + {move}, 0, {len(control['choices']) - 1})"
    return [
        {"name": name, "update": setting},
        {
            "name": element,
            "value": control["value"],
            "bind": control["bind"],
            "on": [{"events": arrows, "update": f"{choices}[{place}]"}],
        },
    ]
