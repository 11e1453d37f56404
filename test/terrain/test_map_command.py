"""`swmpo map`, on a drive in Gazebo."""

import shutil

import numpy as np
import pytest
from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from ruamel.yaml import YAML

from swmpo_ros.cli.main import main
from swmpo_ros.learning.model_folder import SHIPPED_MODEL
from swmpo_ros.logs.formats.fill import quaternion
from swmpo_ros.logs.formats.recording import BagWriter, blank_message
from swmpo_ros.logs.steps import COLUMNS
from swmpo_ros.perception.poses import Pose
from swmpo_ros.sim.world import ASPHALT, ICE, Tile, World
from swmpo_ros.terrain.store import FILE_NAME, ODOMETRY, MapFile

pytest.importorskip("gz", reason="Gazebo's Python bindings are not installed")

EDGE_X, SECONDS = 2.0, 80.0
TILES = (Tile(ASPHALT, EDGE_X - 3, 1, 6, 8), Tile(ICE, EDGE_X + 3, 1, 6, 8))
WORLD = World("halves", np.array([[0.0, 0], [1, 0]]), TILES, np.empty((0, 3)), (-4, -3, 8, 5))
FIRST_STAMP = 1.7e9
ODOM_IN_MAP = Pose(300 - 40j, 2.0)


@pytest.fixture(scope="module")
def samples():
    from swmpo_ros.sim.exploration import explore

    rows = np.concatenate([frame.samples for frame in explore(WORLD, SECONDS, 0)])
    rows[:, 0] += FIRST_STAMP
    return rows


@pytest.fixture(scope="module")
def bag(samples, tmp_path_factory):
    path = tmp_path_factory.mktemp("bag") / "drive"
    with BagWriter(path) as writer:
        writer.write_samples(samples)
    return path


def localised(bag, path, odom_in_map):
    """Copy a bag, adding /tf. `odom_in_map` takes seconds, and gives a pose or None."""
    store, kind = get_typestore(Stores.ROS2_JAZZY), "tf2_msgs/msg/TFMessage"
    link = blank_message(store, "geometry_msgs/msg/TransformStamped")
    link.header.frame_id, link.child_frame_id = "map", "odom"
    shift, turn = link.transform.translation, link.transform.rotation
    with Reader(bag) as old, Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as new:
        kinds = {each.topic: each.msgtype for each in old.connections} | {"/tf": kind}
        topics = {name: new.add_connection(name, kinds[name], typestore=store) for name in kinds}
        for source, time, data in old.messages():
            new.write(topics[source.topic], time, data)
            if source.topic == "/cmd_vel" and (pose := odom_in_map(time / 1e9 - FIRST_STAMP)):
                shift.x, shift.y = pose.place.real, pose.place.imag
                turn.x, turn.y, turn.z, turn.w = quaternion(0.0, 0.0, pose.yaw)
                new.write(topics["/tf"], time, store.serialize_cdr(store.types[kind]([link]), kind))
    return path


def table(path, rows):
    np.savetxt(path, rows, "%.6f", ",", header=",".join(COLUMNS), comments="")
    return path


def run(*words):
    return main(["map", str(SHIPPED_MODEL), *map(str, words)])


def served(file):
    """Return each cell's centre and value, by the rules of Nav2's map server in raw mode."""
    meta = YAML(typ="safe").load(file)
    assert meta["mode"] == "raw"
    magic, size, depth, pixels = (file.parent / meta["image"]).read_bytes().split(b"\n", 3)
    assert (magic, depth) == (b"P5", b"255")
    width, height = map(int, size.split())
    image = np.frombuffer(pixels, np.uint8).reshape(height, width).astype(int)
    row, column = np.indices(image.shape)
    cells = column + 0.5 + 1j * (height - row - 0.5)
    return complex(*meta["origin"][:2]) + meta["resolution"] * cells, np.where(
        image > 100, -1, image
    )


def assert_true_to_the_world(folder, world_in_map):
    places, costs = served(folder / "grip.yaml")
    beyond, known = world_in_map.inward(places).real - EDGE_X, costs >= 0
    ice, asphalt = costs[known & (beyond > 0.75)], costs[known & (beyond < -0.75)]
    assert min(len(ice), len(asphalt)) > 50
    assert np.mean((ice > 50) & (ice < 99)) > 0.95
    assert np.mean(asphalt < 10) > 0.95
    limits = served(folder / "speed_mask.yaml")[1]
    assert ((limits[costs > 50] > 0) & (limits[costs > 50] < 50)).all()
    assert limits.min() == 0


def test_it_maps_ice_in_the_odometry_frame_and_replaces_its_own_output(bag, tmp_path, capsys):
    for _ in range(2):
        assert run(bag, "-o", tmp_path / "map") == 0
    assert "from one pose" in capsys.readouterr().out
    assert_true_to_the_world(tmp_path / "map", Pose(0j, 0.0))
    assert MapFile(tmp_path / "map" / FILE_NAME).load(ODOMETRY, 1.0).tiles


def test_it_follows_the_localisation_when_the_odometry_jumps(samples, tmp_path, capsys):
    jumped = samples.copy()
    jumped[jumped[:, 0] > FIRST_STAMP + 30, COLUMNS.index("x")] += 50.0
    with BagWriter(tmp_path / "bag") as writer:
        writer.write_samples(jumped)
    later = Pose(ODOM_IN_MAP.outward(-50 + 0j), ODOM_IN_MAP.yaw)
    path = localised(
        tmp_path / "bag",
        tmp_path / "localised",
        lambda seconds: None if seconds < 3 else ODOM_IN_MAP if seconds < 31 else later,
    )
    assert run(path, "-o", tmp_path / "map") == 0
    assert "without a transform from map are left out" in capsys.readouterr().err
    assert_true_to_the_world(tmp_path / "map", ODOM_IN_MAP)
    assert MapFile(tmp_path / "map" / FILE_NAME).load("map", 1.0).tiles

    assert run(tmp_path / "bag", "-o", tmp_path / "longest") == 0
    assert "beyond a jump are left out" in capsys.readouterr().err
    places, costs = served(tmp_path / "longest" / "grip.yaml")
    assert places[costs >= 0].real.min() > 40.0


def test_what_it_refuses_leaves_nothing_changed(bag, samples, tmp_path, capsys):
    def refuses(reason, *words):
        before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
        assert run(*words) == 1
        assert reason in capsys.readouterr().err.splitlines()[-1]
        assert {
            path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")
        } == before

    output, first = ("-o", tmp_path / "map"), samples[:1500]
    near, far = table(tmp_path / "near.csv", first), first.copy()
    far[:, 3:5] += 5000.0
    refuses("over the limit of 16 km^2", near, table(tmp_path / "far.csv", far), *output)
    refuses("hardly moves", table(tmp_path / "short.csv", first[:200]), *output)
    far[:, 3:5] = np.nan
    refuses("lost.csv", table(tmp_path / "lost.csv", far), *output)
    refuses("no map frame", localised(bag, tmp_path / "tf", lambda _: ODOM_IN_MAP), near, *output)

    assert run(near, *output) == 0
    shutil.copytree(tmp_path / "map", tmp_path / "other")
    (tmp_path / "other" / "speed_mask.yaml").write_text("image: drawn_by_hand.pgm\n")
    refuses("not from swmpo map", near, "-o", tmp_path / "other")
    MapFile(tmp_path / "map" / FILE_NAME).save([])
    refuses("a robot has added", near, *output)
