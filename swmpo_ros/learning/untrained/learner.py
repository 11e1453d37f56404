"""An estimator whose model starts generic and improves as the robot drives."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.model import Model
from swmpo_ros.learning.untrained.first_model import first_model
from swmpo_ros.learning.untrained.gradual import GradualFit, compile_kernels
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.modes.guarded import GuardedIdentifier
from swmpo_ros.modes.labels import Labels
from swmpo_ros.robot import Robot
from swmpo_ros.slip.fit.course import LEAST_STRIDE
from swmpo_ros.slip.parameters import Noise

# The more is known, the longer the rest between rounds.
_WINDOWS_PER_RESTING_STEP, _LONGEST_REST_STEPS = 10, 100
_IDLE_REST_STEPS = 4
# At first the observer lets the ground stray this far, to make up for the model's errors.
_FIRST_NOISE = Noise(grip=0.25, softness=0.4, gain=0.04, gain_split=0.01, turn_gain=0.15)
_HALF_TRUSTED_AT_WINDOWS = 60.0


class Learner(Estimator):
    """Its `model` is at all times an ordinary one, which can be saved."""

    def __init__(self, robot: Robot) -> None:
        self._first = first_model(robot)
        assert self._first.identification.slip is not None
        compile_kernels(self._first.identification.slip)
        self._fit = GradualFit(self._first.identification.slip)
        self._work, self._new_steps = self._round(), 0
        model = self._fitted()
        self.guard = GuardedIdentifier(model.identification)
        super().__init__(model, self.guard)

    @property
    def seconds_learned(self) -> float:
        """Of driving that the model has been fitted to."""
        return self._fit.windows * LEAST_STRIDE * DEFAULT_STEP_S

    def update(self, steps: Steps) -> Labels | None:
        """Take in the next steps, and keep them to learn from."""
        if len(steps):
            self._fit.add(steps)
            self._new_steps += len(steps)
        return super().update(steps)

    def study(self) -> None:
        """Do a small share of the fitting for each step that has come in since the last call."""
        while self._new_steps:
            self._new_steps -= 1
            try:
                next(self._work)
            except StopIteration:
                self._work = self._round()

    def _round(self) -> Iterator[None]:
        before = self._fit.model
        yield from self._fit.improve()
        resting = min(self._fit.windows // _WINDOWS_PER_RESTING_STEP, _LONGEST_REST_STEPS)
        if self._fit.model is before:
            resting = max(resting, _IDLE_REST_STEPS)
        else:
            model = self._fitted()
            self.guard.refit(model.identification)
            self._refit(model)
        yield from [None] * resting

    def _fitted(self) -> Model:
        fit, first = self._fit, self._first
        assert first.ensemble is not None
        doubt = _HALF_TRUSTED_AT_WINDOWS / (_HALF_TRUSTED_AT_WINDOWS + fit.windows)
        noise = Noise.decoded(doubt * _FIRST_NOISE.coded() + (1.0 - doubt) * Noise().coded())
        slip, reach = replace(fit.model, noise=noise), first.ensemble.command_reach
        return replace(
            first,
            provenance=first.provenance | {"seconds": f"{self.seconds_learned:.0f}"},
            identification=replace(first.identification, slip=slip),
            ensemble=replace(first.ensemble, slip=slip, command_reach=np.maximum(reach, fit.reach)),
        )
