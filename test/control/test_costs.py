from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from swmpo_ros.control import scene
from swmpo_ros.control.costs.batch import HIT_COST, Batch, Grip
from swmpo_ros.control.costs.caution import caution_cost
from swmpo_ros.control.costs.disagreement import disagreement_cost
from swmpo_ros.control.costs.movers import mover_cost
from swmpo_ros.control.costs.obstacles import obstacle_cost
from swmpo_ros.control.costs.skidding import skidding_cost
from swmpo_ros.control.costs.stopping import stopping_cost
from swmpo_ros.control.leg import Guide
from swmpo_ros.control.mppi import path_integral_weights
from swmpo_ros.control.route import Route, corners_of
from swmpo_ros.control.sampling import Bounds, feasible, untrimmed
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.states import CHANNELS, COS, SIN, TRUST, VX, VY, WZ, X, Y
from swmpo_ros.perception.movers import Movers
from swmpo_ros.perception.space import CELL_M
from swmpo_ros.robot import Robot
from swmpo_ros.sim.scoring import cross_track


def field_of(points):
    return scene.field_of(np.reshape(points, (-1, 2)) @ np.array([1, 1j]), 6.0, 1.1)


def batch_of(points=(), rows=4, lanes=1, grip=None, **channels):
    states = np.zeros((rows, CHANNELS, lanes), np.float32)
    states[:, COS] = 1.0
    for name, values in channels.items():
        states[
            1:,
            {"x": X, "y": Y, "cos": COS, "sin": SIN, "vx": VX, "vy": VY, "wz": WZ, "trust": TRUST}[
                name
            ],
        ] = values
    guide = Guide(np.array([[0.0, 0.0], [9.0, 0.0]]), 0.0, True, False, None)
    commands = np.zeros((rows - 1, 2, lanes), np.float32)
    around = (
        guide,
        scene.Scene(field_of(points), field_of(points)),
        grip or Grip(4.0),
        Robot(),
        ControlSettings(),
    )
    return Batch(states, states, commands, np.zeros(2), np.zeros(3), 0.1, *around)


@given(arrays(float, 40, elements=st.floats(width=32)), st.floats(0.01, 0.5))
def test_weights_favour_low_costs_and_ignore_non_finite_ones(costs, temperature):
    weights, finite = path_integral_weights(costs, temperature), np.isfinite(costs)
    assert not weights[~finite].any()
    assert weights.sum() == pytest.approx(float(finite.any()))
    assert (np.diff(weights[finite][np.argsort(costs[finite])]) <= 0).all()


@given(st.integers(0, 999))
def test_the_distance_field_matches_scipy(seed):
    points = np.random.default_rng(seed).uniform(-8, 8, (30, 2))
    field = field_of(points)
    centres = (np.indices(field.distance.shape).reshape(2, -1).T + 0.5) * CELL_M - field.half_size
    expected = np.minimum(cdist(centres, points).min(axis=1), 1.1)
    np.testing.assert_allclose(field.distance.ravel(), expected, atol=1e-5)


@given(st.floats(-0.9, 0.9), st.floats(-0.9, 0.9), st.floats(-3.2, 3.2))
def test_the_barrier_is_minus_log_of_the_gap_to_the_real_footprint(dx, dy, yaw):
    batch = batch_of([3.0 + dx, dy], rows=2, x=3.0, cos=np.cos(yaw), sin=np.sin(yaw))
    inside = np.stack(np.meshgrid(np.linspace(-0.254, 0.254, 200), np.linspace(-0.215, 0.215, 200)))
    gap = np.abs((inside[0] + 1j * inside[1]) * np.exp(1j * yaw) - complex(dx, dy)).min()
    cost = obstacle_cost(batch)[0]
    if gap < 0.145:
        assert cost > HIT_COST / 2
    elif gap > 0.155:
        assert cost == pytest.approx(0.1 * max(-np.log(gap / 0.5), 0.0), abs=1e-3)


