"""RViz, on the frames and topics of a robot's configuration. It may run on another machine."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from swmpo_ros.nodes.configurations import find_configurations, write_view
from swmpo_ros.nodes.parameter_files import CONTROL, ParameterFiles

ARGUMENTS = {
    "config": ("diff_drive", "As given to robot.launch.py."),
    "namespace": ("", "The robot's namespace, such as j100_0001."),
}


def _nodes(context: LaunchContext) -> list[Node]:
    chosen, scratch = context.launch_configurations, TemporaryDirectory()
    ready, view = Path(get_package_share_directory("swmpo_ros")) / "config", Path(scratch.name)
    files = ParameterFiles(find_configurations(chosen["config"], ready))
    write_view(
        ready / "swmpo.rviz", files.given_to(CONTROL, chosen["namespace"]), view / "swmpo.rviz"
    )
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(view / "swmpo.rviz")],
            namespace=chosen["namespace"] or None,
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
            output="screen",
            on_exit=lambda *_: scratch.cleanup(),
        )
    ]


def generate_launch_description() -> LaunchDescription:
    """Start RViz alone."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_nodes)])
