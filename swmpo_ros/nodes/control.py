"""The control node: plans as each step closes, and asks safety to drive."""

import math
import traceback
from time import sleep
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Path
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from swmpo_ros.control.controller import Controller, Decision
from swmpo_ros.control.mission import Status
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.errors import InputError
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.logs.stream.rigging import Rigging
from swmpo_ros.modes.labels import Labels
from swmpo_ros.nodes.estimation import Estimation
from swmpo_ros.nodes.managed import Health, ManagedNode
from swmpo_ros.nodes.nav2.advice import Costmap, SpeedLimit
from swmpo_ros.nodes.nav2.follow_path import FollowPathServer, action_type
from swmpo_ros.nodes.sharing import Sharing
from swmpo_ros.nodes.topics import markers, messages
from swmpo_ros.nodes.topics.frames import Frames
from swmpo_ros.nodes.topics.lidar import Lidar
from swmpo_ros.nodes.topics.mission import UNDER_WAY, Cause, MissionTopics
from swmpo_ros.perception.sweep import Sweep
from swmpo_ros.robot import Robot
from swmpo_ros.safety import stops
from swmpo_ros.safety.feed import Feed, Moment
from swmpo_ros.safety.limits import ZERO, ZERO_BURST_S, Command

_CAUTIOUS_SPEED_SCALE = 0.5
_BEHIND_MEMORY_S = 1.0
# Slow or jittery odometry closes steps unevenly, and the robot is still told what to do in time.
_SOONEST_STEPS, _OVERDUE_STEPS = 0.5, 1.25
_LONGEST_BRIDGE_S = 1.0
_LAST_ZERO_PERIOD_S = 0.02
# While one of these holds, the mission ends and no other is taken.
_REFUSING = (stops.EMERGENCY_STOP.cause, stops.FALSE_ODOMETRY)
# A goal waits for these however long they last, as when someone stands in the way.
_PASSING = [stop.cause for stop in (*stops.ABOUT_THE_WAY, stops.STARTING)]
_OVERRIDDEN = "the mux is locked or passes another source's commands"


