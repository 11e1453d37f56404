"""The parameter files that a launch names, and an RViz configuration that agrees with them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from swmpo_ros.errors import InputError
from swmpo_ros.nodes.settings import NodeSettings, ViewSettings
from swmpo_ros.support.files import typed_path

# Where Nav2 takes the goals and makes the paths, we have no such topics of our own.
_NAV2_TOPICS = {"goal_topic": "goal_pose", "path_topic": "plan"}


def find_configurations(names: str, ready: Path) -> list[Path]:
    """Find each of `a,b` among the ready configurations in a folder, or else as a file."""
    known = {path.stem: path for path in ready.glob("*.yaml")}
    files = [known.get(name, typed_path(name)) for name in names.split(",")]
    # launch_ros would only warn, and start the robot with the wrong settings.
    if missing := [file for file in files if not file.is_file()]:
        raise InputError(f"config {missing[0]} is neither a file nor one of {sorted(known)}")
    return files


def write_view(template: Path, values: Mapping[str, Any], output: Path) -> None:
    """Write an RViz configuration for the nodes' parameters, given one for their defaults."""
    settings, view = NodeSettings().overridden(values), YAML(typ="safe").load(template)
    topics = {
        declaration.default: getattr(settings, name) or _NAV2_TOPICS.get(name, "")
        for name, declaration in settings.declarations()
        if name.endswith("_topic")
    }
    manager = view["Visualization Manager"]
    for part in [*manager["Displays"], *manager["Tools"]]:
        if topic := part.get("Topic"):
            topic["Value"] = topics.get(topic["Value"], topic["Value"])
    manager["Global Options"]["Fixed Frame"] = ViewSettings().overridden(values).view_frame
    manager["Views"]["Current"]["Target Frame"] = settings.command_frame
    output.write_text(json.dumps(view, indent=1))  # JSON is YAML.
