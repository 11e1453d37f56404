"""The safety node: the only publisher of `cmd_vel`."""

import math
import time
from collections import deque
from statistics import median
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from std_srvs.srv import Trigger

from swmpo_ros.logs.formats import wire
from swmpo_ros.logs.settings import LogSettings
from swmpo_ros.logs.stream.rigging import Rigging
from swmpo_ros.nodes import wiring
from swmpo_ros.nodes.managed import Health, ManagedNode, status_message
from swmpo_ros.nodes.parameters import Group
from swmpo_ros.nodes.settings import ModelSettings
from swmpo_ros.nodes.sharing import Sharing
from swmpo_ros.nodes.topics import messages
from swmpo_ros.nodes.topics.button import Button
from swmpo_ros.nodes.topics.lidar import Lidar
from swmpo_ros.perception.poses import Pose
from swmpo_ros.perception.sweep import Sweep
from swmpo_ros.robot import Robot
from swmpo_ros.safety.feed import Moment
from swmpo_ros.safety.gate import SafetyGate
from swmpo_ros.safety.limits import ZERO, ZERO_BURST_S
from swmpo_ros.safety.settings import SafetySettings
from swmpo_ros.safety.stops import EMERGENCY_STOP, Stop

_WATCHDOG_PERIOD_S = 0.025
# A little over a planning step, so that repeats do not fall between a live planner's commands.
_REPEAT_S = 0.12
_LAST_ZEROS = 3
_FEED_TOPICS = {"odometry": "odom", "scan": "scan", "planner": "cmd_vel_planned"}


