"""A map as one robot uses it: placed against its odometry, and read in its model's modes."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import minimum_filter

from swmpo_ros.perception.poses import Pose
from swmpo_ros.slip.parameters import Ground
from swmpo_ros.support.arrays import Bools, Floats, Ints
from swmpo_ros.terrain.cells import CELL_M, GRIPS, coded_grounds
from swmpo_ros.terrain.strokes import Strokes
from swmpo_ros.terrain.tiles import Extent, TerrainMap

# The map warns of ground with less grip, in m/s^2.
_SLIPPERY_GRIP = 2.5
# There the planner keeps to the speed from which it stops within this distance.
_STOP_M = 1.0
SPEED_UNIT = 0.02
"""The m/s for each unit of a picture of speeds."""
_MOST_UNITS = 127
LEAD_CELLS = 2
"""Speed limits begin this far from their ground, whose edge is felt late."""
UNMOVED = Pose(0j, 0.0)
# A localiser's transform never rests. It is followed once it moves ground in sight by this much.
_SLACK_M, _SIGHT_M = 0.1, 5.0
# After a larger correction, earlier places may be anywhere.
_JUMP_M = 2.0


class Site:
    """Attach it to an `Identifier`, which paints the map and is warned by it."""

    def __init__(
        self,
        terrain: TerrainMap,
        grounds: Sequence[Ground],
        clock: Callable[[], float] = time.time,
    ) -> None:
        """Take the ground of each mode, and the clock by which the map fades."""
        self.terrain, self.clock = terrain, clock
        self.anchor = UNMOVED
        """The pose, in the map's frame, of the frame that steps are in."""
        self.placed = True
        """Whether the anchor is up to date. If not, nothing is painted."""
        self.jumps = 0
        """Counts the corrections that were too large to be drift, and changes of map."""
        self._grounds: Sequence[Ground] = ()
        self.use(grounds)

    def use(self, grounds: Sequence[Ground]) -> None:
        """Go on with these grounds for the modes. Cells keep the grip that they were given."""
        if grounds is not self._grounds:
            self._grounds, self.codes = grounds, coded_grounds(grounds)
            self.grips: Floats = GRIPS[self.codes[:, 0]]
            self.slippery_modes: Bools = self.grips < _SLIPPERY_GRIP
            self._warnings = self.legend(stopping_speeds(_STOP_M) * (GRIPS < _SLIPPERY_GRIP))

    def move_to(self, terrain: TerrainMap) -> None:
        """Go on with another map."""
        self.terrain, self.anchor, self.jumps = terrain, UNMOVED, self.jumps + 1

    def locate(self, anchor: Pose | None, robot: complex) -> None:
        """Take the latest anchor, or None if it is unknown, and the robot's place in its steps."""
        self.placed = anchor is not None
        if anchor is None:
            return
        robot = robot if robot == robot else 0j
        moved = abs(anchor.outward(robot) - self.anchor.outward(robot))
        moved += _SIGHT_M * abs(math.remainder(anchor.yaw - self.anchor.yaw, math.tau))
        if moved > _SLACK_M:
            self.anchor = anchor
            self.jumps += moved > _JUMP_M

    def on_map(self, positions: Floats) -> Floats:
        """Take (n, 2) positions from the steps' frame into the map's."""
        if self.anchor is UNMOVED:
            return positions
        places = self.anchor.outward(np.ascontiguousarray(positions, float).view(complex))
        return places.view(float)

    def paint(self, strokes: Strokes) -> None:
        """Take in strokes in the steps' frame."""
        if self.placed:
            moved = replace(strokes, path=self.on_map(strokes.path))
            self.terrain.paint(moved, self.codes, self.clock())

    def legend(self, values: Floats | Ints) -> Ints:
        """Make a legend for `draw` from a value for each of `GRIPS`, or a column for the modes."""
        return np.broadcast_to(values, (len(self.codes), len(GRIPS))).astype(np.int8, order="C")

    def draw(self, extent: Extent, legend: Ints) -> Ints:
        """Return an (x, y) picture of the map as it is now."""
        return self.terrain.draw(extent, self.codes, legend, self.clock())

    def warnings(self, places: Floats, extent: Extent) -> tuple[Ints, Floats]:
        """Return the rows of (n, 2) places at or near slippery ground, and the m/s for each.

        The places are on the map, and all within the extent.
        """
        own = self.draw(extent, self._warnings)
        if own.max() <= 0:
            return np.empty(0, np.int64), np.empty(0)
        limits = minimum_filter(np.where(own > 0, own, _MOST_UNITS), 2 * LEAD_CELLS + 1)
        i, j = ((places - extent.origin) / CELL_M).astype(np.int64).T
        rows = np.flatnonzero(limits[i, j] < _MOST_UNITS)
        return rows, SPEED_UNIT * limits[i[rows], j[rows]]


def stopping_speeds(distance: float) -> Floats:
    """Return, for each of `GRIPS`, the `SPEED_UNIT`s from which a robot stops in a distance."""
    return np.clip(np.sqrt(2.0 * GRIPS * distance) // SPEED_UNIT, 1, _MOST_UNITS)


def warm_up() -> None:
    """Compile the map's kernels, so that no control step has to."""
    site = Site(TerrainMap(), [Ground()])
    site.paint(Strokes(np.eye(2), np.ones((1, 1)), np.zeros((1, 1), bool)))
    site.warnings(np.zeros((1, 2)), Extent.around(0.0, 0.0, 0.0))
