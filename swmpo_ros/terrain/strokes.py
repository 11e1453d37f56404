"""A step's path, and how far what was felt on it speaks for the ground around."""

from dataclasses import dataclass

from swmpo_ros.support.arrays import Bools, Floats
from swmpo_ros.support.kernels import inlined

REACH_M = 2.0
"""No stroke speaks for ground further away, and a longer step is a jump."""
# A label speaks for the ground beside the path, and hardly for that ahead or behind.
_ALONG_M = 0.25
_ACROSS_M = 0.7


@dataclass(frozen=True)
class Strokes:
    """Steps on which hindsight has settled, a row each."""

    path: Floats
    """(n + 1, 2) stroke k runs from row k to the next; NaN where the place is unknown."""
    posterior: Floats
    """(n, modes)"""
    refuted: Bools
    """(n, modes) the motion right there was clearly not that mode's."""


@inlined
def depth_of(length: float) -> float:
    """Return the standard deviation of a stroke's closeness along its way."""
    return max(_ALONG_M, length / 2.0)


@inlined
def remoteness(east: float, north: float, dx: float, dy: float, length: float) -> float:
    """Return minus the logarithm of a place's closeness, given from the middle of a stroke."""
    along = (east * dx + north * dy) / (length * depth_of(length))
    across = (north * dx - east * dy) / (length * _ACROSS_M)
    return (along * along + across * across) / 2.0
