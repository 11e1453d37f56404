"""One planning step: sample commands, roll them out, score them, and pick."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from swmpo_ros.control.costs.batch import Batch, Cost, Grip
from swmpo_ros.control.costs.caution import caution_cost
from swmpo_ros.control.costs.disagreement import disagreement_cost
from swmpo_ros.control.costs.goal import goal_cost
from swmpo_ros.control.costs.movers import mover_cost
from swmpo_ros.control.costs.obstacles import obstacle_cost
from swmpo_ros.control.costs.route import route_cost
from swmpo_ros.control.costs.skidding import skidding_cost
from swmpo_ros.control.costs.smoothness import smoothness_cost
from swmpo_ros.control.costs.stopping import stopping_cost
from swmpo_ros.control.costs.unknown import unknown_cost
from swmpo_ros.control.effort import for_members, shared_out
from swmpo_ros.control.leg import Guide
from swmpo_ros.control.mppi import Mppi
from swmpo_ros.control.proposals import pursuits
from swmpo_ros.control.sampling import Bounds, effective, untrimmed
from swmpo_ros.control.scene import Scene
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.braking import braking
from swmpo_ros.dynamics.ensemble import Ensemble
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.kinematic import roll_kinematic
from swmpo_ros.dynamics.rollout import roll_ensemble
from swmpo_ros.dynamics.states import Start, X, Y, mean_over_members
from swmpo_ros.robot import Robot
from swmpo_ros.slip.parameters import GRAVITY
from swmpo_ros.support.arrays import Floats

if TYPE_CHECKING:
    from swmpo_ros.dynamics.device import DeviceRollouts

COSTS: Mapping[str, Cost] = {
    "route": route_cost,
    "goal": goal_cost,
    "obstacles": obstacle_cost,
    "unknown": unknown_cost,
    "movers": mover_cost,
    "stopping": stopping_cost,
    "smoothness": smoothness_cost,
    "caution": caution_cost,
    "skidding": skidding_cost,
    "disagreement": disagreement_cost,
}
_SHOWN_ROLLOUTS = 24
# Ground with less than this many times the weakest grip counts as the weakest.
_AS_WEAK = 1.5
_DOUBT_IF_UNEXPLAINED = 0.5
_KNOWN_FROM = 0.3
_SLIDING_SPEED = 0.05


@dataclass(frozen=True)
class Plan:
    """The best that one step found. Positions are in the odometry frame."""

    command: Floats
    path: Floats
    """(steps + 1, 2)"""
    rollouts: Floats
    """(some, steps + 1, 2)"""
    costs: dict[str, float]


class Planner:
    """MPPI over the estimator's dynamics: its ensemble, or else the unicycle."""

    def __init__(
        self,
        estimator: Estimator,
        robot: Robot,
        settings: ControlSettings,
        costs: Mapping[str, Cost],
        seed: int,
    ) -> None:
        self._estimator, self._robot = estimator, robot
        self._settings, self._costs = settings, costs
        self._mppi = Mppi(settings.horizon, seed)
        self._source: Ensemble | None = None
        self._ensemble, self._samples = shared_out(estimator.ensemble, settings.rollouts)
        self._mode_grips = np.zeros(0)
        self._on_device: DeviceRollouts | None = None
        if self._ensemble and settings.device != "cpu":
            from swmpo_ros.dynamics import device

            self._on_device = device.DeviceRollouts(self._ensemble, estimator.step, settings.device)

    def reset(self) -> None:
        """Drop the warm start."""
        self._mppi.reset()

    def grip(self, start: Start) -> Grip:
        """Return what the dynamics say about braking here."""
        model, ensemble = self._estimator.model, self._members(start)
        limit, step = self._robot.max_deceleration, self._estimator.step
        if model is None or ensemble is None:
            return Grip(limit)
        present = min(braking(ensemble, for_members(start, ensemble.members), step), limit)
        unexplained = _DOUBT_IF_UNEXPLAINED * self._estimator.unexplained
        if ensemble.modes < 2:
            weak = present < _AS_WEAK * (model.weakest_grip or 0.0)
            return Grip(present, model.weakest_grip, max(float(weak), unexplained))
        weakest = self._mode_grips.min()
        doubt = start.belief @ (self._mode_grips < _AS_WEAK * weakest)
        return Grip(present, weakest, max(doubt, unexplained))

    def plan(
        self, start: Start, guide: Guide, scene: Scene, grip: Grip, bounds: Bounds
    ) -> Plan | None:
        """Improve the plan by one round; return None if no rollout had a finite cost."""
        settings, step = self._settings, self._estimator.step
        ensemble, samples = self._members(start), self._samples
        members = ensemble.members if ensemble else 1
        start, grip = for_members(start, members), replace(grip, ahead=self._ahead(start, guide))
        tolerance = settings.position_tolerance
        proposals = pursuits(guide, float(start.pose[2]), bounds, tolerance, settings.horizon, step)
        turn_noise = min(settings.turn_noise, bounds.span[1, 1])
        noise = np.array([settings.speed_noise * self._robot.max_speed, turn_noise], np.float32)
        commands = self._mppi.sample(proposals, bounds, np.maximum(noise, 1e-3), samples)
        with np.errstate(invalid="ignore", over="ignore"):
            acting = effective(commands, bounds)
            states = self._roll(start, acting, bounds)
            mean = mean_over_members(states, members) if members > 1 else states
            context = (start.pose, step, guide, scene, grip, self._robot, settings)
            last = untrimmed(bounds.last[:, None], bounds.trim)[:, 0]
            scores = self._score(
                Batch(states, mean, untrimmed(acting, bounds.trim), last, *context)
            )
            diverged = states[-1, X].reshape(-1, samples).sum(axis=0) * 0.0
            total = sum(scores.values(), diverged)
            outcome = self._mppi.improve(commands, total, bounds, settings.temperature)
        if not outcome.weights.any():
            return None
        best = int(np.argmax(outcome.weights))
        shown = states[:, X : Y + 1, : samples : math.ceil(samples / _SHOWN_ROLLOUTS)]
        return Plan(
            outcome.command,
            states[:, X : Y + 1, best::samples].mean(axis=2) + start.pose[:2],
            np.nan_to_num(shown.transpose(2, 0, 1)) + start.pose[:2],
            {name: float(score[best]) for name, score in scores.items()},
        )

    def slides_back(self, start: Start) -> bool:
        """Down a slope that is steeper than the grip, spinning wheels hold no better than still."""
        if start.velocity[0] > -_SLIDING_SPEED or (ground := self._estimator.ground) is None:
            return False
        return bool(-GRAVITY * start.tilt[0] > ground.grip)

    def _members(self, start: Start) -> Ensemble | None:
        """Return those that plan, anew if the model has been refitted."""
        if self._source is not self._estimator.ensemble:
            self._source = self._estimator.ensemble
            self._ensemble = ensemble = shared_out(self._source, self._settings.rollouts)[0]
            assert ensemble is not None
            if self._on_device:
                self._on_device.ensemble = ensemble
            plain = replace(start, head_correction=None, ground_offsets=None)
            level = replace(plain, tilt=np.zeros(2), context=0 * start.context)
            modes = [replace(level, belief=belief) for belief in np.eye(ensemble.modes)]
            self._mode_grips = np.array(
                [braking(ensemble, each, self._estimator.step) for each in modes]
            )
        return self._ensemble

    def _ahead(self, start: Start, guide: Guide) -> float:
        """Return the least grip that is known to lie along the guide."""
        if (known := start.foresight) is None or not len(self._mode_grips):
            return math.inf
        way = guide.route.at(np.arange(guide.place, guide.route.length, known.cell))
        cells = ((way + (start.pose[:2] - known.origin)) / known.cell).astype(int)
        i, j = cells[((cells >= 0) & (cells < known.trust.shape)).all(axis=1)].T
        modes = known.successor[i, j, start.belief.argmax()][known.trust[i, j] > _KNOWN_FROM]
        return float(self._mode_grips[modes].min(initial=math.inf))

    def _score(self, batch: Batch) -> dict[str, Floats]:
        """Average over members: each tries every sample, so none wins by drawing a kind one."""
        samples = batch.commands.shape[2]
        scores = {name: cost(batch).reshape(-1, samples) for name, cost in self._costs.items()}
        return {name: each.sum(axis=0) / len(each) for name, each in scores.items()}

    def _roll(self, start: Start, commands: Floats, bounds: Bounds) -> Floats:
        estimator = self._estimator
        if self._on_device:
            return self._on_device(start, commands)
        if self._ensemble:
            return roll_ensemble(self._ensemble, start, commands, estimator.step).states
        return roll_kinematic(start, commands, estimator.step, bounds.ramps, estimator.delay_steps)
