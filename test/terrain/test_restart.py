"""In Gazebo: what a kept map does to a robot that starts afresh, and has ice across its way."""

import numpy as np
import pytest

from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.learning.episode import Task, run_episode
from swmpo_ros.learning.grounds import grounds_of
from swmpo_ros.learning.model_folder import SHIPPED_MODEL, load_model
from swmpo_ros.logs.aligner import Aligner
from swmpo_ros.sim.world import ASPHALT, ICE, Tile, World
from swmpo_ros.terrain.site import Site
from swmpo_ros.terrain.store import ODOMETRY, MapFile, take_changes

pytest.importorskip("gz", reason="Gazebo's Python bindings are not installed")

EDGE_X, SEED, EXPLORING_S = 5.0, 100, 60.0


def world_of(band):
    tiles = (Tile(ASPHALT, 1.5, 0, 7, 5), Tile(band, 6.5, 0, 3, 5), Tile(ASPHALT, 12, 0, 8, 5))
    return World(
        "band", np.array([[0.0, 0], [12, 0]]), tiles, np.empty((0, 3)), (-2, -2.5, 16, 2.5)
    )


def started(file):
    model = load_model(SHIPPED_MODEL)
    site, estimator = Site(file.load(ODOMETRY, 3600.0), grounds_of(model)), Estimator(model)
    estimator.identifier.attach(site)
    return estimator, site


def explore_and_keep(file, band, seed=SEED):
    from swmpo_ros.sim.exploration import explore

    (estimator, site), aligner = started(file), Aligner()
    for frame in explore(world_of(band), EXPLORING_S, seed):
        estimator.update(aligner.push(frame.samples))
    assert site.terrain.tiles
    file.save(take_changes(ODOMETRY, site.terrain))


def speeds_on_ice(file, seed=SEED):
    episode = run_episode(Task(world_of(ICE), seed), started(file)[0])
    assert (episode.finished, episode.collisions) == (True, 0)
    beyond = episode.trajectory["x"] - EDGE_X
    return episode.trajectory["vx"][(beyond > 0.0) & (beyond < 3.0)]


@pytest.fixture(scope="module")
def unwarned(tmp_path_factory):
    return speeds_on_ice(MapFile(tmp_path_factory.mktemp("empty") / "map"))


def test_after_a_restart_it_brakes_for_the_ice_that_it_met(unwarned, tmp_path):
    explore_and_keep(MapFile(tmp_path / "map"), ICE)
    warned = speeds_on_ice(MapFile(tmp_path / "map"))
    assert max(warned[0], warned.mean()) < 1.4
    assert min(unwarned[0], unwarned.mean()) > 1.8


def test_a_map_that_has_asphalt_where_there_is_ice_changes_nothing(unwarned, tmp_path):
    explore_and_keep(MapFile(tmp_path / "map"), ASPHALT)
    np.testing.assert_array_equal(speeds_on_ice(MapFile(tmp_path / "map")), unwarned)
