"""Tracks the mode of a robot that moves over ground, and foresees it from the places it knows."""

import numpy as np

from swmpo_ros.modes.core.tracker import Advice, ModeTracker
from swmpo_ros.modes.labels import Foresight
from swmpo_ros.modes.robot.places import CELL_M, LivePlaces, StoredPlaces
from swmpo_ros.modes.robot.trail import Trail
from swmpo_ros.modes.robot.window import WINDOW_CELLS, Window, window_origin
from swmpo_ros.support.arrays import Floats, Ints
from swmpo_ros.support.kernels import kernel
from swmpo_ros.terrain.site import Site
from swmpo_ros.terrain.strokes import Strokes

# Ground driven in this frame is believed from the start. Stored predicates are most likely
# of another frame, and must first foretell a few changes.
_LIVE_TRUST = 0.9
_STORED_TRUST = 0.01
# Predicates reach the rollouts from this trust on, and in full this much above it.
_TRUST_TO_FORESEE, _TRUST_RAMP = 0.5, 0.3

# Foresight yields within this distance when the last steps have contradicted it.
_DOUBT_STEPS = 8
_DOUBT_M = 3.0
_CONTRADICTED_BELOW = 0.2
_FRESHNESS_TO_FADE = 0.9


class GroundTracker:
    """A `ModeTracker` advised by the ground driven in this frame, and by stored predicates."""

    def __init__(self, modes: int, stored: StoredPlaces | None) -> None:
        self.site: Site | None = None
        """If set, the live places are in its map's frame, and fade as that map does."""
        self._modes, self._stored = modes, stored
        self._trail, self._live = Trail(modes), LivePlaces(modes)
        self._tracker = ModeTracker(modes, [_LIVE_TRUST, _STORED_TRUST][: 2 if stored else 1])
        self._recent = np.full((_DOUBT_STEPS, 2 + modes), np.nan)
        self._position = np.zeros(2)
        self._foresight: Foresight | None = None
        self._window: Window | None = None
        self._jumps, self._faded_at = -1, 0.0

    @property
    def stored_trust(self) -> float:
        """Probability that the stored predicates hold in this frame."""
        return float(self._tracker.trust[1]) if self._stored else 0.0

    def update(
        self, positions: Floats, /, likelihood: Floats, hazards: Floats
    ) -> tuple[Ints, Floats]:
        """Take (n, 2) positions, NaN if unknown, (n, modes) log likelihoods and (n,) hazards.

        Returns the (n,) active mode and the (n, modes) belief.
        """
        advice = [self._learn(positions, self._trail.update(positions, likelihood, hazards))]
        if self._stored:
            advice.append(self._stored.advise(positions))
        mode, belief = self._tracker.update(likelihood, advice, hazards)
        placed = np.hstack([positions, belief])[np.isfinite(positions).all(axis=1)]
        if len(placed):
            self._recent = np.vstack([self._recent, placed])[-_DOUBT_STEPS:]
            self._position = self._recent[-1, :2]
        self._foresight = None
        return mode, belief

    def foresight(self) -> Foresight:
        """Return the more confident set of predicates at each near cell, and the map's warnings."""
        if self._foresight is None:
            self._foresight = self._look_around()
        return self._foresight

    def _learn(self, positions: Floats, strokes: Strokes) -> Advice:
        """Paint the strokes, and return what the live places said of the positions before."""
        path = strokes.path
        if site := self.site:
            self._keep_up_with(site)
            site.paint(strokes)
            positions, path = site.on_map(positions), site.on_map(path)
        if self._window and self._window.neglected:
            self._window = None
        if self._window:
            self._window.note_painted(strokes.path)
        return self._live.update(positions, path, strokes.posterior)

    def _keep_up_with(self, site: Site) -> None:
        now = site.clock()
        if site.jumps != self._jumps:
            # The live places let the robot speed up, so they must not be in the wrong place.
            self._live, self._window = LivePlaces(self._modes), None
            self._jumps, self._faded_at = site.jumps, now
        elif (freshness := site.terrain.freshness(self._faded_at, now)) < _FRESHNESS_TO_FADE:
            self._live.fade(freshness)
            self._window, self._faded_at = None, now
        elif self._window and self._window.anchor is not site.anchor:
            self._window = None

    def _look_around(self) -> Foresight:
        origin, window = window_origin(self._position), self._window
        if window is None or (origin != window.origin).any():
            window = self._window = Window(origin, self._live, self.site)
        # A rollout applies trust at every step, so a little would soon add up to certainty.
        earned = [
            min(max((each - _TRUST_TO_FORESEE) / _TRUST_RAMP, 0.0), 1.0)
            for each in self._tracker.trust.tolist()
        ]
        live = window.live()
        successor, trust = live.successor.copy(), live.confidence * earned[0]
        if self._stored and earned[1] > 0.0:
            stored = window.stored(self._stored)
            stored_trust = stored.confidence * earned[1]
            np.copyto(successor, stored.successor, where=(stored_trust >= trust)[:, None])
            trust = np.maximum(trust, stored_trust)
        if _contradicted(self._recent, origin, successor):
            trust[window.rows_near(self._position, _DOUBT_M)] = 0.0
        if self.site:
            # The map may be of another site, or the ground may have frozen since. So it only adds
            # caution: trust in it, even in its ice, would lift that of unknown ground.
            rows, speeds = window.warnings(self.site)
            successor[rows], trust[rows] = np.arange(self._modes), -speeds
        shape = (WINDOW_CELLS, WINDOW_CELLS)
        grid = trust.astype(np.float32).reshape(shape)
        return Foresight(origin, CELL_M, successor.reshape(*shape, self._modes), grid)


@kernel
def _contradicted(recent: Floats, origin: Floats, successor: Ints) -> bool:
    """Say whether every recent position, with its belief, has proved other than was foreseen."""
    for row in recent:
        i, j = (row[0] - origin[0]) / CELL_M, (row[1] - origin[1]) / CELL_M
        if not (0.0 <= i < WINDOW_CELLS and 0.0 <= j < WINDOW_CELLS):
            return False
        foreseen, agreeing = successor[int(i) * WINDOW_CELLS + int(j)], 0.0
        for mode in range(len(foreseen)):
            agreeing += row[2 + mode] * (foreseen[mode] == mode)
        if not agreeing < _CONTRADICTED_BELOW:
            return False
    return True
