"""Reads a bag's statuses, plans and scans in the same pass as its odometry, keeping little."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from swmpo_ros.logs.formats.limits import LimitError
from swmpo_ros.logs.formats.recorded import Recorded, Topic
from swmpo_ros.nodes.settings import NodeSettings
from swmpo_ros.support.arrays import Floats, Points

PATH = "nav_msgs/msg/Path"
NAV2_PLAN = "plan"
SECTORS = 120
MOST_PLAN_POINTS = 20_000_000
_STATUS, _STATUSES = "diagnostic_msgs/msg/DiagnosticStatus", "diagnostic_msgs/msg/DiagnosticArray"
_SHORTEST_SCAN_PERIOD_S = 0.08
_MOST_WARNINGS = 100


class Said(NamedTuple):
    """A status, until the next."""

    time: float
    state: str
    reasons: tuple[str, ...]


class Sent(NamedTuple):
    """A path or a goal. An empty path ends the one before."""

    time: float
    frame: str
    points: Floats
    """(n, 3)"""


class Heard:
    """What one topic said. Times are those of recording; each kind of topic fills its own parts."""

    def __init__(self) -> None:
        self.statuses: list[Said] = []
        self.plans: list[Sent] = []
        self.times, self.values, self.grips = array("d"), array("d"), array("d")
        self.names: dict[int, str] = {}
        self.frame, self._returns = "", array("f")
        self.warnings: dict[str, tuple[float, str]] = {}

    @property
    def returns(self) -> Points:
        """(scans, SECTORS) the nearest return in each sector, in the LiDAR's frame, or NaN."""
        return np.frombuffer(self._returns, np.complex64).reshape(-1, SECTORS)

    def safety(self, time: float, message: Any) -> None:
        """Take `safety/status`."""
        self._say(Said(time, "", tuple(pair.value for pair in message.values)))

    def mission(self, time: float, message: Any) -> None:
        """Take `mission/status`."""
        self._say(Said(time, message.message, (_values(message).get("reason", ""),)))

    def _say(self, said: Said) -> None:
        if not self.statuses or self.statuses[-1][1:] != said[1:]:
            self.statuses.append(said)

    def mode(self, time: float, message: Any) -> None:
        """Take `mode`."""
        self._add_mode(time, message.data, math.nan)

    def terrain(self, time: float, message: Any) -> None:
        """Take `terrain/status`."""
        values = _values(message.status[0])
        mode = int(values["mode"])
        self._add_mode(time, mode, float(values.get("grip", "nan")))
        self.names[mode] = values.get("name", "")

    def _add_mode(self, time: float, mode: int, grip: float) -> None:
        self.values.append(mode)
        self.times.append(time)
        self.grips.append(grip)

    def diagnostics(self, time: float, message: Any) -> None:
        """Take our nodes' warnings, and the safety node's clearance."""
        for status in message.status:
            if status.hardware_id != "swmpo_ros":
                continue
            if (clearance := _values(status).get("clearance (m)")) is not None:
                self.values.append(float(clearance))
                self.times.append(time)
            for text in status.message.split(" | ") if status.level else ():
                if len(self.warnings) < _MOST_WARNINGS:
                    self.warnings.setdefault(re.sub(r"[\d.]+", "", text), (time, text))

    def path(self, time: float, message: Any) -> None:
        """Take a `Path`."""
        frame = message.header.frame_id or (message.poses and message.poses[0].header.frame_id)
        self._plan(time, frame or "", message.poses)

    def goal(self, time: float, message: Any) -> None:
        """Take a `PoseStamped`."""
        self._plan(time, message.header.frame_id, [message])

    def _plan(self, time: float, frame: str, poses: list[Any]) -> None:
        places = [each.pose.position for each in poses]
        points = np.array([(p.x, p.y, p.z) for p in places], float).reshape(-1, 3)
        if self.plans and np.array_equal(points, self.plans[-1].points):
            points = self.plans[-1].points  # A resent plan costs no memory.
        self.plans.append(Sent(time, frame.lstrip("/"), points))

    def scan(self, time: float, message: Any) -> None:
        """Take a `LaserScan`."""
        if self.times and abs(time - self.times[-1]) < _SHORTEST_SCAN_PERIOD_S:
            return
        given = message.ranges
        width = max(math.ceil(len(given) / SECTORS), 1)
        ranges = np.full(SECTORS * width, np.inf)
        with np.errstate(invalid="ignore"):
            measured = (given > 0.0) & (given >= message.range_min) & (given < message.range_max)
            np.copyto(ranges[: len(given)], given, where=measured)
            beams = ranges.reshape(SECTORS, width).argmin(axis=1) + width * np.arange(SECTORS)
            nearest = np.where(np.isinf(ranges[beams]), np.nan, ranges[beams])
            points = nearest * np.exp(1j * (message.angle_min + message.angle_increment * beams))
        self._returns.frombytes(points.astype(np.complex64).tobytes())
        self.times.append(time)
        self.frame = message.header.frame_id


