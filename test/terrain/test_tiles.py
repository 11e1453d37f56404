"""Painting, fading, bounds, other models and the file."""

import math
import os
import signal
import sqlite3
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swmpo_ros.errors import InputError
from swmpo_ros.perception.poses import Pose
from swmpo_ros.slip.parameters import Ground
from swmpo_ros.terrain import tiles
from swmpo_ros.terrain.cells import CELL_M
from swmpo_ros.terrain.layers import grip_layer, modes_layer, speed_mask
from swmpo_ros.terrain.site import Site
from swmpo_ros.terrain.store import MapFile, take_changes
from swmpo_ros.terrain.strokes import Strokes
from swmpo_ros.terrain.tiles import Extent, TerrainMap

ASPHALT, MUD, ICE = range(3)
GROUNDS = (Ground(10.0), Ground(6.0, softness=1.5), Ground(0.7, softness=0.02))
HALF_LIFE_S = 100.0


def new_site(grounds=GROUNDS):
    site = Site(TerrainMap(HALF_LIFE_S), grounds, lambda: site.now)
    site.now = 0.0
    return site


def drive(site, start, end, mode, exerted=True):
    path = np.linspace(start, end, round(abs(end - start) / 0.1) + 1, dtype=complex)
    posterior = np.tile(np.eye(len(site.codes))[mode], (len(path) - 1, 1))
    site.paint(Strokes(path[:, None].view(float), posterior, (posterior == 0) & exerted))


def at(site, place, layer=modes_layer):
    extent = Extent.around(place.real, place.imag, 5.0)
    i, j = ((place.real, place.imag) - extent.origin) // CELL_M
    return layer(site, extent)[int(i), int(j)]


@given(st.complex_numbers(max_magnitude=6e6), st.floats(-math.pi, math.pi))
def test_a_pass_is_known_beside_its_line_wherever_the_odometry_lies_in_the_map(place, yaw):
    site, anchor = new_site(), Pose(place, yaw)
    site.locate(anchor, 0j)
    drive(site, 0, 10, ASPHALT)
    drive(site, 10, 20, ICE)
    seen = [at(site, anchor.outward(each)) for each in (9.2, 5 + 0.9j, 10.8, 15 - 0.9j, 15 + 2j)]
    assert seen == [ASPHALT, ASPHALT, ICE, ICE, -1]


def test_nothing_is_painted_without_a_place():
    site = new_site()
    path = np.array([[0, 0], [np.nan, 0], [1, 0], [1, 0], [50, 0], [1e300, 0], [1e300, 1]])
    site.paint(Strokes(path, np.eye(3)[[0] * 6], np.zeros((6, 3), bool)))
    site.locate(None, 0j)
    drive(site, 0, 5, ICE)
    assert not site.terrain.tiles


def test_ice_is_taken_at_once_but_given_up_only_on_evidence_or_with_age():
    site = new_site()
    for _ in range(5):
        drive(site, 0, 10, ASPHALT)
    drive(site, 0, 10, ICE, exerted=False)
    for _ in range(5):
        drive(site, 0, 10, ASPHALT, exerted=False)
        drive(site, 1.3j, 10 + 1.3j, ASPHALT)
    assert at(site, 5 + 0j) == ICE
    drive(site, 0, 4, ASPHALT)
    assert (at(site, 2 + 0j), at(site, 7 + 0j)) == (ASPHALT, ICE)
    site.now = 2 * HALF_LIFE_S
    drive(site, 0, 10, ASPHALT, exerted=False)
    assert at(site, 7 + 0j) == ASPHALT


def test_stale_ground_fades_although_its_tile_is_driven_and_whatever_the_clock_did():
    site = new_site()
    drive(site, 1 + 2.2j, 9 + 2.2j, ICE)
    site.now = -1e9
    drive(site, 1 + 9j, 9 + 9j, MUD)
    for site.now in np.linspace(0, 2.5 * HALF_LIFE_S, 60):
        drive(site, 4 + 9j, 6 + 9j, MUD)
    assert (at(site, 5 + 2.2j), at(site, 5 + 3.2j)) == (ICE, -1)
    site.now = 3.2 * HALF_LIFE_S
    assert (at(site, 5 + 2.2j), at(site, 5 + 9j)) == (-1, MUD)


def test_a_full_map_drops_what_was_driven_longest_ago_from_its_file_too(monkeypatch, tmp_path):
    monkeypatch.setattr(tiles, "MOST_TILES", 3)
    site, file = new_site(), MapFile(tmp_path / "map")
    for x in (5, 21, 37, 5, 53):
        drive(site, x + 8j, x + 4 + 8j, ICE)
        file.save(take_changes("map", site.terrain))
    assert list(site.terrain.tiles) == [(2, 0), (0, 0), (3, 0)]
    assert list(file.load("map", HALF_LIFE_S).tiles) == list(site.terrain.tiles)


