"""Signals over time, with the changepoints and the run-length posterior behind them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from swmpo_ros.report.page import Block, Picture
from swmpo_ros.report.replay import Replay
from swmpo_ros.report.style import (
    ALARM,
    FAINT,
    INK,
    colour,
    colours,
    draw_strip,
    mode_patches,
    time_panels,
)
from swmpo_ros.support.arrays import Bools, Floats, Ints

CLOSE_UP_STEPS = 600
_MOST_COLUMNS = 600
_RUN_LENGTH_BINS = 50
# More lines than this would hide the signals.
_MOST_ALARM_LINES = 60


def signals_section(replay: Replay, close_ups: Sequence[float] = ()) -> list[Block]:
    """Show the whole log, then the minute around each of these times, or else the busiest one."""
    count, step = len(replay.steps), replay.model.step
    caption = (
        f"The whole log. Time counts from its first stamp, {replay.steps.time[0]:.2f}, and leaves "
        "out long pauses. The run length is the time driven since the last change; its "
        "posterior is darker where likelier, and drops to zero at a changepoint."
    )
    blocks: list[Block] = [Picture(_draw(replay, slice(0, count)), caption)]
    windows = {
        f"Around {time:g} s.": round(time / step) - CLOSE_UP_STEPS // 2 for time in close_ups
    }
    if not windows and count > 2 * CLOSE_UP_STEPS:
        caption = "The minute with the most changepoints. For another, pass --at SECONDS."
        windows[caption] = _busiest(replay.labels.changepoint)
    for caption, wanted in windows.items():
        first = max(min(wanted, count - CLOSE_UP_STEPS), 0)
        rows = slice(first, min(first + CLOSE_UP_STEPS, count))
        blocks.append(Picture(_draw(replay, rows), caption))
    return blocks


def posterior_image(run_lengths: Ints, probability: Floats, longest: float) -> Floats:
    """Bin (n, hypotheses) into (lengths, columns) that sum to 1; the top bin has all longer."""
    count = len(run_lengths)
    columns = min(count, _MOST_COLUMNS)
    column = np.arange(count) * columns // count
    level = np.minimum(run_lengths * (_RUN_LENGTH_BINS / longest), _RUN_LENGTH_BINS - 1).astype(int)
    cells = (level * columns + column[:, None]).ravel()
    image = np.bincount(cells, probability.ravel(), _RUN_LENGTH_BINS * columns)
    return image.reshape(_RUN_LENGTH_BINS, columns) / np.bincount(column)


def _busiest(changepoint: Bools) -> int:
    total = np.cumsum(changepoint)
    counts: Ints = total[CLOSE_UP_STEPS:] - total[:-CLOSE_UP_STEPS]
    best = np.flatnonzero(counts == counts.max())
    return int(best[len(best) // 2]) + 1


def _signals(replay: Replay, rows: slice) -> dict[str, tuple[Floats, Floats | None]]:
    """Return what the log measures, each with its command."""
    steps = replay.steps[rows]
    turn = steps.twist[:, 5] if np.isfinite(steps.twist[:, 5]).any() else steps.imu[:, -1, 2]
    signals = {
        "speed\n(m/s)": (steps.twist[:, 0], steps.command[:, 0]),
        "turn rate\n(rad/s)": (turn, steps.command[:, 1]),
        "sideways\n(m/s)": (steps.twist[:, 1], None),
        "vibration\n(m/s²)": (replay.vibration[rows], None),
    }
    return {
        name: (np.where(steps.linked, measured, np.nan), command)
        for name, (measured, command) in signals.items()
        if np.nan_to_num(measured).any()
    }


def _draw(replay: Replay, rows: slice) -> Figure:
    labels, step, signals = replay.labels[rows], replay.model.step, _signals(replay, rows)
    time = np.arange(rows.start, rows.stop) * step
    heights = {"mode": 0.25, "belief": 0.5, "situation": 0.6} | dict.fromkeys(signals, 0.8)
    figure, panels = time_panels(heights | {"run length\n(s)": 1.1}, (time[0], time[-1] + step))
    strip, belief, situation, *middle, posterior = panels
    draw_strip(strip, colours(labels.mode))
    _draw_belief(belief, time, labels.belief)
    situation.plot(time, labels.situation, color=INK, linewidth=0.8, drawstyle="steps-post")
    situation.yaxis.set_major_locator(MaxNLocator(3, integer=True, min_n_ticks=1))
    handles = [
        *mode_patches(np.unique(labels.mode), replay.model.mode_title),
        Line2D([], [], color=INK, label="measured"),
    ]
    for axes, (measured, command) in zip(middle, signals.values(), strict=True):
        axes.plot(time, measured, color=INK, linewidth=0.7, zorder=3)
        if command is not None:
            axes.plot(time, command, color=FAINT, linewidth=1.3)
    if np.isfinite(replay.steps.command[rows]).any():
        handles.append(Line2D([], [], color=FAINT, label="command"))
    _draw_posterior(posterior, replay.run_lengths[rows], replay.run_probability[rows], step)
    alarms = time[labels.changepoint]
    (marks,) = posterior.plot(alarms, np.ones(len(alarms)), "v", ms=3, label="changepoint")
    marks.set(color=ALARM, transform=posterior.get_xaxis_transform(), clip_on=False)
    handles.append(marks)
    for axes in middle if len(alarms) <= _MOST_ALARM_LINES else ():
        axes.vlines(alarms, 0, 1, ALARM, lw=0.6, alpha=0.6, transform=axes.get_xaxis_transform())
    if labels.unknown.any():
        unknown = time[labels.unknown], labels.situation[labels.unknown]
        handles += situation.plot(*unknown, "x", color=ALARM, ms=4, label="unknown")
    figure.legend(handles=handles, loc="outside upper right", ncols=9, frameon=False, fontsize=8)
    return figure


def _draw_belief(axes: Axes, time: Floats, belief: Floats) -> None:
    firsts = np.arange(0, len(time), -(-len(time) // _MOST_COLUMNS))
    mean = np.add.reduceat(belief, firsts) / np.diff(firsts, append=len(time))[:, None]
    shades = [colour(mode) for mode in range(belief.shape[1])]
    edges, heights = np.append(time[firsts], axes.get_xlim()[1]), np.vstack([mean, mean[-1]])
    axes.stackplot(edges, heights.T, colors=shades, linewidth=0, step="post")
    axes.set(ylim=(0.0, 1.0), yticks=[0, 1])


def _draw_posterior(axes: Axes, run_lengths: Ints, probability: Floats, step: float) -> None:
    expected = (run_lengths * probability).sum(axis=1)
    longest = max(1.15 * float(np.quantile(expected, 0.98)), _RUN_LENGTH_BINS)
    axes.imshow(
        posterior_image(run_lengths, probability, longest),
        cmap="Greys",
        norm=PowerNorm(0.4, 0.0, 1.0),
        extent=(*axes.get_xlim(), 0.0, longest * step),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    axes.grid(visible=False)
