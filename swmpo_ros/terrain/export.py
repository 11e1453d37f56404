"""A folder with the map for the nodes, and as images for Nav2's map server."""

from pathlib import Path

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.support.arrays import Ints
from swmpo_ros.support.files import check_writable, exclusively, staged_together
from swmpo_ros.terrain.cells import CELL_M
from swmpo_ros.terrain.layers import grip_layer, speed_mask
from swmpo_ros.terrain.site import Site
from swmpo_ros.terrain.store import FILE_NAME, MapFile, take_changes
from swmpo_ros.terrain.tiles import TILE_M, Extent

_LAYERS = {"grip": grip_layer, "speed_mask": speed_mask}
# Images come first, so that no description names one that is not there yet.
FILES = (FILE_NAME, *(f"{name}.{end}" for end in ("pgm", "yaml") for name in _LAYERS))
LARGEST_AREA_KM2 = 16
_MARK = "# Written by swmpo map."


def check_destination(folder: Path) -> None:
    """Refuse a folder in which anything but an earlier export would be replaced."""
    check_writable(folder)
    taken = [name for name in FILES if (folder / name).exists()]
    if taken and not _is_export(folder):
        raise InputError(
            f"{folder} holds {', '.join(taken)}, not from swmpo map; choose another output"
        )
    if MapFile(folder / FILE_NAME).driven():
        raise InputError(f"a robot has added to the map in {folder}; choose another output")


def write_folder(folder: Path, site: Site, frame: str) -> Extent:
    """Write `FILES`, all or none, and return what the images cover. The map must not be empty."""
    driven = site.terrain.extent()
    assert driven is not None
    # The speed mask reaches beyond the ground that it is for.
    extent = driven.widened()
    width, height = (CELL_M * cells for cells in extent.shape)
    if width * height > LARGEST_AREA_KM2 * 1e6:
        raise InputError(
            f"the logs span {width - 2 * TILE_M:.0f} by {height - 2 * TILE_M:.0f} m, over the "
            f"limit of {LARGEST_AREA_KM2} km^2; map one site at a time"
        )
    images = {name: _image(layer(site, extent)) for name, layer in _LAYERS.items()}
    with exclusively(folder):
        check_destination(folder)
        with staged_together(folder, FILES) as drafts:
            MapFile(drafts[FILE_NAME]).save(take_changes(frame, site.terrain), driven=False)
            for name, image in images.items():
                drafts[f"{name}.pgm"].write_bytes(image)
                drafts[f"{name}.yaml"].write_text(_description(name, extent))
    return extent


def _is_export(folder: Path) -> bool:
    description = folder / FILES[-1]
    if not description.is_file():
        return False
    with description.open("rb") as file:
        return file.read(len(_MARK)) == _MARK.encode()


def _image(picture: Ints) -> bytes:
    """Make a PGM, whose first row is the northmost. In raw mode, 255 reads as unknown."""
    return b"P5\n%d %d\n255\n" % picture.shape + picture.T[::-1].view(np.uint8).tobytes()


def _description(name: str, extent: Extent) -> str:
    x, y = extent.origin.tolist()
    lines = (
        _MARK,
        f"image: {name}.pgm",
        "mode: raw",
        f"resolution: {CELL_M}",
        f"origin: [{x}, {y}, 0.0]",
        "negate: 0",
        "occupied_thresh: 1.0",
        "free_thresh: 0.0",
    )
    return "\n".join(lines) + "\n"
