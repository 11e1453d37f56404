"""Nav2's MPPI at 1000 x 30 beside our default planning step, both shown the same drive."""

import time
from dataclasses import replace

import numpy as np

from benchmarks.drive.nav2.loop import RollingPath
from benchmarks.drive.nav2.server import nav2_server
from benchmarks.drive.nav2_settings import Nav2Settings, tuned
from benchmarks.faults.process import cpu_seconds, resident_mb
from benchmarks.speed.replay import Recording, recorded, replayed
from swmpo_ros.control.route import Route
from swmpo_ros.dynamics.model import Model
from swmpo_ros.learning.episode import ROBOT
from swmpo_ros.logs.steps import ODOMETRY_AT, PLANAR, POSE_AT, TWIST_AT
from swmpo_ros.perception.poses import Pose
from swmpo_ros.support.arrays import Floats

_TIMED_STEPS, _REAL_TIME_STEPS = 750, 300
_LEAST_SHARE_SENT = 0.9


def measure(model: Model) -> dict[str, float]:
    """Return the medians of a step and their ratio, and what the server costs in real time."""
    settings = replace(tuned("patchwork"), batch_size=1000, time_steps=30, open_loop=False)
    route, recording = recorded(model, _TIMED_STEPS)
    times = []
    with nav2_server(settings, ROBOT) as server:
        path = RollingPath(server, Route(route))
        # Step by step in turns, so that neither finds its data still in the processor's caches.
        for ours, (_, frame) in zip(replayed(model, route, recording), recording, strict=True):
            pose = _pose(frame.odometry)
            server.show(frame.time, pose, frame.odometry[TWIST_AT][PLANAR], frame.scan)
            path.update(pose)
            if server.command() is None:
                raise RuntimeError(f"Nav2 stopped planning: {server.last_word}")
            times.append((ours, server.planning_s))
    ours_ms, theirs_ms = 1e3 * np.median(times, axis=0)
    figures = {"plan_beside_nav2_ms": ours_ms, "nav2_ms": theirs_ms}
    figures["plan_vs_nav2"] = theirs_ms / ours_ms
    return figures | _load(settings, route, recording[1 : 1 + _REAL_TIME_STEPS])


def _load(settings: Nav2Settings, route: Floats, recording: Recording) -> dict[str, float]:
    """Play the drive in real time, with 50 Hz odometry and transforms, and 10 Hz scans."""
    with nav2_server(settings, ROBOT, lock_step=False) as server:
        path = RollingPath(server, Route(route))
        began, used = time.monotonic(), cpu_seconds(server.pid)
        for _, frame in recording:
            for row in frame.samples[np.isfinite(frame.samples[:, ODOMETRY_AT.start])]:
                time.sleep(max(began + row[0] - time.monotonic(), 0.0))
                scan = frame.scan if np.isclose(row[0], frame.time) else None
                server.show(row[0], _pose(row), row[TWIST_AT][PLANAR], scan)
            path.update(_pose(frame.odometry))
        share = (cpu_seconds(server.pid) - used) / (time.monotonic() - began)
        figures = {"nav2_cpu_percent": 100 * share, "nav2_rss_mb": resident_mb(server.pid)}
        if (sent := server.commands_sent()) < _LEAST_SHARE_SENT * len(recording):
            raise RuntimeError(f"Nav2 sent {sent} commands in {len(recording)} steps")
        return figures


def _pose(row: Floats) -> Pose:
    x, y, yaw = row[POSE_AT][PLANAR].tolist()
    return Pose(complex(x, y), yaw)
