"""What ROS parameter files give one of our nodes, read without ROS."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from swmpo_ros.errors import InputError

CONTROL, SAFETY = "swmpo_control", "swmpo_safety"
_SECTION = "ros__parameters"
_WILDCARDS = {"**": r"(/\w+)*", "*": r"/\w+"}
_LARGEST_FILE, _MOST_KEYS = 2**20, 10_000


class ParameterFiles:
    """As in ROS, sections spelled alike are joined in the first one's place, and the later wins."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._sections: dict[str, dict[str, Any]] = defaultdict(dict)
        for file in files:
            for pattern, values in _sections(file):
                self._sections[pattern].update(values)

    def given_to(self, node: str, namespace: str) -> dict[str, Any]:
        """Return a node's parameters."""
        name, values = "/" + f"{namespace.strip('/')}/{node}".lstrip("/"), {}
        for pattern, given in self._sections.items():
            parts = filter(None, pattern.split("/"))
            if re.fullmatch("".join(_WILDCARDS.get(p, f"/{re.escape(p)}") for p in parts), name):
                values.update(given)
        return values

    def namespace(self) -> str:
        """Return the one namespace in which the files name our nodes, if any."""
        named = (pattern.rpartition("/") for pattern in self._sections)
        spaces = {
            space.strip("/")
            for space, _, node in named
            if node in (CONTROL, SAFETY, "*", "**") and "*" not in space
        } - {""}
        if len(spaces) > 1:
            raise InputError(
                f"the parameters are for several robots ({', '.join(sorted(spaces))}); "
                "choose one with --namespace"
            )
        return spaces.pop() if spaces else ""


def _sections(file: Path) -> list[tuple[str, dict[str, Any]]]:
    with file.open("rb") as stream:
        text = stream.read(_LARGEST_FILE + 1)
    if len(text) > _LARGEST_FILE:
        raise InputError(f"{file} is over the limit of 1 MiB for a parameter file")
    try:
        tree = YAML(typ="safe").load(text)
    except (YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{file} is not YAML: {' '.join(str(error).split())}") from None
    if not (found := list(_below(tree, file))):
        raise InputError(f"{file} is not a ROS parameter file: it has no {_SECTION} under a node")
    return found


def _below(tree: Any, file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each section with its node's pattern, which nested keys may spell out."""
    waiting = [("", tree)]
    for count, (pattern, branch) in enumerate(waiting):
        if count > _MOST_KEYS:  # YAML's aliases can make a small file endless.
            raise InputError(f"{file} has over {_MOST_KEYS:,} nodes and namespaces")
        for key, inner in branch.items() if isinstance(branch, dict) else ():
            if key != _SECTION:
                waiting.append((f"{pattern.rstrip('/')}/{key}" if pattern else str(key), inner))
            elif pattern and isinstance(inner, dict):
                yield pattern, inner
