"""`format_1_gym/` holds a state machine and a policy run of release 0.1.0, and what they gave.

Never regenerate it: migrate instead.
"""

import json
from functools import partial
from pathlib import Path
from shutil import copytree

import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

from swmpo_ros.learning.policy import PolicyOptimiser
from swmpo_ros.learning.policy_agent import small_sac
from swmpo_ros.learning.policy_world import Objective
from swmpo_ros.modes.world_model import WorldModel
from swmpo_ros.sim.tasks import gather, point_mass
from swmpo_ros.support import storage

STORED = Path(__file__).parent / "format_1_gym"
OUTPUTS = json.loads((STORED / "outputs.json").read_text())


def test_a_state_machine_labels_as_it_did():
    model = storage.load(STORED / "world", "world", WorldModel)
    test = gather("lidar_racing", 0, 3)[0][-1]
    assert "".join(map(str, model.label(test))) == OUTPUTS["labels"]
    assert "".join(map(str, model.foresee(test))) == OUTPUTS["foreseen"]


def test_a_policy_run_acts_as_it_did_and_learns_on(tmp_path):
    task = point_mass.PointMass(0), Objective(point_mass.reward)
    algorithm = partial(small_sac, policy_kwargs={"net_arch": [8]})
    folder = copytree(STORED / "policy_run", tmp_path / "run")
    optimiser = PolicyOptimiser.resume(*task, folder, algorithm=algorithm)
    np.testing.assert_allclose(optimiser.act([1.0, 0.0, 0.5, 0.0]), OUTPUTS["action"], atol=1e-5)
    optimiser.learn(110, progress=False)
    assert PolicyOptimiser.resume(*task, folder, algorithm=algorithm).real_steps == 110
