"""The rosbag2 command that records a drive for `swmpo review`, and for training."""

import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from swmpo_ros.nodes.settings import NodeSettings

_OURS = ("mission/status", "safety/status", "terrain/status", "mode", "diagnostics")
# `plan` is Nav2's, whose paths reach us through an action and so on no topic of ours.
_OTHERS = ("plan", "tf", "tf_static")


def recorded_topics(parameters: Mapping[str, Any], namespace: str) -> list[str]:
    """Return the topics' full names. Clouds are too large; diagnostics give their clearance."""
    given = NodeSettings().overridden(parameters)
    named = (
        *(given.odometry_topic, given.imu_topic, given.scan_topic, given.goal_topic),
        *(given.path_topic, given.command_topic, given.applied_command_topic),
    )
    prefix = f"/{namespace.strip('/')}/".replace("//", "/")
    topics = filter(None, (*named, *_OURS, *_OTHERS))
    return [topic if topic.startswith("/") else prefix + topic for topic in topics]


def recorder_command(folder: Path, parameters: Mapping[str, Any], namespace: str) -> list[str]:
    """Return the command, which writes a new bag in `folder`."""
    bag = folder / time.strftime("drive_%Y_%m_%d-%H_%M_%S")
    # rosbag2's distributions differ in how topics are listed, and agree on a pattern.
    pattern = "|".join(map(re.escape, recorded_topics(parameters, namespace)))
    simulated = ["--use-sim-time"] * (parameters.get("use_sim_time") is True)
    return ["ros2", "bag", "record", "-o", str(bag), "-e", f"^({pattern})$", *simulated]
