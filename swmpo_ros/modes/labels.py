"""What identification tells the rest of the system."""

from dataclasses import dataclass, fields

from swmpo_ros.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Labels:
    """A row per step, about the transition that ends at that step."""

    situation: Ints
    """(n,) index of the nearest situation in the library."""
    symbol: Floats
    """(n,) that situation's log-MGF symbol."""
    mode: Ints
    """(n,) the active mode."""
    belief: Floats
    """(n, modes) probability of each mode."""
    changepoint: Bools
    """(n,) true on the step that raises an alarm."""
    unknown: Bools
    """(n,) the present situation is unlike any in the library."""

    def __getitem__(self, rows: slice) -> "Labels":
        return Labels(*(getattr(self, each.name)[rows] for each in fields(self)))


@dataclass(frozen=True)
class Foresight:
    """The state machine's position predicates, evaluated on a grid in the present odometry frame.

    Cell (i, j) starts at `origin + cell * (i, j)`. A rollout there moves the share `trust[i, j]`
    of its belief in mode m to mode `successor[i, j, m]`. Outside the grid trust is zero.
    """

    origin: Floats
    """(2,) x and y."""
    cell: float
    successor: Ints
    """(nx, ny, modes) int8."""
    trust: Floats
    """(nx, ny) float32 from 0 to 1; zero on ground that is not known.

    Where the terrain map warns of slippery ground, it is minus the speed to keep to, in
    m/s, and every mode is its own successor.
    """
