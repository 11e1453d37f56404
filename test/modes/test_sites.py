"""An identifier with a terrain map, on the toy robot."""

from dataclasses import replace

import numpy as np
import pytest

from swmpo_ros.modes.identifier import Identifier
from swmpo_ros.perception.poses import Pose
from swmpo_ros.slip.parameters import Ground
from swmpo_ros.terrain.site import Site
from swmpo_ros.terrain.tiles import TerrainMap

LAP = 377
# Minus the speed from which a grip of 1 m/s^2 stops the robot in 1 m.
WARNED = -1.4
# The middle of each sector. The last is slippery.
MIDDLES = 6.0 * np.exp(1j * np.pi * np.array([1, 3, 5]) / 3)


@pytest.fixture
def started(trained):
    identification, _, names = trained
    grounds = [Ground(grip) for grip in np.array([8.0, 4.0, 1.0])[np.argsort(names)]]

    def start(terrain, clock=lambda: 0.0):
        identifier = Identifier(replace(identification, machine=None))
        identifier.attach(site := Site(terrain, grounds, clock))
        return identifier, site

    return start


def trust_at(identifier, places):
    ahead = identifier.foresight()
    i, j = ((places[:, None].view(float) - ahead.origin) // ahead.cell).astype(int).T
    return ahead.trust[i, j].astype(float).round(1).tolist()


def test_a_kept_map_warns_where_the_localisation_puts_its_ice_and_vouches_for_nothing(toy, started):
    terrain = TerrainMap()
    identifier, _ = started(terrain)
    identifier.update(toy.drive(LAP + 40, 5)[0])
    assert trust_at(identifier, MIDDLES) == [1, 1, 1]

    (identifier, site), steps = started(terrain), toy.drive(5, 6)[0]
    for row, turns in enumerate([0, 1, 2]):
        site.locate(Pose(0j, turns * 2 * np.pi / 3), 6 + 0j)
        identifier.update(steps[row : row + 1])
        assert trust_at(identifier, MIDDLES) == np.roll([0, 0, WARNED], -turns).tolist()
        ahead = identifier.foresight()
        assert ahead.trust.max() == 0
        assert (ahead.successor == np.arange(3)).all()


def test_ground_just_driven_follows_a_small_correction_and_is_doubted_after_a_jump(toy, started):
    (identifier, site), steps = started(TerrainMap()), toy.drive(LAP + 40, 5)[0]
    identifier.update(steps[:-2])
    site.locate(Pose(1.9j, 0.0), 6 + 0j)
    identifier.update(steps[-2:-1])
    assert trust_at(identifier, np.array([4.1j, 6j])) == [1, 0]
    site.locate(Pose(-5j, 0.0), 6 + 0j)
    identifier.update(steps[-1:])
    assert trust_at(identifier, MIDDLES + 5j) == [0, 0, WARNED]


def test_all_foresight_fades(toy, started):
    times, steps = [0.0], toy.drive(LAP + 40, 5)[0]
    identifier, _ = started(TerrainMap(half_life=1.0), lambda: times[-1])
    identifier.update(steps[:-1])
    assert trust_at(identifier, MIDDLES[1:]) == [1, 1]
    times.append(6.0)
    identifier.update(steps[-1:])
    assert trust_at(identifier, MIDDLES[1:]) == [0, 0]


def test_a_window_that_is_kept_up_to_date_equals_a_new_one(toy, started):
    steps, anchor = toy.drive(LAP + 80, 7)[0], Pose(40 - 3j, 0.8)
    (kept, first), (fresh, second) = started(TerrainMap()), started(TerrainMap())
    first.locate(anchor, 0j)
    second.locate(anchor, 0j)
    for row in range(len(steps)):
        kept.update(steps[row : row + 1])
        fresh.update(steps[row : row + 1])
        ahead = kept.foresight()
        if row % 23 == 0:
            # Warnings are read once a second, and the fringe of the last metre may lag.
            unwarned = (ahead.trust >= 0) & (fresh.foresight().trust >= 0)
            np.testing.assert_array_equal(ahead.trust[unwarned], fresh.foresight().trust[unwarned])
    assert (ahead.trust > 0.9).sum() > 1000