def test_another_model_finds_its_own_modes_and_the_same_grip():
    site = new_site()
    for mode in range(3):
        drive(site, 5j * mode, 5j * mode + 4, mode)
    places = [2 + 5j * mode for mode in range(3)]
    costs = [at(site, place, grip_layer) for place in places]
    assert costs == [0, 3, pytest.approx(100 / (2 * 0.7) - 5, abs=1.5)]
    site.use([Ground(1.1), Ground(7.0, softness=1.0), Ground(3.0), Ground(8.0)])
    assert [at(site, place) for place in places] == [3, 1, 0]
    site.use([Ground(9.0)])
    assert [at(site, place, grip_layer) for place in places] == costs


def test_modes_of_one_grip_stay_apart():
    site = new_site([Ground(5.0), Ground(5.1)])
    drive(site, 0, 4, 1)
    drive(site, 4, 8, 0)
    assert (at(site, 2 + 0j), at(site, 6 + 0j)) == (1, 0)


def test_the_speed_mask_lets_a_robot_brake_to_the_speed_for_ice_before_it():
    site = new_site()
    drive(site, 0, 10, ASPHALT)
    drive(site, 10, 20, ICE)
    ahead = np.arange(0.25, 10, CELL_M)
    limits = np.array([at(site, 10 - each + 0j, speed_mask) for each in ahead]) * 0.02
    on_ice = at(site, 15 + 0j, speed_mask) * 0.02
    assert on_ice == pytest.approx(math.sqrt(2 * 0.7 * 0.5), abs=0.03)
    assert (limits[:2] == on_ice).all()
    assert not limits[ahead > 3.5].any()
    assert (np.where(limits, limits, 2.0) ** 2 <= on_ice**2 + 2 * 1.0 * ahead).all()
    assert speed_mask(site, site.terrain.extent()).min() == 0


def saved(file, mode=ICE, frame="map"):
    site = new_site()
    drive(site, -20, 20, mode)
    file.save(take_changes(frame, site.terrain))
    return site


def test_each_frame_comes_back_as_it_was_saved(tmp_path):
    file = MapFile(tmp_path / "new" / "map")
    assert not file.load("map", HALF_LIFE_S).tiles
    sites = {"map": saved(file), "": saved(file, MUD, "")}
    for frame, site in sites.items():
        again = new_site()
        again.move_to(file.load(frame, HALF_LIFE_S))
        extent = site.terrain.extent()
        np.testing.assert_array_equal(modes_layer(again, extent), modes_layer(site, extent))


KILLED = """
import os, pathlib, signal, sys, numpy as np
from swmpo_ros.terrain.store import MapFile, MapTile, TILE_SHAPE
def changes():
    for x in range(1500):  # More than SQLite holds back from the file.
        yield "map", (x, 0), MapTile(np.random.randint(256, size=TILE_SHAPE, dtype=np.uint8), 0.0)
    os.kill(os.getpid(), signal.SIGKILL)
MapFile(pathlib.Path(sys.argv[1])).save(changes())
"""


def test_a_save_that_is_killed_leaves_the_map_before_it(tmp_path):
    file = MapFile(tmp_path / "map")
    before = saved(file).terrain.tiles
    killed = subprocess.run([sys.executable, "-c", KILLED, file.path], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert file.path.stat().st_size > 2**20
    after = file.load("map", HALF_LIFE_S).tiles
    assert after.keys() == before.keys()
    assert all((after[key].cells == before[key].cells).all() for key in before)


def test_a_simulation_leaves_a_real_map_as_it_is(tmp_path):
    saved(MapFile(tmp_path / "real"))
    before = (tmp_path / "real").read_bytes()
    with pytest.raises(InputError, match="not made in simulation"):
        saved(MapFile(tmp_path / "real", simulated=True), ASPHALT)
    assert (tmp_path / "real").read_bytes() == before
    for _ in range(2):
        saved(MapFile(tmp_path / "simulated", simulated=True))


@pytest.mark.parametrize(
    "damage", ["PRAGMA user_version = 2", "UPDATE tiles SET cells = x'00'", "DROP TABLE tiles", ""]
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, damage):
    file = MapFile(tmp_path / "map")
    saved(file)
    if damage:
        database = sqlite3.connect(file.path)
        database.executescript(damage)
        database.close()
    else:
        os.truncate(file.path, 5000)
    with pytest.raises(InputError, match="cannot be read"):
        file.load("map", HALF_LIFE_S)
