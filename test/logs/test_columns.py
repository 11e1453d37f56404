import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from swmpo_ros.cli.main import main
from swmpo_ros.errors import InputError
from swmpo_ros.logs.load import read_log, read_source
from swmpo_ros.logs.steps import COLUMNS

WARTHOG = (
    "left=wheel_left, right=wheel_right, radius=0.3, track=1.08, "
    "wz=gyro_z, gz=gyro_z, ax=acc_x, ay=acc_y, az=acc_z"
)


@pytest.fixture
def read(tmp_path):
    def read(text, columns=""):
        (tmp_path / "log.csv").write_text(text)
        samples = read_source(tmp_path / "log.csv", columns)[0]
        named = zip(COLUMNS, samples.T, strict=True)
        return {name: column.tolist() for name, column in named if not np.isnan(column).all()}

    return read


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("stamp,speed,turn", "time=stamp[ms], vx=speed[km/h], wz=-turn[deg/s]"),
        ("Stamp,SPEED,Turn", "TIME = stamp [ms]\n vx[km/h]=speed,\n wz=- turn (°/sec),"),
        ("stamp (ms),speed [km/h],turn (deg/s)", "time=stamp, vx=speed, wz=-turn"),
        ("stamp,speed,turn\nms,km/h,deg/s", "time=stamp, vx=speed, wz=-turn"),
        ("time (ms),vx (km/h),wz (deg/s)", "wz=-wz"),
        ("%time,vx (m/s),wz", "time[ms], vx[km/h], wz=-wz[degrees/s]"),
        ("time,wz,vx", "time[ms], vx=wz[km/h], wz=-vx[deg/s]"),
        ("t,/joy/axes[0],/joy/axes[1]", "time=t[ms], vx=joy/axes[0][km/h], wz=-/joy/axes[1][°/s]"),
        ("t,v (front),v (turn)", "time=t[ms], vx=v (front) [km/h], wz=-v (turn) [deg/s]"),
    ],
)
def test_names_units_and_signs_are_mapped(read, header, columns):
    found = read(f"A title\n{header}\n0,36,90\n500,18,-180\n", columns)
    expected = {"time": [0.0, 0.5], "vx": [10.0, 5.0], "wz": [-math.pi / 2, math.pi]}
    assert found == {name: pytest.approx(values) for name, values in expected.items()}


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ("0,10,20", "left=l, right=r, radius=0.1, track=0.5"),
        ("0,1,2", "left=l[m/s], right=r[m/s], track=50[cm]"),
        ("0,-95.49297,190.98593", "left=-l[rpm], right=r[rpm], radius=100[mm], track=0.5"),
        ("s,m/s,m/s\n0,1,2", "left=l, right=r, track=0.5"),
    ],
)
def test_wheels_give_speed_and_turn_rate(read, rows, columns):
    found = read(f"time,l,r\n{rows}\n", columns)
    assert (found["vx"], found["wz"]) == (pytest.approx([1.5]), pytest.approx([2.0]))


def test_wheels_may_report_apart_and_yield_only_to_a_mapped_column(read):
    text = "time,l,r,cmd_v,gyro\n2,3,,9,7\n0,1,,9,7\n1,,2,9,7\n3,,,9,7\n"
    found = read(text, "cmd_left=l[m/s], cmd_right=r[m/s], track=1, cmd_w=gyro")
    np.testing.assert_array_equal(found["cmd_v"], [2.5, np.nan, 1.5, np.nan])
    assert found["cmd_w"] == [7.0] * 4


@given(st.floats(-5, 5), st.floats(-5, 5), st.floats(0.02, 1), st.floats(0.1, 3))
def test_wheels_give_back_the_motion_that_turned_them(tmp_path_factory, v, w, radius, track):
    path = tmp_path_factory.mktemp("wheels") / "log.csv"
    left, right = ((v + side * w * track / 2) / radius for side in (-1, 1))
    path.write_text(f"time,left,right\n0,{left},{right}\n")
    samples = read_source(path, f"left, right, radius={radius}, track={track}")[0]
    np.testing.assert_allclose(samples[0, [9, 14]], [v, w], atol=1e-9)


def test_a_quaternion_gives_the_angles(read):
    turns = Rotation.from_euler("xyz", np.random.default_rng(0).uniform(-1.5, 1.5, (20, 3)))
    rows = [f"{k}," + ",".join(map(str, q)) for k, q in enumerate(turns.as_quat())]
    found = read("\n".join(["time,qx,qy,qz,qw", *rows]), "qx, qy, qz, qw")
    angles = np.column_stack([found["roll"], found["pitch"], found["yaw"]])
    np.testing.assert_allclose(angles, turns.as_euler("xyz"), atol=1e-9)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ("speed=l", "NAME is one of time"),
        ("vx=", "is not NAME=COLUMN"),
        ("vx=l, vx=r", "gives vx twice"),
        ("vx=speed", "no column 'speed'. The header is 'time, l, r, a, A, a'"),
        ("vx=a", "several columns named a"),
        ("vx=l[rad]", "cannot give vx in 'rad'"),
        ("left=l, track=1", "must give right too"),
        ("left=l, right=r, radius=0.1", "must give track too"),
        ("left=l, right=r, track=1", "radius, or left=l.m/s."),
        ("left=l, right=r, track=555", "track must be within"),
        ("radius=nan", "radius must be within"),
        ("qx=l, qz=r", "must give qy too"),
    ],
)
def test_a_wrong_map_is_refused_with_the_cause(read, columns, reason):
    with pytest.raises(InputError, match=reason):
        read("time,l,r,a,A,a\n0,1,2,3,4,5\n", columns)


