"""The stops of a drive with their causes, and the times when someone else drove."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d

from swmpo_ros.control.mission import Status
from swmpo_ros.logs.formats import wire
from swmpo_ros.logs.formats.recorded import Topic
from swmpo_ros.logs.steps import DEFAULT_STEP_S, PLANAR
from swmpo_ros.review.listening import Said
from swmpo_ros.review.source import Source, nearest_name
from swmpo_ros.support.arrays import Bools, Floats

Span = tuple[float, float]

UNDER_WAY = (Status.DRIVING.value, Status.RECOVERING.value)
SHORTEST_STOP_S = 1.0
_STANDING_SPEED, _STANDING_TURN_RATE, _SMOOTHED_STEPS = 0.05, 0.1, 5
# What ends a mission may come this long before the robot is at rest, as on ice.
_LONGEST_BRAKING_S = 3.0
# Events this close together are one.
_JOINED_S = 1.0
# A mux may pass on a command this late, and a base's own limits may ramp up to it for this long.
_LAG_STEPS, _RAMP_STEPS, _SAME_COMMAND = 3, 21, 0.03
_SHORTEST_TAKEOVER_S, _PASSING_S = 0.3, 0.45
# The safety node's own status says these better, or they are no reason to stand.
_NO_CAUSES = ("held by a stop", "slowed")
_WAITING = "waiting: "


@dataclass(frozen=True)
class Event:
    """A stop or a takeover."""

    start: float
    end: float
    causes: list[str]
    by_safety: bool = False


@dataclass(frozen=True)
class Takeovers:
    """When the base did not do as it was told on the command topic."""

    events: list[Event]
    method: str


def standing_of(source: Source) -> Bools:
    """Mark the steps at which sound odometry shows the robot at rest."""
    steps = source.log.steps
    twists = median_filter(np.nan_to_num(steps.twist[:, PLANAR]), (_SMOOTHED_STEPS, 1))
    # At rest, LiDAR-inertial odometry may keep a false speed for seconds while its pose stands.
    half = _SMOOTHED_STEPS // 2
    poses = np.pad(steps.pose[:, PLANAR], ((half, half), (0, 0)), mode="edge")
    changes = (poses[2 * half :] - poses[: -2 * half]) / (2 * half * DEFAULT_STEP_S)
    return steps.linked & (_at_rest(twists) | _at_rest(changes))


def _at_rest(rates: Floats) -> Bools:
    x, y, turn = rates.T
    return (np.hypot(x, y) < _STANDING_SPEED) & (np.abs(turn) < _STANDING_TURN_RATE)


def during(source: Source, events: Iterable[Event]) -> Bools:
    """Mark the steps within any of the events."""
    marked = np.zeros(len(source.time), bool)
    for event in events:
        marked[slice(*np.searchsorted(source.time, [event.start, event.end]))] = True
    return marked


def under_way(source: Source) -> Bools:
    """Mark the steps of missions; all of them, if the bag does not say."""
    if not (said := source.statuses("mission")):
        return np.ones(len(source.time), bool)
    states = np.array([each.state in UNDER_WAY for each in said], float)
    return source.latest(np.array([each.time for each in said]), states) == 1.0


def takeovers_of(source: Source, command_topic: str, timeout: float) -> Takeovers | None:
    """Compare our commands with those after the mux, or else with the motion; None without any."""
    steps, applied = source.log.steps, source.choice and source.choice.command
    if applied and (ours := _our_commands(source, applied, command_topic)):
        asked, passed = (_held(source, topic, timeout) for topic in (ours, applied))
        approaching = np.diff(passed, axis=0, prepend=0.0) * (asked - passed) > 0.0
        ramping = approaching & _among_recent(passed, asked, _RAMP_STEPS)
        obeyed = ramping | _among_recent(passed, asked, _LAG_STEPS)
        foreign = ~(obeyed[:, 0] & obeyed[:, 1])
        events = []
        for start, end in _lasting(_joined(_spans(source, foreign)), _SHORTEST_TAKEOVER_S):
            rows = slice(*np.searchsorted(source.time, [start, end]))
            drove = passed[rows][foreign[rows]].any()
            cause = "another source drove" if drove else "the mux was locked, or passed only zeros"
            events.append(Event(start, end, [cause]))
        return Takeovers(events, f"{applied.name} is compared with {ours.name}.")
    if "cmd_v" not in steps.channels():
        return None
    width = 2 * round(_LONGEST_BRAKING_S / DEFAULT_STEP_S / 2) + 1
    told = maximum_filter1d(np.nan_to_num(steps.command).any(axis=1), width, origin=width // 2)
    unbidden = _joined(_spans(source, ~told & steps.linked & ~standing_of(source)))
    events = [
        Event(*span, ["it moved with no command"]) for span in _lasting(unbidden, SHORTEST_STOP_S)
    ]
    return Takeovers(
        events,
        f"With one command topic, only motion {_LONGEST_BRAKING_S:g} s after the last command "
        "shows. Record the commands before and after the mux to see every takeover.",
    )


def stops_of(source: Source, takeovers: list[Event]) -> list[Event]:
    """Return each standstill and each hold by the safety node, with what was said around it."""
    safety, mission = source.statuses("safety"), _settled(source.statuses("mission"))
    last = max([source.time[-1], *(each.time for each in safety[-1:])])
    ends = [*(each.time for each in safety[1:]), last]
    holds = [(each.time, end) for each, end in zip(safety, ends, strict=False) if each.reasons]
    rests = _lasting(_joined(_spans(source, standing_of(source)), 2.5 * DEFAULT_STEP_S))
    safety_times, mission_times = ([each.time for each in said] for said in (safety, mission))
    takeover_ends = [each.end for each in takeovers]
    stops: list[Event] = []
    for start, end in _joined(sorted(holds + rests)):
        since = max(start - _LONGEST_BRAKING_S, stops[-1].end if stops else -np.inf)
        held = safety[bisect_left(safety_times, start) : bisect_right(safety_times, end)]
        told = mission[bisect_left(mission_times, since) : bisect_right(mission_times, end)]
        timed = [(each.time, f"Safety: {reason}") for each in held for reason in each.reasons]
        by_safety = bool(timed)
        timed += [(each.time, text) for each in told if (text := _cause(each, by_safety))]
        taken = takeovers[bisect_left(takeover_ends, since) :][:1]
        timed += [(each.start, f"Takeover: {each.causes[0]}") for each in taken if each.start < end]
        causes = [*dict.fromkeys(text for _, text in sorted(timed))]
        stops.append(Event(start, end, causes or [_by_commands(source, start, end)], by_safety))
    return stops


def _settled(mission: list[Said]) -> list[Said]:
    """Drop the planner's passing remarks, as when it sets off."""
    ends = [*(each.time for each in mission[1:]), np.inf]
    return [
        each
        for each, end in zip(mission, ends, strict=False)
        if each.state not in UNDER_WAY or end - each.time > _PASSING_S
    ]


