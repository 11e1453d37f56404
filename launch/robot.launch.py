"""The nodes on a real robot, with one of the ready configurations or your own."""

import os
from pathlib import Path

from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from swmpo_ros.nodes.configurations import find_configurations
from swmpo_ros.nodes.nav2.stack import settings_from
from swmpo_ros.nodes.parameter_files import CONTROL, ParameterFiles
from swmpo_ros.nodes.recording import recorder_command
from swmpo_ros.support.files import typed_path

ARGUMENTS = {
    "config": (
        "diff_drive",
        "diff_drive, jackal_humble, jackal_jazzy, lio, nav2 or a file. Of a,b the last wins.",
    ),
    "model": ("untrained", "Folder, 'untrained' or 'kinematic'. One in the configuration wins."),
    "namespace": ("", "The robot's namespace, such as j100_0001."),
    "nav2_params": ("", "Nav2's parameter file, whose outline and command type are taken."),
    "record": ("", "A folder in which to record a new bag, for swmpo review and swmpo train."),
}


def _files(context: LaunchContext) -> list[Path]:
    ready = Path(get_package_share_directory("swmpo_ros")) / "config"
    return find_configurations(context.launch_configurations["config"], ready)


def _nodes(context: LaunchContext) -> list[Node]:
    chosen = context.launch_configurations
    parameters = [str(file) for file in _files(context)]
    if chosen["nav2_params"]:
        taken = settings_from(typed_path(chosen["nav2_params"]), os.environ.get("ROS_DISTRO", ""))
        parameters.append(
            {name: ParameterValue(value, value_type=type(value)) for name, value in taken.items()}
        )
    return [
        Node(
            package="swmpo_ros",
            executable="swmpo",
            arguments=["up", "--model", chosen["model"]],
            namespace=chosen["namespace"] or None,
            parameters=parameters,
            # A namespaced robot, as Clearpath's are, keeps its transforms there too.
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
            output="screen",
            on_exit=Shutdown(),
        )
    ]


def _recorder(context: LaunchContext) -> list[ExecuteProcess]:
    chosen = context.launch_configurations
    if not chosen["record"]:
        return []
    files = ParameterFiles(_files(context))
    folder, namespace = typed_path(chosen["record"]), chosen["namespace"]
    folder.mkdir(parents=True, exist_ok=True)
    command = recorder_command(folder, files.given_to(CONTROL, namespace), namespace)
    # The robot drives on if the recorder ends, as on a full disk.
    return [ExecuteProcess(cmd=command, output="screen")]


def generate_launch_description() -> LaunchDescription:
    """Start `swmpo up`. Nothing moves until a goal is sent."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    actions = [OpaqueFunction(function=each) for each in (_recorder, _nodes)]
    return LaunchDescription([*declarations, *actions])
