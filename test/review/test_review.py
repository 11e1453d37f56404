"""A scripted drive whose every figure is known.

The robot goes along x at 1 m/s from 2 s, 0.3 m left of its plan and 1 m from a wall on its left.
Safety holds it from 6 to 8 s, a joystick drives from 11 to 13 s, and it arrives at 16 s. At rest,
its odometry's twist is not quite zero.
"""

import cmath
import html
import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from swmpo_ros.cli.main import main
from swmpo_ros.logs.formats import wire
from swmpo_ros.logs.formats.fill import fill_odometry, quaternion
from swmpo_ros.logs.formats.recording import blank_message
from swmpo_ros.review.tracking import distances_to
from swmpo_ros.support.polylines import distances_to_legs

STORE = get_typestore(Stores.ROS2_JAZZY)
TYPES = STORE.types
RECORDED_AT, STAMPED_AT = 1.7e9, 500.0
# The odometry's frame in the map's.
SHIFT, TURN = 10 + 5j, 0.5


def blank(kind):
    return blank_message(STORE, kind)


def status(message, level=0, **values):
    pairs = [TYPES["diagnostic_msgs/msg/KeyValue"](key, str(v)) for key, v in values.items()]
    return TYPES["diagnostic_msgs/msg/DiagnosticStatus"](level, "", message, "swmpo_ros", pairs)


def statuses(*each):
    return TYPES["diagnostic_msgs/msg/DiagnosticArray"](blank("std_msgs/msg/Header"), list(each))


def transform(parent, child, place, yaw):
    link = blank("geometry_msgs/msg/TransformStamped")
    link.header.frame_id, link.child_frame_id = parent, child
    shift, turn = link.transform.translation, link.transform.rotation
    shift.x, shift.y, (turn.x, turn.y, turn.z, turn.w) = (
        place.real,
        place.imag,
        quaternion(0, 0, yaw),
    )
    return TYPES[wire.TRANSFORMS[0]]([link])


def path(points, frame):
    poses = [blank("geometry_msgs/msg/PoseStamped") for _ in points]
    for pose, point in zip(poses, points, strict=True):
        pose.pose.position.x, pose.pose.position.y = point.real, point.imag
    message = TYPES["nav_msgs/msg/Path"](blank("std_msgs/msg/Header"), poses)
    message.header.frame_id = frame
    return message


def twist(v):
    message = blank(wire.TWIST)
    message.linear.x = v
    return message


def scan():
    """The LiDAR is 0.1 m left of the base and faces backwards."""
    bearings = np.linspace(-math.pi, math.pi, 720, endpoint=False)
    left = np.sin(bearings + math.pi)
    ranges = np.where(left > 0.1, 0.9 / np.maximum(left, 0.1), np.inf).astype(np.float32)
    header = blank("std_msgs/msg/Header")
    header.frame_id = "lidar"
    layout = (-math.pi, math.pi, math.tau / 720, 0, 0, 0.1, 30)
    return TYPES["sensor_msgs/msg/LaserScan"](header, *layout, ranges, np.zeros(0, np.float32))