class ControlNode(ManagedNode):
    """Publishes `cmd_vel_planned`. Without a `shared` estimation it runs its own."""

    def __init__(self, shared: Estimation | None = None) -> None:
        super().__init__("swmpo_control")
        self._estimation = shared or Estimation(self)
        self.settings.follow_model(self._estimation.model_name)
        self._estimation.on_estimator.append(self._on_estimator)
        self._estimation.on_steps.insert(0, self._on_steps)
        self._robot = self.settings.live(Robot(), lambda new: self._tune(new, self._tuning.value))
        self._estimation.robot = self._robot.value
        self._tuning = self.settings.live(
            ControlSettings(), lambda new: self._tune(self._robot.value, new)
        )
        self._estimation.on_command.append(self._on_passed_on)
        self._lidar = Lidar(self, self._robot, Rigging(), self._on_sweep, self._on_remount)
        self._sweeps = Feed()
        self._sharing = Sharing(self, decides=False)
        self._frames = Frames(self)
        self._mission = MissionTopics(self, self._frames)
        self._speed_limit, self._costmap = SpeedLimit(self), Costmap(self, self._frames)
        self._costmap_trouble, self._requested_at = "", -math.inf
        # Nav2's navigator does not start without it, so it is there before anything compiles.
        if kind := action_type():
            self._server = FollowPathServer(self, kind, self._mission, self._commanding_until)
        self._stops: dict[str, str] = {}
        self._decision: Decision | None = None
        self._behind_at, self._planning_time = -math.inf, 0.0
        self._planned_at, self._zeros_until = -math.inf, math.inf
        self._overdue = self.create_timer(_OVERDUE_STEPS * DEFAULT_STEP_S, self._on_overdue)

    def configure(self) -> None:
        """Open the topics and compile the planner."""
        self._requests = self.advertise(TwistStamped, "cmd_vel_planned", 1)
        self._path = self.advertise(Path, "planned_path", 1)
        self._rollouts = self.advertise(MarkerArray, "rollouts", 1)
        self.listen(DiagnosticStatus, "safety/status", self._on_safety, messages.LATCHED_QUEUE)
        self._frames.forget()
        self._mission.open()
        self._speed_limit.open()
        self._costmap.open()
        self._lidar.open()
        if self._estimation.node is self:
            self._estimation.open()
        self._build()

    def halt(self) -> None:
        """Stop, and end the mission."""
        self._abandon("the control node was deactivated")

    def release(self) -> None:
        """Drop the planner."""
        self._mission.close()
        self._decision = None
        if self._estimation.node is self:
            self._estimation.close()

    def examine(self, health: Health) -> None:
        """Report why the robot is slow or stopped, and what each cost contributes."""
        self._mission.attend(planning=False)
        self._mission.publish()
        self._lidar.examine(health)
        self._sharing.examine(health)
        self._speed_limit.examine(health)
        if self._costmap_trouble:
            health.errors.append(self._costmap_trouble)
        now, mission = self.now(), self._mission
        if self._estimation.node is self:
            self._estimation.examine(health)
        self._estimation.pairing.examine_robot(health, self._robot.value)
        if mission.status == Status.FAILED:
            health.errors.append(mission.reason)
        if not self._requests.get_subscription_count():
            health.errors.append("no safety node is listening, so nothing moves: start safety_node")
        if self._estimation.model and not self._estimation.model.ensemble:
            health.warnings.append("driving on the kinematic model: train on a log with commands")
        if caution := self._caution(now):
            health.warnings.append(f"slowed, because {caution}")
        if mission.status in UNDER_WAY and self._estimation.overridden(now):
            health.warnings.append(f"waiting: {_OVERRIDDEN}")
        health.values |= {"mission": mission.status.value, "reason": mission.reason}
        health.values["step time (ms)"] = 1e3 * self._planning_time
        if self._decision:
            health.values |= {f"cost: {name}": cost for name, cost in self._decision.costs.items()}

    def stop_the_base(self) -> None:
        """Send the last zeros of a safety node that was killed before it could."""
        stamped, frame = self.node_settings.enable_stamped_cmd_vel, self.node_settings.command_frame
        commands = self.advertise(messages.command_type(stamped=stamped), "cmd_vel", 1)
        for _ in range(round(ZERO_BURST_S / _LAST_ZERO_PERIOD_S)):
            message = messages.command_message(ZERO, self.now().clock, frame)
            commands.publish(message if stamped else message.twist)
            sleep(_LAST_ZERO_PERIOD_S)

    def _on_estimator(self) -> None:
        if self.configured:
            self._abandon("the model was changed")
            self._build()

    def _build(self) -> None:
        self._decision = self._mission.controller = None
        self._frames.odometry = ""
        if estimator := self._estimation.estimator:
            self._mission.controller = Controller(estimator, self._robot.value, self._tuning.value)

    def _tune(self, robot: Robot, tuning: ControlSettings) -> None:
        if self._mission.controller:
            self._mission.controller.reconfigure(robot, tuning)
        self._estimation.robot = robot

    def _on_safety(self, message: Any) -> None:
        self._stops = {pair.key: pair.value for pair in message.values}
        mission, faults = self._mission, self._stops.keys() - _PASSING
        mission.refusal = "; ".join(self._stops[cause] for cause in _REFUSING if cause in faults)
        mission.fault = self._fault()
        if mission.refusal:
            mission.withdraw(mission.refusal)
        elif stops.TIME_JUMP.cause in faults:
            mission.cancel(self._stops[stops.TIME_JUMP.cause])
        mission.hold(self._holding(self.now()))

    def _fault(self) -> str:
        faults = [self._stops[cause] for cause in sorted(self._stops.keys() - _PASSING)]
        return "; ".join(filter(None, [*faults, self._costmap_trouble]))

    def _holding(self, now: Moment) -> str:
        overridden = [_OVERRIDDEN] if self._estimation.overridden(now) else []
        return "; ".join(filter(None, [*self._stops.values(), *overridden, self._costmap_trouble]))

    def _on_sweep(self, stamp: float, sweep: Sweep) -> None:
        if self._sweeps.accept(stamp, self.now()) and self._mission.controller:
            time = self._sweeps.on_clock_of(self._estimation.odometry, stamp)
            self._mission.controller.see(sweep, time)

    def _on_remount(self) -> None:
        if self._mission.controller:
            self._mission.controller.surroundings.clear()

    def _on_passed_on(self, v: float, w: float) -> None:
        if self._mission.controller:
            self._mission.controller.passed_on(v, w)

    def _on_steps(self, steps: Steps, _labels: Labels | None, due: Moment) -> None:
        if steps.new_frame.any() and self._frames.odometry:
            self._mission.cancel("the pose or its time jumped: send the goal again")
        now, step = self.now(), self._estimation.step
        lateness = now.steady - due.steady
        if lateness > step:
            self._behind_at = now.steady
        # After two steps the next is already queued, and a plan for this one would be refused.
        if lateness <= 2 * step and abs(now.clock - self._planned_at) > _SOONEST_STEPS * step:
            self._plan(due)

    def _on_overdue(self) -> None:
        now = self.now()
        if self._frames.odometry and self._estimation.latency(now) < _LONGEST_BRIDGE_S:
            self._plan(now)

    def _plan(self, due: Moment) -> None:
        controller, mission, now = self._mission.controller, self._mission, self.now()
        if controller is None or self._estimation.estimator is None or not self.active:
            return
        self._planned_at = now.clock
        self._overdue.reset()
        self._place_frames(controller, self._estimation.estimator.time)
        mission.attend(planning=True)
        mission.follow_frame()
        holding, caution = self._holding(now), _CAUTIOUS_SPEED_SCALE if self._caution(due) else 1.0
        try:
            self._decision = decision = controller.decide(
                held=bool(holding),
                speed_scale=min(caution, self._speed_limit.share_of(self._robot.value.max_speed)),
                latency=self._estimation.latency(now),
            )
            if not math.isfinite(decision.v + decision.w):
                raise FloatingPointError("its command is not finite")
        except Exception as error:  # noqa: BLE001
            self._fail(error)
            return
        if mission.status in UNDER_WAY and decision.status in UNDER_WAY:
            self._request((decision.v, decision.w), due.clock)
            self._zeros_until = math.inf
        else:
            self._zeros_until = min(self._zeros_until, now.steady + ZERO_BURST_S)
            # Safety stops for a silent planner until it has heard a zero.
            if now.steady < self._zeros_until or "planner" in self._stops:
                self._request(ZERO, due.clock)
        self._planning_time = self.now().steady - due.steady
        if self._planning_time > self._estimation.step:
            self._behind_at = self.now().steady
        mission.hold(holding)
        mission.note(decision)
        self._draw(decision, self._estimation.estimator.time)

    def _commanding_until(self) -> float:
        return max(self._requested_at, self._zeros_until)

    def _place_frames(self, controller: Controller, time: float) -> None:
        frames = self._frames
        frames.odometry, frames.odometry_time = self._estimation.odometry_frame or "odom", time
        frames.level = self._estimation.level_to_odometry()
        try:
            controller.keep_out, self._costmap_trouble = self._costmap.placed(), ""
        except InputError as error:
            self._costmap_trouble = str(error)
        self._mission.fault = self._fault()

    def _fail(self, error: Exception) -> None:
        self._request(ZERO, self.now().clock)
        if self._mission.status in UNDER_WAY and not isinstance(error, InputError):
            self.get_logger().error(traceback.format_exc())
        self._mission.cancel(
            f"the planner failed ({error}): send the goal again", Status.FAILED, Cause.PLANNER
        )

    def _abandon(self, reason: str) -> None:
        self._request(ZERO, self.now().clock)
        self._mission.cancel(reason, cause=Cause.ORDER)

    def _caution(self, now: Moment) -> str:
        if now.steady - self._behind_at < _BEHIND_MEMORY_S:
            return "estimation and planning are falling behind: lower rollouts, or free some CPU"
        return self._estimation.trouble(now)

    def _request(self, command: Command, time: float) -> None:
        frame, self._requested_at = self.node_settings.command_frame, self.now().steady
        self._requests.publish(messages.command_message(command, time, frame))

    def _draw(self, decision: Decision, time: float) -> None:
        level = self._frames.level
        header = Header(frame_id=self._frames.odometry, stamp=messages.to_stamp(time))
        if self._path.get_subscription_count():
            self._path.publish(markers.path_message(decision.path, header, level))
        if self._rollouts.get_subscription_count():
            self._rollouts.publish(markers.rollout_markers(decision.rollouts, header, level))
