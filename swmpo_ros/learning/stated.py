"""The mounts and limits that a model was told, for processes that must not load all of it."""

from collections.abc import Container, Mapping
from pathlib import Path

from swmpo_ros.support.settings import Value
from swmpo_ros.support.storage import DAMAGE, manifest_of


def stated_in(folder: Path) -> dict[str, Value]:
    """Return `Model.stated`; nothing if that cannot be read, as loading the model will then say."""
    try:
        manifest = manifest_of(folder)
        mounts = {name: text for name, text in manifest.items() if name.endswith("_mount") and text}
        return mounts | {name: manifest["robot"][name] for name in manifest["stated_limits"]}
    except (OSError, LookupError, AttributeError, *DAMAGE):
        return {}


def left_unset(stated: Mapping[str, Value], given: Container[str]) -> dict[str, Value]:
    """Return what holds of `Model.stated`, once the settings with these names are given anew."""
    left = {name: value for name, value in stated.items() if name not in given}
    # A polygon wins over a length and a width, but not over newer ones.
    if "footprint" in left and "footprint_length" in given and "footprint_width" in given:
        left["footprint"] = ""
    return left
