"""Describe an explorer to Vega: two panels, a few controls, and tables of ready values.

JupyterLab carries Vega 5, so a saved chart needs no kernel. Until the reader trusts the notebook,
and on GitHub, the still picture shows instead. The chart does no statistics: it draws the rows of
each table that match the controls.
"""

import json
from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
import vl_convert
from matplotlib.ticker import MaxNLocator
from PIL import Image

from chapter17.explorers.controls import Control, signals

MIME_TYPE = "application/vnd.vega.v5+json"
FONT = "Liberation Sans, Arial, sans-serif"
INK = "#1d2126"
DASHES = {"-": [1, 0], "--": [8, 4], ":": [2, 3], "-.": [8, 3, 2, 3]}
STROKE = ("stroke", "strokeDash", "strokeWidth")
WIDTH = 688  # pixels, where the page does not say how much room there is
HEADING, PLOT, AXIS, KEY_ROW = 58, 240, 56, 18  # heights in pixels

Spec = dict[str, Any]


@dataclass(frozen=True)
class Explorer:
    """A figure with controls. It shows itself as the last expression of a cell.

    Attributes
    ----------
    controls : list of dict
        Each control's name, first value and choices.
    tables : dict of DataFrame
        All that can be drawn. A column named after a control holds the setting that shows the row.
        ``tables["shown"]`` has one row for each setting, and its ``text`` is the heading.
    panels : list of dict
        The two panels.
    """

    controls: list[Control]
    tables: dict[str, pd.DataFrame]
    panels: list[Spec]

    def chart(self) -> Spec:
        """Write the Vega specification. Its panels stack when the signal ``room`` is narrow.

        A page that shows the heading itself sets the signal ``headed`` to false.

        Returns
        -------
        dict

        Examples
        --------
        >>> from chapter17 import explorers
        >>> explorers.covariance(fit).chart()["signals"][0]["name"]
        'rho'
        """
        first, second = (PLOT + AXIS + KEY_ROW * _key_rows(panel) for panel in self.panels)
        height = f"top + (wide ? {max(first, second)} : {first + second})"
        heading = {
            "text": {"signal": "headed ? shown.text : ''"},
            "limit": {"signal": "room"},
            "x": {"value": 2},
            "y": {"value": 16},
        }
        places = [("0", "top"), ("wide ? column : 0", f"top + (wide ? 0 : {first})")]
        data = [self._data(name) for name in self.tables]
        owner = crc32(json.dumps(data).encode())
        return {
            "autosize": {"type": "none"},
            "background": "white",
            "padding": 0,
            "config": _LOOKS,
            "data": data,
            "signals": [
                *(signal for control in self.controls for signal in signals(control, owner)),
                {"name": "headed", "value": True},
                {"name": "top", "update": f"headed ? {HEADING} : 10"},
                {"name": "room", "value": WIDTH},
                {"name": "wide", "update": "room >= 560"},
                {"name": "column", "update": "wide ? room / 2 : room"},
                {"name": "width", "update": "room"},
                {"name": "height", "update": height},
                {"name": "shown", "update": "data('shown')[0]"},
            ],
            "marks": [
                {"type": "text", "style": "heading", "encode": {"update": heading}},
                *(_placed(panel, *at) for panel, at in zip(self.panels, places, strict=True)),
            ],
        }

    def _data(self, name: str) -> Spec:
        table = self.tables[name]
        keys = [control["name"] for control in self.controls if control["name"] in table]
        lists = [column for column in table if isinstance(table[column].iloc[0], np.ndarray)]
        matches = " && ".join(f"datum.{key} == {key}" for key in keys) or "true"
        steps: list[Spec] = [{"type": "filter", "expr": matches}]
        if lists:
            steps.append({"type": "flatten", "fields": lists, "index": "i"})
        short = table.assign(**{c: _rounded(table[c]) for c in table if c not in keys})
        # As one string, a table takes one line of the saved notebook and not thousands.
        values = json.dumps(
            short.to_dict("records"), separators=(",", ":"), default=np.ndarray.tolist
        )
        return {"name": name, "values": values, "format": {"type": "json"}, "transform": steps}

    def _repr_mimebundle_(self, **_: object) -> tuple[Spec, Spec]:
        chart = self.chart()
        data = {MIME_TYPE: chart, "image/png": _still(chart), "text/plain": "Explorer"}
        options = {"embed_options": {"renderer": "svg", "actions": False}}
        return data, {MIME_TYPE: options, "image/png": {"width": WIDTH}}


def round_steps(low: float, high: float, count: int) -> np.ndarray:
    """At most `count` steps between round numbers that cover `low` to `high`."""
    steps = MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low, high)
    return np.array([float(f"{step:.12g}") for step in steps])


def axis(title: str, values: Any, margin: float = 0.04, **options: Any) -> Spec:
    """An axis that covers `values` with a margin to spare; `options` are Vega's."""
    low, high = np.min(values), np.max(values)
    extra = margin * (high - low)
    return {"title": title, "domain": [float(low - extra), float(high + extra)], **options}


def fitted_axis(title: str, **columns: list[str]) -> Spec:
    """An axis that covers what is shown now of these tables' columns."""
    fields = [{"data": table, "field": name} for table in columns for name in columns[table]]
    return {"title": title, "domain": {"fields": fields}}


