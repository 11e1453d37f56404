import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from swmpo_ros.cli.main import main
from swmpo_ros.dynamics.inputs import PAST_STEPS
from swmpo_ros.dynamics.rollout import roll_ensemble
from swmpo_ros.dynamics.states import Start, X, Y
from swmpo_ros.learning.model_folder import SHIPPED_MODEL, load_model, save_model
from swmpo_ros.perception.poses import Pose
from swmpo_ros.rehearsal.route_file import read_route
from swmpo_ros.rehearsal.stand_in import StandIn
from swmpo_ros.rehearsal.walls import OPEN_GROUND, Walls, read_walls

MODEL = load_model(SHIPPED_MODEL)
GRIPS = [kind.grip for kind in MODEL.ensemble.slip.kinds]
ICE, FIRM = int(np.argmin(GRIPS)), int(np.argmax(GRIPS))
WITHOUT_ROS = """
import sys
sys.modules.update(dict.fromkeys(["rclpy", "gz", "torch"]))
from swmpo_ros.cli.main import main
sys.exit(main())
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "route.csv").write_text("x,y\n0,0\n3,0\n")
    # A corridor 1 m wide from x = 1 to 2, on a map whose corner is at (-1, -10).
    picture = np.full((440, 120), 254, np.uint8)
    picture[:230, 40:60] = picture[250:, 40:60] = 0
    Image.fromarray(picture).save(tmp_path / "map.pgm")
    text = "image: map.pgm\nresolution: 0.05\norigin: [-1, -10, 0]\noccupied_thresh: 0.65\n"
    (tmp_path / "map.yaml").write_text(text)
    return tmp_path


def rehearsed(folder, *words):
    assert main(["rehearse", str(SHIPPED_MODEL), "--route", "route.csv", "-o", "out", *words]) == 0
    return json.loads((folder / "out" / "summary.json").read_text())


@pytest.mark.parametrize("mode", [ICE, FIRM])
def test_the_stand_in_moves_as_one_long_rollout_does(mode):
    commands = np.repeat([[1.5, 0.0], [1.5, 1.5], [0.0, 0.0]], 12, axis=0).astype(np.float32)
    robot = StandIn(MODEL, mode, np.zeros(3), MODEL.robot.outline, OPEN_GROUND, 0)
    path = [robot.step(v, w, MODEL.step).true_pose[:2] for v, w in commands]
    drive, belief = np.zeros((PAST_STEPS, 4), np.float32), np.eye(len(GRIPS))[mode]
    start = Start(np.zeros(3), np.zeros(3), np.zeros(2), drive, belief, np.zeros(1))
    states = roll_ensemble(MODEL.ensemble, start, commands[:, :, None].copy(), MODEL.step).states
    np.testing.assert_allclose(path, states[1:, [X, Y]].mean(axis=2), atol=0.02)


def test_each_mode_is_driven_with_the_users_parameters_and_no_ros(folder):
    names = ["<b>$x^$" if mode == ICE else "" for mode in range(len(GRIPS))]
    robot = replace(MODEL.robot, max_speed=1.0, max_turn_rate=3.0)
    told = {"robot": robot, "stated_limits": ("max_speed", "max_turn_rate")}
    save_model(folder / "named", replace(MODEL, mode_names=tuple(names), **told))
    text = "/r1/**: {ros__parameters: {max_speed: 2, rollouts: 200, max_sped: 1, horizon: 5}}"
    (folder / "robot.yaml").write_text(text)
    (folder / "route.csv").write_text("Yard\nX (cm);Y (cm)\n100000;0\n100500;0\n\n100500;200\n")
    words = "rehearse named --route route.csv --params robot.yaml --horizon 25 -o out"
    done = subprocess.run([sys.executable, "-c", WITHOUT_ROS, *words.split()], check=False)
    assert done.returncode == 0
    summary = json.loads((folder / "out" / "summary.json").read_text())
    assert [summary["settings"][n] for n in ("max_turn_rate", "max_speed", "horizon")] == [3, 2, 25]
    assert "max_sped" in summary["warnings"][0]
    modes = summary["modes"]
    assert [each["finished"] for each in modes] == [True] * len(GRIPS)
    assert min(each["identified"] for each in modes) > 0.7
    path = np.genfromtxt(folder / "out" / "trajectory.csv", delimiter=",", names=True)
    firm, path = path[path["mode"] == FIRM], path[path["mode"] == ICE]
    assert np.abs(path["vy"]).max() > 3 * np.abs(firm["vy"]).max()
    assert math.dist((path["x"][-1], path["y"][-1]), (1005, 2)) < 0.21
    to_legs = [
        np.hypot(path["x"] - np.clip(path["x"], 1000, 1005), path["y"]),
        np.hypot(path["x"] - 1005, path["y"] - np.clip(path["y"], 0, 2)),
    ]
    assert modes[ICE]["cross_track_max"] == pytest.approx(np.min(to_legs, axis=0).max(), abs=1e-4)
    page = (folder / "out" / "report.html").read_text()
    assert "&lt;b&gt;$x^$" in page
    assert "<b>" not in page


def test_the_outline_decides_whether_a_corridor_is_passed(folder):
    common = ("--map", "map.yaml", "--mode", str(FIRM), "--rollouts", "200")
    (narrow,) = rehearsed(folder, *common)["modes"]
    assert narrow["finished"]
    assert narrow["clearance"] == pytest.approx((1.0 - 0.43) / 2, abs=0.05)
    (wide,) = rehearsed(folder, *common, "--footprint-width=1.1", "--backing-attempts=0")["modes"]
    assert (wide["finished"], wide["collided"]) == (False, False)
    assert wide["along"] < 1.0
    assert "obstacle" in wide["reason"]
    (inside,) = rehearsed(folder, *common, "--footprint-length=3", "--footprint-width=2")["modes"]
    assert inside["collided"]


def test_headings_make_the_robot_reverse(folder):
    (folder / "route.csv").write_text("x,y,yaw [deg]\n0,0,180\n1,0,180\n2,0,180\n")
    assert read_route(folder / "route.csv").start.tolist() == [0.0, 0.0, math.pi]
    assert rehearsed(folder, "--mode", str(FIRM), "--rollouts", "200")["finished"]
    path = np.genfromtxt(folder / "out" / "trajectory.csv", delimiter=",", names=True)
    assert np.median(path["vx"]) < -0.2


@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(0.5, 3.5))
def test_a_scan_meets_a_wall_where_geometry_says(map_yaw, yaw, gap):
    occupied = np.zeros((100, 400), bool)
    occupied[80] = True
    origin = Pose(3 - 2j, map_yaw)
    pose = Pose(origin.outward(complex(4.0 - gap, 10.0)), map_yaw + yaw)
    scan = Walls(occupied, origin, 0.05).scan(pose)
    facing = np.cos(yaw + scan.angle_min + scan.angle_increment * np.arange(360))
    np.testing.assert_allclose(scan.ranges[facing > 0.5], gap / facing[facing > 0.5], atol=0.01)
    assert np.isinf(scan.ranges[facing < 0.0]).all()


def test_a_maps_first_row_is_its_north(folder):
    scan = read_walls(folder / "map.yaml").scan(Pose(1.5 + 0.2j, 0.0))
    np.testing.assert_allclose(scan.ranges[[270, 90]], [0.3, 0.7], atol=0.01)


@pytest.mark.parametrize(
    ("file", "text", "words", "said"),
    [
        ("route.csv", "lat,lon\n46.1,7.1\n46.2,7.1\n", "", "needs one column x"),
        ("route.csv", "x,y\n7.1001,46\n7.1002,46\n", "", "in metres, not degrees"),
        ("route.csv", "x,y\n0,0\n1e6,0\n", "", "must be 0.5 to 20,000 m"),
        ("route.csv", "x,y\n0,0\n1,\n", "", "point 2 needs both"),
        ("route.csv", "x,y\n1,1\n", "", "needs 2 to"),
        ("route.csv", "x,y,yaw\n0,0,90\n0,1,90\n", "", "not in radians"),
        ("route.csv", "x,y\n50,0\n51,0\n", "--map map.yaml", "lies outside"),
        ("map.pgm", "P5 nothing", "--map map.yaml", "image cannot be read"),
        ("map.yaml", "- a", "--map map.yaml", "not a map's YAML"),
        ("p", "/**: {ros__parameters: {max_speed: fast}}", "--params p", "must be of type float"),
        ("p", "swmpo_control: {ros__parameters: {max_speed: 1}}", "--params p", "different values"),
        ("p", "", "--stop-distance 0.3", "at least twice"),
        ("p", "", "--mode mud", "no mode 'mud'; it has 0 (mode 0)"),
        ("report.html", "mine", "-o .", "not from swmpo rehearse"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(folder, capsys, file, text, words, said):
    (folder / file).write_text(text)
    before = sorted(folder.iterdir())
    common = ["rehearse", str(SHIPPED_MODEL), "--route", "route.csv", "-o", "out"]
    assert main([*common, *words.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line
    assert sorted(folder.iterdir()) == before
