import json

import numpy as np
import pytest

from swmpo_ros.cli.main import main
from swmpo_ros.logs.delay import estimate_command_delay
from swmpo_ros.logs.fitness import shortcomings
from swmpo_ros.logs.steps import COLUMNS


def responding(delay=0, seconds=200, held=8, seed=0):
    """Return 10 Hz rows of a robot with first-order motors, `delay` steps late, that slides."""
    random, count = np.random.default_rng(seed), seconds * 10
    commands = np.repeat(random.uniform(-1.0, 1.5, (count // held + 1, 2)), held, axis=0)[:count]
    speeds = np.zeros((count, 2))
    for row in range(delay + 1, count):
        speeds[row] = speeds[row - 1] + 0.35 * (commands[row - 1 - delay] - speeds[row - 1])
    rows = np.full((count, 21), np.nan)
    rows[:, 0], rows[:, 1:3] = np.arange(count) / 10, commands
    rows[:, [9, 14, 10]] = np.column_stack([speeds, -0.05 * speeds.prod(axis=1)])
    rows[:, [9, 14, 10]] += random.normal(0.0, 0.02, (count, 3))
    return rows


def problems(steps):
    found = shortcomings(steps, estimate_command_delay(steps))
    return "\n".join(each.problem for each in found)


@pytest.mark.parametrize("delay", [0, 1, 2, 5, 8])
@pytest.mark.parametrize("held", [1, 20])
def test_the_command_delay_is_found(align, delay, held):
    steps, _ = align(responding(delay, held=held))
    assert estimate_command_delay(steps) == pytest.approx(delay / 10)


@pytest.mark.parametrize("commands", [np.nan, 0.7, "another drive's"])
def test_no_delay_is_made_up(align, commands):
    rows = responding()
    rows[:, 1:3] = responding(seed=1)[:, 1:3] if isinstance(commands, str) else commands
    assert estimate_command_delay(align(rows)[0]) is None


def test_a_varied_drive_has_no_shortcoming(align):
    assert not problems(align(responding())[0])


@pytest.mark.parametrize(
    ("columns", "value", "said"),
    [
        ([10], 0.0, "cannot see slip"),
        ([10], np.random.default_rng(5).normal(0, 0.02, (2000, 1)), "cannot see slip"),
        ([10], np.nan, "cannot see slip"),
        ([17], 0.5 * responding()[:, [14]], "gyro turns only 50%"),
        ([9], 0.8, "speed stays near 0.80"),
        ([14], 0.0, "hardly turns"),
        ([14], 0.5, "one way only"),
        ([9, 14], 0.0, "moves for only 0 s"),
        ([9, 10], responding()[:, [10, 9]], "x axis does not point forward"),
        ([9], -responding()[:, [9]], "x axis does not point forward"),
        ([1, 2], np.nan, "no commands"),
        ([1, 2], 0.0, "does not visibly answer"),
        ([18, 19, 20], (0.0, 0.0, 0.0), "where gravity is"),
        ([18, 19, 20], (4.9, 0.0, 8.5), "tilted by 30"),
    ],
)
def test_shortcomings_are_noticed(align, columns, value, said):
    rows = responding()
    rows[:, columns] = value
    assert said in problems(align(rows)[0])


def test_inspect_lists_rates_gaps_and_offsets(tmp_path, drive, write_bag, capsys):
    events = [e for e in drive.events() if e.topic != "/odom" or not 1003 < e.arrival < 1005]
    drive.restamp(events, "/imu", lambda stamp: stamp + 3.0)
    assert main(["inspect", str(write_bag(tmp_path / "a", events)), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [list(topic.values()) for topic in result["topics"]] == [
        ["/cmd_vel", "geometry_msgs/msg/TwistStamped", 81, 10.0, 0.1, 0.0, "command"],
        ["/imu", "sensor_msgs/msg/Imu", 801, 100.0, 0.01, 3.0, "imu"],
        ["/odom", "nav_msgs/msg/Odometry", 302, 50.0, 2.0, 0.0, "odometry"],
    ]
    assert "IMU stamps run 3.00 s ahead" in result["problems"][0]
    assert not result["good_for_training"]
    assert "120 s of driving" in result["record"][0]


def test_inspect_still_lists_a_bag_that_cannot_be_used(tmp_path, drive, write_bag, capsys):
    events = drive.events(drive.rows(1.0))
    path = write_bag(tmp_path / "a", events + drive.copied(events, "/odom", "/\x1b[2Jlio"))
    assert main(["inspect", str(path)]) == 0
    text = capsys.readouterr().out
    assert "--odometry-topic" in text
    assert "/?[2Jlio" in text
    assert text.endswith("Good for training: no\n")


def test_inspect_refuses_an_empty_bag(tmp_path, write_bag, capsys):
    assert main(["inspect", str(write_bag(tmp_path / "a", [])), "--json"]) == 1
    output = capsys.readouterr()
    assert not output.out
    assert "is empty" in output.err


def test_inspect_keeps_corrections_apart_and_goes_on_past_a_missing_log(tmp_path, capsys):
    rows = responding()
    rows[:, 18:21], rows[500, 9] = (0.0, 0.0, 1.0), 30.0
    table, missing = tmp_path / "log.csv", tmp_path / "gone.csv"
    np.savetxt(table, rows, delimiter=",", header=",".join(COLUMNS))
    assert main(["inspect", str(missing), str(table), "--json"]) == 1
    output = capsys.readouterr()
    gone, found = json.loads(output.out)
    assert output.err == f"swmpo: 1 of 2 logs cannot be read: {missing} does not exist\n"
    assert (gone["log"], gone["problems"]) == (str(missing), [f"{missing} does not exist"])
    assert found["corrections"] == ["the IMU is corrected: its acceleration is in g"]
    assert found["problems"] == ["ignored 1 wild odometry twist sample(s)"]
    assert main(["inspect", str(table), str(table)]) == 0
    assert capsys.readouterr().out.splitlines()[-1].split() == [str(table), "200", "1", "1", "yes"]