def named_ticks(spec: Spec, ticks: dict[float, Any]) -> Spec:
    """An axis with these labels at these places. A list is a label of several lines."""
    label = f"{json.dumps([*ticks.values()])}[indexof({[*ticks]}, datum.value)]"
    return spec | {
        "values": [*ticks],
        "encode": {"labels": {"update": {"text": {"signal": label}}}},
    }


def mark(kind: str, table: str, name: str, look: Spec, **channels: str | Spec) -> Spec:
    """Draw a table as a Vega mark. A channel names a column, or holds Vega's own reference."""
    encode: Spec = {key: {"value": value} for key, value in look.items()}
    for channel, column in channels.items():
        scale = {"scale": channel[0]} if channel[0] in "xy" else {}
        encode[channel] = scale | ({"field": column} if isinstance(column, str) else column)
    if kind == "rule" and "y" not in channels:
        encode |= {"y": {"value": 0}, "y2": {"value": PLOT}}
    if kind == "area":
        encode["y2"] = {"scale": "y", "value": 0}
    return {"type": kind, "name": name, "from": {"data": table}, "encode": {"update": encode}}


def each(values: np.ndarray) -> str:
    """Vega's expression for values that are the same at every setting, one for each point."""
    return f"{[float(f'{value:.12g}') for value in values]}[datum.i]"


def stroke(color: str, linestyle: str = "-", width: float = 2) -> Spec:
    """The look of a line, from Matplotlib's words for it, as in ``stroke(**style.line)``."""
    return {"stroke": color, "strokeDash": DASHES[linestyle], "strokeWidth": width}


def significant(value: float, count: int = 3, of: float | None = None) -> str:
    """Write a number with the decimals that `count` significant figures of it, or of `of`, take."""
    decimals = _decimals(abs(value) if of is None else of, count)
    return f"{value:z,.{max(decimals, 0)}f}".replace("-", "\N{MINUS SIGN}")


def panel(x: Spec, y: Spec, marks: list[Spec], key: dict[str, Spec] | None = None) -> Spec:
    """Two axes, the marks between them, and below a key from labels to the looks of lines."""
    ranges = {"x": [0, {"signal": "width"}], "y": [PLOT, 0]}
    scales, axes = [], []
    for name, side, spec in [("x", "bottom", dict(x)), ("y", "left", dict(y))]:
        domain = spec.pop("domain")
        scale = {"name": name, "domain": domain, "range": ranges[name], "zero": False}
        scales.append(scale | ({"padding": 16, "nice": True} if "fields" in domain else {}))
        axes.append({"scale": name, "orient": side, "tickCount": 6, **spec})
    legends = []
    if key:
        for name in STROKE:
            looks = [look[name] for look in key.values()]
            scales.append({"name": name, "type": "ordinal", "domain": list(key), "range": looks})
        legends.append({name: name for name in STROKE})
    marks = [drawn | {"clip": True} for drawn in marks]
    return {"type": "group", "scales": scales, "axes": axes, "legends": legends, "marks": marks}


def _still(chart: Spec) -> str:
    """The chart as a PNG in base 64. A palette makes the file several times smaller."""
    drawn = Image.open(BytesIO(vl_convert.vega_to_png(chart, scale=2, allowed_base_urls=[])))
    file = BytesIO()
    drawn.convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE).save(file, "png")
    return b64encode(file.getvalue()).decode()


def _key_rows(panel: Spec) -> int:
    return len(panel["scales"][-1]["domain"]) if panel["legends"] else 0


def _placed(panel: Spec, x: str, y: str) -> Spec:
    box = {"x": f"({x}) + 56", "y": y, "width": "column - 72", "height": f"{PLOT}"}
    return panel | {
        "signals": [{"name": side, "update": box[side]} for side in ("width", "height")],
        "encode": {"update": {name: {"signal": value} for name, value in box.items()}},
    }


def _rounded(column: pd.Series) -> pd.Series:
    """Keep about four digits of a column's range, which is finer than a pixel."""
    if isinstance(column.iloc[0], str | list):
        return column
    values = np.hstack(column.to_list())
    size = np.ptp(values) or np.abs(values).max()
    return column.map(lambda value: np.round(value, _decimals(size, 5)))


def _decimals(size: float, figures: int) -> int:
    return figures - 1 - int(np.floor(np.log10(size))) if size else 0


_LOOKS: Spec = {
    "text": {"font": FONT, "fontSize": 12, "fill": INK},
    "style": {
        "heading": {"fontSize": 14, "lineHeight": 20},
        "guide-label": {"font": FONT, "fontSize": 12, "fill": INK},
        "guide-title": {"font": FONT, "fontSize": 13, "fontWeight": "normal", "fill": INK},
    },
    "axis": {"titlePadding": 8, "labelOverlap": True, "labelSeparation": 6, "titleLimit": 270},
    "legend": {
        "orient": "bottom",
        "direction": "vertical",
        "offset": 8,
        "labelLimit": 230,
        "symbolType": "stroke",
        "symbolSize": 700,
        "clipHeight": 14,
    },
}
