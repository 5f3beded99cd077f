"""The picture of a simulation: a panel of waits for each class, and the queue below them."""

import math
from datetime import UTC
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import NDArray

from .._native import Outcome

Floats: TypeAlias = NDArray[np.float64]

COLOURS = ["#1f5fa8", "#2a9d8f", "#d9a21b", "#7b5aa6", "#6b8e23"]
LATE, OTHERS, INK = "#d1342f", "#9aa0a6", "#333333"
# About the pixels of a panel. Finer detail is not drawn, so millions of jobs plot quickly.
WIDTH, HEIGHT = 1200, 200
SECONDS_A_DAY = 86_400


def plot(
    outcome: Outcome,
    origin: Any,
    title: str,
    path: str | PathLike[str] | None,
    figure: Figure | SubFigure | None,
) -> Figure:
    """See `Simulation.plot`. `origin` is the datetime at time 0, if there is one."""
    start, wait = np.frombuffer(outcome.start()), np.frombuffer(outcome.wait())
    arrive, priority = start - wait, np.frombuffer(outcome.priority(), np.int64)
    late, promises = outcome.late, outcome.max_wait or {}
    # When there are too many classes to show, those with the most late jobs matter.
    shown = sorted(sorted(late, key=lambda each: -late[each])[: len(COLOURS)])

    if figure is None:
        figure = _new_figure(height=2.4 + 1.4 * len(shown), on_screen=path is None)
    panels = figure.subplots(len(shown) + 1, sharex=True, squeeze=False)[:, 0]
    figure.suptitle(title, color=INK, fontweight="bold", fontsize="medium")
    x = _time_axis(panels[-1], origin)
    unit = "" if origin is None else " (s)"

    groups = []
    for each, colour, panel in zip(shown, COLOURS, panels, strict=False):
        jobs = priority == each
        _draw_waits(panel, x(arrive[jobs]), wait[jobs], promises.get(each, math.inf), colour)
        verdict = f", {late[each]:,} late" if promises else ""
        _label(panel, f"Priority {each}: {jobs.sum():,} jobs{verdict}", f"wait{unit}")
        groups.append((f"priority {each}", colour, jobs))
    if len(shown) < len(late):
        groups.append((f"{len(late) - len(shown):,} others", OTHERS, ~np.isin(priority, shown)))

    if len(start):
        moments = _busiest_moments(arrive, start)
        lengths = [_waiting(arrive[jobs], start[jobs], moments) for _, _, jobs in groups]
        labels, colours, _ = zip(*groups, strict=True)
        panels[-1].stackplot(x(moments), lengths, labels=labels, colors=colours, step="post", lw=0)
        panels[-1].legend(
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=len(groups),
            frameon=False,
            fontsize="small",
            borderpad=0,
            handlelength=0.8,
            columnspacing=1,
        )
    panels[-1].yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    panels[-1].set_ylim(0, max(panels[-1].get_ylim()[1], 1))
    _label(panels[-1], "Queue", "jobs waiting")
    figure.align_ylabels()

    root = figure.get_figure(root=True)
    assert isinstance(root, Figure)
    if path is not None:
        root.savefig(path, dpi=130)
    return root


def _new_figure(height: float, on_screen: bool) -> Figure:
    if not on_screen:
        return Figure((9, height), layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=(9, height), layout="constrained")


def _time_axis(panel: Axes, origin: Any) -> Any:
    """Labels the axis, and returns the function from a simulation's times to its coordinates."""
    if origin is None:
        panel.set_xlabel("time", color=INK)
        return lambda times: times
    zone = getattr(origin, "tzinfo", None) or UTC
    locator = dates.AutoDateLocator(tz=zone)
    panel.xaxis.set_major_locator(locator)
    panel.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz=zone))
    return lambda times: dates.date2num(origin) + times / SECONDS_A_DAY


def _label(panel: Axes, title: str, y: str) -> None:
    panel.set_title(title, loc="left", fontsize="medium", color=INK)
    panel.set_ylabel(y, color=INK)
    panel.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    panel.spines[["top", "right"]].set_visible(False)
    panel.spines[["left", "bottom"]].set_color(OTHERS)
    panel.tick_params(color=OTHERS, labelcolor=INK, labelsize="small")
    panel.grid(axis="y", color="#e8eaed")
    panel.set_axisbelow(True)
    panel.margins(x=0.01)


def _draw_waits(panel: Axes, arrive: Floats, wait: Floats, promise: float, colour: str) -> None:
    pixels = _cells(arrive, WIDTH) * (HEIGHT + 1) + _cells(wait, HEIGHT)
    # One job for each pixel, and late ones on top.
    for jobs, ink in ((wait <= promise, colour), (wait > promise, LATE)):
        drawn = np.flatnonzero(jobs)[np.unique(pixels[jobs], return_index=True)[1]]
        size = 18 if len(wait) < 200 else 3
        panel.scatter(arrive[drawn], wait[drawn], s=size, color=ink, linewidths=0, rasterized=True)
    top = wait.max(initial=0)
    if math.isfinite(promise):
        top = max(top, promise)
        panel.axhline(promise, color=INK, linewidth=0.9, linestyle=(0, (4, 3)))
        panel.set_title(f"- - promise: {promise:,g}", loc="right", fontsize="small", color=INK)
    panel.set_ylim(-0.04 * (top or 1), 1.1 * (top or 1))
    panel.yaxis.set_major_locator(MaxNLocator(4))


def _cells(values: Floats, count: int) -> NDArray[np.int64]:
    """Which of `count` equal steps across their range each value is in."""
    low, high = values.min(initial=math.inf), values.max(initial=-math.inf)
    return np.asarray((values - low) / ((high - low) or 1) * count, np.int64)


def _waiting(arrive: Floats, start: Floats, moments: Floats) -> NDArray[np.intp]:
    arrived, started = (np.sort(times).searchsorted(moments, "right") for times in (arrive, start))
    return arrived - started


def _busiest_moments(arrive: Floats, start: Floats) -> Floats:
    """For each pixel's width, when the queue is longest and when it last changes."""
    changes = np.unique(np.concatenate([arrive, start]))
    lengths, cells = _waiting(arrive, start, changes), _cells(changes, WIDTH)
    ends = np.append(np.flatnonzero(np.diff(cells)) + 1, len(changes))
    peaks = [a + lengths[a:b].argmax() for a, b in zip([0, *ends[:-1]], ends, strict=True)]
    return changes[np.union1d(peaks, ends - 1)]
