"""Nav2's FollowPath action, served by the control node's missions."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rclpy.action import ActionServer, CancelResponse  # type: ignore[attr-defined, unused-ignore]
from rclpy.task import Future

from swmpo_ros.control.mission import Status
from swmpo_ros.nodes.managed import ManagedNode
from swmpo_ros.nodes.nav2.clients import Clients
from swmpo_ros.nodes.topics.mission import Cause, MissionTopics
from swmpo_ros.safety.limits import ZERO_BURST_S

ACTION = "swmpo/follow_path"

_PERIOD_S = 0.1
# The result waits for our zeros to end, since the client's next step may command the base too.
_SILENCE_S, _LONGEST_ENDING_S = 0.2, 1.5
# Nav2 tries its recoveries after the first three only, and they do not pass our safety node.
_ERROR_CODES = {
    Cause.STUCK: "FAILED_TO_MAKE_PROGRESS",
    Cause.HELD: "PATIENCE_EXCEEDED",
    Cause.PLANNER: "NO_VALID_CONTROL",
    Cause.ORDER: "INVALID_CONTROLLER",
    Cause.FRAME: "TF_ERROR",
    Cause.BAD_GOAL: "INVALID_PATH",
    Cause.FAULT: "CONTROLLER_TIMED_OUT",
}


def action_type() -> Any:
    """Return `nav2_msgs/FollowPath`, or None where Nav2 is not installed."""
    try:
        from nav2_msgs.action import FollowPath
    except ImportError:
        return None
    return FollowPath


@dataclass
class _Served:
    handle: Any
    outcome: Any = field(default_factory=Future)
    """Is given the cause of a failure, None for success, and the reason."""


class FollowPathServer:
    """Serves one goal at a time. `commanding_until` says when our last zero goes out."""

    def __init__(
        self,
        node: ManagedNode,
        kind: Any,
        mission: MissionTopics,
        commanding_until: Callable[[], float],
    ) -> None:
        self._node, self._kind, self._mission = node, kind, mission
        self._commanding_until = commanding_until
        self._served: _Served | None = None
        self._ended_at, self._free_at = math.inf, 0.0
        self._clients = Clients(node, ACTION, kind)
        self._timer = node.every(_PERIOD_S, self._attend)
        self._timer.cancel()
        self._server = ActionServer(
            node,
            kind,
            ACTION,
            handle_accepted_callback=self._on_goal,
            cancel_callback=self._on_cancel,
            execute_callback=lambda _: None,
        )

    def _on_goal(self, handle: Any) -> None:
        served, path, earlier = _Served(handle), handle.request.path, self._served

        async def result(_handle: Any) -> Any:
            return self._result(handle, *await served.outcome)

        handle.execute(result)
        if earlier:
            earlier.outcome.set_result((Cause.ORDER, "replaced by a newer goal"))
        else:
            self._clients.expect()
            self._free_at = time.monotonic()
            self._timer.reset()
        # An update that crosses the mission's end takes over its result, which is not yet known.
        crossing = earlier is not None and not earlier.handle.is_cancel_requested
        self._served = served
        self._mission.serve(path.header.frame_id, path.poses, crossing=crossing)
        if self._mission.busy:
            self._ended_at = math.inf

    def _on_cancel(self, handle: Any) -> Any:
        if self._served and self._served.handle is handle and self._mission.served:
            self._mission.cancel("cancelled by the action's client", cause=Cause.ORDER)
        return CancelResponse.ACCEPT

    def _attend(self) -> None:
        served, mission, now = self._served, self._mission, time.monotonic()
        if served is None:
            return
        if not mission.served:
            self._finish(served, Cause.ORDER, "pre-empted by a goal on a topic")
        elif mission.busy:
            self._watch(served, now)
        else:
            self._ended_at = min(self._ended_at, now)
            waited, silent = now - self._ended_at, now - self._commanding_until() > _SILENCE_S
            if (waited > ZERO_BURST_S + _SILENCE_S and silent) or waited > _LONGEST_ENDING_S:
                failed = mission.status is not Status.REACHED
                self._finish(served, mission.cause if failed else None, mission.reason)

    def _watch(self, served: _Served, now: float) -> None:
        mission, patience = self._mission, self._node.node_settings.action_patience
        left, speed = mission.controller.way_left() if mission.controller else (0.0, 0.0)
        feedback = self._kind.Feedback(distance_to_goal=float(left), speed=float(speed))
        self._free_at = self._free_at if mission.holding else now
        if not self._clients.feed_back(served.handle.goal_id, feedback):
            mission.cancel("a client of the action has gone")
        elif now - self._free_at > patience:
            mission.cancel(f"held for {patience:g} s: {mission.holding}", Status.FAILED, Cause.HELD)

    def _finish(self, served: _Served, cause: Cause | None, reason: str) -> None:
        self._served, self._ended_at = None, math.inf
        self._timer.cancel()
        served.outcome.set_result((cause, reason))
        self._node.wake()

    def _result(self, handle: Any, cause: Cause | None, reason: str) -> Any:
        result = self._kind.Result()
        if handle.is_cancel_requested:
            handle.canceled()
        elif cause is None:
            handle.succeed()
        else:
            handle.abort()
            # Humble's result is empty, and early Jazzy's lacks a code and the message.
            if hasattr(result, "error_code"):
                result.error_code = getattr(result, _ERROR_CODES[cause], result.INVALID_CONTROLLER)
            if hasattr(result, "error_msg"):
                result.error_msg = reason
        return result
