"""All that is found about a drive."""

from dataclasses import dataclass

import numpy as np

from swmpo_ros.logs.steps import DEFAULT_STEP_S
from swmpo_ros.perception.settings import LidarSettings
from swmpo_ros.review import events
from swmpo_ros.review.clearance import Clearances, clearances_of, obstacles_of
from swmpo_ros.review.events import Event, Takeovers
from swmpo_ros.review.source import Source
from swmpo_ros.review.tracking import Course, course_of
from swmpo_ros.robot import Robot
from swmpo_ros.support.arrays import Floats, Ints, Points

NO_MODE = -1
_MODE_LASTS_S = 1.0
# A stop that begins this soon is the wait before setting off.
_AT_THE_START_S = 1.0


@dataclass(frozen=True)
class Review:
    """Arrays have a value for each step of the source."""

    source: Source
    course: Course
    clearances: Clearances | None
    obstacles: Points
    modes: Ints
    mode_names: dict[int, str]
    grips: Floats
    first_wait: Event | None
    stops: list[Event]
    takeovers: Takeovers | None

    @property
    def metres(self) -> Floats:
        """Driven in each step. A standing robot's noise adds nothing."""
        steps = self.source.log.steps
        moving = steps.linked & ~events.standing_of(self.source)
        return np.hypot(*np.nan_to_num(steps.twist[:, :2]).T) * moving * DEFAULT_STEP_S

    def place_at(self, time: float) -> complex:
        """Return where the robot last was at a time."""
        row = max(int(np.searchsorted(self.source.time, time, "right")) - 1, 0)
        return complex(self.course.places[row])


def review_of(
    source: Source, robot: Robot | None, lidar: LidarSettings, command_topic: str, timeout: float
) -> Review:
    """Examine a drive. `command_topic` is the one before the mux."""
    takeovers = events.takeovers_of(source, command_topic, timeout)
    taken = takeovers.events if takeovers else []
    following = events.under_way(source) & ~events.during(source, taken)
    course = course_of(source, following, events.standing_of(source))
    stops = events.stops_of(source, taken)
    first_wait = stops.pop(0) if stops and _is_first_wait(source, stops[0]) else None
    modes, names = np.full(len(source.time), NO_MODE), {}
    grips = np.full(len(source.time), np.nan)
    if heard := source.heard.get("terrain") or source.heard.get("mode"):
        numbers, grips = (
            source.latest(source.when(heard.times), np.array(values), _MODE_LASTS_S)
            for values in (heard.values, heard.grips)
        )
        modes = np.where(numbers >= 0, numbers, NO_MODE).astype(int)
        seen = np.unique(modes[modes != NO_MODE]).tolist()
        names = {mode: heard.names.get(mode) or f"mode {mode}" for mode in seen}
    clearances = clearances_of(source, robot, lidar)
    obstacles = obstacles_of(source, course, robot, lidar)
    return Review(
        source, course, clearances, obstacles, modes, names, grips, first_wait, stops, takeovers
    )


def _is_first_wait(source: Source, stop: Event) -> bool:
    early = source.log.steps.linked & (source.time < _AT_THE_START_S)
    moving = ~events.standing_of(source)[early]
    return stop.start < _AT_THE_START_S and 2 * int(moving.sum()) <= len(moving)
