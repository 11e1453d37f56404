"""Shows the terrain map and the ground under the robot, each only while someone listens."""

import math
from array import array
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import OccupancyGrid
from scipy.spatial.transform import Rotation

from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.logs.mounts import Mount
from swmpo_ros.modes.labels import Labels
from swmpo_ros.nodes.managed import ManagedNode, status_message
from swmpo_ros.nodes.topics import messages
from swmpo_ros.nodes.topics.keeper import MapKeeper
from swmpo_ros.support.arrays import Ints
from swmpo_ros.terrain.cells import CELL_M
from swmpo_ros.terrain.layers import grip_layer, modes_layer
from swmpo_ros.terrain.site import Site
from swmpo_ros.terrain.tiles import Extent

_LAYERS = {"terrain/grip": grip_layer, "terrain/modes": modes_layer}
_QUEUE = 100
_TICK_S = 1.0
# A larger grid is sent less often, so that none costs more than this.
_CELLS_PER_S = 200_000
# An unchanged grid is sent again after this many of its periods, since it fades.
_PERIODS_AT_REST = 10
# From any point of a square kilometre, this takes in the rest.
_REACH_M = 1500.0


class _Sent(NamedTuple):
    time: float
    period: float
    listeners: int
    content: tuple[int, int]


class TerrainTopics:
    """Grids are drawn and sent on another thread, since a large one outlasts a control step."""

    def __init__(self, node: ManagedNode, keeper: MapKeeper) -> None:
        self._node, self._keeper = node, keeper
        self._painter = ThreadPoolExecutor(1, "terrain_drawing")
        self._drawing: Future[None] | None = None
        self._grids: dict[str, Any] = {}
        self._sent: dict[str, _Sent] = {}
        node.every(_TICK_S, self._tick)

    def open(self) -> None:
        """Advertise."""
        advertise = self._node.advertise
        self._status = advertise(DiagnosticArray, "terrain/status", _QUEUE)
        self._grids = {name: advertise(OccupancyGrid, name, messages.LATCHED) for name in _LAYERS}

    def close(self) -> None:
        """Finish with the publishers."""
        if self._drawing:
            self._drawing.exception()
        self._grids, self._sent, self._drawing = {}, {}, None

    def publish_status(self, estimator: Estimator, labels: Labels, frame: str) -> None:
        """Describe the latest step."""
        if not (estimator.model and self._status.get_subscription_count()):
            return
        mode, belief, site = int(labels.mode[-1]), labels.belief[-1], self._keeper.site
        name, unknown = estimator.model.mode_name(mode), bool(labels.unknown[-1])
        if ground := estimator.ground:
            grip = ground.grip
        else:
            grip = math.exp(belief @ np.log(site.grips)) if site else math.nan
        values = {"mode": mode, "name": name, "belief": float(belief[mode]), "grip": grip}
        level = DiagnosticStatus.WARN if unknown else DiagnosticStatus.OK
        report = DiagnosticArray(status=[status_message("terrain", level, name, values)])
        report.header.stamp, report.header.frame_id = messages.to_stamp(estimator.time), frame
        self._status.publish(report)

    def _tick(self) -> None:
        keeper, site = self._keeper, self._keeper.site
        if not (self._node.active and site and keeper.frame):
            return
        if self._drawing and not self._drawing.done():
            return
        now, content = self._node.now(), (id(site.terrain), site.terrain.revision)
        counts = {name: each.get_subscription_count() for name, each in self._grids.items()}
        self._sent = {name: sent for name, sent in self._sent.items() if counts[name]}
        due = [
            name for name in counts if counts[name] and self._is_due(name, counts[name], content)
        ]
        if not due:
            return
        x, y = keeper.robot.real, keeper.robot.imag
        extent = site.terrain.extent(Extent.around(x, y, _REACH_M)) or Extent.around(x, y, 0.0)
        period = math.prod(extent.shape) / _CELLS_PER_S
        for name in due:
            self._sent[name] = _Sent(now.steady, max(period, _TICK_S / 2), counts[name], content)
        placing = (keeper.frame, keeper.level, now.clock)
        self._drawing = self._painter.submit(self._send, due, site, extent, *placing)
        self._drawing.add_done_callback(self._report_failure)

    def _report_failure(self, drawing: Future[None]) -> None:
        if error := drawing.exception():
            self._node.get_logger().error(f"the terrain map could not be sent: {error!r}")

    def _is_due(self, name: str, listeners: int, content: tuple[int, int]) -> bool:
        sent = self._sent.get(name)
        if sent is None or listeners > sent.listeners:
            return True
        periods = 1 if content != sent.content else _PERIODS_AT_REST
        return self._node.now().steady - sent.time > periods * sent.period

    def _send(
        self, names: list[str], site: Site, extent: Extent, frame: str, level: Mount, time: float
    ) -> None:
        for name in names:
            grid = grid_message(_LAYERS[name](site, extent), extent, level)
            grid.header.frame_id, grid.header.stamp = frame, messages.to_stamp(time)
            self._grids[name].publish(grid)


def grid_message(picture: Ints, extent: Extent, level: Mount) -> OccupancyGrid:
    """Make a grid without a header. `level` is the pose of the picture's frame in the header's."""
    grid = OccupancyGrid()
    # Humble's setter would check each cell in Python, unless it is given an array.
    grid.data = array("b", picture.T.tobytes())
    info, place, turn = grid.info, grid.info.origin.position, grid.info.origin.orientation
    info.resolution, (info.width, info.height) = CELL_M, picture.shape
    place.x, place.y, place.z = level.apply(np.array([*extent.origin, 0.0])).tolist()
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(level.rotation).as_quat().tolist()
    return grid
