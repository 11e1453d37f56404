"""The file of a kept map. SQLite makes each save whole or nothing, and writes only what changed."""

import math
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.terrain.tiles import MOST_TILES, TILE_SHAPE, Key, MapTile, TerrainMap

FILE_NAME = "terrain.sqlite"
ODOMETRY = ""
"""Stands for the frame of a map that no localisation placed."""
_FORMAT = 1
_SCHEMA = (
    "CREATE TABLE tiles (frame TEXT, x INT, y INT, date REAL, cells BLOB, UNIQUE (frame, x, y))",
    "CREATE TABLE authors (name TEXT PRIMARY KEY)",
    f"PRAGMA user_version = {_FORMAT}",
)
_ROBOT, _SIMULATION, _LOGS = "robot", "simulation", "logs"

Change = tuple[str, Key, MapTile | None]
"""A frame, a key and what is there now."""


def take_changes(frame: str, terrain: TerrainMap) -> list[Change]:
    """Return copies of a map's unsaved tiles, which another thread may save."""
    tiles, terrain.unsaved = {key: terrain.tiles.get(key) for key in terrain.unsaved}, set()
    return [
        (frame, key, tile and MapTile(tile.cells.copy(), tile.date)) for key, tile in tiles.items()
    ]


class MapFile:
    """Holds a map for each frame. It may be used from any thread, and by several processes."""

    def __init__(self, path: Path, simulated: bool = False) -> None:
        """A `simulated` robot saves only to a file that nothing else has written."""
        self.path, self._simulated = path, simulated

    def load(self, frame: str, half_life: float) -> TerrainMap:
        """Return a frame's map, empty if there is none, or raise `InputError`."""
        terrain = TerrainMap(half_life)
        if not self.path.exists():
            return terrain
        with self._transaction("read") as database:
            # A row that is replaced gets the highest number, so these are the last driven.
            query = (
                "SELECT x, y, date, cells FROM tiles WHERE frame = ? ORDER BY rowid DESC LIMIT ?"
            )
            begun = self._is_begun(database)
            rows = database.execute(query, (frame, MOST_TILES)).fetchall() if begun else []
            for x, y, date, packed in reversed(rows):
                data = zlib.decompressobj().decompress(packed, math.prod(TILE_SHAPE) + 1)
                cells = np.frombuffer(data, np.uint8).reshape(TILE_SHAPE).copy()
                terrain.tiles[int(x), int(y)] = MapTile(cells, float(date))
        return terrain

    def driven(self) -> bool:
        """Say whether it holds ground that came from no log."""
        if not self.path.exists():
            return False
        with self._transaction("read") as database:
            return self._is_begun(database) and bool(self._authors(database) - {_LOGS})

    def save(self, changes: Sequence[Change], driven: bool = True) -> None:
        """Write all of the changes or none, or raise `InputError`."""
        author = _SIMULATION if self._simulated else _ROBOT if driven else _LOGS
        with self._transaction("saved", writing=True) as database:
            if not self._is_begun(database):
                for statement in _SCHEMA:
                    database.execute(statement)
            if self._simulated and self._authors(database) - {_SIMULATION}:
                raise ValueError("use_sim_time is true, and it was not made in simulation")
            database.execute("INSERT OR IGNORE INTO authors VALUES (?)", (author,))
            for frame, key, tile in changes:
                if tile is None:
                    statement = "DELETE FROM tiles WHERE frame = ? AND x = ? AND y = ?"
                    database.execute(statement, (frame, *key))
                else:
                    row = (frame, *key, tile.date, zlib.compress(tile.cells.tobytes()))
                    database.execute("INSERT OR REPLACE INTO tiles VALUES (?, ?, ?, ?, ?)", row)

    @staticmethod
    def _authors(database: sqlite3.Connection) -> set[str]:
        return {name for (name,) in database.execute("SELECT name FROM authors")}

    @staticmethod
    def _is_begun(database: sqlite3.Connection) -> bool:
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found != _FORMAT and database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise ValueError(f"it has format {found}, and this release knows {_FORMAT}")
        return found == _FORMAT

    @contextmanager
    def _transaction(self, verb: str, writing: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            if writing:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, isolation_level=None)) as database:
                database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, zlib.error, OSError, ValueError, TypeError) as error:
            raise InputError(f"the terrain map {self.path} cannot be {verb} ({error})") from None