class SafetyNode(ManagedNode):
    """Passes `cmd_vel_planned` on to `cmd_vel` through a `SafetyGate`."""

    def __init__(self) -> None:
        super().__init__("swmpo_safety")
        self.settings.follow_model(self.settings.fixed(ModelSettings()).model)
        robot: Group[Robot] = self.settings.live(
            Robot(), lambda new: self._gate.reconfigure(new, limits.value)
        )
        limits: Group[SafetySettings] = self.settings.live(
            SafetySettings(), lambda new: self._gate.reconfigure(robot.value, new)
        )
        # These outlive every lifecycle state, so that no transition clears the emergency stop.
        self._gate: SafetyGate = SafetyGate(robot.value, limits.value)
        self._button = Button(self, self._on_button)
        self.create_service(Trigger, "safety/rearm", self._on_rearm)

        self._rigging = Rigging(self.settings.fixed(LogSettings()).odometry_mount)
        self._decode_odometry = wire.Decoder(wire.ODOMETRY, ros1=False).decode
        self._lidar = Lidar(self, robot, self._rigging, self._on_sweep, self._gate.forget)
        self._robot = robot
        self._sharing = Sharing(self, decides=True)
        self._sent, self._sent_at, self._zeros_until = ZERO, -math.inf, -math.inf
        self._reported: list[Stop] | None = None
        # The median of three sweeps drops a stray return.
        self._nearest, self._gaps = math.inf, deque([math.inf] * 3, maxlen=3)
        self.every(_WATCHDOG_PERIOD_S, self._watch)

    def configure(self) -> None:
        """Open the topics."""
        kind = messages.command_type(stamped=self.node_settings.enable_stamped_cmd_vel)
        self._commands = self.advertise(kind, "cmd_vel", 1)
        self._status = self.advertise(DiagnosticStatus, "safety/status", messages.LATCHED)
        self._reported = None
        self.listen_raw(Odometry, "odom", self._on_odometry, messages.best_effort(1))
        self._lidar.open()
        self.listen(TwistStamped, "cmd_vel_planned", self._on_request, 1)

    def halt(self) -> None:
        """Send zero a few times, since nothing follows, and then leave the base to others."""
        self._gate.active = False
        self._gate.check(self.now())
        for _ in range(_LAST_ZEROS):
            self._send(self.now())
            time.sleep(_WATCHDOG_PERIOD_S)
        self._report()

    def examine(self, health: Health) -> None:
        """Name every stop, and wiring that would keep commands from the base."""
        self._button.look_for_publishers()
        for stop in self._gate.stops:
            health.errors.append(stop.explanation + self._topic_of(stop))
        health.errors += wiring.command_type_mismatches(self, "cmd_vel")
        health.warnings += wiring.clock_mismatches(self, self._gate.feeds["odometry"].delay)
        if not self.node_settings.commands_through_nav2:
            health.warnings += wiring.rival_publishers(self, "cmd_vel")
        self._sharing.examine(health)
        if self.count_publishers(self.full_topic("odom")) > 1:
            health.warnings.append(f"{self.full_topic('odom')} has a second publisher: keep one")
        self._lidar.examine(health)
        health.values["command limited"] = self._gate.limited
        health.values["clearance (m)"], self._nearest = self._nearest, math.inf
        for name, feed in self._gate.feeds.items():
            health.values[f"{name} age (s)"] = feed.whole_age(self.now())
            health.values |= {f"{name} dropped: {why}": n for why, n in feed.dropped.items()}

    def _topic_of(self, stop: Stop) -> str:
        if stop.cause not in _FEED_TOPICS:
            return ""
        topics = [_FEED_TOPICS[stop.cause]]
        if stop.cause == "scan":
            topics = [self._lidar.topic] if self._lidar.topic else ["scan", "points"]
        return f" ({' or '.join(map(self.full_topic, topics))})"

    def _on_button(self, pressed: bool) -> None:
        if pressed and EMERGENCY_STOP not in self._gate.stops:
            self._zeros_until = self.now().steady + ZERO_BURST_S
        self._gate.emergency_stop(pressed)
        self._watch()

    def _on_rearm(self, _request: Any, response: Any) -> Any:
        response.success = self._gate.rearm()
        response.message = "armed" if response.success else "release the emergency stop first"
        self._watch()
        return response

    def _on_odometry(self, data: bytes) -> None:
        stamp, frames, values = self._decode_odometry(data)
        found = self._rigging.planar_pose(frames, values)
        pose = Pose(complex(*found[:2]), found[2]) if found else None
        # Its size is the same in any axes. A turn rate that is not finite spoils the message too.
        speed = math.hypot(*values[7:10]) + 0.0 * values[12]
        self._gate.odometry(stamp, pose, speed, self.now())

    def _on_sweep(self, stamp: float, sweep: Sweep) -> None:
        self._gate.see(stamp, sweep, self.now())
        self._watch(obstacles=True)
        self._gaps.append(self._robot.value.outline.gap_to(sweep.returns))
        self._nearest = min(self._nearest, median(self._gaps))

    def _on_request(self, message: Any) -> None:
        if not self.active:
            return
        now = self.now()
        self._update_readiness()
        stamp = messages.seconds(message.header.stamp)
        self._gate.request(stamp, messages.read_command(message), now)
        self._send(now)
        self._report()

    def _watch(self, *, obstacles: bool = False) -> None:
        if not self.active:
            return
        now = self.now()
        self._update_readiness()
        self._gate.check(now, obstacles=obstacles)
        # After a burst of zeros the base is left to whoever else commands it.
        repeat = self._sent_at + _REPEAT_S < now.steady < self._zeros_until
        if self._gate.command == ZERO and (self._sent != ZERO or repeat):
            self._send(now)
        self._report()

    def _update_readiness(self) -> None:
        if not self._button.known:
            self._button.look_for_publishers()
        self._gate.active, self._gate.starting = True, not self._button.known

    def _send(self, now: Moment) -> None:
        if self._sent != ZERO:
            self._zeros_until = now.steady + ZERO_BURST_S
        self._sent, self._sent_at = self._gate.command, now.steady
        message = messages.command_message(self._sent, now.clock, self.node_settings.command_frame)
        stamped = self.node_settings.enable_stamped_cmd_vel
        self._commands.publish(message if stamped else message.twist)

    def _report(self) -> None:
        stops = self._gate.stops
        if stops == self._reported:
            return
        self._reported = stops
        level = DiagnosticStatus.ERROR if stops else DiagnosticStatus.OK
        causes = {stop.cause: stop.explanation for stop in stops}
        self._status.publish(status_message("safety", level, ", ".join(causes) or "clear", causes))
        self.publish_diagnostics()
