"""Settings from the nodes' own parameter files, for verbs that run without ROS."""

import argparse
from pathlib import Path
from typing import Any

from swmpo_ros.nodes.nav2.stack import settings_from
from swmpo_ros.nodes.parameter_files import ParameterFiles


def add_parameter_files(parser: argparse.ArgumentParser) -> None:
    """Add the files, and the namespace in which they are read."""
    group = parser.add_argument_group("parameter files")
    text = "A ROS parameter file, as the nodes take; may be repeated. Options win over it."
    group.add_argument(
        "--params", type=Path, action="append", default=[], metavar="FILE", help=text
    )
    text = "Nav2's parameter file, whose outline is taken."
    group.add_argument("--nav2-params", type=Path, metavar="FILE", help=text)
    text = "The robot's namespace, where there are several."
    group.add_argument("--namespace", metavar="NAME", help=text)


def parameters_of(arguments: argparse.Namespace, node: str) -> dict[str, Any]:
    """Return what the files give a node, with the options on top."""
    files = ParameterFiles(arguments.params)
    namespace = files.namespace() if arguments.namespace is None else arguments.namespace
    values = files.given_to(node, namespace)
    if arguments.nav2_params:
        values |= settings_from(arguments.nav2_params, "")
    return values | {name: value for name, value in vars(arguments).items() if value is not None}
