"""Where each mode was met, and how the robot behaved in it."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from swmpo_ros.report.page import Block, Omission, Picture, Table
from swmpo_ros.report.replay import Replay
from swmpo_ros.report.style import INK, colour, mode_patches, new_figure, tidy
from swmpo_ros.support.arrays import Floats

_FEWEST_STEPS = 10
_WEAKEST_COMMAND = 0.03


def path_section(replay: Replay) -> list[Block]:
    """Show the path coloured by mode, and a table that helps to put a name to each mode."""
    if not {"x", "y"} <= set(replay.steps.channels()):
        return [Omission("the log has no pose, so there is no path to draw"), mode_table(replay)]
    caption = "The path by odometry, coloured by the mode that was believed at the time."
    if jumps := int(replay.steps.new_frame[1:].sum()):
        caption += (
            f" The pose or the clock jumped {jumps} time(s), so the pieces may not share a frame."
        )
    return [Picture(_draw_path(replay), caption), mode_table(replay)]


def mode_table(replay: Replay) -> Table:
    """Describe each mode by the steps on which the robot moved in it."""
    steps, mode, modes = replay.steps, replay.labels.mode, range(replay.model.identification.modes)
    begins = steps.new_frame | (np.diff(mode, prepend=-1) != 0)
    rows = []
    for each in modes:
        inside = (mode == each) & replay.moving
        command, twist = steps.command[inside], steps.twist[inside]
        rows.append(
            {
                "Mode": replay.model.mode_title(each),
                "Share of driving": f"{inside.sum() / max(replay.moving.sum(), 1):.0%}",
                "Visits": str(np.count_nonzero(begins & (mode == each))),
                "Speed (m/s)": _rms(twist[:, 0]),
                "Speed / command": _gain(command[:, 0], twist[:, 0]),
                "Turn rate / command": _gain(command[:, 1], twist[:, 5]),
                "Sideways (m/s)": _rms(twist[:, 1]),
                "Vibration (m/s²)": _rms(replay.vibration[inside]),
            }
        )
    header = [name for name in rows[0] if any(row[name] for row in rows)]
    caption = (
        "A mode is a kind of dynamics found without labels, and `swmpo name` names it. "
        "Figures are root mean squares while moving, and ratios are least-squares slopes. "
        "They also depend on how the robot was driven there."
    )
    cells = [[row[name] for name in header] for row in rows]
    return Table(header, cells, caption, [colour(each) for each in modes])


def _rms(values: Floats) -> str:
    values = values[np.isfinite(values)]
    return f"{np.sqrt(np.mean(values**2)):.2f}" if len(values) >= _FEWEST_STEPS else ""


def _gain(command: Floats, reached: Floats) -> str:
    asked = np.isfinite(reached) & (np.abs(command) > _WEAKEST_COMMAND)
    if asked.sum() < _FEWEST_STEPS:
        return ""
    return f"{command[asked] @ reached[asked] / np.sum(command[asked] ** 2):.2f}"


def _draw_path(replay: Replay) -> Figure:
    steps, mode = replay.steps, replay.labels.mode
    figure = new_figure(6.2, 8.5)
    axes, position = figure.subplots(), steps.pose[:, :2]
    for each in np.unique(mode):
        # One line for each mode, lifted by NaNs, draws far faster than a segment for each step.
        ends = np.flatnonzero((mode[1:] == each) & steps.linked[1:]) + 1
        pieces = np.stack([position[ends - 1], position[ends], position[ends] * np.nan], axis=1)
        axes.plot(*pieces.reshape(-1, 2).T, color=colour(each), lw=1.8, solid_capstyle="round")
    known = position[np.isfinite(position).all(axis=1)]
    marks: list[Line2D] = []
    for name, points, shape in (("start", known[:1], "o"), ("end", known[-1:], "s")):
        marks += axes.plot(*points.T, shape, color=INK, mfc="white", mew=1.6, label=name, zorder=4)
    if replay.labels.unknown.any():
        strange = position[replay.labels.unknown]
        marks += axes.plot(*strange.T, ".", color=INK, markersize=2, label="unknown")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")
    tidy(axes)
    handles = [*mode_patches(np.unique(mode), replay.model.mode_title), *marks]
    figure.legend(handles=handles, loc="outside right upper", frameon=False)
    return figure
