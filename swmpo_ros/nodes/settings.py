"""Settings that only the nodes have."""

from dataclasses import dataclass

from swmpo_ros.support.settings import Settings, setting

KINEMATIC, UNTRAINED = "kinematic", "untrained"


@dataclass(frozen=True)
class NodeSettings(Settings):
    """Taken by every node. Topics are settings too, so that one file describes a robot."""

    autostart: bool = setting(True, "Configure and activate without a lifecycle manager.")
    enable_stamped_cmd_vel: bool = setting(
        True, "Commands are TwistStamped, as on Jazzy; false for Twist, as on Humble."
    )
    command_frame: str = setting("base_link", "The frame named in stamped commands.")
    odometry_topic: str = setting("odom", "Odometry.")
    imu_topic: str = setting("imu", "IMU; optional unless the model needs it.")
    scan_topic: str = setting("scan", "2D LiDAR.")
    points_topic: str = setting("points", "3D LiDAR, in place of a 2D one.")
    emergency_stop_topic: str = setting("emergency_stop", "True latches a stop.")
    goal_topic: str = setting("goal_pose", "Goals; empty for none.")
    path_topic: str = setting("mission/path", "Paths to follow; empty for none.")
    command_topic: str = setting("cmd_vel", "Commands to the base or its mux.")
    applied_command_topic: str = setting("cmd_vel_applied", "Commands after the mux, if any.")
    speed_limit_topic: str = setting("speed_limit", "Nav2's speed limits; empty for none.")
    costmap_topic: str = setting("", "A grid whose lethal cells are kept out of; empty for none.")
    commands_through_nav2: bool = setting(
        False, "Nav2 shares the command topic, and may slow or stop what is sent on it."
    )
    transform_timeout: float = setting(
        2.0, "A transform older than this is stale.", "s", (0.1, 600.0)
    )
    action_patience: float = setting(
        15.0, "An action's goal fails once a stop has held the robot this long.", "s", (1.0, 3600.0)
    )


@dataclass(frozen=True)
class ViewSettings(Settings):
    """What RViz needs to know besides the topics."""

    view_frame: str = setting("odom", "RViz's fixed frame: the odometry's, or one above it.")


@dataclass(frozen=True)
class ModelSettings(Settings):
    """Which model the nodes use."""

    model: str = setting(
        UNTRAINED,
        "Model folder, 'untrained' to learn while driving, or 'kinematic' for the unicycle. "
        "Setting it again reloads it.",
    )


@dataclass(frozen=True)
class SavingSettings(Settings):
    """For the service `model/save`."""

    save_to: str = setting(
        "", "Where model/save writes; empty for a new, dated folder in ~/.ros/swmpo_ros."
    )