def exported(events, nested, stamp):
    """Return events as PlotJuggler's export: sorted columns, a row for each message."""
    pose, twist = ("pose/pose", "twist/twist") if nested else ("pose", "twist")

    rows = []
    for event in events:
        message = event.message
        if hasattr(message, "pose"):
            parts = {f"{pose}/position": message.pose.pose.position}
            parts |= {f"{pose}/orientation": message.pose.pose.orientation}
            parts |= {
                f"{twist}/{n}": getattr(message.twist.twist, n) for n in ("linear", "angular")
            }
        elif event.topic == "/imu":
            names = ("orientation", "angular_velocity", "linear_acceleration")
            parts = {name: getattr(message, name) for name in names}
        elif hasattr(message, "header"):
            parts = {f"twist/{n}": getattr(message.twist, n) for n in ("linear", "angular")}
        else:
            parts = {name: getattr(message, name) for name in ("linear", "angular")}
        row = {
            f"{name}/{axis}": getattr(part, axis)
            for name, part in parts.items()
            for axis in "xyzw"
            if hasattr(part, axis)
        }
        if header := getattr(message, "header", None):
            sec, nanosec = header.stamp.sec, header.stamp.nanosec
            row |= {
                "split": {"header/stamp/sec": sec, "header/stamp/nanosec": nanosec},
                "whole": {"header/stamp": sec + nanosec * 1e-9},
                "none": {},
            }[stamp]
            row |= {"covariance[0,0]": 0.1, "covariance/[1;1]": 0.1}
        rows.append({"__time": event.arrival} | {f"{event.topic}/{n}": v for n, v in row.items()})
    names = ["__time", *sorted({name for row in rows for name in row} - {"__time"})]
    lines = [",".join(str(row.get(name, "")) for name in names) + "," for row in rows]
    return "\n".join([",".join(names), *lines]) + "\n"


@pytest.mark.parametrize(
    ("nested", "stamp", "stamped"),
    [(True, "split", True), (False, "whole", False), (True, "none", False)],
)
def test_an_export_gives_the_steps_of_its_bag(
    tmp_path, drive, write_bag, assert_same, nested, stamp, stamped
):
    # The commands stop, and only a bag's reading lets them time out.
    events = drive.events(stamped=stamped)
    events = [e for e in events if e.topic != "/cmd_vel" or e.arrival < 1007]
    (tmp_path / "export.csv").write_text(exported(events, nested, stamp))
    log, bag = read_log(tmp_path / "export.csv"), read_log(write_bag(tmp_path / "bag", events))
    assert_same(log.steps, bag.steps)
    assert log.notes == bag.notes
    assert not log.steps.command[-1].any()


def test_an_exports_topics_are_chosen_as_a_bags_are(tmp_path, drive, capsys):
    events = drive.events(drive.rows(2.0))
    path = tmp_path / "export.csv"
    path.write_text(exported(events + drive.copied(events, "/odom", "/lio/Odom"), True, "split"))
    with pytest.raises(InputError, match=r"/lio/Odom, /odom\): choose one with --odometry-topic"):
        read_log(path)
    assert main(["inspect", str(path), "--odometry-topic", "/lio/Odom", "--json"]) == 0
    roles = {t["name"]: t["used_as"] for t in json.loads(capsys.readouterr().out)["topics"]}
    assert roles == {"/cmd_vel": "command", "/imu": "imu", "/lio/Odom": "odometry", "/odom": None}
    mapped = read_log(path, columns="vx=/odom/twist/twist/linear/x")
    assert mapped.steps.channels() == ("vx",)


def test_a_field_that_an_export_lacks_is_named(tmp_path):
    header = "__time,/o/pose/position/x,/o/pose/orientation/w,/o/twist/linear/x,/o/twist/linear/y"
    rows = [f"{k / 20},{k / 20},1,1," for k in range(40)]
    (tmp_path / "export.csv").write_text("\n".join([header, *rows]))
    log = read_log(tmp_path / "export.csv")
    assert log.steps.twist[:, :2].tolist() == [[1.0, 0.0]] * 20
    assert "linear/y, linear/z" in log.notes[0]


def test_raw_drive_files_load(shared, capsys):
    paths = sorted(map(str, (shared / "data" / "drive_warthog").glob("[gi]*.csv.gz")))
    assert main(["inspect", *paths, "--columns", WARTHOG, "--json"]) == 0
    results = json.loads(capsys.readouterr().out)
    assert [(each["log"], each["good_for_training"]) for each in results] == [
        (path, True) for path in paths
    ]
    # Its authors worked the body's command out from the wheels'.
    wheels = read_source(Path(paths[0]), "cmd_left, cmd_right, radius=0.3, track=1.08")[0]
    np.testing.assert_allclose(wheels[:, :3], read_source(Path(paths[0]))[0][:, :3], atol=1e-4)
