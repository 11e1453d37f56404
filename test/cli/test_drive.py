import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from swmpo_ros.cli import drive
from swmpo_ros.learning.model_folder import SHIPPED_MODEL, load_model, save_model
from swmpo_ros.robot import Robot
from swmpo_ros.sim.world import ASPHALT
from swmpo_ros.sim.worlds import make_world
from swmpo_ros.support.files import staged_together

FILES = {"trajectory.csv", "route.csv", "summary.json", "report.html"}
SQUARE = np.array([[0.0, 0.0], [3.0, 0.0], [3.0, 3.0], [0.0, 3.0], [0.0, 0.0]])
QUICK = ("--rollouts", 160, "--horizon", 15, "--max-speed", 1.2)


def small_world(name, seed, robot):
    """The real simulator on a lap of 12 m, as one of 80 m would take too long."""
    world = make_world(name, seed, robot)
    tiles = tuple(replace(tile, terrain=ASPHALT) for tile in world.tiles)
    return replace(world, route=SQUARE, tiles=tiles, obstacles=np.empty((0, 3)))


@pytest.fixture(scope="module")
def driven(swmpo):
    pytest.importorskip("gz", reason="Gazebo's Python bindings are not installed")

    def run(folder, *options, world=small_world):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("swmpo_ros.cli.common.driving.make_world", world)
            assert swmpo("drive", "-o", folder, *QUICK, *options) == 0
        return json.loads((folder / "summary.json").read_text())

    return run


@pytest.fixture(scope="module")
def two_laps(driven, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive") / "out"
    return folder, driven(folder, "--seed", 1, "--laps", 2)


def test_the_files_agree_with_each_other(two_laps, read_table):
    folder, summary = two_laps
    assert {path.name for path in folder.iterdir()} == FILES
    assert (summary["finished"], summary["collisions"]) == (True, 0)
    assert summary["controller"] == "swmpo"
    route, path = read_table(folder / "route.csv"), read_table(folder / "trajectory.csv")
    assert route.dtype.names == ("x", "y")
    np.testing.assert_array_equal(route.tolist(), SQUARE)
    assert path.dtype.names[:5] == ("time", "lap", "x", "y", "yaw")
    assert set(path["lap"]) == {1, 2}
    assert 0.8 < path["cmd_v"].max() <= 1.2
    beyond = np.abs([path["x"] - 1.5, path["y"] - 1.5]) - 1.5
    error = np.hypot(*np.maximum(beyond, 0.0)) + np.minimum(beyond.max(axis=0), 0.0)
    assert [lap["lap"] for lap in summary["laps"]] == [1, 2]
    for lap in summary["laps"]:
        own = error[path["lap"] == lap["lap"]]
        assert lap["cross_track_rms"] == pytest.approx(np.sqrt(np.mean(own**2)), abs=1e-6)
        assert lap["seconds"] == pytest.approx(0.1 * len(own))
        assert f"{lap['cross_track_rms']:.3f}" in (folder / "report.html").read_text("utf-8")


def test_a_seed_repeats_and_only_a_drives_own_files_are_replaced(
    driven, two_laps, tmp_path, capsys
):
    earlier = shutil.copytree(two_laps[0], tmp_path / "earlier")
    (earlier / "notes.txt").write_text("mine")
    for folder in (earlier, tmp_path / "new"):
        assert driven(folder, "--controller", "kinematic")["model"] is None
    assert "100%" in capsys.readouterr().err
    assert {path.name for path in earlier.iterdir()} == FILES | {"notes.txt"}
    for name in FILES:
        assert (earlier / name).read_bytes() == (tmp_path / "new" / name).read_bytes()


def test_an_unfinished_drive_is_a_result(driven, model, tmp_path):
    def blocked(*which):
        return replace(small_world(*which), obstacles=np.array([[1.5, 0.0, 0.6]]))

    options = ("--model", model, "--no-lidar", "--max-detour", 0, "--stuck-time", 1, "--laps", 2)
    summary = driven(tmp_path, *options, world=blocked)
    assert not summary["finished"]
    assert summary["collisions"] > 0
    assert [lap["finished"] for lap in summary["laps"]] == [False]


def test_a_model_gives_its_limits_and_is_named_on_another_robot(driven, tmp_path, capsys):
    shipped, names = load_model(SHIPPED_MODEL), ("max_turn_rate", "footprint_length")
    told = replace(shipped, robot=Robot(max_turn_rate=0.9), stated_limits=names)
    save_model(tmp_path / "model", told)
    own = driven(tmp_path / "own", "--model", tmp_path / "model")
    assert (own["settings"]["max_turn_rate"], own["warnings"]) == (0.9, [])
    other = driven(tmp_path / "other", "--model", tmp_path / "model", "--robot", "husky")
    assert "another robot" in other["warnings"][0]
    assert "another robot" in capsys.readouterr().err


@pytest.mark.parametrize("replacing", [False, True])
def test_a_failed_write_leaves_things_as_they_were(two_laps, tmp_path, replacing):
    folder = tmp_path / "out"
    if replacing:
        shutil.copytree(two_laps[0], folder)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def fill_the_disk():
        with staged_together(folder, drive.FILES) as drafts:
            drafts["summary.json"].write_text("{}")
            raise OSError("no space left")

    with pytest.raises(OSError, match="no space"):
        fill_the_disk()
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("name", sorted(FILES))
def test_anothers_file_is_never_replaced(refused, tmp_path, name):
    (tmp_path / name).write_text('{"finished": true}')
    assert f"holds {name}" in refused("drive", "-o", tmp_path)
    assert "not a folder" in refused("drive", "-o", tmp_path / name)
    assert "not a folder" in refused("drive", "-o", tmp_path / name / "below")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--laps", 0), "laps must be within"),
        (("--laps", 101), "laps must be within"),
        (("--world", "inspection", "--laps", 2), "is open"),
        (("--max-speed", "nan"), "max_speed must be within"),
    ],
)
def test_a_task_that_cannot_be_driven_is_refused(refused, tmp_path, options, cause):
    assert cause in refused("drive", "-o", tmp_path / "out", *options)


def test_a_model_must_suit_the_controller(refused, model, labelling_model, tmp_path):
    words = ("drive", "-o", tmp_path / "out", "--model")
    assert "cannot drive" in refused(*words, labelling_model)
    assert "no model" in refused(*words, model, "--controller", "kinematic")
    for controller in ("paper", "unaware"):
        assert "--controller swmpo" in refused(*words, model, "--controller", controller)
