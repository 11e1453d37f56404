from dataclasses import asdict

import numpy as np
import pytest

pytest.importorskip("gz", reason="Gazebo's Python bindings are not installed")

from benchmarks.drive.entrants import LEARNED_BASELINES, ablations, entrant
from benchmarks.drive.figures import summary, table
from benchmarks.drive.jobs import DriveJob, Score, scored, task_of
from benchmarks.drive.parts import PATCHWORK, TABLES
from benchmarks.drive.race import Race
from swmpo_ros.learning.episode import Episode
from swmpo_ros.sim.worlds import make_world


def differences(first, second):
    ours, theirs = asdict(first.control), asdict(second.control)
    return {name for name in ours if ours[name] != theirs[name]}


@pytest.mark.parametrize("baseline", LEARNED_BASELINES)
def test_a_baseline_differs_from_ours_in_its_model_and_its_tuned_caution_alone(baseline):
    assert differences(entrant(baseline, PATCHWORK), PATCHWORK) <= {"caution_weight"}


def test_an_ablation_takes_out_one_part():
    drives = ablations(PATCHWORK)
    for name in ("no_foresight", "no_caution", "no_adaptation", "no_slowdown"):
        assert len(differences(drives[name], drives["whole"])) == 1


def test_a_table_has_means_and_intervals_and_skips_laps_that_were_never_begun():
    scores = [
        Score(True, 0, [0.1, 0.25], [50.0, 40.0], [0.0, 0.0]),
        Score(False, 3, [0.3, np.nan], [52.0, np.nan], [0.0, np.nan]),
    ]
    columns = dict.fromkeys(("lap1_rms_m", "lap1_s", "lap2_rms_m", "finished", "collisions"), "")
    lines = table(summary("a", scores), "", {"a": "A"}, columns)
    # Student's t for two values is 12.706.
    assert lines[2] == "| A | 0.200 ± 1.271 | 51.0 ± 12.7 | 0.250 | 1 of 2 | 3 |"


def test_firm_ground_has_the_patchworks_route_and_obstacles_on_asphalt():
    firm, mixed = task_of(DriveJob("swmpo", 3, "firm")).world, make_world("patchwork", 3)
    assert {tile.terrain.name for tile in firm.tiles} == {"asphalt"}
    assert firm.fault is None
    np.testing.assert_array_equal(firm.route, mixed.route)
    np.testing.assert_array_equal(firm.obstacles, mixed.obstacles)


def test_a_fault_is_scored_over_the_twenty_seconds_after_it():
    task, time = task_of(DriveJob("swmpo", world="fault", odometry="late")), np.arange(1, 601) / 10
    after = (time >= task.world.fault.time) & (time < task.world.fault.time + 20.0)
    path = {"time": time, "lap": np.ones(600), "collided": np.zeros(600)}
    path |= {"cross_track": np.where(after, 0.3, 9.0), "vx": 0.6 * after, "vy": 0.8 * after}
    score = scored(task, Episode(path, None, True, 1.0, ""))
    assert (score.error_after_fault, score.speed_after_fault) == pytest.approx((0.3, 1.0))


class Scripted(Race):
    """On lap n, an entrant's error is n times its own figure, and its time ten times that."""

    def drive(self, entrants):
        def score(job):
            errors = {"swmpo": 0.1, "untrained": 0.2, "nav2": 0.8}[job.controller] * np.arange(1, 4)
            errors = errors[: job.laps]
            return Score(True, 0, list(errors), list(10 * errors), list(errors))

        return {name: [score(job)] * 2 for name, job in entrants.items()}


def test_ratios_compare_the_laps_and_entrants_that_they_name():
    race = Scripted(["swmpo", "untrained", "nav2"], range(2), ["husky"])
    figures = TABLES["patchwork"](race).figures | TABLES["graded"](race).figures
    assert figures["lap2_error_vs_nav2"] == pytest.approx(1 / 8)
    assert figures["untrained_lap1_time_vs_nav2"] == pytest.approx(1 / 4)
    assert figures["untrained_last_lap_error_vs_swmpo"] == pytest.approx(2.0)
    assert figures["graded_husky_lap1_error_vs_nav2"] == pytest.approx(1 / 8)
    assert figures["graded_husky_nav2_lap1_s"] == pytest.approx(8.0)
