"""The occupied cells of a map as Nav2's map server reads it, and a LiDAR among them."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from swmpo_ros.errors import InputError
from swmpo_ros.logs.scan import Scan
from swmpo_ros.perception.poses import Pose
from swmpo_ros.support.arrays import Bools, Floats, Points
from swmpo_ros.support.kernels import kernel

RANGE_M = 25.0
_BEARINGS = np.linspace(-math.pi, math.pi, 360, endpoint=False)
_CELL_M = (0.005, 1.0)
# A ray advances by this share of a cell, so that it cannot slip through a wall's corner unseen.
_STRIDE = 0.25
_LARGEST_DESCRIPTION = 2**16
_SURELY_OCCUPIED = 100


@dataclass(frozen=True)
class Walls:
    """Unknown cells are free, since nothing is known to stand in them."""

    occupied: Bools
    """(columns, rows), from the corner at `origin`."""
    origin: Pose
    cell: float

    def covers(self, points: Points) -> Bools:
        """Mark the points that lie on the map."""
        at, (columns, rows) = self.origin.inward(points) / self.cell, self.occupied.shape
        return (at.real >= 0) & (at.real <= columns) & (at.imag >= 0) & (at.imag <= rows)

    def scan(self, pose: Pose) -> Scan:
        """Return an exact, level scan all round a pose."""
        seen = self.origin.towards(pose)
        start, ranges = seen.place / self.cell, np.full(len(_BEARINGS), np.inf)
        if self.occupied.size:
            _cast(self.occupied, start, _BEARINGS + seen.yaw, RANGE_M / self.cell, ranges)
        return Scan(ranges * self.cell, -math.pi, math.tau / len(_BEARINGS), 0.0, RANGE_M)


OPEN_GROUND = Walls(np.zeros((0, 0), bool), Pose(0j, 0.0), 1.0)


def read_walls(path: Path) -> Walls:
    """Read a map's YAML file and its image."""
    try:
        with path.open("rb") as file:
            given = YAML(typ="safe").load(file.read(_LARGEST_DESCRIPTION))
        (x, y, yaw), cell = map(float, given["origin"]), float(given["resolution"])
        image, threshold = path.parent / given["image"], float(given["occupied_thresh"])
    except (YAMLError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(
            f"{path} is not a map's YAML file, with image, resolution, origin and occupied_thresh"
        ) from None
    if not (_CELL_M[0] <= cell <= _CELL_M[1] and math.isfinite(x + y + yaw)):
        raise InputError(
            f"{path}: resolution must be within {_CELL_M[0]} to {_CELL_M[1]} m, and origin finite"
        )
    try:
        with Image.open(image) as picture:
            shades = np.asarray(picture.convert("L"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: its image cannot be read: {error}") from None
    if given.get("mode") == "raw":
        occupied = shades == _SURELY_OCCUPIED
    else:
        occupied = (shades if given.get("negate") else 255 - shades) > 255 * threshold
    # An image's first row is the northmost.
    return Walls(np.ascontiguousarray(occupied[::-1].T), Pose(complex(x, y), yaw), cell)


@kernel
def _cast(occupied: Bools, start: complex, angles: Floats, reach: float, ranges: Floats) -> None:
    """Fill in the range of each ray that meets an occupied cell. Lengths are in cells."""
    columns, rows = occupied.shape
    for ray in range(len(angles)):
        cos, sin = np.cos(angles[ray]), np.sin(angles[ray])
        for stride in range(1, int(reach / _STRIDE)):
            x, y = start.real + cos * stride * _STRIDE, start.imag + sin * stride * _STRIDE
            if 0.0 <= x < columns and 0.0 <= y < rows and occupied[int(x), int(y)]:
                ranges[ray] = (stride - 0.5) * _STRIDE
                break
