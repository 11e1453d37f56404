"""`swmpo up`."""

import argparse

from swmpo_ros.nodes.main import up
from swmpo_ros.nodes.settings import UNTRAINED


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "--model",
        default=UNTRAINED,
        help="A model folder, or kinematic. Without one it learns as it drives.",
    )
    parser.add_argument(
        "--ros-args",
        nargs=argparse.REMAINDER,
        default=[],
        help="passed to every node, such as: -r __ns:=/j100_0001 -p max_speed:=1.0",
    )


def run(arguments: argparse.Namespace) -> None:
    """Run the nodes until interrupted."""
    up(arguments.model, ["--ros-args", *arguments.ros_args])
