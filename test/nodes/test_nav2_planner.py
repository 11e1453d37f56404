"""Nav2's map server, filters and planner, given what `swmpo map` makes of a drive in Gazebo."""

import json
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

pytest.importorskip("nav2_msgs")
pytest.importorskip("gz")

from ament_index_python import PackageNotFoundError, get_package_prefix
from nav2_msgs.action import ComputePathToPose
from nav2_msgs.msg import SpeedLimit
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from tf2_msgs.msg import TFMessage

from swmpo_ros.cli.main import main
from swmpo_ros.learning.locations import SHIPPED_MODEL
from swmpo_ros.logs.formats.recording import BagWriter
from swmpo_ros.nodes.processes import private_graph
from swmpo_ros.nodes.sim.sensors import transform_message
from swmpo_ros.nodes.sim.spectator import Spectator
from swmpo_ros.nodes.topics.messages import LATCHED
from swmpo_ros.sim.exploration import explore
from swmpo_ros.sim.world import ASPHALT, ICE, Tile, World

SERVERS = {
    "map_server": "nav2_map_server/map_server",
    "grip_server": "nav2_map_server/map_server",
    "speed_mask_server": "nav2_map_server/map_server",
    "grip_info_server": "nav2_map_server/costmap_filter_info_server",
    "speed_info_server": "nav2_map_server/costmap_filter_info_server",
    "planner_server": "nav2_planner/planner_server",
    "lifecycle_manager": "nav2_lifecycle_manager/lifecycle_manager",
}
try:
    PROGRAMS = {
        name: Path(get_package_prefix(program.split("/")[0])) / "lib" / program
        for name, program in SERVERS.items()
    }
except PackageNotFoundError as missing:
    pytest.skip(f"not installed: {missing}", allow_module_level=True)
if not all(program.exists() for program in PROGRAMS.values()):
    pytest.skip("this Nav2 has no costmap filters", allow_module_level=True)

# A band of ice, 3 m across, with 3 m of asphalt to get round its southern end.
TILES = (
    Tile(ASPHALT, 0, 5.5, 4, 15),
    Tile(ASPHALT, 3.5, -0.5, 3, 3),
    Tile(ICE, 3.5, 7, 3, 12),
    Tile(ASPHALT, 7, 5.5, 4, 15),
)
WORLD = World("band", np.array([[0.0, 0], [1, 0]]), TILES, np.empty((0, 3)), (-2, -2, 9, 13))
SEED, SECONDS, PATIENCE_S = 100, 400.0, 60.0
DOCS = (Path(__file__).parents[2] / "docs" / "nav2.md").read_text()


def parameters(folder):
    """Return those that the manual gives, in a Nav2 that has an empty map of the world."""
    block = DOCS.partition("## Planning round ice")[2].split("```")[1].removeprefix("yaml")
    tree = YAML(typ="safe").load(block.replace("/data/yard", str(folder / "terrain")))
    costmap = tree["global_costmap"]["global_costmap"]["ros__parameters"]
    costmap |= {"robot_radius": 0.3, "update_frequency": 5.0, "always_send_full_costmap": True}
    # With a static layer alone the costmap is never updated, and so neither are its filters.
    layers = {name: {"plugin": f"nav2_costmap_2d::{name}Layer"} for name in ("Static", "Obstacle")}
    costmap |= {"plugins": list(layers), **layers}
    (folder / "map.pgm").write_bytes(b"P5 110 150 255\n" + b"\xfe" * (110 * 150))
    (folder / "map.yaml").write_text(
        "{image: map.pgm, resolution: 0.1, origin: [-2.0, -2.0, 0.0], negate: 0,"
        " occupied_thresh: 0.65, free_thresh: 0.25}"
    )
    own = {
        "map_server": {"yaml_filename": str(folder / "map.yaml")},
        "lifecycle_manager": {
            "node_names": [*SERVERS][:-1],
            "autostart": True,
            "bond_timeout": 0.0,
        },
    }
    return tree | {name: {"ros__parameters": values} for name, values in own.items()}


class Planner(Spectator):
    def __init__(self):
        super().__init__()
        self.place, self.tf = 0j, self.node.create_publisher(TFMessage, "/tf", 10)
        self.client = ActionClient(self.node, ComputePathToPose, "compute_path_to_pose")
        self.node.create_timer(0.05, self.localise)
        self.record(SpeedLimit, "speed_limit")
        self.record(OccupancyGrid, "global_costmap/costmap", LATCHED)

    def localise(self):
        values = (self.place.real, self.place.imag, 0, 0, 0, 0, 1)
        link = transform_message(time.time(), values, ("map", "base_link"))
        self.tf.publish(TFMessage(transforms=[link]))

    def done(self, future):
        assert self.wait(PATIENCE_S, future.done)
        return future.result()

    def plan_across(self, y):
        """Return the metres on ice and in all, between two places that face over the band."""
        goal = ComputePathToPose.Goal(use_start=True)
        for stamped, x in ((goal.start, 0.0), (goal.goal, 7.0)):
            stamped.header.frame_id, stamped.pose.position.x, stamped.pose.position.y = "map", x, y
        result = self.done(self.done(self.client.send_goal_async(goal)).get_result_async()).result
        path = np.array(
            [(each.pose.position.x, each.pose.position.y) for each in result.path.poses]
        )
        icy = [WORLD.terrain_at(*point) == ICE.name for point in path[1:]]
        legs = np.hypot(*np.diff(path, axis=0).T)
        return legs @ icy, legs.sum()

    def limit_at(self, place):
        self.place, heard = place, self.heard["speed_limit"]
        heard.clear()
        assert self.wait(PATIENCE_S, lambda: heard)
        assert not heard[-1].percentage
        return heard[-1].speed_limit


def test_it_goes_round_ice_unless_that_is_far_and_is_slowed_before_it(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for frame in explore(WORLD, SECONDS, SEED):
            bag.write_samples(frame.samples + np.eye(frame.samples.shape[1])[0])
    words = ["map", SHIPPED_MODEL, tmp_path / "bag", "-o", tmp_path / "terrain"]
    assert main([str(word) for word in words]) == 0
    (tmp_path / "nav2.yaml").write_text(json.dumps(parameters(tmp_path)))
    with private_graph(), ExitStack() as stack:
        for name, program in PROGRAMS.items():
            # The planner's process has a second node, which must keep its name.
            renamed = ["-r", f"__node:={name}"] * (name != "planner_server")
            arguments = [program, "--ros-args", "--params-file", tmp_path / "nav2.yaml", *renamed]
            stack.callback(stack.enter_context(subprocess.Popen(arguments)).kill)
        planner = stack.enter_context(Planner())
        costmaps = planner.heard["global_costmap/costmap"]
        assert planner.wait(PATIENCE_S, lambda: costmaps and max(costmaps[-1].data) > 50)
        assert max(costmaps[-1].data) < 99
        assert planner.wait(PATIENCE_S, planner.client.server_is_ready)
        planner.wait(1.0)
        (near, round_about), (far, across) = planner.plan_across(3.5), planner.plan_across(11.0)
        print(f"On ice: {near:.1f} m of {round_about:.1f} m, and {far:.1f} m of {across:.1f} m")
        # A straight line is 7 m long, with 3 m on ice. The map has its edges to about a cell.
        assert near < 1.0 < round_about - 7.0
        assert (far, across) == pytest.approx((3.0, 7.0), abs=0.7)
        assert planner.limit_at(1.7 + 7j) == pytest.approx(0.84, abs=0.03)
        assert planner.limit_at(-1.9 + 7j) == 0.0
