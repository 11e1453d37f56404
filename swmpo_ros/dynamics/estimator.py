"""The streaming belief about the present, from which rollouts start."""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np

from swmpo_ros.dynamics.adaptation import Adaptation
from swmpo_ros.dynamics.inputs import (
    HISTORY_STEPS,
    MAX_DELAY_STEPS,
    MOTION_COLUMNS,
    PAST_STEPS,
    belief_of,
    context_of,
    extend_drive,
    ramp_limits,
)
from swmpo_ros.dynamics.kinematic import roll_kinematic
from swmpo_ros.dynamics.model import Model
from swmpo_ros.dynamics.residual import member_draws
from swmpo_ros.dynamics.rollout import roll_ensemble, turned_wheels
from swmpo_ros.dynamics.states import COS, SIN, VX, WZ, Start, X, Y
from swmpo_ros.logs.planar import command_of, tilt_of, velocity_of
from swmpo_ros.logs.steps import DEFAULT_STEP_S, PLANAR, Steps
from swmpo_ros.modes.identifier import Identifier
from swmpo_ros.modes.labels import Foresight, Labels
from swmpo_ros.robot import Robot
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.slip.observer import Observer
from swmpo_ros.slip.parameters import Ground
from swmpo_ros.slip.records import Observed
from swmpo_ros.slip.sliding import Sliding
from swmpo_ros.support.arrays import Floats

_DELAY_MEMORY = 0.998


class Labeller(Protocol):
    """What the estimator needs of an `Identifier`."""

    def update(self, steps: Steps) -> Labels:
        """Label the next steps."""

    def foresight(self) -> Foresight:
        """Return the known boundaries."""

    def reset(self) -> None:
        """Forget the stream so far."""


def carried_on(
    start: Start, commands: Floats, states: Floats, limits: Floats, slip: SlipModel | None
) -> Start:
    """Return the mean end of the rollouts of one (steps, 2, 1) sequence, as a new start."""
    state = states[-1].mean(axis=1, dtype=float)
    drive = extend_drive(start.past_drive, commands, limits)
    return replace(
        start,
        pose=np.array([*start.pose[:2] + state[X : Y + 1], np.arctan2(state[SIN], state[COS])]),
        velocity=state[VX : WZ + 1],
        past_drive=drive[len(commands) :, :, 0],
        wheels=turned_wheels(slip, start, drive)[1][:, 0] if slip else None,
    )


