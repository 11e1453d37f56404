"""The map as occupancy grids: (x, y) int8 pictures with values from 0 to 100, or `UNKNOWN`."""

import numpy as np
from scipy.ndimage import minimum_filter

from swmpo_ros.support.arrays import Ints
from swmpo_ros.terrain.cells import CELL_M, GRIPS
from swmpo_ros.terrain.site import LEAD_CELLS, SPEED_UNIT, Site, stopping_speeds
from swmpo_ros.terrain.tiles import Extent

# Ground that stops the robot from 1 m/s within this distance costs a planner nothing.
_FIRM_STOP_CM = 5.0
# To Nav2, 99 and 100 are obstacles.
_HIGHEST_COST = 95

_NO_LIMIT, _FASTEST = 0, 100
# Half of what our planner gets, since other controllers do not know how ice behaves.
_STOP_M = 0.5
# The filter limits speed where the robot is, so the mask ramps down, at this many m/s^2.
_APPROACH_BRAKING = 1.0


def grip_layer(site: Site, extent: Extent) -> Ints:
    """Give the centimetres that a stop from 1 m/s takes beyond those on firm ground."""
    costs = np.clip(np.round(100.0 / (2.0 * GRIPS) - _FIRM_STOP_CM), 0, _HIGHEST_COST)
    return site.draw(extent, site.legend(costs))


def modes_layer(site: Site, extent: Extent) -> Ints:
    """Give the number of the mode that is most like each cell's ground."""
    return site.draw(extent, site.legend(np.arange(len(site.codes))[:, None]))


def speed_mask(site: Site, extent: Extent) -> Ints:
    """Give the speed from which a robot stops within `_STOP_M`, and a ramp down to it."""
    own = site.draw(extent, site.legend(np.minimum(stopping_speeds(_STOP_M), _FASTEST)))
    squares = np.where(own > 0, own, _FASTEST).astype(np.uint16) ** 2
    squares = minimum_filter(squares, 2 * LEAD_CELLS + 1)
    gain = round(2.0 * _APPROACH_BRAKING * CELL_M / SPEED_UNIT**2)
    for _ in range(_FASTEST**2 // gain):
        np.minimum(squares, minimum_filter(squares, 3) + gain, out=squares)
    return np.where(squares < _FASTEST**2, np.sqrt(squares).astype(np.int8), np.int8(_NO_LIMIT))
