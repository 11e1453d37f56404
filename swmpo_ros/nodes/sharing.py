"""Settings that the planner and the safety node must agree on. A change to one reaches both."""

from collections.abc import Mapping
from typing import Any

from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter

from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.nodes.managed import Health, ManagedNode
from swmpo_ros.nodes.topics.messages import LATCHED
from swmpo_ros.perception.settings import LidarSettings
from swmpo_ros.robot import Robot
from swmpo_ros.safety.settings import SafetySettings, check_margins

_SHARED = {name for group in (Robot, LidarSettings) for name, _ in group.declarations()}
_SHARED |= {"least_grip", "clearance", "stop_distance"}
_DECIDED, _REQUESTED = ("safety/settings", LATCHED), ("safety/settings_requested", 10)


class Sharing:
    """The safety node `decides`: it announces every live change, its own or one asked of it.

    Create this once the node's other settings are declared.
    """

    def __init__(self, node: ManagedNode, *, decides: bool) -> None:
        self._node, self._decides = node, decides
        self._changes: dict[str, Any] = {}
        self._adopting, self._refusal = False, ""
        node.settings.also(ControlSettings(), "clearance")
        node.settings.also(SafetySettings(), "stop_distance")
        self._check_margins({})
        node.settings.checks.append(self._check_margins)
        node.settings.on_changed.append(self._on_changed)
        said, heard = (_DECIDED, _REQUESTED) if decides else (_REQUESTED, _DECIDED)
        self._publisher = node.create_publisher(ParameterEvent, *said)
        node.create_subscription(ParameterEvent, heard[0], self._on_event, heard[1])

    def examine(self, health: Health) -> None:
        """Report a change that this node could not take."""
        if self._refusal:
            health.errors.append(f"the planner and the safety node differ: {self._refusal}")

    def _check_margins(self, changes: Mapping[str, Any]) -> None:
        clearance, stop_distance = (
            changes.get(name, self._node.get_parameter(name).value)
            for name in ("clearance", "stop_distance")
        )
        ControlSettings(clearance=clearance), SafetySettings(stop_distance=stop_distance)
        check_margins(clearance, stop_distance)

    def _on_changed(self, values: Mapping[str, Any]) -> None:
        shared = {name: value for name, value in values.items() if name in _SHARED}
        if not shared or (self._adopting and not self._decides):
            return
        self._changes = self._changes | shared if self._decides else shared
        changed = [Parameter(name, value=value) for name, value in self._changes.items()]
        event = ParameterEvent(changed_parameters=[each.to_parameter_msg() for each in changed])
        self._publisher.publish(event)

    def _on_event(self, event: Any) -> None:
        offered = map(Parameter.from_parameter_msg, event.changed_parameters)
        news = [
            each
            for each in offered
            if each.name in _SHARED and each.value != self._node.get_parameter(each.name).value
        ]
        self._adopting = True
        try:
            self._refusal = self._node.set_parameters_atomically(news).reason if news else ""
        finally:
            self._adopting = False
