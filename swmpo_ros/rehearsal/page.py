"""The page on a route's rehearsals. Modes' names stand in its tables, beside their colours."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.transforms import Affine2D

from swmpo_ros.perception.poses import Pose
from swmpo_ros.rehearsal.run import Rehearsal, Staging
from swmpo_ros.rehearsal.walls import Walls
from swmpo_ros.report.page import Block, Listing, Picture, Table, render
from swmpo_ros.report.paths import frame, plan_view
from swmpo_ros.report.style import ALARM, INK, colour, new_figure, time_panels
from swmpo_ros.support.arrays import Points

_CLOSE_UPS_IN_A_ROW, _CLOSE_UP_IN = 4, 2.7
# In radii of the outline.
_CLOSE_UP_SPAN, _OUTLINES_APART = 12.0, 1.5
_MOST_HOLDUPS = 100
_MOST_PIXELS = 1500
_FIGURES = {
    "grip": ("Grip (m/s²)", ".1f"),
    "seconds": ("Time (s)", ".1f"),
    "top_speed": ("Top speed (m/s)", ".2f"),
    "cross_track_rms": ("Error RMS (m)", ".2f"),
    "cross_track_max": ("Worst (m)", ".2f"),
    "reach": ("Reach (m)", ".2f"),
    "clearance": ("Clearance (m)", ".2f"),
    "safety_stops": ("Safety stops", "d"),
    "identified": ("Identified", ".0%"),
}
_LIMITS = (
    "The robot here is the model itself, on level ground of one kind, with nearly exact odometry "
    "and no delay in planning. So this shows what the route, the limits and the ground allow. It "
    "cannot show where the model is wrong about the robot: swmpo evaluate does that."
)


def rehearsal_page(staging: Staging, runs: Sequence[Rehearsal], summary: dict[str, Any]) -> bytes:
    """Return the page. `summary` is the content of `summary.json`."""
    robot, grounds = staging.robot, summary["modes"]
    unfinished = [f"{each['name']} ({each['reason']})" for each in grounds if not each["finished"]]
    facts = {
        "Result": f"Not finished on {'; '.join(unfinished)}" if unfinished else "Finished",
        **{f"Warning {k}": text for k, text in enumerate(summary["warnings"], 1)},
        "Route": f"{summary['route']}, {summary['length']:.1f} m",
        "Model": summary["model"],
        "Robot": f"{robot.outline.length:.2f} by {robot.outline.width:.2f} m, at up to "
        f"{robot.max_speed:g} m/s and {robot.max_turn_rate:g} rad/s",
        "Obstacles": summary["map"] or "none; give a map with --map",
    }
    settings = [f"{name}: {value}" for name, value in summary["settings"].items()]
    sections: dict[str, list[Block]] = {
        "On each mode": [
            _results(grounds),
            Picture(
                _draw_paths(staging, runs),
                "Dashed: the route, from the dot. Grey: obstacles. A cross: it ended short.",
            ),
            _LIMITS,
        ],
        "The worst place": [
            Picture(
                _draw_close_ups(staging, runs),
                "The outline where it was farthest from the route, or where the rehearsal ended "
                "short, and before and after.",
            )
        ],
        "Along the route": [Picture(_draw_profiles(staging, runs), "Colours as in the table.")],
        "Stops and hindrances": _holdups(runs, [each["name"] for each in grounds]),
        "Settings": [Listing("Robot, controller and safety", settings)],
    }
    return render(f"Rehearsal of {Path(summary['route']).name}", facts, sections)


def _results(grounds: list[dict[str, Any]]) -> Table:
    shown = {
        key: column for key, column in _FIGURES.items() if any(g[key] is not None for g in grounds)
    }
    header = ["Mode", "Finished", *(title for title, _ in shown.values())]
    rows = [
        [
            each["name"],
            "yes" if each["finished"] else "no",
            *("" if each[key] is None else format(each[key], shown[key][1]) for key in shown),
        ]
        for each in grounds
    ]
    caption = (
        "Error is the base's distance from the route. Reach is the outline's: the room needed on "
        "each side. Identified is the share of the time for which the estimator named this mode."
    )
    return Table(header, rows, caption, [colour(each["mode"]) for each in grounds])


def _holdups(runs: Sequence[Rehearsal], names: list[str]) -> list[Block]:
    named = [
        (run, name, each) for run, name in zip(runs, names, strict=True) for each in run.holdups
    ]
    if not named:
        return ["The safety gate never stopped the robot, and nothing held it up."]
    shown = named[:_MOST_HOLDUPS]
    rows = [
        [name, f"{each.along:.1f}", f"{each.seconds:.1f}", "safety: " * each.by_safety + each.cause]
        for _, name, each in shown
    ]
    caption = f"The first {len(shown)}; summary.json has all." * (len(named) > len(shown))
    shades = [colour(run.mode) for run, _, _ in shown]
    return [Table(("Mode", "At (m)", "For (s)", "Cause"), rows, caption, shades, prose=[3])]


def _places(run: Rehearsal) -> Points:
    return run.trajectory["x"] + 1j * run.trajectory["y"]


def _draw_paths(staging: Staging, runs: Sequence[Rehearsal]) -> Figure:
    route = staging.itinerary.route.points @ np.array([1, 1j])
    figure, axes = plan_view(np.concatenate([route, *map(_places, runs)]))
    _draw_site(axes, staging)
    axes.plot(route.real[0], route.imag[0], "o", color=INK, zorder=4)
    for run in runs:
        path = _places(run)
        axes.plot(path.real, path.imag, color=colour(run.mode), linewidth=1.5)
        if not run.finished:
            axes.plot(path.real[-1], path.imag[-1], "X", color=ALARM, markersize=9, zorder=5)
    return figure


def _draw_close_ups(staging: Staging, runs: Sequence[Rehearsal]) -> Figure:
    columns, outline = min(len(runs), _CLOSE_UPS_IN_A_ROW), staging.robot.outline
    rows = math.ceil(len(runs) / columns)
    figure = new_figure(_CLOSE_UP_IN * rows, _CLOSE_UP_IN * columns)
    for number, run in enumerate(runs, 1):
        axes, path, places = figure.add_subplot(rows, columns, number), run.trajectory, _places(run)
        worst = int(np.argmax(path["reach"])) if run.finished else len(places) - 1
        span = max(_CLOSE_UP_SPAN * outline.radius, 2.5 * path["reach"][worst])
        frame(axes, places[worst], span * (1 + 1j))
        _draw_site(axes, staging)
        axes.plot(places.real, places.imag, color=colour(run.mode), linewidth=1.5)
        driven = np.cumsum(np.abs(np.diff(places, prepend=places[0])))
        marks = driven[worst] + np.arange(-span, span, _OUTLINES_APART * outline.radius)
        for row in {worst, *np.searchsorted(driven, marks).clip(max=len(driven) - 1).tolist()}:
            corners = Pose(places[row], path["yaw"][row]).outward(outline.corners)
            shape = np.column_stack([corners.real, corners.imag])
            alpha = 0.7 if row == worst else 0.15
            axes.add_patch(Polygon(shape, facecolor=colour(run.mode), edgecolor=INK, alpha=alpha))
        axes.set_title(f"{path['along'][worst]:.1f} m along", fontsize=9)
    return figure


def _draw_profiles(staging: Staging, runs: Sequence[Rehearsal]) -> Figure:
    curves = {"error\n(m)": "cross_track", "speed\n(m/s)": "vx", "sideways\n(m/s)": "vy"}
    if any(np.isfinite(run.trajectory["clearance"]).any() for run in runs):
        curves["clearance\n(m)"] = "clearance"
    figure, panels = time_panels(dict.fromkeys(curves, 1.2), (0.0, staging.itinerary.route.length))
    for axes, name in zip(panels, curves.values(), strict=True):
        for run in runs:
            path = run.trajectory
            axes.plot(path["along"], path[name], color=colour(run.mode), linewidth=1.0)
        if name in ("cross_track", "clearance"):
            axes.set_ylim(bottom=0.0)
    panels[-1].set_xlabel("distance along the route (m)")
    return figure


def _draw_site(axes: Axes, staging: Staging) -> None:
    """Draw the route and the walls on axes whose limits are fixed."""
    axes.plot(*staging.itinerary.route.points.T, "--", color=INK, linewidth=0.9, zorder=3)
    if staging.walls.occupied.size:
        _draw_walls(axes, staging.walls)


def _draw_walls(axes: Axes, walls: Walls) -> None:
    view = np.add.outer(axes.get_xlim(), 1j * np.array(axes.get_ylim())).ravel()
    cells = walls.origin.inward(view) / walls.cell
    spans = [
        np.clip([math.floor(along.min()), math.ceil(along.max())], 0, size)
        for along, size in zip((cells.real, cells.imag), walls.occupied.shape, strict=True)
    ]
    picture = walls.occupied[slice(*spans[0]), slice(*spans[1])]
    if not picture.size:
        return
    # Joining cells keeps thin walls, which resampling would drop.
    joined = math.ceil(max(picture.shape) / _MOST_PIXELS)
    for axis in (0, 1):
        picture = np.logical_or.reduceat(picture, range(0, picture.shape[axis], joined), axis)
    corner = walls.origin.place
    placing = (
        Affine2D().scale(walls.cell).rotate(walls.origin.yaw).translate(corner.real, corner.imag)
    )
    axes.imshow(
        np.ma.masked_equal(picture.T, False),
        cmap=ListedColormap(["0.45"]),
        origin="lower",
        extent=(*spans[0], *spans[1]),
        transform=placing + axes.transData,
        interpolation="nearest",
        zorder=1,
    )
