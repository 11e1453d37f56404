"""The estimator's terrain map: which frame it is in, and where it is kept between runs."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from swmpo_ros.dynamics.model import Model
from swmpo_ros.errors import InputError
from swmpo_ros.learning.grounds import grounds_of
from swmpo_ros.logs.mounts import IDENTITY, Mount
from swmpo_ros.logs.steps import Steps
from swmpo_ros.nodes.managed import Health, ManagedNode
from swmpo_ros.nodes.processes import PRIVATE_VARIABLE
from swmpo_ros.nodes.topics.transforms import Localiser
from swmpo_ros.perception.poses import Pose
from swmpo_ros.support.files import robot_home, typed_path
from swmpo_ros.terrain.settings import AUTOMATIC, NOT_KEPT, TerrainSettings
from swmpo_ros.terrain.site import UNMOVED, Site, warm_up
from swmpo_ros.terrain.store import FILE_NAME, ODOMETRY, Change, MapFile, take_changes
from swmpo_ros.terrain.tiles import TerrainMap

_SAVE_PERIOD_S = 5.0


class MapKeeper:
    """Uses the odometry's frame until the fixed one is first heard of, and then that for good."""

    def __init__(self, node: ManagedNode) -> None:
        self.site: Site | None = None
        """None while the model knows no grip."""
        self.level = IDENTITY
        """The pose of the map's level frame in the one that `frame` names."""
        self.robot = 0j
        """The latest place on the map."""
        self._node, self._settings = node, node.settings.fixed(TerrainSettings())
        self._fixed = self._settings.map_frame.lstrip("/")
        self._half_life = 3600.0 * self._settings.terrain_half_life
        self._writer = ThreadPoolExecutor(1, "terrain_saving")
        self._localiser: Localiser | None = None
        self._forget()
        node.every(_SAVE_PERIOD_S, self._save)

    def _forget(self) -> None:
        self.site, self._frame, self._odometry_frame = None, ODOMETRY, ""
        self._maps = {frame: TerrainMap(self._half_life) for frame in (ODOMETRY, self._fixed)}
        self._file: MapFile | None = None
        self._kept: list[str] = []
        self._saving: tuple[Future[None], list[Change]] | None = None
        self._trouble, self._only_in_odometry = "", False

    @property
    def frame(self) -> str:
        """The name of the map's frame; empty before the first odometry."""
        return self._frame or self._odometry_frame

    def open(self) -> None:
        """Read the kept maps. A named one must be sound; the robot does without its own."""
        self._forget()
        if self._fixed:
            self._localiser = Localiser(self._node, self._fixed)
        chosen = self._settings.terrain_map
        simulated = self._node.get_parameter("use_sim_time").value
        if chosen == AUTOMATIC and not (simulated or os.environ.get(PRIVATE_VARIABLE)):
            try:
                self._read(MapFile(self._own_folder() / FILE_NAME), {self._fixed} - {ODOMETRY})
            except InputError as error:
                self._trouble = f"{error}, so nothing is kept: move it away, and restart"
        elif chosen not in (AUTOMATIC, NOT_KEPT, ""):
            self._read(MapFile(typed_path(chosen) / FILE_NAME, simulated), set(self._maps))

    def close(self) -> None:
        """Save what is left, and drop the maps."""
        if self._localiser:
            self._localiser.close()
        self._collect()
        self._save()
        self._collect()
        if self._file and self._trouble:
            self._node.get_logger().warning(self._trouble)
        self._forget()

    def site_for(self, model: Model | None) -> Site | None:
        """Return the map as a new model is to use it."""
        grounds = grounds_of(model) if model else ()
        self.site = Site(self._maps[self._frame], grounds) if grounds else None
        if self.site:
            warm_up()
        return self.site

    def follow(self, steps: Steps, odometry_frame: str, level: Mount) -> None:
        """Place the map for the next steps, given their level frame's pose in the odometry's."""
        if (site := self.site) is None:
            return
        if steps.new_frame.any() and self._odometry_frame and ODOMETRY not in self._kept:
            self._maps[ODOMETRY] = TerrainMap(self._half_life)
        self._odometry_frame, now = odometry_frame, self._node.now().clock
        placed = self._localiser.place(odometry_frame, now) if self._localiser else None
        if placed:
            self._frame = self._fixed
        if site.terrain is not self._maps[self._frame]:
            site.move_to(self._maps[self._frame])
        anchor = UNMOVED if self._frame == ODOMETRY else None
        if placed:
            pose = placed.then(level)
            anchor = Pose(complex(*pose.position[:2]), pose.yaw)
        self.level = level if self._frame == ODOMETRY else IDENTITY
        robot = complex(*steps.pose[-1, :2])
        site.locate(anchor, robot)
        if robot == robot:
            self.robot = site.anchor.outward(robot)

    def examine(self, health: Health) -> None:
        """Report where the map is kept, and why it is not being added to."""
        if self.site is None:
            return
        kept = f"kept in {self._file.path}" if self._file and self._frame in self._kept else ""
        health.values["terrain map"] = f"in {self.frame or 'odom'}, {kept or 'not kept'}"
        if self._trouble:
            health.warnings.append(self._trouble)
        waiting = self._frame != self._fixed and self._maps[self._fixed].tiles
        if self._odometry_frame and (waiting or not self.site.placed):
            health.warnings.append(
                f"no transform from {self._fixed} to {self._odometry_frame}, so the terrain map "
                "cannot be placed: check the localisation"
            )
        elif self._frame != ODOMETRY and self._only_in_odometry:
            health.warnings.append(
                f"the terrain map was made without the frame {self._fixed}, and is not used: "
                "map logs that have /tf, or empty map_frame"
            )

    def _own_folder(self) -> Path:
        return robot_home() / "terrain" / self._node.get_namespace().lstrip("/")

    def _read(self, file: MapFile, frames: set[str]) -> None:
        self._maps |= {frame: file.load(frame, self._half_life) for frame in frames}
        self._file, self._kept = file, sorted(frames)
        self._only_in_odometry = [f for f in frames if self._maps[f].tiles] == [ODOMETRY]

    def _save(self) -> None:
        if self._file is None or (self._saving and not self._saving[0].done()):
            return
        self._collect()
        changes = [each for frame in self._kept for each in take_changes(frame, self._maps[frame])]
        if changes:
            self._saving = self._writer.submit(self._file.save, changes), changes

    def _collect(self) -> None:
        """Wait for the last save. If it failed, its tiles are due again."""
        if self._saving is None:
            return
        (saving, changes), self._saving = self._saving, None
        if error := saving.exception():
            for frame, key, _ in changes:
                self._maps[frame].unsaved.add(key)
        self._trouble = f"{error}: set terrain_map to another folder" if error else ""
