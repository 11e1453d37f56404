"""A terrain map from logs, by the objects that paint it live."""

from collections.abc import Callable

import numpy as np

from swmpo_ros.dynamics.model import Model
from swmpo_ros.errors import InputError
from swmpo_ros.learning.grounds import grounds_of
from swmpo_ros.logs.load import Log
from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.identifier import Identifier
from swmpo_ros.modes.robot.evidence import CHUNK_STEPS
from swmpo_ros.perception.poses import Pose
from swmpo_ros.support.arrays import Bools
from swmpo_ros.terrain.site import UNMOVED, Site
from swmpo_ros.terrain.tiles import MOST_TILES, TILE_M, TerrainMap

_STEPS_PER_ANCHOR = 10
# Odometry that resumes this near to where it paused is still in its frame.
_SAME_FRAME_M = 1.0


class Survey:
    """Paints logs in turn, so that the later one holds where two cross."""

    def __init__(self, model: Model) -> None:
        if not (grounds := grounds_of(model)):
            raise InputError(
                "the model knows no grip for its modes; train one with the default settings, "
                "on logs with commands"
            )
        self.site = Site(TerrainMap(), grounds)
        self.localised: bool | None = None
        """Whether the logs so far had a fixed frame."""
        self._model = model

    def add(self, log: Log, on_steps: Callable[[int], object] = lambda _: None) -> int:
        """Paint a log, and return how many of its steps could not be placed."""
        steps, anchors, site = log.steps, log.anchors, self.site
        self._model.check_channels(steps.channels())
        if not {"x", "y"} <= {*steps.channels()}:
            raise InputError("it has no position; a map needs x and y")
        if self.localised not in (None, anchors is not None):
            raise InputError(
                f"it has {'no' if self.localised else 'a'} map frame, unlike the logs before it; "
                "record /tf in all, or give --map-frame '' if all start from one pose"
            )
        self.localised = anchors is not None
        placed = _in_longest_frame(steps) if anchors is None else np.isfinite(anchors[:, 0])
        starts = (
            np.arange(len(steps)) % (CHUNK_STEPS if anchors is None else _STEPS_PER_ANCHOR) == 0
        )
        firsts = np.flatnonzero(starts | steps.new_frame | np.diff(placed, prepend=False)).tolist()
        identifier = Identifier(self._model.identification)
        identifier.attach(site)
        for first, end in zip(firsts, [*firsts[1:], len(steps)], strict=True):
            anchor = UNMOVED
            if anchors is not None:
                anchor = Pose(complex(*anchors[first, :2]), anchors[first, 2])
            site.locate(anchor if placed[first] else None, complex(*steps.pose[first, :2]))
            identifier.update(steps[first:end])
            on_steps(end - first)
            if site.terrain.dropped:
                limit = MOST_TILES * TILE_M**2 / 1e6
                raise InputError(f"the ground is over the limit of {limit:.0f} km^2 for one map")
        return int(np.count_nonzero(~placed))


def _in_longest_frame(steps: Steps) -> Bools:
    """Mark the rows of the frame that lasts longest. Those of others cannot be compared with it."""
    rows = np.flatnonzero(np.isfinite(steps.pose[:, :2]).all(axis=1))
    restarted = np.diff(np.cumsum(steps.new_frame)[rows]) > 0
    moved = np.hypot(*np.diff(steps.pose[rows, :2], axis=0).T) > _SAME_FRAME_M
    frames = np.cumsum(np.isin(np.arange(len(steps)), rows[1:][restarted & moved]))
    return frames == np.bincount(frames).argmax()
