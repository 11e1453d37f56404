from dataclasses import replace

import numpy as np
import pytest

from swmpo_ros.errors import InputError
from swmpo_ros.modes.gym.redundancy import find_redundancy
from swmpo_ros.modes.world_model import Trajectory, WorldModel, learn_primitives, synthesise_machine
from swmpo_ros.support import storage

STARTS = np.arange(2400) % 300 == 0
ROUGH = np.arange(2400) % 130 > 90


def walk(roughness, seed=0):
    """Three joints, then four rays that bob with the gait and disagree on rough ground."""
    random, gait = np.random.default_rng(seed), np.arange(2400)[:, None] / 4.0
    joints = np.sin(gait + np.arange(3)) + random.normal(0.0, 0.3, (2400, 3))
    rays = (2.0 + np.sin(gait / 7.0)) * [1.0, 1.1, 1.3, 1.6]
    spread = 0.003 + roughness * ROUGH[:, None]
    return np.hstack([joints, rays + spread * random.normal(size=(2400, 4))])


@pytest.mark.parametrize("units", [1.0, 10.0 ** np.arange(-3, 4)])
def test_rays_that_disagree_give_the_ground_whatever_the_units(units):
    seen = walk(0.3) * units
    found = find_redundancy(seen, STARTS, 2)
    assert list(found.columns) == [3, 4, 5, 6]
    assert abs(np.corrcoef(found.label(seen, STARTS), ROUGH)[0, 1]) > 0.95


@pytest.mark.parametrize(
    "seen",
    [walk(0.0), np.random.default_rng(0).normal(size=(2400, 6)), np.ones((2400, 5)), walk(1)[:1]],
    ids=["always agree", "never agree", "constant", "one row"],
)
def test_columns_that_agree_no_better_at_some_times_give_no_modes(seen):
    assert find_redundancy(seen, STARTS[: len(seen)], 2) is None


def test_the_walker_finds_grass_and_pits_causally_and_is_stored(tmp_path):
    pytest.importorskip("Box2D")
    from swmpo_ros.sim.tasks import gather

    offline = [gather("bipedal", terrain, 1)[0][0] for terrain in range(1, 9)]
    (*active, test), (*_, truth) = gather("bipedal", 1012, 3)
    model = synthesise_machine(learn_primitives(offline, 4), active)
    assert list(model.repertoire.redundancy.columns) == [14, 15, 16, 17]
    labels = model.label(test)
    grass, pit = (np.bincount(labels[truth == mode]) for mode in (0, 3))
    assert grass.argmax() != pit.argmax()
    assert min(grass.max() / grass.sum(), pit.max() / pit.sum()) > 0.5
    start = Trajectory(test.observations[:151], test.actions[:150])
    np.testing.assert_array_equal(model.label(start), labels[:150])

    storage.save(tmp_path, "world", model)
    np.testing.assert_array_equal(storage.load(tmp_path, "world", WorldModel).label(test), labels)
    beyond = replace(model.repertoire.redundancy, columns=np.arange(21, 25))
    damaged = replace(model, repertoire=replace(model.repertoire, redundancy=beyond))
    with pytest.raises(InputError, match="not observed"):
        storage.save(tmp_path, "world", damaged)


def test_hidden_modes_under_noise_are_not_given_up_for_what_is_seen():
    tasks = pytest.importorskip("swmpo_ros.sim.tasks")
    gathered = [tasks.gather("noisy_point_mass", terrain, 1) for terrain in range(12)]
    offline, truth = [each[0][0] for each in gathered], np.ravel([each[1] for each in gathered])
    assert abs(np.corrcoef(learn_primitives(offline, 2).label(offline), truth)[0, 1]) > 0.7
