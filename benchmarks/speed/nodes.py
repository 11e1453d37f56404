"""What `swmpo up` costs while it drives, with 50 Hz odometry, 100 Hz IMU and 10 Hz scans."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from geometry_msgs.msg import TwistStamped
from std_msgs.msg import Header

from benchmarks.faults.process import cpu_seconds, family, resident_mb
from benchmarks.faults.rig import PATIENCE_S, START_S, Rig
from benchmarks.faults.scenery import Box
from swmpo_ros.learning.model_folder import SHIPPED_MODEL
from swmpo_ros.nodes.processes import child, private_graph
from swmpo_ros.nodes.topics import messages
from swmpo_ros.nodes.topics.markers import path_message
from swmpo_ros.support.arrays import Floats

_STARTS = 7
CORRIDOR = [Box(side * 2.5j, 1000 + 1j) for side in (1, -1)]
_UP = ["-m", "swmpo_ros", "up", "--model", str(SHIPPED_MODEL), "--ros-args", "-p", "max_speed:=2.0"]


def measure(seconds: float = 30.0) -> dict[str, float]:
    """Return the figures. The first start, which may compile, is not timed."""
    # Discovery sometimes waits for DDS's next announcement, so one start says little.
    startups = []
    for _start in range(1 + _STARTS):
        with _driving() as (_, _, startup):
            startups.append(startup)
    with _driving() as (rig, pid, _):
        rig.boxes = CORRIDOR
        rig.record(TwistStamped, "cmd_vel_planned")
        rig.send_goal(1000.0)
        rig.wait(1.0)
        latencies, cpu = _load(rig, pid, seconds)
        figures = {
            "startup_s": float(np.median(startups[1:])),
            "startup_slowest_s": max(startups[1:]),
            "latency_median_ms": float(np.median(latencies)),
            "latency_p99_ms": float(np.percentile(latencies, 99)),
            "cpu_percent": cpu,
            "rss_mb": sum(map(resident_mb, family(pid))),
            "path_5000_poses_ms": _path_time(rig),
        }
        rig.cloud = _cloud(100_000)
        rig.wait(1.5)
        rig.drive()
        first = len(rig.commands)
        latencies, figures["cloud_100k_cpu_percent"] = _load(rig, pid, seconds / 3)
        figures["cloud_100k_latency_p99_ms"] = float(np.percentile(latencies, 99))
        figures["cloud_100k_stops"] = sum(command.is_zero for command in rig.commands[first:])
    return figures


@contextmanager
def _driving() -> Iterator[tuple[Rig, int, float]]:
    """Yield the robot, the process id and the seconds from its start to the first motion."""
    with private_graph(), Rig() as rig:
        began = time.monotonic()
        with child(_UP, stderr=subprocess.DEVNULL) as up:
            rig.wait(START_S, lambda: rig.mission()["state"])
            rig.drive(START_S)
            yield rig, up.pid, next(c.time for c in rig.commands if not c.is_zero) - began


def _load(rig: Rig, pid: int, seconds: float) -> tuple[Floats, float]:
    """Return each command's latency in ms, and the nodes' share of one core in percent."""
    requests = rig.heard["cmd_vel_planned"]
    requests.clear()
    began, used = time.monotonic(), _cpu_seconds(pid)
    rig.wait(seconds)
    cpu = 100 * (_cpu_seconds(pid) - used) / (time.monotonic() - began)
    if rig.mission()["state"] != "driving":
        raise RuntimeError(f"the robot stopped driving while it was timed: {rig.mission()}")
    # A request is stamped with when its odometry was due, which names that message.
    due = np.array([messages.seconds(each.header.stamp) for each in requests[:-1]])
    published = np.array(rig.odometry_times)
    offsets = due[:, None] - (time.time() - time.monotonic()) - published
    causes = published[np.abs(offsets).argmin(axis=1)]
    received = np.array([command.time for command in rig.commands])
    return 1e3 * (received[np.searchsorted(received, causes)] - causes), cpu


def _cpu_seconds(pid: int) -> float:
    return sum(map(cpu_seconds, family(pid)))


def _path_time(rig: Rig) -> float:
    """Return the ms from publishing a 5,000-pose path to the word that it is being followed."""
    along = np.linspace(0.0, 250.0, 5000)[:, None] * [np.cos(rig.pose[2]), np.sin(rig.pose[2])]
    path = path_message(rig.pose[:2] + along, Header(frame_id="odom"))
    statuses, began = rig.heard["mission/status"], time.monotonic()
    statuses.clear()
    rig.publishers["mission/path"].publish(path)
    if not rig.wait(PATIENCE_S, lambda: statuses and rig.mission()["progress"] == "0"):
        raise TimeoutError(f"the path was not taken: {rig.diagnosis()}")
    return 1e3 * (time.monotonic() - began)


def _cloud(count: int) -> Floats:
    """Level ground with a wall along each side."""
    points = np.random.default_rng(0).uniform([-15, -3, 0], [15, 3, 1], (count, 3))
    points[np.abs(points[:, 1]) < 2.5, 2] = 0.0
    return points
