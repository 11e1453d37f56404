"""Identification over a playing bag. There is no control or safety node, and no `cmd_vel`."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from swmpo_ros.learning.locations import SHIPPED_MODEL
from swmpo_ros.nodes.processes import loopback_variables

ARGUMENTS = {
    "model": (str(SHIPPED_MODEL), "Model folder."),
    "bag": ("", "The bag to play. Empty: you publish odom, imu and recorded_command."),
    "bag_odometry": ("", "The bag's odometry topic, if it has several."),
    "bag_imu": ("", "The bag's IMU topic, if it has several."),
    "bag_command": ("", "The bag's command topic, if it has several."),
    "odometry_mount": ("", "As given to swmpo train."),
    "imu_mount": ("", "As given to swmpo train."),
    "namespace": ("swmpo_replay", "Keeps the recorded sensors apart from a real robot's."),
}


def _nodes(context: LaunchContext) -> list[Node]:
    chosen = context.launch_configurations

    def node(executable: str, names: list[str], **fixed: str) -> Node:
        texts = {
            name: ParameterValue(chosen[name], value_type=str) for name in names if chosen[name]
        }
        return Node(
            package="swmpo_ros",
            executable=executable,
            namespace=chosen["namespace"] or None,
            parameters=[texts | fixed],
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
            output="screen",
            on_exit=Shutdown(),
        )

    names = ["model", "odometry_mount", "imu_mount"]
    nodes = [node("identification_node", names, command_topic="recorded_command")]
    if chosen["bag"]:
        nodes.append(node("replay_node", [name for name in ARGUMENTS if name.startswith("bag")]))
    return nodes


def generate_launch_description() -> LaunchDescription:
    """Start identification, and end when the bag does."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    loopback = [SetEnvironmentVariable(*pair) for pair in loopback_variables().items()]
    return LaunchDescription([*declarations, *loopback, OpaqueFunction(function=_nodes)])
