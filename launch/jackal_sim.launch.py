"""A Jackal in Gazebo that drives its route through the robot's own nodes."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, GroupAction, SetEnvironmentVariable, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from swmpo_ros.learning.locations import SHIPPED_MODEL
from swmpo_ros.nodes.processes import loopback_variables

ARGUMENTS = {
    "world": ("patchwork", "Which world to build."),
    "seed": ("0", "Fixes the world's layout and the sensors' noise."),
    "odometry": ("lio", "lio or wheel."),
    "laps": ("1", "Laps of the route to drive; 0 waits for your own goals."),
    "model": (str(SHIPPED_MODEL), "Model folder, 'untrained' or 'kinematic'."),
    "max_speed": ("2.0", "In m/s."),
    "gui": ("false", "Open the Gazebo window."),
    "rviz": ("false", "Open RViz."),
    "namespace": ("swmpo_sim", "Keeps the topics apart from a real robot's."),
    "loopback": ("true", "Keep all traffic on this machine."),
}


def _typed(**types: type) -> dict[str, ParameterValue]:
    return {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, kind in types.items()
    }


def generate_launch_description() -> LaunchDescription:
    """Start the simulator and `swmpo up`; when either ends, all ends."""
    config = Path(get_package_share_directory("swmpo_ros")) / "config"
    shared = {
        "namespace": LaunchConfiguration("namespace"),
        "remappings": [("/tf", "tf"), ("/tf_static", "tf_static")],
        "output": "screen",
    }
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=text)
                for name, (default, text) in ARGUMENTS.items()
            ),
            GroupAction(
                [SetEnvironmentVariable(*pair) for pair in loopback_variables().items()],
                scoped=False,
                condition=IfCondition(LaunchConfiguration("loopback")),
            ),
            Node(
                package="swmpo_ros",
                executable="simulator_node",
                parameters=[_typed(world=str, seed=int, odometry=str, laps=int, gui=bool)],
                on_exit=Shutdown(),
                **shared,
            ),
            Node(
                package="swmpo_ros",
                executable="swmpo",
                arguments=["up"],
                parameters=[{"use_sim_time": True} | _typed(model=str, max_speed=float)],
                on_exit=Shutdown(),
                **shared,
            ),
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", str(config / "swmpo.rviz")],
                parameters=[{"use_sim_time": True}],
                condition=IfCondition(LaunchConfiguration("rviz")),
                **shared,
            ),
        ]
    )
