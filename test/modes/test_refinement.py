import numpy as np
import torch

from swmpo_ros.modes.fit.networks import NetworkTrainer
from swmpo_ros.modes.gym.refinement import refined
from swmpo_ros.modes.world_model import Trajectory, transitions


def test_half_trained_primitives_become_accurate_and_keep_their_modes():
    random, truth = np.random.default_rng(0), np.arange(600) // 50 % 2
    actions = random.uniform(-1.0, 1.0, 600)
    changes = np.sin(np.where(truth, -4.0, 2.0) * actions)
    view, starts = transitions([Trajectory(np.append(0.0, np.cumsum(changes)), actions)])
    torch.manual_seed(0)
    rough = NetworkTrainer(view, 2).train(np.eye(2)[truth], np.full(30, 0.005))

    def error(primitives):
        return np.abs(primitives.predict(view.inputs)[np.arange(600), truth, 0] - changes).mean()

    assert error(refined(rough, view, starts)) < min(0.1, error(rough) / 2.0)
