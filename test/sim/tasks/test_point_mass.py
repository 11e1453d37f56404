import cmath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("gymnasium")

from swmpo_ros.sim.tasks import gather
from swmpo_ros.sim.tasks.point_mass import GOAL, PointMass


@given(st.integers(0, 10**6), st.floats(-3.0, 3.0), st.floats(-3.0, 3.0))
def test_thrust_is_inverted_on_land_and_rewards_add_up_to_the_distance_gained(terrain, x, y):
    task = PointMass(terrain)
    first = before = task.reset(seed=terrain)[0]
    total = 0.0
    for step in range(1, 151):
        after, reward, terminated, truncated, info = task.step(np.array([x, y]))
        sign = {"water": 1.0, "land": -1.0}[task.MODES[info["mode"]]]
        acceleration = 1.2 * sign * np.clip([x, y], -1.0, 1.0) - before[2:]
        np.testing.assert_allclose(after[2:], before[2:] + 0.1 * acceleration, atol=1e-5)
        np.testing.assert_allclose(after[:2], before[:2] + 0.1 * after[2:], atol=1e-5)
        assert after in task.observation_space
        assert (terminated, truncated) == (False, step == 150)
        before, total = after, total + reward
    gained = np.linalg.norm(first[:2] - GOAL) - np.linalg.norm(after[:2] - GOAL)
    assert total == pytest.approx(gained, abs=1e-4)


def test_the_noisy_variant_follows_its_documented_law_and_noise():
    errors = [[], []]
    for terrain in range(4):
        (trajectory,), (modes,) = gather("noisy_point_mass", terrain, 1)
        velocities = trajectory.observations[:, 2:] @ [1, 1j]
        pushes = 1.2 * np.tanh(2.0 * trajectory.actions) @ [1, 1j]
        for mode, push, v, after in zip(modes, pushes, velocities, velocities[1:], strict=False):
            land = push * cmath.rect(1.0, 1.2 * abs(v)) - 0.6 * v - 0.3 * v / abs(abs(v) + 0.1j)
            errors[mode].append(after - v - 0.1 * (land if mode else push - abs(v) * v))
    for each in errors:
        # A gust and two readings, on each of two axes.
        spread = np.sqrt(2 * (0.04**2 + 2 * 0.03**2))
        assert np.sqrt(np.mean(np.abs(each) ** 2)) == pytest.approx(spread, rel=0.15)


@pytest.mark.parametrize("task", ["point_mass", "noisy_point_mass"])
def test_the_expert_crosses_shores_to_the_goal_on_terrains_that_differ(task):
    misses, sequences = [], set()
    for terrain in range(8):
        (trajectory,), (modes,) = gather(task, terrain, 1)
        misses.append(np.linalg.norm(trajectory.observations[:, :2] - GOAL, axis=1).min())
        sequences.add(modes.tobytes())
        assert set(modes) == {0, 1}
    assert np.median(misses) < 0.3
    assert len(sequences) == 8