def test_a_speed_that_is_fine_on_asphalt_is_too_fast_before_a_wall_on_ice():
    wall = np.column_stack([np.full(40, 2.5), np.linspace(-1, 1, 40)])
    firm = ControlSettings(least_grip=4.0)
    assert stopping_cost(replace(batch_of(wall, vx=2.0), settings=firm))[0] == 0.0
    assert stopping_cost(batch_of(wall, vx=2.0))[0] > 10.0
    assert stopping_cost(replace(batch_of(wall, vx=2.0, grip=Grip(0.7)), settings=firm))[0] > 10.0
    assert stopping_cost(batch_of(wall, vx=1.0, grip=Grip(0.7)))[0] == 0.0


def test_sliding_past_a_post_while_pointing_at_it_is_charged():
    assert stopping_cost(batch_of([1.35, 0.0], vx=1.0, vy=-1.0))[0] > 0.0
    assert stopping_cost(batch_of([1.35, 0.0], vx=1.0))[0] == 0.0


def test_a_mover_is_charged_where_it_will_be_and_not_where_it_is():
    def cost(place, velocity):
        batch = batch_of(rows=21, x=np.linspace(0.1, 2.0, 20)[:, None], vx=1.0)
        movers = Movers(np.array([place], complex), np.array([velocity], complex))
        return mover_cost(replace(batch, scene=replace(batch.scene, movers=movers)))[0]

    assert cost(1.5 - 2.2j, 1.5j) > 10.0
    assert cost(1.8, 1.5j) + cost(1.5 - 2.2j, -1.5j) < 1e-3


def test_hard_cornering_costs_more_on_unvisited_or_doubtful_ground():
    def cost(trust, doubt, wz=1.5):
        return caution_cost(batch_of(rows=20, grip=Grip(4, 0.7, doubt), vx=2, wz=wz, trust=trust))[
            0
        ]

    assert cost(0.0, 0.5) > cost(0.0, 0.0) > cost(1.0, 0.0)
    assert cost(-3.0, 0.0) > cost(0.0, 0.5)
    assert cost(-1.0, 0.0, wz=0.0) > cost(-3.0, 0.0, wz=0.0) == 0.0
    assert cost(0.0, 0.5, wz=0.1) == 0.0


def test_drifting_is_charged_on_ice_alone():
    def cost(grip, vy):
        return skidding_cost(batch_of(grip=grip, vy=vy))[0]

    assert cost(Grip(0.7), 1.0) == cost(Grip(4.0, ahead=0.7), 1.0) > 0.0
    assert cost(Grip(0.7), 0.3) == cost(Grip(4.0), 1.0) == 0.0


@given(st.floats(-1.5, 1.5), st.floats(0.0, 3.0))
def test_a_trim_follows_the_speed_that_is_really_commanded(trim, wanted):
    span, zero = np.float32([[0, 2], [-4, 4]]), np.zeros(2, np.float32)
    bounds = Bounds(zero, span, np.float32([[0.2, 0.4], [0.4, 0.4]]), zero, trim)
    commands = feasible(np.tile([[wanted], [0.0]], (20, 1, 1)), bounds)
    np.testing.assert_allclose(commands[:, 1], trim * commands[:, 0], atol=1e-5)
    np.testing.assert_allclose(untrimmed(commands, trim)[:, 1], 0.0, atol=1e-5)


def test_disagreement_is_the_members_variance():
    two_members = batch_of(lanes=4, y=[0.0, 1.0, 0.0, 3.0])
    batch = replace(two_members, commands=two_members.commands[:, :, :2])
    assert disagreement_cost(batch) == pytest.approx([0.0, ControlSettings().disagreement_weight])


@given(st.integers(0, 999), st.floats(0.01, 1.0))
def test_a_simplified_route_stays_within_tolerance(seed, tolerance):
    points = np.cumsum(np.random.default_rng(seed).normal(0.05, 0.1, (200, 2)), axis=0)
    assert cross_track(points[corners_of(points, tolerance)], points).max() <= tolerance + 1e-9


def test_a_lap_is_joined_at_its_start_even_if_its_end_is_nearer():
    lap = Route(np.array([[0, 0], [5, 0], [5, 5], [0, 5], [0, 0]], float))
    assert lap.entry(np.array([-0.05, 0.2])) < 0.1
    assert lap.entry(np.array([5.1, 3.0])) == pytest.approx(8.0)
