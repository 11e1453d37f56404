"""The live estimator: sensor topics in, steps and labels out, by the same objects as for a log."""

import math
import traceback
from collections import deque
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu

from swmpo_ros.control.controller import Controller
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.model import Model
from swmpo_ros.learning.model_folder import load_model
from swmpo_ros.learning.untrained.learner import Learner
from swmpo_ros.logs.formats import wire
from swmpo_ros.logs.mounts import Mount
from swmpo_ros.logs.settings import LogSettings
from swmpo_ros.logs.steps import DEFAULT_STEP_S, IMU, Steps
from swmpo_ros.logs.stream.messages import MessageStream
from swmpo_ros.modes.guarded import GuardedIdentifier
from swmpo_ros.modes.labels import Labels
from swmpo_ros.nodes import wiring
from swmpo_ros.nodes.managed import Health, ManagedNode
from swmpo_ros.nodes.pairing import Pairing
from swmpo_ros.nodes.rclpy_private import take_waiting
from swmpo_ros.nodes.settings import KINEMATIC, UNTRAINED, ModelSettings
from swmpo_ros.nodes.topics import messages
from swmpo_ros.nodes.topics.keeper import MapKeeper
from swmpo_ros.nodes.topics.saving import Saving
from swmpo_ros.robot import Robot
from swmpo_ros.safety.feed import Feed, Moment
from swmpo_ros.support.files import typed_path

# As long as a Clearpath base waits before it stops by itself.
_SILENCE_S = 0.5
_FAILURE_MEMORY_S = 5.0
_NEWS_S = 30.0
# Commands this near in (v, w) are the same one, smoothed.
_SAME = 0.15