class Listener(Recorded):
    """Also decodes the topics that a review shows, known by their types and their names' ends."""

    def __init__(
        self, name: str, topics: NodeSettings, on_records: Callable[[int], object]
    ) -> None:
        super().__init__(name, moves=True)
        self.heard: dict[str, dict[str, Heard]] = defaultdict(dict)
        """By role and then by topic."""
        self._on_records, self._plan_points = on_records, 0
        self._roles = {
            "safety": (_STATUS, "/safety/status", Heard.safety),
            "mission": (_STATUS, "/mission/status", Heard.mission),
            "terrain": (_STATUSES, "/terrain/status", Heard.terrain),
            "diagnostics": (_STATUSES, "/diagnostics", Heard.diagnostics),
            "mode": ("std_msgs/msg/Int32", "/mode", Heard.mode),
            "path": (PATH, f"/{topics.path_topic.lstrip('/')}", Heard.path),
            NAV2_PLAN: (PATH, f"/{NAV2_PLAN}", Heard.path),
            "goal": (
                "geometry_msgs/msg/PoseStamped",
                f"/{topics.goal_topic.lstrip('/')}",
                Heard.goal,
            ),
            "scan": ("sensor_msgs/msg/LaserScan", topics.scan_topic, Heard.scan),
        }

    def topic(self, name: str, kind: str, encoding: str) -> Topic:
        """Return the topic, and listen to it if it has a role."""
        topic = super().topic(name, kind, encoding)
        for role, (wanted, ending, take) in self._roles.items():
            fits = topic.kind == wanted and f"/{name}".endswith(ending)
            if fits and encoding in ("cdr", "ros1") and not topic.wanted:
                heard = self.heard[role][name] = Heard()
                topic.listen(partial(self._hear, topic, partial(take, heard)))
        return topic

    def count(self, records: int) -> None:
        """Count records, and report them."""
        super().count(records)
        self._on_records(records)

    def _hear(
        self, topic: Topic, take: Callable[[float, Any], None], time: float, data: bytes
    ) -> None:
        try:
            message = _decoder(topic.encoding)(data, topic.kind)
            take(time, message)
        except (SerdeError, AssertionError, KeyError, OverflowError) as error:
            raise ValueError from error
        self._plan_points += len(message.poses) if topic.kind == PATH else 0
        if self._plan_points > MOST_PLAN_POINTS:
            raise LimitError(f"its plans hold over {MOST_PLAN_POINTS:,} poses; review it in parts")


@cache
def _decoder(encoding: str) -> Callable[[bytes, str], Any]:
    if encoding == "ros1":
        return get_typestore(Stores.ROS1_NOETIC).deserialize_ros1
    return get_typestore(Stores.ROS2_JAZZY).deserialize_cdr


def _values(status: Any) -> dict[str, str]:
    return {pair.key: pair.value for pair in status.values}
