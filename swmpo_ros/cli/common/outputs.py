"""Where a verb may write its output."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats.bags import bag_root, is_bag_file
from swmpo_ros.support.files import check_writable, real_path
from swmpo_ros.support.storage import is_model_file

_LONGEST_SUMMARY_BYTES = 2**20


def check_output_file(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input or a file in one, or a part of any bag or model."""
    target = real_path(output)
    if target.exists():
        if not target.is_file():
            raise InputError(f"{output} is a folder or a device; name a file to write")
        places = [target, *target.parents, real_path(output.parent)]
        sources = [bag_root(source) for source in inputs if source.exists()]
        if any(place.samefile(source) for source in sources for place in places):
            raise InputError(f"writing {output} would destroy an input; choose another")
    for path in (output, target):
        if is_model_file(path) or is_bag_file(path):
            owner = "model" if is_model_file(path) else "bag"
            raise InputError(f"{output} names a file of a {owner}; choose another output")
    check_writable(target.parent)


def check_output_folder(folder: Path, names: Sequence[str], verb: str) -> None:
    """Refuse to replace files, unless the first is JSON that says the verb wrote them."""
    check_writable(folder)
    taken = [folder / name for name in names if (folder / name).exists()]
    if taken and not (all(path.is_file() for path in taken) and _wrote(verb, folder / names[0])):
        found = ", ".join(path.name for path in taken)
        raise InputError(f"{folder} holds {found}, not from swmpo {verb}; choose another output")


def _wrote(verb: str, summary: Path) -> bool:
    try:
        with summary.open("rb") as file:
            return json.loads(file.read(_LONGEST_SUMMARY_BYTES))["written_by"] == f"swmpo {verb}"
    except (OSError, ValueError, TypeError, KeyError):
        return False