class Estimation:
    """Lives on one node. Others in the process share it by adding to its lists of listeners."""

    def __init__(self, node: ManagedNode, model: str = UNTRAINED) -> None:
        self.on_estimator: list[Callable[[], None]] = []
        """Called when `estimator` has been replaced."""
        self.on_steps: list[Callable[[Steps, Labels | None, Moment], None]] = []
        """Called after each update, with when the message that closed the step was due."""
        self.on_command: list[Callable[[float, float], None]] = []
        """Called with each command that safety has sent."""
        self.estimator: Estimator | None = None
        self.robot = Robot()
        """What learning starts from, when there is no model."""
        self.odometry_frame = ""
        self.node = node
        self._choice = node.settings.live(ModelSettings(model), self._swap)
        node.settings.follow_model(self.model_name)
        self._log_settings = node.settings.fixed(LogSettings())
        self._decode_imu = wire.Decoder(wire.IMU, ros1=False).decode
        self._decode_odometry = wire.Decoder(wire.ODOMETRY, ros1=False).decode
        self._saving = Saving(node, lambda: self.estimator)
        self.keeper = MapKeeper(node)
        self._forget()
        self.pairing = Pairing(self._log_settings)
        self.on_steps.append(lambda steps, *_: self.pairing.add(steps))

    @property
    def model_name(self) -> str:
        """As the parameter has it."""
        return self._choice.value.model

    def _forget(self) -> None:
        self.odometry = Feed()
        self._odometry_stamp, self._unanswered_since = 0.0, math.inf
        self._mounts: deque[Any] = deque(maxlen=messages.LATCHED_QUEUE.depth)
        self._published = deque([(0.0, 0.0)], maxlen=5)
        self._stream = MessageStream(DEFAULT_STEP_S, self._log_settings)
        self._failure = ""
        self._notes: dict[str, float] = {}
        self._lacking: list[str] = []
        self._applied_at = self._imu_stamp = -math.inf
        self._obeyed_at = self._failed_at = -math.inf

    @property
    def model(self) -> Model | None:
        """The one in use; while it is being learned, the latest."""
        return self.estimator.model if self.estimator else None

    @property
    def step(self) -> float:
        """Seconds from one step to the next."""
        return self.model.step if self.model else DEFAULT_STEP_S

    def open(self) -> None:
        """Load the model and subscribe."""
        self._forget()
        self.keeper.open()
        self._load(self._choice.value)
        listen, queue = self.node.listen, messages.best_effort
        kind = messages.command_type(stamped=self.node.node_settings.enable_stamped_cmd_vel)
        # Ready messages are taken in this order, and odometry closes the step that needs them all.
        listen(kind, "cmd_vel_applied", self._on_applied, queue(20))
        listen(kind, "cmd_vel", self._on_published, queue(20))
        self._imu = self.node.listen_raw(Imu, "imu", self._on_imu, queue(100))
        self.node.listen_raw(Odometry, "odom", self._on_odometry, queue(50))
        if transforms := messages.transforms_type():
            listen(transforms, "/tf_static", self._on_mounts, messages.LATCHED_QUEUE)

    def close(self) -> None:
        """Drop the model."""
        self.estimator = None
        self.keeper.close()

    def trouble(self, now: Moment) -> str:
        """Say why the estimate cannot be trusted in full; empty if it can."""
        if now.steady - self._failed_at < _FAILURE_MEMORY_S:
            return f"estimation failed and was reset ({self._failure}): retrain, or report this"
        if self._lacking:
            topic = self.node.full_topic("imu" if self._lacking[0] in IMU else "odom")
            return f"the model needs {' '.join(self._lacking)} from {topic}: start or remap it"
        return ""

    def overridden(self, now: Moment) -> bool:
        """Say whether the mux is passing something other than our commands, or nothing."""
        if self.node.node_settings.commands_through_nav2:
            return False  # Its smoother alters commands, and its collision monitor drops zeros.
        # While we are idle and silent, a silent mux says nothing.
        telling = now.steady - self._applied_at < _SILENCE_S < now.steady - self._obeyed_at
        return self._stream.muxed and (telling or now.steady - self._unanswered_since > _SILENCE_S)

    def latency(self, now: Moment) -> float:
        """Return how long ago the robot was as the latest step says."""
        behind = self._odometry_stamp - self.estimator.time if self.estimator else math.inf
        return self.odometry.whole_age(now) + max(behind, 0.0)

    def level_to_odometry(self) -> Mount:
        """Return the pose, in the odometry's own frame, of the level frame that steps are in."""
        return self._stream.level_to_odometry()

    def examine(self, health: Health) -> None:
        """Report silent inputs and every correction made to the data."""
        now = self.node.now()
        if self._stream.muxed and now.steady - self._applied_at > _SILENCE_S:
            self._stream.muxed = bool(
                self.node.get_publishers_info_by_topic(self.node.topic("cmd_vel_applied"))
            )
        if complaint := self.odometry.complaint(now, _SILENCE_S):
            topic = self.node.full_topic("odom")
            health.errors.append(f"{topic} is {complaint}: start its publisher, or remap odom")
        self.pairing.examine(health)
        if trouble := self.trouble(now):
            health.errors.append(trouble)
        for topic in ("cmd_vel", "cmd_vel_applied"):
            health.errors += wiring.command_type_mismatches(self.node, topic)
        # Notes never go away, so they are warnings only while new.
        self._notes = {note: self._notes.get(note, now.steady) for note in self._stream.notes}
        health.warnings += [n for n, at in self._notes.items() if now.steady - at < _NEWS_S]
        health.values |= {f"note {index}": note for index, note in enumerate(self._notes, 1)}
        self.keeper.examine(health)
        health.values["model"] = self._choice.value.model
        if isinstance(self.estimator, Learner):
            health.values["learned from (s)"] = self.estimator.seconds_learned
        health.values["learning from"] = "cmd_vel_applied" if self._stream.muxed else "cmd_vel"

    def _swap(self, choice: ModelSettings) -> None:
        if self.estimator:
            self._load(choice)

    def _load(self, choice: ModelSettings) -> None:
        named = choice.model not in ("", UNTRAINED, KINEMATIC)
        model = load_model(typed_path(choice.model)) if named else None
        model = self.pairing.admit(model, drives=bool(self.on_estimator))
        self.node.get_logger().info(f"loading {choice.model}; a first start compiles for a while")
        self._identifier = GuardedIdentifier(model.identification) if model else None
        if model or choice.model == KINEMATIC:
            self.estimator = Estimator(model, self._identifier)
        else:
            self.estimator = learner = Learner(self.robot)
            self._identifier = learner.guard
        site = self.keeper.site_for(self.model)
        if self._identifier:
            self._identifier.attach(site)
        # This warms the kernels. Later, messages would pile up behind the first step.
        Controller(Estimator(self.model), Robot(), ControlSettings())
        self._lacking = []
        muxed, self._stream = self._stream.muxed, MessageStream(self.step, self._log_settings)
        self._stream.muxed = muxed
        for message in self._mounts:
            self._stream.static_transforms(message)
        for listener in self.on_estimator:
            listener()

    def _on_published(self, message: Any) -> None:
        now = self.node.now()
        self._published.append(messages.read_command(message))
        self._unanswered_since = min(self._unanswered_since, now.steady)
        for listener in self.on_command:
            listener(*self._published[-1])
        self._update(self._stream.command(message, now.clock), now)

    def _on_applied(self, message: Any) -> None:
        now = self.node.now()
        applied = messages.read_command(message)
        if not self._stream.muxed or any(
            math.dist(applied, ours) < _SAME for ours in self._published
        ):
            self._obeyed_at, self._unanswered_since = now.steady, math.inf
        self._applied_at = now.steady
        self._update(self._stream.command(message, now.clock, applied=True), now)

    def _on_mounts(self, message: Any) -> None:
        self._mounts.append(message)
        self._stream.static_transforms(message)

    def _on_imu(self, data: bytes) -> None:
        now, (self._imu_stamp, frames, values) = self.node.now(), self._decode_imu(data)
        self._stream.add_imu(self._imu_stamp, now.clock, values, frames)
        self._update(self._stream.take(), now)

    def _take_imu_until(self, stamp: float) -> None:
        """In a backlog rclpy alternates between topics, so the faster one would fall behind."""
        while self._imu_stamp < stamp and (message := take_waiting(self._imu)):
            self._on_imu(message)

    def _on_odometry(self, data: bytes) -> None:
        stamp, frames, values = self._decode_odometry(data)
        self._take_imu_until(stamp)
        now = self.node.now()
        if self.odometry.accept(stamp, now):
            self._odometry_stamp = stamp
        self.odometry_frame = frames[0].lstrip("/")
        self._stream.add_odometry(stamp, now.clock, values, frames)
        self._update(self._stream.take(), now)

    def _update(self, steps: Steps, now: Moment) -> None:
        if not len(steps) or self.estimator is None:
            return
        if self.model and steps.linked[-1]:
            present = steps.channels()
            self._lacking = [c for c in self.model.identification.channels if c not in present]
        try:
            self.keeper.follow(steps, self.odometry_frame, self.level_to_odometry())
            labels = self.estimator.update(steps)
        except Exception as error:  # noqa: BLE001
            self._note_failure(error, now)
            self.estimator.reset()
            return
        if self._identifier and self._identifier.failure:
            self._note_failure(self._identifier.failure, now)
            labels = None
        lateness = self.odometry.lateness
        due = Moment(now.steady - lateness, now.clock - lateness)
        for listener in self.on_steps:
            listener(steps, labels, due)
        try:
            self.estimator.study()
        except Exception as error:  # noqa: BLE001
            self._note_failure(error, now)

    def _note_failure(self, error: Exception, now: Moment) -> None:
        if now.steady - self._failed_at > _FAILURE_MEMORY_S:
            self.node.get_logger().error("".join(traceback.format_exception(error)))
        self._failure, self._failed_at = repr(error), now.steady
