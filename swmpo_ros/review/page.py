"""The page on one drive of the real nodes. What the bag cannot show is named, with the remedy."""

from collections import Counter
from itertools import pairwise

import numpy as np

from swmpo_ros.logs.steps import DEFAULT_STEP_S
from swmpo_ros.report.page import Block, Listing, Omission, Picture, Table, render
from swmpo_ros.report.style import colour
from swmpo_ros.review.drive import Review
from swmpo_ros.review.events import SHORTEST_STOP_S, UNDER_WAY, Event
from swmpo_ros.review.figures import draw_path, draw_timeline
from swmpo_ros.review.listening import PATH
from swmpo_ros.support.arrays import Floats

_MOST_ROWS = 1000
_SUMMED_BEYOND = 10
_NOT_SHOWN = "unknown"


def facts_of(review: Review) -> dict[str, str]:
    """Return the figures at the head of the page."""
    source, error, clearances = review.source, review.course.error, review.clearances
    facts = {"Drive": f"{review.metres.sum():.1f} m in {_clock(source.time[-1])} (min:s)"}
    facts["Missions"] = _missions(review)
    facts["Tracking error"] = facts["Least clearance"] = facts["Takeovers"] = _NOT_SHOWN
    if np.isfinite(error).any():
        worst = f"{np.nanmax(error):.2f} m at {_clock(source.time[np.nanargmax(error)])}"
        facts["Tracking error"] = f"{_rms(error)} m RMS; at worst {worst}"
    if clearances and np.isfinite(clearances.metres).any():
        row = np.nanargmin(clearances.metres)
        facts["Least clearance"] = (
            f"{clearances.metres[row]:.2f} m at {_clock(clearances.times[row])}"
        )
        facts["Least clearance"] += "" if clearances.from_outline else ", from the base's origin"
    elif clearances:
        facts["Least clearance"] = "nothing was in sight"
    if review.takeovers:
        taken = review.takeovers.events
        seconds = sum(each.end - each.start for each in taken)
        facts["Takeovers"] = f"{len(taken)}, for {seconds:.1f} s in all" if taken else "none seen"
    by_safety = f", {sum(stop.by_safety for stop in review.stops)} of them by the safety node"
    facts["Stops"] = str(len(review.stops)) + by_safety * ("safety" in source.heard)
    return facts


def review_page(review: Review, name: str) -> bytes:
    """Return the page."""
    sections = {
        "Path": _path(review),
        "Over time": _over_time(review),
        "Modes": _modes(review),
        "Stops": _stops(review),
        "Takeovers": _takeovers(review),
        "Notes": _notes(review),
    }
    return render(f"Review of {name}", facts_of(review), sections)


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * max(seconds, 0.0)), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _rms(values: Floats) -> str:
    return f"{np.sqrt(np.nanmean(values**2)):.2f}" if np.isfinite(values).any() else ""


def _missions(review: Review) -> str:
    if not (said := review.source.statuses("mission")):
        return _NOT_SHOWN
    ends = Counter(new.state for old, new in pairwise(said) if old.state != new.state)
    counts = [f"{ends[end]} {end}" for end in ("reached", "cancelled", "failed") if ends[end]]
    return ", ".join(counts + ["1 under way at the end"] * (said[-1].state in UNDER_WAY)) or "none"


def _path(review: Review) -> list[Block]:
    course = review.course
    if not np.isfinite(course.places).any():
        return [Omission("the path, since the odometry has no position")]
    parts = {
        f"In the frame {course.frame}.": course.frame,
        "The dot is the start.": True,
        "Colours are modes, as below.": review.mode_names,
        "Thin dark lines are plans.": course.plans,
        "Stars are goals.": len(course.goals),
        "Squares are stops, red if by the safety node.": review.stops,
        "Yellow is a takeover.": review.takeovers and review.takeovers.events,
        "Grey dots are LiDAR returns.": len(review.obstacles),
    }
    caption = " ".join(text for text, shown in parts.items() if shown)
    blocks: list[Block] = [Picture(draw_path(review), caption)]
    if course.unplaced:
        frames = ", ".join(course.unplaced)
        blocks.append(
            Omission(f"plans and goals in {frames}, which tf does not join to the odometry")
        )
    return blocks


def _over_time(review: Review) -> list[Block]:
    caption, omissions = "Speeds are the odometry's.", []
    if np.isfinite(review.course.error).any():
        caption += " Error is the distance from the latest plan, outside takeovers."
    else:
        omissions.append(Omission(f"the tracking error, {_why_no_error(review)}"))
    if review.clearances:
        caption += f" Clearance is to the nearest return, {review.clearances.method}."
    else:
        omissions.append(Omission("the clearance, which needs our diagnostics or a scan"))
    return [Picture(draw_timeline(review), caption), *omissions]


