"""What a cell holds, and how a model's modes are written to it and found in it again.

A cell keeps the ground's own numbers, so a model with other modes can read it.
"""

from collections.abc import Sequence

import numpy as np

from swmpo_ros.slip.parameters import Ground
from swmpo_ros.support.arrays import Bools, Floats, Ints
from swmpo_ros.support.kernels import kernel
from swmpo_ros.terrain.strokes import REACH_M, remoteness

CELL_M = 0.5
WEIGHT, MODE, GRIP, SOFTNESS = range(4)
CELL_BYTES = 4
UNKNOWN = -1

# Grip and softness are bytes on a logarithmic scale, on which this one stands for 1.
_CODE_OF_ONE, _CODES_PER_E_FOLD = 176, 32
GRIPS = np.exp((np.arange(256) - _CODE_OF_ONE) / _CODES_PER_E_FOLD)
"""In m/s^2, for each byte."""

_FULL_WEIGHT = 255.0
# A sure pass leaves this much 1.4 m to its side. Ground with less is unknown.
_FAINTEST_WEIGHT = 0.125 * _FULL_WEIGHT
_LEAST_POSTERIOR = 0.5
# A pass replaces one that was a little closer or surer, so that the newer of two alike wins.
_WEIGHT_TO_REPLACE = 0.7
# Gentle driving feels the same on ice as on asphalt, and is little reason to forget ice.
_WEIGHT_TO_FIRM_UP = 3.0
_CLEARLY_FIRMER_CODES = 0.4 * _CODES_PER_E_FOLD
# In matching a cell to a mode, too much grip counts more than too little, and softness less.
_OVERRATING, _SOFTNESS_SHARE = 2.0, 0.25
# Modes that differ in vibration alone are told apart by their numbers.
_SAME_NUMBER_CODES = 0.1 * _CODES_PER_E_FOLD


def coded_grounds(grounds: Sequence[Ground]) -> Ints:
    """Return the (modes, 2) bytes of grip and softness. Grip is the weaker side's."""
    numbers = np.log([(min(each.grips), each.softness) for each in grounds])
    return np.clip(np.round(_CODE_OF_ONE + _CODES_PER_E_FOLD * numbers), 0, 255).astype(np.int64)


@kernel
def _mode_of(cell: Ints, codes: Ints) -> int:
    best, least = 0, np.inf
    for mode in range(len(codes)):
        excess = codes[mode, 0] - cell[GRIP]
        distance = max(_OVERRATING * excess, -1.0 * excess)
        distance += _SOFTNESS_SHARE * abs(codes[mode, 1] - cell[SOFTNESS])
        if mode == cell[MODE]:
            distance -= _SAME_NUMBER_CODES
        if distance < least:
            best, least = mode, distance
    return best


@kernel
def paint_cells(cells: Ints, ends: Floats, posterior: Floats, refuted: Bools, codes: Ints) -> bool:
    """Give a stroke's ground to the cells that no better pass holds; say whether any took it.

    Its (2, 2) `ends` are in metres from the corner of the (x, y, CELL_BYTES) cells.
    """
    dx, dy = ends[1, 0] - ends[0, 0], ends[1, 1] - ends[0, 1]
    x, y, length = ends[0, 0] + dx / 2.0, ends[0, 1] + dy / 2.0, np.hypot(dx, dy)
    mode, changed = posterior.argmax(), False
    if posterior[mode] < _LEAST_POSTERIOR:
        return False
    first_i, first_j = max(int((x - REACH_M) / CELL_M), 0), max(int((y - REACH_M) / CELL_M), 0)
    for i in range(first_i, min(int((x + REACH_M) / CELL_M) + 1, cells.shape[0])):
        for j in range(first_j, min(int((y + REACH_M) / CELL_M) + 1, cells.shape[1])):
            exponent = remoteness((i + 0.5) * CELL_M - x, (j + 0.5) * CELL_M - y, dx, dy, length)
            weight, cell = _FULL_WEIGHT * posterior[mode] * np.exp(-exponent), cells[i, j]
            firmer = codes[mode, 0] > cell[GRIP] + _CLEARLY_FIRMER_CODES
            unproven = firmer and not refuted[_mode_of(cell, codes)]
            needed = (_WEIGHT_TO_FIRM_UP if unproven else _WEIGHT_TO_REPLACE) * cell[WEIGHT]
            if weight >= max(needed, _FAINTEST_WEIGHT):
                alike = abs(codes[mode, 0] - cell[GRIP]) <= _CLEARLY_FIRMER_CODES
                cell[WEIGHT] = int(max(weight, 1.0 * cell[WEIGHT]) if alike else weight)
                cell[MODE], cell[GRIP], cell[SOFTNESS] = mode, codes[mode, 0], codes[mode, 1]
                changed = True
    return changed


@kernel
def draw_cells(cells: Ints, freshness: float, codes: Ints, legend: Ints, picture: Ints) -> None:
    """Set each known cell of a picture from a (modes, 256) legend, by its mode and its grip."""
    for i in range(cells.shape[0]):
        for j in range(cells.shape[1]):
            cell = cells[i, j]
            if freshness * cell[WEIGHT] >= _FAINTEST_WEIGHT:
                picture[i, j] = legend[_mode_of(cell, codes), cell[GRIP]]
