"""A robot's outline as a polygon in its base frame."""

import json
from functools import cache

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.support.arrays import Floats, Points
from swmpo_ros.support.polylines import distances_to_rectangle

MOST_CORNERS, FARTHEST_CORNER_M = 64, 5.0
_NARROWEST_M = 0.05


class Outline:
    """Any simple polygon that holds the origin."""

    def __init__(self, corners: Points) -> None:
        self.corners, self.edges = corners, np.roll(corners, -1) - corners
        self.radius = float(np.abs(corners).max())
        """Of the circle that it sweeps in a turn on the spot."""
        self.front, self.back = float(corners.real.max()), -float(corners.real.min())
        self.left, self.right = float(corners.imag.max()), -float(corners.imag.min())
        self.centre = complex(self.front - self.back, self.left - self.right) / 2
        self.length, self.width = self.front + self.back, self.left + self.right
        """With `centre`, the smallest box round it."""
        area = abs((corners.conj() * self.edges).imag.sum()) / 2
        self.is_box = bool(np.isclose(area, self.length * self.width))

    def clearances(self, points: Points) -> Floats:
        """Return how far each point lies outside it."""
        if self.is_box:
            return distances_to_rectangle(points - self.centre, self.length, self.width)
        offsets = points[..., None] - self.corners
        along = np.clip((offsets / self.edges).real, 0.0, 1.0)
        # Seen from inside, the edges go once round.
        turns = np.angle((offsets - self.edges) * offsets.conj()).sum(axis=-1)
        return np.abs(offsets - along * self.edges).min(axis=-1) * (np.abs(turns) < np.pi)

    def gap_to(self, points: Points) -> float:
        """Return the least of the `clearances`, or infinity."""
        distances = np.abs(points)
        near = points[distances <= distances.min(initial=np.inf) + self.radius]
        return float(self.clearances(near).min(initial=np.inf))

    def room_along(self, points: Points, course: complex, margin: float = 0.0) -> float:
        """Return how far its box along a unit `course` can go before it comes to any point."""
        body, turned = self.corners / course, points / course
        in_lane = (turned.imag > body.imag.min() - margin) & (
            turned.imag < body.imag.max() + margin
        )
        ahead = turned.real[in_lane & (turned.real > 0.0)]
        return float(ahead.min(initial=np.inf) - body.real.max())


@cache
def outline_of(footprint: str, length: float, width: float) -> Outline:
    """Read a polygon written as Nav2 writes it; an empty one gives the centred rectangle."""
    if footprint.replace(" ", "") in ("", "[]"):
        return Outline(
            (length * np.array([1, -1, -1, 1]) + width * np.array([1j, 1j, -1j, -1j])) / 2
        )
    try:
        pairs = np.array(json.loads(footprint), float)
        corners = pairs[:, 0] + 1j * pairs[:, 1] if pairs.shape[1] == 2 else np.zeros(0, complex)
    except (ValueError, TypeError, IndexError, RecursionError):
        corners = np.zeros(0, complex)
    corners = corners[corners != np.roll(corners, 1)]
    if not (3 <= len(corners) <= MOST_CORNERS and (np.abs(corners) <= FARTHEST_CORNER_M).all()):
        raise InputError(
            f"footprint must be 3 to {MOST_CORNERS} corners within {FARTHEST_CORNER_M:g} m, "
            f'such as "[[0.2, 0.3], [0.2, -0.3], [-0.6, -0.3], [-0.6, 0.3]]", not {footprint!r}'
        )
    outline = Outline(corners)
    if _crosses_itself(outline):
        raise InputError("footprint crosses itself: list its corners in order round the robot")
    if min(outline.length, outline.width) < _NARROWEST_M or outline.clearances(
        np.zeros(1, complex)
    ):
        raise InputError("footprint must enclose the origin of the base frame")
    return outline


def _crosses_itself(outline: Outline) -> bool:
    starts, edges = outline.corners, outline.edges
    sides = [
        ((ends - starts[:, None]) * edges[:, None].conj()).imag for ends in (starts, starts + edges)
    ]
    straddles = sides[0] * sides[1] < -1e-12
    return bool((straddles & straddles.T).any())