class Estimator:
    """Follows the steps of one robot. Nodes, log replay and the simulator all use this object."""

    def __init__(self, model: Model | None, identifier: Labeller | None = None) -> None:
        """Without a model, or with one that cannot drive, it tracks motion and commands only."""
        self.model = model
        self.ensemble = model.ensemble if model else None
        self._slip = self.ensemble.slip if self.ensemble else None
        self.step = model.step if model else DEFAULT_STEP_S
        self.identifier = identifier or (Identifier(model.identification) if model else None)
        self._limits = (
            self.ensemble.ramp_limits if self.ensemble else ramp_limits(Robot(), self.step)
        )
        self._delay_scores = np.zeros(MAX_DELAY_STEPS + 1)
        self.frames = 0
        """How often the stream has begun; places from an earlier count mean nothing."""
        self.time = 0.0
        """Of the latest step."""
        self.unknown = False
        """The present situation is unlike any in the library."""
        self._foresees = self._adapts = True
        self._forget()

    def _forget(self) -> None:
        self._present: Start | None = None
        self._drive = np.zeros((PAST_STEPS, 4), np.float32)
        self._motion = np.zeros((HISTORY_STEPS + 1, MOTION_COLUMNS))
        self.adaptation = self._new_adaptation()
        self._observer = Observer(self._slip, self._adapts) if self._slip else None
        self._observed: Observed | None = None
        self.sliding = Sliding()

    def _new_adaptation(self) -> Adaptation | None:
        """Networks alone adapt their last layer; with physics, the observer adapts the ground."""
        adapts = self._adapts and self._slip is None
        return Adaptation(self.ensemble) if self.ensemble and adapts else None

    def use(self, foresight: bool, adaptation: bool) -> None:
        """Switch these parts on or off, for any learned model. Both are on at first."""
        self._foresees, self._adapts = foresight, adaptation
        if adaptation != (self.adaptation is not None):
            self.adaptation = self._new_adaptation()
        if self._observer:
            self._observer.adapt(adaptation)

    def study(self) -> None:
        """Spend a moment on learning, once a step's command is out. A trained model needs none."""

    def _refit(self, model: Model) -> None:
        """Go on with a model that differs only in its numbers."""
        assert model.ensemble is not None
        self.model, self.ensemble, self._slip = model, model.ensemble, model.ensemble.slip
        if self._observer and self._slip:
            self._observer.refit(self._slip)

    def reset(self) -> None:
        """Forget the stream so far."""
        self._forget()
        if self.identifier:
            self.identifier.reset()

    @property
    def unexplained(self) -> bool:
        """The situation is unknown, and the dynamics have not yet adapted to it."""
        if self._slip and self._observed and self._adapts:
            return self.unknown and self._observed.bias[0, 1] > self._slip.weighing.usual_bias
        return self.unknown and not (self.adaptation and self.adaptation.explains)

    @property
    def ground(self) -> Ground | None:
        """The ground under each side as it is now believed, if the model has physics."""
        if self._slip is None or self._observed is None:
            return None
        kind = self._observed.belief[0] @ self._slip.arrays[2]
        return Ground.decoded(kind + self._observed.offsets[0])

    @property
    def present(self) -> Start | None:
        """As `start`, but with nothing of what lies ahead."""
        return self._present

    @property
    def twist(self) -> Floats:
        """The latest (vx, vy, wz) as the odometry gave it."""
        return self._motion[-1, :3]

    @property
    def trim(self) -> float:
        """The turn in rad/s that must be asked for with each m/s, for the robot to go straight."""
        if self._slip is None or (ground := self.ground) is None:
            return 0.0
        return -math.tanh(ground.gain_split) / (self._slip.drive.steering_arm * ground.turn_gain)

    @property
    def delay_steps(self) -> int:
        """The delay at which changes of command have best matched changes of motion."""
        return int(np.argmax(self._delay_scores))

    def update(self, steps: Steps) -> Labels | None:
        """Take in the next steps, and return their labels if there is a model."""
        labels = self.identifier.update(steps) if self.identifier else None
        motion = np.hstack([velocity_of(steps), command_of(steps)])
        poses, tilts = np.nan_to_num(steps.pose[:, PLANAR]), tilt_of(steps)
        for row in range(len(steps)):
            if steps.new_frame[row] or self._present is None:
                self._forget()
                self.frames += 1
            self.time = float(steps.time[row])
            label = labels[row : row + 1] if labels else None
            self._advance(poses[row], tilts[row], motion[row], bool(steps.linked[row]), label)
            step = steps if len(steps) == 1 else steps[row : row + 1]
            self.sliding.update(step)
            if label:
                self._observe(step, label)
        return labels

    def start(self, sent: Floats | None = None) -> Start | None:
        """Return the present with all that is known ahead, or None before the first step.

        `sent` holds (n, 2) commands, one for each step that has passed since the latest.
        """
        start = self._latest()
        if start is None or sent is None or not len(sent):
            return start
        commands = np.ascontiguousarray(sent, np.float32)[:, :, None]
        if self.ensemble:
            states = roll_ensemble(self.ensemble, start, commands, self.step).states
        else:
            states = roll_kinematic(start, commands, self.step, self._limits, self.delay_steps)
        return carried_on(start, commands, states, self._limits, self._slip)

    def _latest(self) -> Start | None:
        if self._present is None or self.ensemble is None:
            return self._present
        ahead = self.identifier if self._foresees and self.ensemble.modes else None
        return replace(
            self._present,
            foresight=ahead.foresight() if ahead else None,
            head_correction=self.adaptation.correction() if self.adaptation else None,
        )

    def _advance(
        self, pose: Floats, tilt: Floats, motion: Floats, linked: bool, label: Labels | None
    ) -> None:
        command = motion[3:].astype(np.float32).reshape(1, 2, 1)
        self._drive = extend_drive(self._drive, command, self._limits)[1:, :, 0]
        self._motion = np.concatenate([self._motion[1:], motion[None]])
        belief = context = np.zeros(0)
        if self.model and self.ensemble and label:
            conditioning, symbols = (
                self.ensemble.conditioning,
                self.model.identification.mode_symbols,
            )
            belief = belief_of(conditioning, label)[0]
            context = context_of(conditioning, label, symbols, self._motion)[0]
            self.unknown = bool(label.unknown[0])
            if linked and self._present and self.adaptation:
                before = replace(self._present, belief=belief)
                stated = roll_ensemble(self.ensemble, before, command, self.step, True)
                error = motion[:3] - stated.states[1, VX : WZ + 1].T
                variance = stated.variance[0].T.astype(float, order="C")
                changed = bool(label.changepoint[0])
                self.adaptation.learn(
                    stated.features, np.ascontiguousarray(error), variance, changed, self.unknown
                )
        elif linked:
            self._score_delays()
        self._present = Start(pose, motion[:3], tilt, self._drive, belief, context)

    def _observe(self, step: Steps, label: Labels) -> None:
        """Put the observer's velocity, wheels and ground into the present."""
        if self._observer and self._present and self.ensemble:
            belief = label.belief if self.ensemble.modes else None
            self._observed = seen = self._observer.update(step, belief, label.changepoint)
            self._present = replace(
                self._present,
                velocity=seen.velocity[0],
                wheels=self._observer.wheels,
                ground_offsets=seen.offsets + member_draws(self.ensemble.members) * seen.spreads,
            )

    def _score_delays(self) -> None:
        acceleration = (self._motion[-1] - self._motion[-2])[[0, 2]]
        ramps = np.diff(self._drive[:, 2:], axis=0)[::-1][: MAX_DELAY_STEPS + 1]
        self._delay_scores = _DELAY_MEMORY * self._delay_scores + ramps @ acceleration
