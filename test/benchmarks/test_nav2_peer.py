import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("gz", reason="Gazebo's Python bindings are not installed")

from benchmarks.drive.entrants import CONDITIONS, NAV2, entrant
from benchmarks.drive.jobs import Score, task_of
from benchmarks.drive.nav2 import runs, tuning
from benchmarks.drive.nav2.process import installed_version
from benchmarks.drive.nav2_settings import Nav2Settings, parameters
from swmpo_ros.perception.poses import Pose

needs_nav2 = pytest.mark.skipif(not installed_version(), reason="Nav2's MPPI is not installed")
DRIVE = entrant(NAV2, CONDITIONS["patchwork"])


@pytest.mark.parametrize("condition", CONDITIONS)
def test_nav2_keeps_to_the_limits_that_our_controller_has(condition):
    drive = entrant(NAV2, replace(CONDITIONS[condition], speed=0.8))
    robot = task_of(drive).robot
    mppi = parameters(drive.nav2, robot, 5.0)["/**/controller_server"]["ros__parameters"][
        "FollowPath"
    ]
    assert (mppi["vx_max"], mppi["vx_min"]) == (0.8, -0.5)
    assert mppi["wz_max"] == {"husky": 1.0}.get(drive.robot, 4.0)


def test_the_benchmark_says_so_when_there_is_no_nav2(tmp_path):
    command = [sys.executable, "-m", "benchmarks", "drive", "--controllers", "nav2", "-o", tmp_path]
    variables = os.environ | {"AMENT_PREFIX_PATH": str(tmp_path)}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "nav2_mppi_controller were not found" in done.stderr


def test_a_drive_is_recalled_whatever_our_own_settings_and_on_request_whatever_the_code(
    tmp_path, monkeypatch
):
    driven = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(runs, "nav2_episode", lambda _, drive: driven.append(drive))
    monkeypatch.setattr(runs, "scored", lambda *_: Score(True, len(driven), [], [], []))
    assert runs.nav2_score_of(DRIVE).collisions == 1
    assert runs.nav2_score_of(DRIVE.changed(route_weight=1.0)).collisions == 1
    assert runs.nav2_score_of(replace(DRIVE, nav2=replace(DRIVE.nav2, gamma=0.09))).collisions == 2
    monkeypatch.setattr(runs, "_code_digest", lambda: "changed")
    assert runs.nav2_score_of(DRIVE, any_code=True).collisions == 1
    assert runs.nav2_score_of(DRIVE).collisions == 3


def test_tuning_finds_the_least_of_a_noisy_bowl(monkeypatch):
    random = np.random.default_rng(0)

    def bowl(drive):
        off = np.log([drive.nav2.gamma / 0.002, drive.nav2.wz_std / 0.8])
        return Score(True, 0, [np.exp(off @ off + random.normal(0.0, 0.1))], [60.0], [])

    monkeypatch.setattr(tuning, "trial", bowl)
    found, trials = tuning.tune(replace(DRIVE, nav2=Nav2Settings()), 100, 120)
    assert trials == 300
    assert (found.gamma, found.wz_std) == pytest.approx((0.002, 0.8), rel=0.3)


def test_tuning_keeps_settings_that_it_could_not_better(monkeypatch):
    def luck(drive):
        error = 0.1 if drive.nav2 == DRIVE.nav2 else 1.0 + drive.nav2.gamma
        return Score(True, 0, [error], [60.0 + drive.nav2.time_steps], [])

    monkeypatch.setattr(tuning, "trial", luck)
    assert tuning.tune(DRIVE, 100, 8)[0] == DRIVE.nav2


@needs_nav2
def test_the_server_runs_one_cycle_a_step_however_long_a_step_takes():
    from benchmarks.drive.nav2.server import nav2_server

    def commands(pause_s):
        said, line = [], np.linspace([0.0, 0.0], [5.0, 0.0], 101)
        with nav2_server(Nav2Settings(), task_of(DRIVE).robot) as server:
            server.follow(line)
            said.append(server.command())
            for step in range(1, 8):
                time.sleep(pause_s)
                server.show(step / 10, Pose(step * 0.05 + 0.4j, 0.0), (0.5, 0.0, 0.0), None)
                said.append(server.command())
            server.show(1.0, Pose(5 + 0j, 0.0), (0.0, 0.0, 0.0), None)
            assert server.command() is None
            assert server.last_word == "Reached the goal!"
        return said

    quick = commands(0.0)
    assert quick == commands(0.15)
    assert quick[-1][0] > 0.0 > quick[-1][1]


@needs_nav2
@pytest.mark.parametrize("odometry", ["lio", "late"])
def test_nav2_steers_round_what_the_scan_shows_on_its_route(odometry):
    drive = replace(DRIVE, world="firm", odometry=odometry, speed=1.0, nav2=Nav2Settings(False))
    task, route = task_of(drive), np.array([[0.0, 0.0], [6.0, 0.0]])
    world = replace(task.world, route=route, obstacles=np.array([[3.0, 0.3, 0.2]]))
    episode = runs.nav2_episode(replace(task, world=world), drive)
    assert (episode.finished, episode.collisions) == (True, 0)
    assert episode.trajectory["y"].min() < -0.1
