"""What our lifecycle nodes share: transitions that explain themselves, clocks and diagnostics."""

import math
import re
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType  # type: ignore[attr-defined, unused-ignore]
from rclpy.exceptions import InvalidTopicNameException
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.validate_topic_name import validate_topic_name

from swmpo_ros.errors import InputError
from swmpo_ros.nodes.parameters import Parameters
from swmpo_ros.nodes.settings import NodeSettings
from swmpo_ros.safety.feed import Moment

_DIAGNOSTICS_PERIOD_S = 0.5
# Every topic is silent while discovery runs.
_QUIET_S = 3.0
_OPTIONAL = ("goal_topic", "path_topic", "speed_limit_topic", "costmap_topic")


@dataclass
class Health:
    """Each error and warning is a sentence that names a cause and its remedy."""

    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    values: dict[str, object] = field(default_factory=dict)


def status_message(
    name: str, level: bytes, message: str, values: Mapping[str, object]
) -> DiagnosticStatus:
    """Build a `DiagnosticStatus`."""
    pairs = [
        KeyValue(key=key, value=f"{value:.6g}" if isinstance(value, float) else str(value))
        for key, value in values.items()
    ]
    return DiagnosticStatus(
        name=name, level=level, message=message, hardware_id="swmpo_ros", values=pairs
    )


def _checked_topic(parameter: str, topic: str) -> str:
    try:
        validate_topic_name(topic)
    except InvalidTopicNameException:
        raise InputError(f"{parameter} must be a topic name, not {topic!r}") from None
    return topic


class ManagedNode(LifecycleNode):
    """Subclasses fill in `configure`, `halt`, `release` and `examine`.

    rclpy gates only publishers by state, so callbacks ask `active` themselves.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.settings = Parameters(self)
        self.node_settings = self.settings.fixed(NodeSettings())
        self._topics = {
            declaration.default: _checked_topic(name, getattr(self.node_settings, name))
            for name, declaration in self.node_settings.declarations()
            if name.endswith("_topic")
            and (getattr(self.node_settings, name) or name not in _OPTIONAL)
        }
        self.active = self.configured = self.finished = False
        self._failure = ""
        self._seen_at: dict[str, float] = {}
        self._quiet_since = -math.inf
        self._opened: dict[Any, Callable[[Any], object]] = {}
        self._diagnostics = self.create_publisher(DiagnosticArray, "diagnostics", 10)
        self.every(_DIAGNOSTICS_PERIOD_S, self.publish_diagnostics)

    def configure(self) -> None:
        """Load what the node needs and open its topics. May raise `InputError`."""

    def halt(self) -> None:
        """Leave the robot safe; the node is no longer active."""

    def release(self) -> None:
        """Drop what `configure` loaded."""

    def examine(self, health: Health) -> None:
        """Add the configured node's findings."""

    def start(self) -> None:
        """Go to the active state unless a lifecycle manager is to do so."""
        if self.node_settings.autostart:
            if self.trigger_configure() != TransitionCallbackReturn.SUCCESS:
                raise InputError(self._failure)
            self.trigger_activate()

    def now(self) -> Moment:
        """Read both clocks."""
        clock: Any = self.get_clock()
        simulated = clock.ros_time_is_active
        return Moment(
            time.monotonic(), clock.now().nanoseconds * 1e-9 if simulated else time.time()
        )

    def every(self, period: float, callback: Callable[[], None]) -> Any:
        """Start a timer that keeps running when simulated time is absent or paused."""
        return self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def wake(self) -> None:
        """Have the executor look at once for callbacks that await a future."""
        if self.executor:
            self.executor.wake()

    def topic(self, name: str) -> str:
        """Return what the settings call one of our topics."""
        return self._topics.get(name, name)

    def full_topic(self, name: str) -> str:
        """Return a topic's name as users see it, after namespace and remapping."""
        return self.resolve_topic_name(self.topic(name))

    def listen(
        self, kind: type, topic: str, callback: Callable[[Any], None], qos: Any, raw: bool = False
    ) -> Any:
        """Subscribe until the node is cleaned up."""
        subscription = self.create_subscription(kind, self.topic(topic), callback, qos, raw=raw)
        self._opened[subscription] = self.destroy_subscription
        return subscription

    def listen_raw(self, kind: type, topic: str, callback: Callable[[Any], None], qos: Any) -> Any:
        """Do as `listen` for serialised messages, since building message objects is slow."""
        return self.listen(kind, topic, lambda data: callback(data) if data else None, qos, True)

    def stop_listening(self, subscription: Any) -> None:
        """End a subscription before the node is cleaned up."""
        self._opened.pop(subscription)(subscription)

    def advertise(self, kind: type, topic: str, qos: Any) -> Any:
        """Create a publisher that lasts until the node is cleaned up."""
        publisher = self.create_publisher(kind, self.topic(topic), qos)
        self._opened[publisher] = self.destroy_publisher
        return publisher

    def publish_diagnostics(self) -> None:
        """Report on `diagnostics`, and log problems as they appear."""
        health = Health(errors=[self._failure] if self._failure else [])
        if self.configured:
            self.examine(health)
        problems = health.errors + health.warnings
        self._log(problems)
        level = DiagnosticStatus.WARN if health.warnings else DiagnosticStatus.OK
        level = DiagnosticStatus.ERROR if health.errors else level
        state = "active" if self.active else "inactive" if self.configured else "unconfigured"
        status = status_message(
            self.get_name(), level, " | ".join(problems) or state, health.values
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)

    def _log(self, problems: list[str]) -> None:
        """Log each problem as it appears, but not again for a change in its figures."""
        now = time.monotonic()
        if now - self._quiet_since < _QUIET_S:
            return
        kinds = {re.sub(r"[\d.]+", "", problem): problem for problem in problems}
        for kind, problem in kinds.items():
            if now - self._seen_at.get(kind, -math.inf) > _QUIET_S:
                self.get_logger().warning(problem)
        recent = {kind: at for kind, at in self._seen_at.items() if now - at < _QUIET_S}
        self._seen_at = recent | dict.fromkeys(kinds, now)

    def on_configure(self, _state: object) -> TransitionCallbackReturn:
        """Configure, keeping the reason for a failure, which rclpy would swallow."""
        self._failure = ""
        try:
            self.configure()
        except Exception as error:  # noqa: BLE001
            expected = isinstance(error, InputError | OSError)
            self._failure = str(error) if expected else traceback.format_exc()
            self.on_cleanup(None)
            return TransitionCallbackReturn.FAILURE
        self.configured, self._quiet_since = True, time.monotonic()
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _state: object) -> TransitionCallbackReturn:
        """Start acting."""
        self.active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _state: object) -> TransitionCallbackReturn:
        """Stop acting."""
        if self.active:
            self.active = False
            self.halt()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: object) -> TransitionCallbackReturn:
        """Return to the unconfigured state, from any other."""
        self.on_deactivate(state)
        self.configured = False
        self.release()
        while self._opened:
            entity, destroy = self._opened.popitem()
            destroy(entity)
        return TransitionCallbackReturn.SUCCESS

    on_error = on_cleanup

    def on_shutdown(self, state: object) -> TransitionCallbackReturn:
        """Clean up, without logging the stop as a problem."""
        self._quiet_since = time.monotonic()
        return self.on_cleanup(state)