def script(restamp=lambda time: time):
    plan = SHIFT + cmath.rect(1, TURN) * (np.array([-1, 5, 12]) - 0.3j)
    yield 0, "tf_static", transform("base_link", "lidar", 0.1j, math.pi)
    yield 0, "safety/status", status("starting", starting="listening")
    yield 0, "mission/status", status("idle", reason="no goal")
    yield 0.5, "safety/status", status("clear")
    yield 1.9, "mission/path", path(plan, "map")
    yield 2, "mission/status", status("driving", reason="")
    yield 6, "safety/status", status("too_close", too_close="a <b>box</b> is too close")
    yield 6.1, "mission/status", status("driving", reason="waiting: a box is too close")
    yield 8, "safety/status", status("clear")
    yield 8, "mission/status", status("driving", reason="")
    yield 16.2, "mission/status", status("reached", reason="at the goal")
    x, sweep = 0.0, scan()
    for tick in range(1, 380):
        time = tick / 20
        moving, taken = 2 <= time < 6 or 8 <= time < 16, 11 <= time < 13
        odometry = blank(wire.ODOMETRY)
        row = [STAMPED_AT + restamp(time), 0, 0, x, 0, 0, 0, 0, 0, moving or -0.08, *[0] * 11]
        fill_odometry(odometry, row)
        x += moving / 20
        yield time, "odom", odometry
        if tick % 2:
            mode, asked = int(time > 10), float(moving and not 10.5 <= time < 13)
            ground = status("", mode=mode, name=("tarmac", "<i>ice")[mode], grip=(7, 1.2)[mode])
            yield time, "cmd_vel", twist(asked)
            yield time, "cmd_vel_applied", twist(1.1 if taken else asked)
            yield time, "terrain/status", statuses(ground)
            yield time, "mode", TYPES["std_msgs/msg/Int32"](mode)
            yield time, "scan", sweep
            yield time, "tf", transform("map", "odom", SHIFT, TURN)


@pytest.fixture
def reviewed(tmp_path, capsys):
    def reviewed(messages, *words, without=(), space="/r1/"):
        with Writer(tmp_path / "bag", version=8, storage_plugin=StoragePlugin.MCAP) as writer:
            connections = {}
            for time, name, message in sorted(messages, key=lambda each: each[0]):
                kind = message.__msgtype__
                if name not in without:
                    if name not in connections:
                        topic = name if name.startswith("/") else space + name
                        connections[name] = writer.add_connection(topic, kind, typestore=STORE)
                    data = STORE.serialize_cdr(message, kind)
                    writer.write(connections[name], round((RECORDED_AT + time) * 1e9), data)
        assert (
            main(["review", str(tmp_path / "bag"), "-o", str(tmp_path / "out.html"), *words]) == 0
        )
        facts = dict(line.split(": ") for line in capsys.readouterr().out.splitlines()[:-1])
        page = (tmp_path / "out.html").read_text()
        rows = [re.findall(r"<td[^>]*>(?:<span.*?span>)?(.*?)</td>", r) for r in page.split("<tr>")]
        return facts, [[html.unescape(cell) for cell in row] for row in rows if row], page

    return reviewed


def number(text):
    return float(re.search(r"[\d.]+", text)[0])


@pytest.mark.parametrize("jump", [0.0, -300.0])
def test_every_figure_of_a_scripted_drive(reviewed, jump):
    facts, rows, page = reviewed(script(lambda time: time + jump * (time > 4)))
    assert number(facts["Drive"]) == pytest.approx(12.0, abs=0.5)
    assert facts["Missions"] == "1 reached"
    assert facts["Tracking error"].startswith("0.30 m RMS; at worst 0.30 m")
    assert re.fullmatch(r"1\.00 m at .*, from the base's origin", facts["Least clearance"])
    assert facts["Stops"] == "2, 1 of them by the safety node"
    tarmac, ice, held, arrived, taken = rows
    assert (tarmac[0], tarmac[-1], ice[0], ice[-1]) == ("tarmac", "7.0", "<i>ice", "1.2")
    assert held[-1] == "Safety: a <b>box</b> is too close"
    assert arrived[-1] == "Mission reached: at the goal"
    assert taken[-1] == "another source drove"
    timing = [(number(row[1][2:]), number(row[2])) for row in (held, taken)]
    np.testing.assert_allclose(timing, [(6, 2), (11, 2)], atol=0.65)
    place = SHIFT + cmath.rect(4, TURN)
    found = [float(part) for part in held[3].split(",")]
    np.testing.assert_allclose(found, [place.real, place.imag], atol=0.2)
    assert "<b>" not in page
    assert "<i>" not in page
    assert "Not shown" not in page


def test_the_safety_nodes_own_clearance_wins_and_other_robots_are_left_out(reviewed):
    report = statuses(status("scan is silent", 2, **{"clearance (m)": 0.12}))
    other = status("too_close", too_close="another robot's")
    facts, _, page = reviewed(
        [*script(), (9, "diagnostics", report), (3, "/a/safety/status", other)]
    )
    assert facts["Least clearance"].startswith("0.12 m at 0:0")
    assert "scan is silent" in page
    assert "another robot" not in page


