"""The pictures of a review. Modes' names stand in the page's table, beside their colours."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from swmpo_ros.logs.steps import DEFAULT_STEP_S
from swmpo_ros.report.paths import plan_view
from swmpo_ros.report.style import ALARM, FAINT, INK, colour, colours, draw_strip, time_panels
from swmpo_ros.review.drive import NO_MODE, Review
from swmpo_ros.review.events import Event, during
from swmpo_ros.support.arrays import Bools, Floats, Points

MOST_NUMBERED = 40
_TAKEOVER = "#f0e442"
_MOST_PLANS, _MOST_DASHED_PLANS = 300, 20
_STRIP_SAMPLES = 2000
# Far obstacles would flatten the part that matters.
_MOST_CLEARANCE_M = 3.0
_MINUTES_BEYOND_S = 1200.0


def draw_path(review: Review) -> Figure:
    """Draw the path over the plans, with the stops numbered."""
    course = review.course
    plans = course.plans[:: len(course.plans) // _MOST_PLANS + 1]
    figure, axes = plan_view(np.concatenate([course.places, *plans]))
    axes.plot(review.obstacles.real, review.obstacles.imag, ".", color="0.5", ms=2.0, mew=0)
    lines, few = (
        [np.column_stack([p.real, p.imag]) for p in plans],
        len(plans) <= _MOST_DASHED_PLANS,
    )
    look = {"linestyles": "--", "zorder": 4} if few else {"linestyles": "-", "alpha": 0.2}
    axes.add_collection(LineCollection(lines, colors=INK, linewidths=0.9, **look))  # type: ignore[arg-type]
    taken = during(review.source, review.takeovers.events if review.takeovers else [])
    _draw_steps(axes, review, taken, _TAKEOVER, 8.0)
    for mode in np.unique(review.modes).tolist():
        shade = colour(mode) if mode != NO_MODE else FAINT if review.mode_names else colour(0)
        _draw_steps(axes, review, review.modes == mode, shade, 2.0)
    axes.plot(course.goals.real, course.goals.imag, "*", color=INK, ms=10, zorder=5)
    start = course.places[np.isfinite(course.places)][0]
    axes.plot(start.real, start.imag, "o", color=INK, zorder=5)
    for by_safety, shade in ((False, INK), (True, ALARM)):
        places = np.array(
            [review.place_at(s.start) for s in review.stops if s.by_safety == by_safety]
        )
        axes.plot(places.real, places.imag, "s", color=shade, mfc="white", ms=6, zorder=6)
    for number, stop in enumerate(review.stops if len(review.stops) <= MOST_NUMBERED else [], 1):
        at, offset = review.place_at(stop.start), (5, 5 if number % 2 else -12)
        axes.annotate(str(number), (at.real, at.imag), offset, textcoords="offset points", zorder=7)
    return figure


def _draw_steps(axes: Axes, review: Review, marked: Bools, shade: str, width: float) -> None:
    """Draw the legs that lead to the marked steps, but none across a jump of the pose."""
    legs = marked & ~review.source.log.steps.new_frame
    places: Points = np.where(legs | np.roll(legs, -1), review.course.places, np.nan)
    places = np.insert(places, np.flatnonzero(~legs), np.nan)
    axes.plot(places.real, places.imag, color=shade, linewidth=width, zorder=3)


def draw_timeline(review: Review) -> Figure:
    """Draw what there is of modes, error, clearance and motion over time."""
    source, steps, clearances = review.source, review.source.log.steps, review.clearances
    end = max([source.time[-1] + DEFAULT_STEP_S, *(stop.end for stop in review.stops[-1:])])
    unit = 60.0 if end > _MINUTES_BEYOND_S else 1.0
    time, sound = source.time / unit, np.where(steps.linked, 1.0, np.nan)
    curves: dict[str, tuple[Floats, Floats, Floats | None]] = {}
    if np.isfinite(review.course.error).any():
        curves["error\n(m)"] = (time, review.course.error, None)
    if clearances and np.isfinite(clearances.metres).any():
        curves["clearance\n(m)"] = (clearances.times / unit, clearances.metres, None)
    curves["speed\n(m/s)"] = (time, steps.twist[:, 0] * sound, steps.command[:, 0] * sound)
    curves["turn rate\n(rad/s)"] = (time, steps.twist[:, 5] * sound, steps.command[:, 1] * sound)
    strips = {"mode": 0.3} if review.mode_names else {}
    figure, panels = time_panels(strips | dict.fromkeys(curves, 1.1), (0.0, end / unit))
    panels[-1].set_xlabel(f"time ({'s' if unit == 1.0 else 'minutes'})")
    if strips:
        draw_strip(panels[0], _mode_shades(review, end))
    spans = {
        ("safety stop", ALARM): [stop for stop in review.stops if stop.by_safety],
        ("other stop", FAINT): [stop for stop in review.stops if not stop.by_safety],
        ("takeover", _TAKEOVER): review.takeovers.events if review.takeovers else [],
    }
    for axes, (times, values, command) in zip(panels[len(strips) :], curves.values(), strict=True):
        axes.plot(times, values, color=INK, linewidth=0.8, zorder=3)
        if command is None:
            axes.set_ylim(0.0, None)
        else:
            axes.plot(times, command, color=colour(4), linewidth=1.2)
        if (
            clearances
            and values is clearances.metres
            and np.fmin.reduce(values) < _MOST_CLEARANCE_M
        ):
            axes.set_ylim(0.0, min(axes.get_ylim()[1], _MOST_CLEARANCE_M))
        for (_, shade), events in spans.items():
            _shade(axes, events, unit, shade)
    handles: list[Patch | Line2D] = [
        Patch(color=shade, alpha=0.3, label=label) for (label, shade), some in spans.items() if some
    ]
    if "cmd_v" in steps.channels():
        handles.append(Line2D([], [], color=colour(4), label="command"))
    figure.legend(handles=handles, loc="outside upper right", ncols=4, frameon=False, fontsize=8)
    return figure


def _mode_shades(review: Review, end: float) -> Floats:
    times, wanted = review.source.time, (np.arange(_STRIP_SAMPLES) + 0.5) * end / _STRIP_SAMPLES
    rows = np.searchsorted(times, wanted, "right") - 1
    known = (review.modes[rows] != NO_MODE) & (wanted - times[rows] < 2 * DEFAULT_STEP_S)
    return np.where(known[:, None], colours(review.modes[rows]), to_rgba("white"))


def _shade(axes: Axes, events: list[Event], unit: float, shade: str) -> None:
    bars = [(event.start / unit, (event.end - event.start) / unit) for event in events]
    # The edge keeps a short event visible in a long drive.
    axes.broken_barh(
        bars, (0, 1), transform=axes.get_xaxis_transform(), color=shade, alpha=0.3, linewidth=0.5
    )
