"""The learner, on a simulated robot that shares no code with its model."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from swmpo_ros.dynamics.prediction import predict
from swmpo_ros.learning.model_folder import load_model, save_model
from swmpo_ros.learning.untrained.first_model import first_model
from swmpo_ros.learning.untrained.learner import Learner
from swmpo_ros.logs.planar import observed_motion
from swmpo_ros.robot import Robot

# Its limits are below the true ones, and its outline is too large.
ROBOT = Robot(footprint_length=0.7, footprint_width=0.5)


def learned_from(steps, learner=None):
    learner = learner or Learner(ROBOT)
    for row in range(len(steps)):
        learner.update(steps[row : row + 1])
        learner.study()
    return learner


def miss(model, steps):
    said = predict(model, steps, 20, every=5)
    errors = said.motion[:, -1, :2] - observed_motion(steps, said.rows, 20)[:, -1, :2]
    return np.linalg.norm(errors, axis=1).mean()


def test_a_minute_of_driving_gives_a_model_that_is_saved_like_any_other(slipping, tmp_path):
    learner, unseen = learned_from(slipping(600, 6.0)[0]), slipping(200, 6.0, seed=1)[0]
    save_model(tmp_path, learner.model)
    assert miss(load_model(tmp_path), unseen) == pytest.approx(miss(learner.model, unseen))
    assert miss(learner.model, unseen) < min(0.06, miss(first_model(ROBOT), unseen) / 2)
    assert learner.seconds_learned == pytest.approx(55, abs=6)
    assert learner.model.ensemble.command_reach[0] > 1.6


def test_ice_is_remembered_long_after_and_memory_does_not_grow(slipping):
    grips = np.repeat([6.0, 1.2, 6.0], [300, 400, 1500])[:, None]
    steps, icy = slipping(len(grips), grips)[0], slipping(300, 1.2, seed=1)[0]
    learner = learned_from(steps[:1000])
    soon_after, size = miss(learner.model, icy), len(pickle.dumps(learner._fit))
    learned_from(steps[1000:], learner)
    assert miss(learner.model, icy) < 1.2 * soon_after < miss(first_model(ROBOT), icy)
    assert len(pickle.dumps(learner._fit)) < 2 * size


def test_a_base_that_ignores_its_commands_teaches_nothing(slipping):
    steps = slipping(300, 6.0)[0]
    learner = learned_from(replace(steps, pose=0 * steps.pose, twist=0 * steps.twist))
    assert not learner.seconds_learned
    assert learner.model.ensemble.slip.drive == first_model(ROBOT).ensemble.slip.drive


def test_wild_odometry_leaves_a_sound_model(slipping, tmp_path):
    steps, random = slipping(400, 6.0)[0], np.random.default_rng(0)
    for values in (steps.pose, steps.twist):
        values[random.random(len(steps)) < 0.03] += 3.0
        values[random.random(len(steps)) < 0.03] = np.nan
    save_model(tmp_path, learned_from(steps).model)
    assert miss(load_model(tmp_path), slipping(200, 6.0, seed=1)[0]) < 0.2