def _why_no_error(review: Review) -> str:
    course, recorded = review.course, review.source.recorded
    if course.unplaced:
        return "since the plans cannot be placed; record tf and tf_static"
    if course.plans:
        return "since no plan was followed"
    if len(course.goals):
        return "since any way to a goal will do, and no path was sent"
    others = [t.name for t in recorded.topics if t.kind == PATH and len(t)] if recorded else []
    hint = f"; if it is one of {', '.join(others)}, say so with --path-topic" if others else ""
    return f"which needs a plan on mission/path or Nav2's plan{hint}"


def _modes(review: Review) -> list[Block]:
    if not review.mode_names:
        why = (
            "which need terrain/status or mode, and so a model; swmpo report finds them in any log"
        )
        return [Omission(f"the modes, {why}")]
    rows, metres = [], review.metres
    for mode, name in list(review.mode_names.items())[:_MOST_ROWS]:
        here = review.modes == mode
        grips = review.grips[here & np.isfinite(review.grips)]
        figures = [_clock(here.sum() * DEFAULT_STEP_S), f"{metres[here].sum():.1f}"]
        grip = f"{np.median(grips):.1f}" if len(grips) else ""
        rows.append([name, *figures, _rms(review.course.error[here]), grip])
    header = ("Mode", "Time", "Distance (m)", "Error RMS (m)", "Grip (m/s²)")
    caption = "As the nodes named them while driving."
    if "terrain" not in review.source.heard:
        caption += " Names and grips need terrain/status."
    return [Table(header, rows, caption, [colour(mode) for mode in review.mode_names])]


def _event_table(review: Review, events: list[Event], last_title: str, caption: str) -> Table:
    rows = []
    for number, event in enumerate(events[:_MOST_ROWS], 1):
        at = review.place_at(event.start)
        place = f"{at.real:.1f},\N{NO-BREAK SPACE}{at.imag:.1f}" if np.isfinite(at) else ""
        figures = [str(number), _clock(event.start), f"{event.end - event.start:.1f}", place]
        rows.append([*figures, ". ".join(event.causes)])
    caption += f" These are the first {_MOST_ROWS}." * (len(events) > _MOST_ROWS)
    return Table(("", "At", "For (s)", "Place (m)", last_title), rows, caption, prose=[4])


def _stops(review: Review) -> list[Block]:
    blocks: list[Block] = []
    if wait := review.first_wait:
        blocks.append(f"It stood for the first {wait.end:.1f} s. {'. '.join(wait.causes)}.")
    if len(review.stops) > _SUMMED_BEYOND:
        counts = Counter(cause for stop in review.stops for cause in stop.causes)
        rows = [[str(count), cause] for cause, count in counts.most_common(_SUMMED_BEYOND)]
        blocks.append(Table(("Stops", "Cause"), rows, "The most frequent causes.", prose=[1]))
    caption = f"Each hold by the safety node, and each standstill of {SHORTEST_STOP_S:g} s or more."
    table = _event_table(review, review.stops, "Cause", caption)
    blocks.append(table if review.stops else "Once under way, it never stopped.")
    if missing := [
        f"{role}/status" for role in ("safety", "mission") if role not in review.source.heard
    ]:
        blocks.append(Omission(f"the causes that {' and '.join(missing)} would give"))
    return blocks


def _takeovers(review: Review) -> list[Block]:
    if not (found := review.takeovers):
        return [Omission("takeovers, which need the commands before and after the mux")]
    if not found.events:
        return [f"None was seen. {found.method}"]
    return [_event_table(review, found.events, "What happened", found.method)]


def _notes(review: Review) -> list[Block]:
    source, listings = review.source, {}
    if heard := source.heard.get("diagnostics"):
        listings["The nodes' warnings, as they first appeared"] = [
            f"{_clock(source.when([time])[0])} {text}" for time, text in heard.warnings.values()
        ]
    listings["Noticed while reading"] = source.log.notes
    if choice := source.choice:
        used = [topic.name for topic in (choice.odometry, choice.command) if topic]
        listings["Topics read"] = [*used, *source.topic_names.values()]
    blocks: list[Block] = [
        Listing(title, lines, True) for title, lines in listings.items() if lines
    ]
    return blocks or ["Nothing was corrected or lost in reading."]
