"""Predicates on position: those stored from training, and those refitted while driving."""

from dataclasses import dataclass

import numpy as np

from swmpo_ros.modes.core.machine import StateMachine
from swmpo_ros.modes.core.tracker import Advice
from swmpo_ros.support.arrays import Floats, Ints
from swmpo_ros.support.kernels import kernel
from swmpo_ros.terrain.strokes import REACH_M, depth_of, remoteness

CELL_M = 0.25
# The live grid wraps around every 128 m. Ground driven later replaces the ground it lands on.
_GRID_CELLS = 512
_REACH_CELLS = round(REACH_M / CELL_M)
# Each pass over a cell wipes about this share of its earlier votes.
_FADING = 0.3
_FAINTEST_EXPONENT = 4.0
# One pass leaves votes near 1 on its line: confidence is full to 1 m, and ends at 1.7 m.
_FEWEST_VOTES, _VOTES_RAMP = 0.05, 0.3
# Confidence also needs the winner to have this share of the votes, and is full this much above.
_MAJORITY, _MAJORITY_RAMP = 0.5, 0.3
_TINY = 1e-9

_KNOWN_CELL_M = 1.0
_KNOWN_REACH_CELLS = 3


@dataclass(frozen=True)
class StoredPlaces:
    """Position predicates of the training frame, and the ground near which they were learned."""

    machine: StateMachine
    known: Ints
    """Sorted keys of the known cells."""

    def advise(self, positions: Floats) -> Advice:
        """Evaluate the predicates at (n, 2) positions."""
        keys = _keys(np.floor(np.nan_to_num(positions) / _KNOWN_CELL_M))
        known = np.searchsorted(self.known, keys, "right") > np.searchsorted(self.known, keys)
        return Advice(self.machine.successors(positions), known * 1.0)


def known_cells(positions: Floats) -> Ints:
    """Return `StoredPlaces.known` for (n, 2) finite positions."""
    span = np.arange(-_KNOWN_REACH_CELLS, _KNOWN_REACH_CELLS + 1)
    offsets = np.stack(np.meshgrid(span, span), axis=-1).reshape(-1, 2)
    offsets = offsets[np.hypot(*offsets.T) <= _KNOWN_REACH_CELLS]
    visited = np.unique(_keys(np.floor(positions / _KNOWN_CELL_M)))
    return np.unique(visited[:, None] + _keys(offsets))


def _keys(cells: Floats | Ints) -> Ints:
    whole = np.clip(cells, -(2**30), 2**30).astype(np.int64)
    return whole[:, 0] * 2**32 + whole[:, 1]


class LivePlaces:
    """Position predicates refitted at every step, at a fixed cost, from the ground just driven.

    The predicate from any mode to j holds in the cells where j has most votes. Votes come from the
    primitives alone, so that a wrong cell cannot confirm itself on the next lap.
    """

    def __init__(self, modes: int) -> None:
        self._modes = modes
        self._votes = np.zeros((_GRID_CELLS, _GRID_CELLS, modes), np.float32)
        self._owners = np.zeros((_GRID_CELLS, _GRID_CELLS), np.int64)

    def update(self, positions: Floats, path: Floats, posterior: Floats) -> Advice:
        """Advise at each of the (n, 2) positions, and then learn from that row's stroke.

        `path` and `posterior` are as in `Strokes`, in the frame of the positions.
        """
        advice = self._blank(len(positions))
        grid = self._votes, self._owners
        _drive(positions, path, posterior, *grid, advice.successor, advice.confidence)
        return advice

    def fade(self, share: float) -> None:
        """Keep this share of all votes."""
        self._votes *= share

    def advise(self, positions: Floats) -> Advice:
        """Evaluate the predicates at (n, 2) positions."""
        advice = self._blank(len(positions))
        self.revise(advice, positions, np.arange(len(positions)))
        return advice

    def revise(self, advice: Advice, positions: Floats, rows: Ints) -> None:
        """Bring some rows of the advice for (n, 2) positions up to date."""
        _read(positions, rows, self._votes, self._owners, advice.successor, advice.confidence)

    def _blank(self, count: int) -> Advice:
        return Advice(np.empty((count, self._modes), np.int8), np.empty(count))


@kernel
def _owner(i: int, j: int) -> int:
    return i * 2**32 + j


@kernel
def _read(
    positions: Floats, rows: Ints, votes: Floats, owners: Ints, successor: Ints, confidence: Floats
) -> None:
    # This runs over a thousand cells a step, and slices would make it several times as slow.
    modes = votes.shape[2]
    for row in rows:
        x, y, winner, sureness = positions[row, 0], positions[row, 1], 0, 0.0
        if np.isfinite(x + y):
            i, j = int(np.floor(x / CELL_M)), int(np.floor(y / CELL_M))
            at_i, at_j = np.uintp(i % _GRID_CELLS), np.uintp(j % _GRID_CELLS)
            if owners[at_i, at_j] == _owner(i, j):
                total = most = 0.0
                for mode in range(modes):
                    total += votes[at_i, at_j, mode]
                    if votes[at_i, at_j, mode] > most:
                        winner, most = mode, votes[at_i, at_j, mode]
                nearness = min((total - _FEWEST_VOTES) / _VOTES_RAMP, 1.0)
                agreement = min((most / (total + _TINY) - _MAJORITY) / _MAJORITY_RAMP, 1.0)
                sureness = max(nearness, 0.0) * max(agreement, 0.0)
        confidence[row] = sureness
        for mode in range(modes):
            successor[row, mode] = winner if sureness > 0.0 else mode


@kernel
def _drive(
    positions: Floats,
    path: Floats,
    posterior: Floats,
    votes: Floats,
    owners: Ints,
    successor: Ints,
    confidence: Floats,
) -> None:
    rows = np.arange(len(posterior))
    for row in rows:
        _read(positions, rows[row : row + 1], votes, owners, successor, confidence)
        _paint(path[row], path[row + 1], posterior[row], votes, owners)


@kernel
def _paint(start: Floats, end: Floats, posterior: Floats, votes: Floats, owners: Ints) -> None:
    dx, dy = end[0] - start[0], end[1] - start[1]
    length = np.hypot(dx, dy)
    if not 0.0 < length < REACH_M:
        return
    x, y = start[0] + dx / 2.0, start[1] + dy / 2.0
    depth = depth_of(length)
    centre_i, centre_j = int(np.floor(x / CELL_M)), int(np.floor(y / CELL_M))
    for i in range(centre_i - _REACH_CELLS, centre_i + _REACH_CELLS + 1):
        for j in range(centre_j - _REACH_CELLS, centre_j + _REACH_CELLS + 1):
            exponent = remoteness((i + 0.5) * CELL_M - x, (j + 0.5) * CELL_M - y, dx, dy, length)
            if exponent > _FAINTEST_EXPONENT:
                continue
            cell = votes[i % _GRID_CELLS, j % _GRID_CELLS]
            if owners[i % _GRID_CELLS, j % _GRID_CELLS] != _owner(i, j):
                owners[i % _GRID_CELLS, j % _GRID_CELLS] = _owner(i, j)
                cell[:] = 0.0
            weight = np.exp(-exponent) * length / (depth * np.sqrt(2.0 * np.pi))
            for mode in range(len(cell)):
                cell[mode] += weight * (posterior[mode] - _FADING * cell[mode])