def test_without_a_transform_no_error_is_made_up(reviewed):
    without = ("tf", "terrain/status", "cmd_vel_applied")
    facts, rows, page = reviewed(script(), "--footprint-width", "1", without=without)
    assert facts["Tracking error"] == "unknown"
    assert "plans and goals in map, which tf does not join" in page
    assert number(facts["Least clearance"]) == pytest.approx(0.5, abs=0.01)
    assert [row[0] for row in rows[:2]] == ["mode 0", "mode 1"]


def test_odometry_and_commands_alone_say_what_is_missing(reviewed):
    kept = [
        each for each in script() if each[1] == "odom" or (each[1] == "cmd_vel" and each[0] < 7)
    ]
    facts, rows, page = reviewed(kept)
    assert [facts[name] for name in ("Missions", "Tracking error", "Least clearance")] == [
        "unknown"
    ] * 3
    assert [row[-1] for row in rows] == [
        "It was not told to move",
        "Takeover: it moved with no command",
        "it moved with no command",
    ]
    assert page.count("Not shown") == 4


@pytest.mark.parametrize(
    ("passed", "seconds"),
    [("zeros", 6.0), ("a joystick's", 6.0), ("late", 0.0), ("ramped", 0.0)],
)
def test_a_takeover_lasts_while_our_node_tries_again_and_again(reviewed, passed, seconds):
    messages, ramped = [each for each in script() if each[1] == "odom"], 0.0
    for tick in range(20, 95):
        asked, late = (float(k % 8 < 6 and k < 80) for k in (tick, tick - 1))
        ramped += float(np.clip(asked - ramped, -0.1, 0.1))
        applied = {"zeros": 0.0, "a joystick's": 0.4 * (tick < 80), "late": late, "ramped": ramped}[
            passed
        ]
        messages += [(tick / 10, "cmd_vel", twist(asked))]
        messages += [(tick / 10, "cmd_vel_applied", twist(applied))]
    found = reviewed(messages)[0]
    lasted = 0.0 if found["Takeovers"] == "none seen" else number(found["Takeovers"][2:])
    assert lasted == pytest.approx(seconds, rel=0.15)


def test_a_hold_after_the_odometry_has_died_is_shown(reviewed):
    early = [each for each in script() if each[0] < 5]
    _, rows, _ = reviewed(
        [*early, (5.3, "safety/status", status("", odometry="odometry is silent"))]
    )
    assert rows[-1][-1] == "Safety: odometry is silent"


def test_a_log_without_odometry_is_refused(tmp_path, capsys):
    (tmp_path / "imu.csv").write_text("time,gz\n" + "".join(f"{k / 10},0.1\n" for k in range(50)))
    assert main(["review", str(tmp_path / "imu.csv"), "-o", str(tmp_path / "out.html")]) == 1
    assert "no odometry" in capsys.readouterr().err
    assert not (tmp_path / "out.html").exists()


def test_a_real_lidars_stray_returns_are_no_near_miss(shared, tmp_path, capsys):
    bag = shared / "data" / "bags" / "tb3_mcap_a"
    assert main(["review", str(bag), "-o", str(tmp_path / "out.html")]) == 0
    assert number(capsys.readouterr().out.partition("Least clearance")[2]) > 0.8


@given(st.integers(0, 10**6), st.integers(2, 30), st.sampled_from([0.02, 1.0, 40.0]))
def test_distances_equal_those_to_every_leg(seed, count, scale):
    random = np.random.default_rng(seed)
    corners = np.cumsum(random.normal(0, scale, (count, 2)), axis=0)
    places = corners[random.integers(count, size=50)] + random.normal(0, 1, (50, 2))
    found = distances_to(corners @ [1, 1j], places @ [1, 1j])
    np.testing.assert_allclose(found, distances_to_legs(places, corners).min(axis=1), atol=0.01)
