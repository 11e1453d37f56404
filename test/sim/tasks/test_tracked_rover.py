import numpy as np
import pytest

pytest.importorskip("gymnasium")

from swmpo_ros.sim.tasks.tracked_rover import TrackedRover


def drive(terrain, command):
    """Return an episode's return, and the mode and speed of each step."""
    rover = TrackedRover(terrain)
    rover.reset(seed=terrain)
    steps = [rover.step(command(rover)) for _ in range(80)]
    seen, rewards, _, truncated, infos = zip(*steps, strict=True)
    assert all(each in rover.observation_space for each in seen)
    assert truncated.index(True) == 79
    return sum(rewards), [each["mode"] for each in infos], np.array(seen)


@pytest.mark.parametrize("terrain", range(4))
def test_speed_follows_the_documented_pull_of_each_ground(terrain):
    _, modes, seen = drive(terrain, lambda _: np.array([0.4, 0.4]))
    effort = 0.4 / np.array([1.0, 0.5, 0.2])[modes]
    pull = np.array([1.5, 1.2, 0.9])[modes] * effort * np.exp(0.5 - effort**2 / 2)
    np.testing.assert_allclose(seen[1:, 3], 0.75 * seen[:-1, 3] + 0.25 * pull[1:], atol=1e-5)
    assert np.ptp(seen[:, 2]) == 0.0
    assert len(set(modes)) > 1


def test_the_faster_right_track_turns_it_left_and_the_expert_keeps_to_the_row():
    assert (np.diff(drive(0, lambda _: np.array([0.0, 0.2]))[2][:, 2]) > 0.0).all()
    ends = np.array([drive(terrain, TrackedRover.expert)[2][-1] for terrain in range(8)])
    assert np.median(ends[:, 0]) > 3.0
    assert np.median(np.abs(ends[:, 1])) < 0.4
