"""The shipped model and the learning loop, in Gazebo."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from swmpo_ros.cli import learn as verb
from swmpo_ros.cli.main import main
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.settings import DynamicsSettings
from swmpo_ros.learning import online
from swmpo_ros.learning.default_models import default_estimator
from swmpo_ros.learning.episode import Task, run_episode
from swmpo_ros.learning.model_folder import SHIPPED_MODEL, load_model
from swmpo_ros.learning.recipes import RECIPES
from swmpo_ros.sim.simulator import SimSettings
from swmpo_ros.sim.vehicles import VEHICLES
from swmpo_ros.sim.worlds import make_world
from swmpo_ros.support import storage

pytest.importorskip("gz", reason="Gazebo's Python bindings are not installed")


def driven(world, seed, learned=True):
    estimator = Estimator(load_model(SHIPPED_MODEL) if learned else None)
    return run_episode(Task(make_world(world, seed), seed), estimator), estimator


def test_the_shipped_model_tracks_an_icy_route_far_better_than_kinematics():
    ours, kinematic = (driven("patchwork", 103, learned)[0] for learned in (True, False))
    assert ours.finished
    assert ours.collisions == 0
    assert ours.lap(1)[0] < 0.6 * kinematic.lap(1)[0]
    assert ours.lap(1)[1] < 80 / 1.2


def test_without_training_a_husky_tracks_graded_ground_on_late_odometry():
    world, husky = make_world("graded", 100), VEHICLES["husky"].driven
    sim = SimSettings(odometry="late", robot="husky")
    task = Task(replace(world, route=world.route[:5]), 100, robot=husky, sim=sim)
    episode = run_episode(task, default_estimator("untrained", "husky", husky))
    assert (episode.finished, episode.collisions) == (True, 0)
    assert episode.lap(1)[0] < 0.08


def test_a_start_on_ice_with_wheel_odometry_does_not_shift_the_route():
    world = make_world("patchwork", 101)
    task = Task(replace(world, route=world.route[:4]), 101, sim=SimSettings(odometry="wheel"))
    ours, by_wheels = (
        run_episode(replace(task, control=control), Estimator(load_model(SHIPPED_MODEL))).lap(1)[0]
        for control in (ControlSettings(), ControlSettings(dead_reckoning=False))
    )
    assert ours < by_wheels / 2


def test_it_adapts_to_a_weak_motor():
    episode, estimator = driven("fault", 101)
    assert episode.finished
    fault = make_world("fault", 101).fault
    assert estimator.ground.gains == pytest.approx((fault.left, fault.right), abs=0.12)
    assert estimator.ground.grip > 3.0
    assert episode.lap(1)[0] < 0.15


@pytest.mark.parametrize("world", ["clutter", "inspection"])
def test_it_gets_through_the_other_worlds_untouched(world):
    episode, _ = driven(world, 101)
    assert (episode.finished, episode.collisions) == (True, 0)


def test_learning_resumes_as_if_never_interrupted(tmp_path, monkeypatch, capsys):
    small = replace(RECIPES["unaware"], dynamics=DynamicsSettings("none", members=2, max_epochs=8))
    short = replace(make_world("patchwork", 0), route=np.array([[0.0, 0.0], [3.0, 0.0]]))
    monkeypatch.setitem(RECIPES, "swmpo", small)
    monkeypatch.setattr("swmpo_ros.cli.common.driving.make_world", lambda *_: short)
    monkeypatch.setattr(online, "EXPLORATION_S", 30.0)

    def learn(folder, *options):
        return main(["learn", "-o", str(tmp_path / folder), *options])

    assert learn("whole", "--episodes", "2") == 0
    assert learn("parts", "--episodes", "1") == learn("parts", "--episodes", "2") == 0
    whole, parts = (load_model(tmp_path / name).ensemble.weights for name in ("whole", "parts"))
    np.testing.assert_array_equal(whole.first, parts.first)
    saved = storage.load(tmp_path / "parts" / verb.CHECKPOINT, verb.CHECKPOINT, verb.Checkpoint)
    assert [each.progress > 0.5 for each in saved.attempts] == [False, True]
    assert (tmp_path / "parts" / verb.CURVE).stat().st_size > 1000
    assert learn("parts", "--seed", "1") == 1
    assert "has seed 0, not 1" in capsys.readouterr().err


COUNT_KERNELS = """
import gc, sys
from dataclasses import replace
from numba.core.dispatcher import Dispatcher
from swmpo_ros.learning.episode import ROBOT, Task, run_episode
from swmpo_ros.learning.default_models import default_estimator
from swmpo_ros.sim.worlds import make_world

def compiled():
    kernels = [each for each in gc.get_objects() if isinstance(each, Dispatcher)]
    return {(each.py_func.__qualname__, types) for each in kernels for types in each.signatures}

first, world = [], make_world("doorways", 101)
task = Task(replace(world, route=world.route[:3]), 101)
estimator = default_estimator(sys.argv[1], "jackal", ROBOT)
assert run_episode(task, estimator, lambda _: first or first.append(compiled())).finished
print(sorted(name for name, _ in compiled() - first[0]))
"""


@pytest.mark.parametrize("controller", ["swmpo", "untrained"])
def test_no_kernel_is_first_needed_on_ice_or_in_a_doorway(controller):
    command = [sys.executable, "-c", COUNT_KERNELS, controller]
    done = subprocess.run(command, capture_output=True, check=True)
    assert done.stdout.strip() == b"[]"
