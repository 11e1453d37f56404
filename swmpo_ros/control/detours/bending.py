"""Bends a route around obstacles that stand on it.

Sampling alone would rather wait before an obstacle than pay for leaving the route.
"""

import numpy as np

from swmpo_ros.control.detours.narrows import fits, shifts_to_the_middle
from swmpo_ros.control.detours.shortest import shortest_way
from swmpo_ros.control.leg import Leg
from swmpo_ros.control.route import Route, corners_of
from swmpo_ros.control.scene import Field
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.perception.space import CELL_M
from swmpo_ros.robot import SQUEEZED_SHARE
from swmpo_ros.support.arrays import Floats, Ints, Points
from swmpo_ros.support.outline import Outline
from swmpo_ros.support.polylines import distances_to_legs

_RUN_UP_M = 2.2
_CLEAR_STEPS = 5
_NEAR_THE_MIDDLE_M, _LINED_UP_M, _SIDESTEP_M = 0.06, 0.4, 1.0
_OUTWARDS = np.array([-1.0, 1.0])


def bend_route(
    leg: Leg, position: Floats, field: Field, outline: Outline, settings: ControlSettings
) -> None:
    """Splice in a way round the first place where the robot cannot pass, or through its middle."""
    half_width, max_detour = max(outline.left, outline.right), settings.max_detour
    radius = half_width + settings.clearance + CELL_M
    tightest = half_width + SQUEEZED_SHARE * settings.clearance
    _drop_needless_detours(leg, position, field, tightest, radius)
    reach = min(field.half_size - 0.5, leg.remaining)
    places = leg.place + np.arange(0.0, reach + CELL_M / 2, CELL_M)
    points = leg.route.at(places) - position
    indices = np.flatnonzero(field.distance[field.cells(points)] < radius)
    leg.squeezing = False
    if not len(indices):
        return
    run_up = round(_RUN_UP_M / CELL_M)
    first_run = indices[: np.argmax(np.append(np.diff(indices), 2) > 1) + 1]
    shifts = shifts_to_the_middle(points, first_run, field.points, tightest, radius)
    if shifts is not None:
        leg.squeezing = True
        if max_detour and np.abs(shifts).max() > _NEAR_THE_MIDDLE_M:
            _splice_shifted(leg, places, first_run, shifts)
        return
    # Obstacles too close together to rejoin between are passed in one go.
    last_blocked = indices[np.argmax(np.append(np.diff(indices), run_up + 1) > run_up)]
    first, last = max(indices[0] - run_up, 0), min(last_blocked + run_up, len(places) - 1)
    cut_short = last - last_blocked < run_up // 3 and (last in indices or reach < leg.remaining)
    if cut_short or not max_detour:
        return
    start = points[first] if first else np.zeros(2)
    span = points[first : last + 1]
    way = shortest_way(field, start, span, radius, max_detour)
    if way is None:
        # The middle of a doorway may lie between two cells.
        way = shortest_way(field, start, span, tightest - CELL_M, max_detour)
        longest = places[last] - places[first] + max_detour
        if way is None or Route(way).length > longest or not fits(way, field.points, tightest):
            return
    if leg.tracked and (stretch := leg.bypassed):
        # Detours of detours would add up.
        given = stretch.route.between(stretch.first, stretch.last + reach)
        if distances_to_legs(way + position, given).min(axis=1).max() > max_detour + CELL_M:
            return
    leg.splice(places[first], places[last], way + position)


def _splice_shifted(leg: Leg, places: Floats, run: Ints, shifts: Points) -> None:
    """Go straight into and out of a narrow place, along its middle."""
    span = places[run[[0, -1]]] + _LINED_UP_M * _OUTWARDS
    at = np.clip([span[0], *places[run], span[1]], leg.place, leg.route.length)
    moves = np.pad(shifts, 1, mode="edge")
    way = leg.route.at(at) + np.column_stack([moves.real, moves.imag])
    first, last = np.clip(span + _SIDESTEP_M * _OUTWARDS, leg.place, leg.route.length)
    leg.splice(first, last, way[corners_of(way, _NEAR_THE_MIDDLE_M / 3)], loosely=False)


def _drop_needless_detours(
    leg: Leg, position: Floats, field: Field, tightest: float, radius: float
) -> None:
    if stretch := leg.bypassed:
        points = stretch.route.at(np.arange(stretch.first, stretch.last, CELL_M)) - position
        near = np.flatnonzero(field.distance[field.cells(points)] <= radius + CELL_M)
        clear = not len(near)
        # From the side, a doorway looks shut.
        if not (clear or leg.squeezing):
            clear = shifts_to_the_middle(points, near, field.points, tightest, radius) is not None
        stretch.clear_steps = stretch.clear_steps + 1 if clear else 0
        if stretch.clear_steps >= _CLEAR_STEPS:
            leg.drop_detours(position)
