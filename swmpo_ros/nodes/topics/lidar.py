"""The `scan` and `points` topics, as sweeps."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.qos import ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import LaserScan, PointCloud2

from swmpo_ros.logs.mounts import Mount, same_mount
from swmpo_ros.logs.scan import Scan
from swmpo_ros.logs.stream.rigging import Rigging
from swmpo_ros.nodes.managed import Health, ManagedNode
from swmpo_ros.nodes.parameters import Group
from swmpo_ros.nodes.topics import messages
from swmpo_ros.perception.clouds import perceive_cloud
from swmpo_ros.perception.scans import perceive_scan
from swmpo_ros.perception.settings import LidarSettings
from swmpo_ros.perception.sweep import Sweep
from swmpo_ros.robot import Robot

_HANDOVER_S = 1.0
_LOSS_S = 0.5


class Lidar:
    """Calls `on_sweep(stamp, sweep)`, and `on_remount()` if earlier sweeps were placed otherwise.

    It follows one topic at a time.
    """

    def __init__(
        self,
        node: ManagedNode,
        robot: Group[Robot],
        rigging: Rigging,
        on_sweep: Callable[[float, Sweep], None],
        on_remount: Callable[[], None],
    ) -> None:
        self.topic = ""
        self._node, self._robot, self._rigging = node, robot, rigging
        self._on_sweep, self._on_remount = on_sweep, on_remount
        self._settings = node.settings.live(LidarSettings(), lambda _: on_remount())
        self._from_transforms: Mount | None = None
        self._clouds: Any = None
        self._reliable = False
        self._heard_at = self._ignored_at = -math.inf

    def open(self) -> None:
        """Subscribe at once, since a Discovery Server shows no publisher until then."""
        self._listen(LaserScan, "scan", self._on_scan, messages.best_effort(2))
        self._clouds = self._listen(PointCloud2, "points", self._on_cloud, messages.best_effort(1))
        self._reliable = False
        if transforms := messages.transforms_type():
            self._node.listen(
                transforms, "/tf_static", self._rigging.static_transforms, messages.LATCHED_QUEUE
            )

    def examine(self, health: Health) -> None:
        """Report on both topics, and take clouds as reliably as they are offered."""
        node, now = self._node, time.monotonic()
        offers = node.get_publishers_info_by_topic(node.topic("points"))
        reliable = all(
            each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in offers
        )
        # A cloud is many fragments and outgrows Fast DDS's buffers. Unless lost ones are sent
        # again, most clouds of 100,000 points never arrive.
        if offers and reliable != self._reliable:
            node.stop_listening(self._clouds)
            qos, self._reliable = 1 if reliable else messages.best_effort(1), reliable
            self._clouds = self._listen(PointCloud2, "points", self._on_cloud, qos)
        if not reliable and now - self._heard_at > _LOSS_S:
            health.warnings.append(
                f"{node.full_topic('points')} is best effort, which loses large clouds: "
                "publish it reliably, or thin it"
            )
        if now - self._ignored_at < _HANDOVER_S:
            health.warnings.append(
                f"both scan and points arrive and only {self.topic} is used: remap the other away"
            )
        mount = self._settings.value.mount(self._from_transforms)
        health.values["LiDAR mount"] = "tf_static" if mount is self._from_transforms else "stated"

    def _on_scan(self, message: Any) -> None:
        if self._follows("scan"):
            layout = (message.angle_min, message.angle_increment)
            scan = Scan(np.asarray(message.ranges), *layout, message.range_min, message.range_max)
            self._pass_on(message.header, perceive_scan, scan)

    def _listen(self, kind: type, topic: str, take: Callable[[Any], None], qos: Any) -> Any:
        """Fast DDS can leave a message that lost fragments empty, and would parse it for ever."""

        def parse(data: bytes) -> None:
            try:
                message: Any = deserialize_message(data, kind)
            except RuntimeError:
                return
            take(message)

        return self._node.listen_raw(kind, topic, parse, qos)

    def _on_cloud(self, message: Any) -> None:
        if self._follows("points"):
            self._pass_on(message.header, perceive_cloud, messages.read_cloud(message))

    def _pass_on(self, header: Any, perceive: Callable[..., Sweep], data: object) -> None:
        settings, known = self._settings.value, self._from_transforms
        self._from_transforms = found = self._rigging.mount_of(header.frame_id)
        if found is not known and not same_mount(settings.mount(found), settings.mount(known)):
            self._on_remount()
        sweep = perceive(data, settings, self._robot.value, found)
        self._on_sweep(messages.seconds(header.stamp), sweep)

    def _follows(self, topic: str) -> bool:
        now = time.monotonic()
        if topic != self.topic and now - self._heard_at < _HANDOVER_S:
            self._ignored_at = now
            return False
        self.topic, self._heard_at = topic, now
        return True
