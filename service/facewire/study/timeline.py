"""One person's timeline, as an SVG whose size does not grow with the recording."""

from io import StringIO
from threading import Lock

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from facewire.study.details import EVENTS
from facewire.study.events import Events
from facewire.study.series import Series
from facewire.study.spans import runs
from facewire.types import Doubles

_POINTS, _COLUMNS = 240, 900  # of a curve, and of a lane of events
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#8a8f98")
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "facewire",  # or its ids are random
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1,
}
_styling = Lock()  # Matplotlib's style is global, and a worker runs two jobs at a time


def draw_timeline(series: Series, events: Events) -> str:
    edges_s = series.times.edges_s
    unit, edges = ("minutes", edges_s / 60) if edges_s[-1] > 300 else ("seconds", edges_s)
    with _styling, style.context(["default", _STYLE]):
        figure = Figure((11, 3.3))
        margins = {"left": 0.075, "right": 0.89, "top": 0.98, "bottom": 0.13, "hspace": 0.14}
        lanes, levels, angles = figure.subplots(
            3, sharex=True, height_ratios=(2, 1, 1), gridspec_kw=margins
        )
        _draw_lanes(lanes, edges, events)
        _draw_curves(levels, edges, {"quality": series.quality, "smile": series.smile / 5})
        turns = {"head yaw": series.facing.real, "head pitch": series.facing.imag}
        _draw_curves(angles, edges, turns)
        levels.set(ylim=(-0.05, 1.05), yticks=(0, 1))
        angles.set(xlim=(0, edges[-1]), xlabel=unit, ylabel="degrees")
        svg = StringIO()
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
    return svg.getvalue()


def _draw_lanes(axes: Axes, edges: Doubles, events: Events) -> None:
    column = edges[-1] / _COLUMNS
    for lane, (event, colour) in enumerate(zip(EVENTS, _COLOURS, strict=True)):
        covered = np.zeros(_COLUMNS, bool)
        for start, stop in events[event]:
            covered[int(edges[start] / column) : int(np.ceil(edges[stop] / column))] = True
        low, high = lane - 0.38, lane + 0.38
        bars = [
            [(left, low), (right, low), (right, high), (left, high)]
            for left, right in column * np.array(runs(covered))
        ]
        if bars:
            outline = Path.make_compound_path_from_polys(np.array(bars))
            axes.add_artist(PathPatch(outline, facecolor=colour, linewidth=0))
    axes.set_yticks(range(len(EVENTS)), [event.replace("_", " ") for event in EVENTS])
    axes.set(ylim=(len(EVENTS) - 0.5, -0.5), axisbelow=True)
    axes.grid(axis="y", color="#ececec")


def _draw_curves(axes: Axes, edges: Doubles, curves: dict[str, Doubles]) -> None:
    starts = np.unique(np.linspace(0, len(edges) - 1, _POINTS, endpoint=False).astype(int))
    middles = (edges[starts] + edges[np.append(starts[1:], -1)]) / 2
    for (label, values), colour in zip(curves.items(), _COLOURS, strict=False):
        counts = np.add.reduceat(~np.isnan(values), starts, dtype=float)
        means = np.add.reduceat(np.nan_to_num(values), starts) / np.where(counts, counts, np.nan)
        axes.plot(middles, means, color=colour, label=label)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
