"""The control node's goals: taking, refusing and cancelling them, and `mission/status`."""

import math
import time
from enum import Enum, auto
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_srvs.srv import Trigger

from swmpo_ros.control.controller import STUCK, Controller, Decision
from swmpo_ros.control.mission import Status
from swmpo_ros.control.resending import Meaning, Resending
from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats import wire
from swmpo_ros.nodes.managed import ManagedNode, status_message
from swmpo_ros.nodes.topics.frames import FrameError, Frames
from swmpo_ros.nodes.topics.goals import Goal, Poses, read_goal
from swmpo_ros.nodes.topics.messages import LATCHED
from swmpo_ros.perception.poses import Pose

UNDER_WAY = (Status.DRIVING, Status.RECOVERING)

# A robot must not set off by itself long after a goal was sent or a fault began.
_PATIENCE_S = 3.0


class Cause(Enum):
    """Why a mission did not reach its goal."""

    STUCK = auto()
    HELD = auto()
    PLANNER = auto()
    ORDER = auto()
    FRAME = auto()
    BAD_GOAL = auto()
    FAULT = auto()


class MissionTopics:
    """Hands goals to the controller once they can be placed in the odometry frame."""

    def __init__(self, node: ManagedNode, frames: Frames) -> None:
        self.controller: Controller | None = None
        self.refusal = ""
        """Why no goal is taken at present."""
        self.fault = ""
        """What holds the robot, if it will not pass by itself."""
        self.status, self.reason, self.progress = Status.IDLE, "", 0.0
        self.cause = Cause.FAULT
        self.served = False
        """The latest goal came from the action, not from a topic."""
        self._node, self._frames = node, frames
        self._resending = Resending()
        self._publisher: Any = None
        self._drove = self._withdrawn = False
        self.holding = self._remark = self._unplaced = ""
        self._followed: tuple[Goal, Pose] | None = None
        self._waiting: Goal | None = None
        self._able_at = 0.0
        node.create_service(Trigger, "mission/cancel", self._on_cancel)

    @property
    def busy(self) -> bool:
        """Whether a mission is under way or about to be."""
        return bool(self._waiting) or self.status in UNDER_WAY

    def open(self) -> None:
        """Open the topics."""
        self._publisher = self._node.advertise(DiagnosticStatus, "mission/status", LATCHED)
        if self._node.node_settings.goal_topic:
            self._node.listen(PoseStamped, "goal_pose", self._on_goal, 1)
        if self._node.node_settings.path_topic:
            self._node.listen_raw(Path, "mission/path", self._on_path, 1)
        self._announce(Status.IDLE, "no goal", 0.0)

    def close(self) -> None:
        """Drop the controller. The action outlives the topics, and refuses its goals."""
        self.controller = self._publisher = None

    def serve(self, frame: str, poses: list[Any], *, crossing: bool) -> None:
        """Take an action's goal. One sent after the last result is a retry, and may drive."""
        if not (crossing or self._withdrawn):
            self._resending.reopen()
        self._take(Poses.of(frame, poses), served=True)

    def cancel(
        self, reason: str, status: Status = Status.CANCELLED, cause: Cause = Cause.FAULT
    ) -> None:
        """End the mission, and drop a goal that is waiting."""
        if self.controller and self.busy:
            self._waiting, self.cause = None, cause
            self.controller.cancel(reason)
            self._announce(status, reason, self.progress)
            if self.served or (self._drove and self._resending.repeated):
                self._resending.close()

    def withdraw(self, reason: str) -> None:
        """Cancel on someone's order, so that not even a first resend starts the mission anew."""
        if self.busy:
            self._resending.close()
            self._withdrawn = True
        self.cancel(reason, cause=Cause.ORDER)

    def hold(self, reason: str) -> None:
        """Say what keeps the robot from moving, if it is nothing that the planner knows of."""
        changed, self.holding = reason != self.holding, reason
        if changed and reason and self.status in UNDER_WAY:
            self._announce(self.status, "", self.progress)

    def note(self, decision: Decision) -> None:
        """Publish how a mission is going. One that has ended keeps its last status."""
        if self.status in UNDER_WAY:
            self._announce(decision.status, decision.reason, decision.progress)
            if self.status is Status.FAILED:
                self.cause = Cause.STUCK if self.reason.startswith(STUCK) else Cause.PLANNER
            elif self.status is Status.CANCELLED:
                self.cause = Cause.FAULT
            if self.status not in UNDER_WAY and (self.served or self._resending.repeated):
                self._resending.close(reached=self.status is Status.REACHED)

    def attend(self, *, planning: bool) -> None:
        """Start a waiting goal, or give up on a mission that has been kept waiting too long."""
        now = time.monotonic()
        if now - self._able_at > _PATIENCE_S:
            if self._waiting and self._frames.odometry:
                self._refuse(self._unplaced, Cause.FRAME)
            elif self._waiting:
                self._refuse("there is no odometry to place the goal in", Cause.FAULT)
            else:
                cause = self.fault or "no odometry or no plan"
                self.cancel(f"stopped for {_PATIENCE_S:g} s: {cause}")
        elif self._waiting:
            self._start(self._waiting)
        elif planning and not self.fault:
            self._able_at, self._drove = now, self.status in UNDER_WAY

    def follow_frame(self) -> None:
        """Carry the mission along with the frame that it was given in, or end it."""
        if not (self._followed and self.controller and self.status in UNDER_WAY):
            return
        goal, before = self._followed
        try:
            end = goal.end_in(self._frames.place(goal.frame))
        except FrameError as error:
            self.cancel(str(error), Status.FAILED, Cause.FRAME)
            return
        if end != before:
            turn = Pose(0j, end.yaw - before.yaw)
            self.controller.carry(Pose(end.place - turn.outward(before.place), turn.yaw))
            self._followed = goal, end

    def publish(self) -> None:
        """Publish the status, again if need be: not every subscriber asks for history."""
        if self._publisher is None:
            return
        level = DiagnosticStatus.ERROR if self.status == Status.FAILED else DiagnosticStatus.OK
        values = {"reason": self.reason + self._remark, "progress": self.progress}
        self._publisher.publish(status_message("mission", level, self.status.value, values))

    def _on_goal(self, message: Any) -> None:
        self._take(Poses.of(message.header.frame_id, [message]))

    def _on_path(self, data: bytes) -> None:
        poses = Poses(*wire.Decoder(wire.PATH, ros1=False).path(data))
        if len(poses.values):
            self._take(poses)
        else:
            self.withdraw("an empty path was sent")

    def _on_cancel(self, _request: Any, response: Any) -> Any:
        self.withdraw("cancelled on request")
        response.success = True
        return response

    def _take(self, poses: Poses, *, served: bool = False) -> None:
        self.served = served
        try:
            goal = read_goal(poses)
        except InputError as error:
            self._refuse(str(error), Cause.BAD_GOAL)
            return
        now, under_way = time.monotonic(), self.status in UNDER_WAY
        meaning = self._resending.meaning(goal.frame, goal.points, now, under_way)
        if self.refusal:
            self._resending.close()
            self._withdrawn = True
            self._refuse(self.refusal, Cause.ORDER)
        elif meaning is Meaning.ENDED:
            pause = f"pause it for {self._resending.pause:.2g} s, or send another"
            self._remark = f". The same goal keeps arriving: {pause}"
            self.publish()
        elif not self._node.active:
            self._refuse("the control node is not active", Cause.ORDER)
        else:
            # Updates of an action must not keep a goal that cannot be placed waiting for ever.
            if meaning is Meaning.NEW and not (served and self._waiting):
                self._able_at, self._drove, self._withdrawn = now, False, False
            self._start(goal, update=meaning is Meaning.UPDATE)

    def _start(self, goal: Goal, update: bool = False) -> None:
        try:
            if not (self._frames.odometry and self.controller):
                raise FrameError("the controller has not started")
            mount = self._frames.place(goal.frame)
            placed = goal.moved(mount)
            points, headings = placed.points[:, :2], placed.headings
            yaw = None if math.isnan(headings[-1]) else float(headings[-1])
            if len(points) == 1:
                self.controller.go_to(points[0, 0], points[0, 1], yaw, update)
            else:
                self.controller.follow(points, yaw, update, headings)
        except FrameError as error:
            if goal is not self._waiting:
                self.cancel("pre-empted")
            self._waiting, self._unplaced = goal, str(error)
            return
        except InputError as error:
            self._refuse(str(error), Cause.BAD_GOAL)
            return
        self._waiting = None
        # A goal in a frame that rides on the robot would never be reached.
        self._followed = (goal, goal.end_in(mount)) if self._frames.is_ground(goal.frame) else None
        self.controller.localised = self._followed is not None
        if not update:
            self._announce(Status.DRIVING, "", 0.0)

    def _refuse(self, reason: str, cause: Cause) -> None:
        """Whoever sent the goal no longer wants the one before it, so that ends too."""
        self._waiting, self.cause = None, cause
        if self.controller:
            self.controller.cancel(reason)
        if self.served:
            self._resending.close()
        self._announce(Status.FAILED, f"goal refused: {reason}", 0.0)

    def _announce(self, status: Status, reason: str, progress: float) -> None:
        if status in UNDER_WAY and self.holding:
            reason = f"waiting: {self.holding}"
        if status != self.status:
            self._node.get_logger().info(f"mission {status.value}: {reason}".removesuffix(": "))
        self.status, self.reason, self.progress = status, reason, float(progress)
        self._remark = ""
        self.publish()
