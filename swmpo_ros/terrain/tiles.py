"""The map: square tiles of cells, made where the robot drives, which fade with age."""

import math
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from swmpo_ros.support.arrays import Floats, Ints
from swmpo_ros.terrain.cells import CELL_BYTES, CELL_M, UNKNOWN, WEIGHT, draw_cells, paint_cells
from swmpo_ros.terrain.settings import HALF_LIFE_H
from swmpo_ros.terrain.strokes import REACH_M, Strokes

TILE_CELLS = 32
TILE_M = TILE_CELLS * CELL_M
TILE_SHAPE = (TILE_CELLS, TILE_CELLS, CELL_BYTES)
MOST_TILES = 8192
"""2 km^2, in 32 MiB."""
# Weights are bytes, which a slighter fading would not change.
_FRESHNESS_TO_REDATE = 0.9
# Beyond any frame on Earth.
_FARTHEST_M = 1e8

Key = tuple[int, int]
"""A tile's corner, in tiles from the frame's origin."""


@dataclass(slots=True)
class MapTile:
    """Cells, and the time from which their weights fade."""

    cells: Ints
    date: float


class Extent(NamedTuple):
    """A rectangle of tiles, by the least key in it and the greatest."""

    least: Key
    greatest: Key

    @staticmethod
    def around(x: float, y: float, reach: float) -> "Extent":
        """Return the tiles within so many metres of a place, along each axis."""
        least, greatest = (
            (math.floor((x + side) / TILE_M), math.floor((y + side) / TILE_M))
            for side in (-reach, reach)
        )
        return Extent(least, greatest)

    @property
    def origin(self) -> Floats:
        """(2,) the least corner, in metres."""
        return TILE_M * np.array(self.least)

    @property
    def shape(self) -> tuple[int, int]:
        """In cells."""
        (west, south), (east, north) = self
        return (east - west + 1) * TILE_CELLS, (north - south + 1) * TILE_CELLS

    def widened(self) -> "Extent":
        """Return it with one more tile on every side."""
        (west, south), (east, north) = self
        return Extent((west - 1, south - 1), (east + 1, north + 1))

    def tiles(self) -> "product[Key]":
        """Yield every key in it."""
        (west, south), (east, north) = self
        return product(range(west, east + 1), range(south, north + 1))


class TerrainMap:
    """Ground in one frame. When it is full, the tile driven longest ago gives way.

    Another thread may `draw` while this one paints.
    """

    def __init__(self, half_life: float = 3600.0 * HALF_LIFE_H) -> None:
        self.half_life = half_life
        self.tiles: dict[Key, MapTile] = {}
        """In the order in which they were last painted."""
        self.unsaved: set[Key] = set()
        """Tiles that were painted or dropped. Whoever saves them empties this."""
        self.revision = 0
        """Counts changes."""
        self.dropped = 0
        """Counts the tiles that gave way."""

    def freshness(self, date: float, now: float) -> float:
        """Return the share of its weight that ground keeps from one time to another."""
        return 0.5 ** (max(now - date, 0.0) / self.half_life)

    def paint(self, strokes: Strokes, codes: Ints, now: float) -> None:
        """Take in strokes in this frame, of modes whose grounds are as `coded_grounds` gives."""
        path = strokes.path.tolist()
        for row, (posterior, refuted) in enumerate(
            zip(strokes.posterior, strokes.refuted, strict=True)
        ):
            (x, y), end = path[row : row + 2]
            if not (0.0 < math.dist((x, y), end) < REACH_M and abs(x) + abs(y) < _FARTHEST_M):
                continue
            for key in Extent.around((x + end[0]) / 2, (y + end[1]) / 2, REACH_M).tiles():
                tile = self.tiles.get(key) or MapTile(np.zeros(TILE_SHAPE, np.uint8), now)
                if (freshness := self.freshness(tile.date, now)) < _FRESHNESS_TO_REDATE:
                    tile.cells[..., WEIGHT] = np.round(freshness * tile.cells[..., WEIGHT])
                    tile.date = now
                ends = strokes.path[row : row + 2] - (TILE_M * key[0], TILE_M * key[1])
                if paint_cells(tile.cells, ends, posterior, refuted, codes):
                    self._note_painted(key, tile)

    def extent(self, within: Extent | None = None) -> Extent | None:
        """Return the rectangle round all tiles, or round those within another; None if none."""
        keys = np.array(list(self.tiles), np.int64).reshape(-1, 2)
        if within:
            keys = keys[((keys >= within.least) & (keys <= within.greatest)).all(axis=1)]
        if not len(keys):
            return None
        return Extent(tuple(keys.min(axis=0).tolist()), tuple(keys.max(axis=0).tolist()))

    def draw(self, extent: Extent, codes: Ints, legend: Ints, now: float) -> Ints:
        """Return an (x, y) int8 picture, as `draw_cells` makes it. The rest is `UNKNOWN`."""
        picture = np.full(extent.shape, UNKNOWN, np.int8, order="F")  # As a grid is sent.
        for key in extent.tiles():
            if tile := self.tiles.get(key):
                i, j = ((key[axis] - extent.least[axis]) * TILE_CELLS for axis in range(2))
                part = np.full(TILE_SHAPE[:2], UNKNOWN, np.int8)
                draw_cells(tile.cells, self.freshness(tile.date, now), codes, legend, part)
                picture[i : i + TILE_CELLS, j : j + TILE_CELLS] = part
        return picture

    def _note_painted(self, key: Key, tile: MapTile) -> None:
        if next(reversed(self.tiles), None) != key:
            self.tiles.pop(key, None)
            self.tiles[key] = tile
        self.unsaved.add(key)
        self.revision += 1
        if len(self.tiles) > MOST_TILES:
            oldest = next(iter(self.tiles))
            del self.tiles[oldest]
            self.unsaved.add(oldest)
            self.dropped += 1
