import numpy as np
import pytest
from scipy.signal import lfilter

from swmpo_ros.cli.main import main
from swmpo_ros.errors import InputError
from swmpo_ros.learning.model_folder import SHIPPED_MODEL
from swmpo_ros.logs.load import align_table, read_log, read_source
from swmpo_ros.logs.settings import LogSettings
from swmpo_ros.logs.steps import COLUMNS

DEGREES = 180 / np.pi
COMMANDS, POSE, TWIST = "cmd_v cmd_w ", "x y z roll pitch yaw ", "vx vy vz wx wy wz "
IMU = "gx gy gz ax ay az "
NED = "y z pitch yaw vy vz wy wz gy gz ay az"


def at(names):
    return [COLUMNS.index(name) for name in names.split()]


def driven(obey=lambda commands: commands, seconds=60):
    """10 Hz rows of a lagging robot that slides outwards in turns and rocks a little."""
    random, count = np.random.default_rng(0), seconds * 10
    commands = random.uniform((0.3, -1.0), (1.5, 1.0), (count // 20, 2)).repeat(20, axis=0)
    vx, wz = lfilter([0.0, 0.3], [1.0, -0.7], obey(commands), axis=0).T
    time, vy, yaw = np.arange(count) / 10, -0.15 * vx * wz, np.cumsum(wz) / 10 - wz / 20
    place = np.cumsum((vx + 1j * vy) * np.exp(1j * yaw)) / 10
    roll, wx = 0.005 * np.sin(2 * time), 0.01 * np.cos(2 * time)
    rows = np.zeros((count, 21))
    rows[:, at("time cmd_v cmd_w")] = np.column_stack([1000 + time, commands])
    pose = place.real, place.imag, roll, np.angle(np.exp(1j * yaw))
    rows[:, at("x y roll yaw")] = np.column_stack(pose)
    rows[:, at("vx vy wx wz gx gz ay")] = np.column_stack([vx, vy, wx, wz, wx, wz, vx * wz])
    rows[:, at("az")] = 9.81
    rows[:, at("vx vy wz gz ay")] += random.normal(0.0, 0.01, (count, 5))
    return rows


def read(rows, without=""):
    rows[:, at(without)] = np.nan
    return align_table(rows, [], LogSettings())


@pytest.mark.parametrize(
    ("names", "factor", "without", "cause"),
    [
        ("yaw", DEGREES, "", "yaw is in degrees"),
        ("yaw", DEGREES, COMMANDS + TWIST + IMU, "yaw is in degrees"),
        ("roll", DEGREES, "", "roll is in degrees"),
        ("wz", DEGREES, "", "wz is 57"),
        ("wz", DEGREES, POSE + IMU, "times cmd_w"),
        ("wz", DEGREES, POSE + COMMANDS, "gz is 0.017"),
        ("wz gz cmd_w", DEGREES, POSE, "in degrees"),
        ("cmd_w", DEGREES, "", "turns at 0.017. times cmd_w"),
        ("x y", 100, "", "x and y move (100|99.*) times"),
        ("x y", 1 / 0.3048, TWIST, "runs at 3.2. times cmd_v"),
        ("x y", 100, TWIST + COMMANDS, "x and y are in units such as cm"),
        ("vx vy", 3.6, "", "x and y move 0.27. times"),
        ("vx vy", 2.237, COMMANDS, "x and y move 0.4.. times"),
        ("vx vy", 3.6, POSE, "runs at 3.[56].? times cmd_v"),
        ("cmd_v", 3.6, "", "runs at 0.27. times cmd_v"),
        ("ax ay az", 1 / 0.3048, "", "where gravity is 9.81"),
        ("y", -1, TWIST + COMMANDS, "yaw turns against the path"),
        ("wz", -1, "", "yaw and wz turn opposite ways"),
        ("vy", -1, "", "vy points right"),
        ("vx", -1, "", "degrees off the way"),
        ("cmd_v", -1, "", "backwards or sideways"),
        ("cmd_w", -1, "", "turns against cmd_w"),
        (NED, -1, "", "turns against cmd_w"),
        (NED, -1, COMMANDS, "turns against the IMU"),
        (NED + " cmd_w", -1, "", "turns against the IMU"),
    ],
)
def test_other_units_and_axes_are_refused_by_name(names, factor, without, cause):
    rows = driven()
    assert read(rows.copy(), without).steps.linked[2:].all()
    rows[:, at(names)] *= factor
    with pytest.raises(InputError, match=cause):
        read(rows, without)


@pytest.mark.parametrize(
    "obey",
    [
        lambda commands: commands * (0.5, 0.1),
        lambda commands: commands.clip(-0.22, 0.22),
        lambda commands: commands * (np.arange(600) > 500)[:, None],
        lambda commands: np.roll(commands, 10, axis=0),
        lambda commands: lfilter([0.03], [1.0, -0.97], commands, axis=0),
        lambda commands: commands[::-1],
    ],
    ids=["skids", "is at its limits", "is stuck", "is late", "is on ice", "has a joystick"],
)
@pytest.mark.parametrize("without", ["", POSE, TWIST])
def test_a_robot_that_falls_short_of_its_commands_is_read(align, assert_same, obey, without):
    rows = driven(obey)
    assert_same(read(rows, without).steps, align(rows)[0])


def test_a_twist_in_the_world_frame_is_still_converted():
    rows, clean = driven(), read(driven()).steps
    world = (rows[:, 9] + 1j * rows[:, 10]) * np.exp(1j * rows[:, 8])
    rows[:, 9], rows[:, 10] = world.real, world.imag
    np.testing.assert_allclose(read(rows).steps.twist[100:, :2], clean.twist[100:, :2], atol=1e-3)


def test_an_upside_down_sensor_needs_its_mount(tmp_path, drive, write_bag):
    rows = driven()
    rows[:, at(NED)] *= -1
    bag = write_bag(tmp_path / "bag", drive.events(rows))
    with pytest.raises(InputError, match="needs --odometry-mount"):
        read_log(bag)
    steps = read_log(bag, LogSettings(odometry_mount=f"0 0 0 {np.pi} 0 0")).steps
    np.testing.assert_allclose(steps.pose, driven()[:, 3:9], atol=1e-5)


def test_every_command_checks_a_compass_heading(tmp_path, capsys):
    rows, log, out = driven(), str(tmp_path / "log.csv"), str(tmp_path / "out")
    rows[:, 8] = (np.pi / 2 - rows[:, 8]) % (2 * np.pi)
    np.savetxt(log, rows, delimiter=",", header=",".join(COLUMNS))
    applied = [[verb, str(SHIPPED_MODEL)] for verb in ("label", "predict", "report")]
    for verb in (["train"], ["vsa", "quantise"], *applied):
        assert main([*verb, log, "-o", out]) == 1
        assert "compass heading" in capsys.readouterr().err
    assert main(["inspect", log]) == 0
    printed = capsys.readouterr().out
    assert "compass heading" in printed
    assert "Good for training: no" in printed
    assert main(["vsa", "quantise", log, "-o", out, "--no-check-units"]) == 0


@pytest.mark.parametrize("name", ["logs/warthog_test", "drive_others/husky_tile"])
def test_no_stretch_of_a_real_log_is_refused(shared, name):
    rows = read_source(shared / "data" / f"{name}.csv.gz")[0]
    for start in range(0, 480, 30):
        stretch = rows[np.abs(rows[:, 0] - rows[0, 0] - start - 15) < 15]
        assert len(align_table(stretch, [], LogSettings()).steps) > 100