def _cause(said: Said, by_safety: bool) -> str:
    (reason,) = said.reasons
    if said.state not in UNDER_WAY:
        return f"Mission {said.state}: {reason}".removesuffix(": ")
    repeated = by_safety and reason.startswith(_WAITING)
    return "" if repeated or not reason or reason.startswith(_NO_CAUSES) else f"Planner: {reason}"


def _by_commands(source: Source, start: float, end: float) -> str:
    commands = source.log.steps.command[slice(*np.searchsorted(source.time, [start, end]))]
    if not np.isfinite(commands).any():
        return "Unknown: the log has no commands"
    speed, turn_rate = np.median(np.abs(np.nan_to_num(commands)), axis=0)
    if speed > _STANDING_SPEED or turn_rate > _STANDING_TURN_RATE:
        return "It was told to move, and did not"
    return "It was not told to move"


def _our_commands(source: Source, applied: Topic, name: str) -> Topic | None:
    assert source.recorded is not None
    found = {
        topic.name: topic
        for topic in source.recorded.topics
        if topic.kind in (wire.TWIST, wire.TWIST_STAMPED) and topic.stamps
        if topic.name != applied.name and f"/{topic.name}".endswith(f"/{name.lstrip('/')}")
        # Another robot's, or a joystick's, lies in a namespace that the base's does not.
        if applied.name.startswith(topic.name.removesuffix(name.lstrip("/")))
    }
    return found[nearest_name([*found], applied.name)] if found else None


def _among_recent(passed: Floats, asked: Floats, steps: int) -> Bools:
    """Mark the (n, 2) values that lie within the range asked for over an odd number of steps."""
    low, high = (
        extreme(asked, steps, axis=0, origin=steps // 2)
        for extreme in (minimum_filter1d, maximum_filter1d)
    )
    return (passed >= low - _SAME_COMMAND) & (passed <= high + _SAME_COMMAND)


def _held(source: Source, topic: Topic, timeout: float) -> Floats:
    """Return the (n, 2) command in force at each step."""
    times = source.when(topic.arrivals)
    held = [source.latest(times, axis, timeout) for axis in topic.values().T]
    return np.nan_to_num(np.column_stack(held))


def _spans(source: Source, marked: Bools) -> list[Span]:
    """Return the runs of marked steps."""
    firsts, ends = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).T
    lasts = source.time[ends - 1] + DEFAULT_STEP_S
    return list(zip(source.time[firsts].tolist(), lasts.tolist(), strict=True))


def _joined(spans: list[Span], within: float = _JOINED_S) -> list[Span]:
    joined: list[Span] = []
    for start, end in spans:
        if joined and start - joined[-1][1] < within:
            joined[-1] = (joined[-1][0], max(joined[-1][1], end))
        else:
            joined.append((start, end))
    return joined


def _lasting(spans: list[Span], least: float = SHORTEST_STOP_S) -> list[Span]:
    return [(start, end) for start, end in spans if end - start > least - DEFAULT_STEP_S / 2]
