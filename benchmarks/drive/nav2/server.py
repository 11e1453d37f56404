"""What a robot and a navigator say to `controller_server`, over ROS."""

import math
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from geometry_msgs.msg import PolygonStamped, TwistStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from nav2_msgs.action import FollowPath
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.action.client import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from benchmarks.drive.nav2.process import PATIENCE_S, ServerLog, server_process
from benchmarks.drive.nav2_settings import Nav2Settings, parameters
from swmpo_ros.logs.scan import Scan
from swmpo_ros.nodes.processes import private_graph
from swmpo_ros.nodes.sim.sensors import odometry_message, scan_message, transform_message
from swmpo_ros.nodes.topics.markers import path_message
from swmpo_ros.nodes.topics.messages import read_command, seconds
from swmpo_ros.perception.poses import Pose
from swmpo_ros.robot import Robot
from swmpo_ros.support.arrays import Floats

# To tf2, a stamp of zero means the latest.
_START_S = 1.0
_UNREACHABLE_HZ = 1e6
# In lock step, each step waits for an update of the costmap. In real time it is nav2_bringup's.
_LOCK_STEP_COSTMAP_HZ, _COSTMAP_HZ = 50.0, 5.0
_SAME_STAMP_S = 1e-6
_KEPT_COMMANDS = 1000


class Nav2Server:
    """In each step, `show` it the sensors, give any path to `follow`, and ask for a `command`."""

    def __init__(self, node: Any, process: Any, log: ServerLog) -> None:
        self.pid: int = process.pid
        self.last_word = ""
        """Why it has stopped following its path, once it has."""
        self.planning_s = math.nan
        """By its own clock, from the start of the last cycle to having the command."""
        self._node, self._process, self._log, self._held = node, process, log, False
        self._commands: list[Any] = []
        self._shown_at = self._mapped_at = -math.inf
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._odometry = node.create_publisher(Odometry, "odom", 1)
        self._transforms = node.create_publisher(TFMessage, "tf", 10)
        self._scans = node.create_publisher(LaserScan, "scan", 10)
        node.create_subscription(TwistStamped, "cmd_vel", self._commands.append, _KEPT_COMMANDS)
        node.create_subscription(
            PolygonStamped, "local_costmap/published_footprint", self._on_footprint, 1
        )
        self._state = node.create_client(GetState, "controller_server/get_state")
        self._action = ActionClient(node, FollowPath, "follow_path")

    def bring_up(self, lock_step: bool) -> None:
        """Configure and activate it, with the robot at rest at the origin."""
        lifecycle = self._node.create_client(ChangeState, "controller_server/change_state")
        self._change(lifecycle, Transition.TRANSITION_CONFIGURE)
        self._wait(
            lambda: self._transforms.get_subscription_count() and self._state.service_is_ready()
        )
        self.show(-_START_S / 2, Pose(0j, 0.0), (0.0, 0.0, 0.0), None)
        self._change(lifecycle, Transition.TRANSITION_ACTIVATE)
        if lock_step:
            # MPPI read the true rate when it was configured; only the loop takes this one.
            rate = Parameter("controller_frequency", value=_UNREACHABLE_HZ)
            client = self._node.create_client(SetParameters, "controller_server/set_parameters")
            self._call(client, SetParameters.Request(parameters=[rate.to_parameter_msg()]))
        self._wait(self._action.server_is_ready)

    def show(self, at: float, pose: Pose, twist: Iterable[float], scan: Scan | None) -> None:
        """Publish odometry, whose twist is vx, vy and wz, and a scan."""
        self._shown_at, (vx, vy, wz) = _START_S + at, twist
        place, turn = [pose.place.real, pose.place.imag, 0.0], pose.yaw
        motion = [*place, 0.0, 0.0, turn, vx, vy, 0.0, 0.0, 0.0, wz]
        self._odometry.publish(odometry_message(self._shown_at, motion))
        if scan:
            self._scans.publish(scan_message(self._shown_at, scan))
        values = [*place, 0.0, 0.0, math.sin(turn / 2), math.cos(turn / 2)]
        transform = transform_message(self._shown_at, values, ("odom", "base_link"))
        self._transforms.publish(TFMessage(transforms=[transform]))

    def follow(self, points: Floats) -> None:
        """Send a path of (n, 2) points, which replaces any earlier one as a replanned path does."""
        self._settle()
        goal = FollowPath.Goal(path=path_message(points, Header(frame_id="odom")))
        answer = self._action.send_goal_async(goal)
        self._wait(answer.done)
        if not answer.result().accepted:
            raise OSError(f"Nav2 refused the path; it said: {list(self._log.last_lines)}")

    def command(self) -> tuple[float, float] | None:
        """Let it run one cycle, and return its (v, w); None if it gave its `last_word` instead."""
        if self._held:
            self._settle()
            self._log.release()
        event = self._log.next_event()
        if isinstance(event, str):
            self.last_word, self._held = event, False
            return None
        self._held = True
        self._wait(lambda: self._commands)
        message = self._commands.pop()
        if self._commands:
            raise RuntimeError("Nav2 ran more than one cycle in a step")
        self.planning_s = seconds(message.header.stamp) - event.began
        return read_command(message)

    def commands_sent(self) -> int:
        """In real time, count its commands so far."""
        for _ in range(_KEPT_COMMANDS):
            self._executor.spin_once(timeout_sec=0.0)
        return len(self._commands)

    def _settle(self) -> None:
        """Wait until the server has taken in what it was shown."""
        # The thread that answers is the one that takes odometry, and it takes messages first.
        self._call(self._state, GetState.Request())
        self._wait(lambda: self._mapped_at > self._shown_at - _SAME_STAMP_S)

    def _on_footprint(self, message: Any) -> None:
        """It follows each update of the costmap, stamped as the pose that was used."""
        self._mapped_at = seconds(message.header.stamp)

    def _change(self, lifecycle: Any, transition: int) -> None:
        request = ChangeState.Request(transition=Transition(id=transition))
        if not self._call(lifecycle, request).success:
            raise OSError(f"Nav2 did not start; it said: {list(self._log.last_lines)}")

    def _call(self, client: Any, request: Any) -> Any:
        self._wait(client.service_is_ready)
        answer = client.call_async(request)
        self._wait(answer.done)
        return answer.result()

    def _wait(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > deadline or self._process.poll() is not None:
                raise OSError(f"Nav2 does not answer; it said: {list(self._log.last_lines)}")
            self._executor.spin_once(timeout_sec=0.05)


@contextmanager
def nav2_server(
    settings: Nav2Settings, robot: Robot, lock_step: bool = True
) -> Iterator[Nav2Server]:
    """Run an active server, on loopback and in a ROS domain and namespace of its own."""
    file = parameters(settings, robot, _LOCK_STEP_COSTMAP_HZ if lock_step else _COSTMAP_HZ)
    # Another process may take the same free domain at the same time.
    namespace = f"/benchmark_{uuid.uuid4().hex}"
    with private_graph():
        context = Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node(
            "robot",
            namespace=namespace,
            context=context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        try:
            with server_process(file, namespace, lock_step) as (process, log):
                server = Nav2Server(node, process, log)
                server.bring_up(lock_step)
                yield server
        finally:
            node.destroy_node()
            context.shutdown()
