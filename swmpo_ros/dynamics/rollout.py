"""Rollouts of the ensemble."""

from dataclasses import dataclass

import numpy as np

from swmpo_ros.dynamics.ensemble import Ensemble
from swmpo_ros.dynamics.inputs import PAST_STEPS, extend_drive
from swmpo_ros.dynamics.rollout_kernel import roll_networks
from swmpo_ros.dynamics.states import Start, allocate_states, present_state
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.slip.parameters import GAIN_SPLIT, GROUND_NUMBERS
from swmpo_ros.slip.wheels import PENDING_STEPS, settled_wheels, turn_wheels
from swmpo_ros.support.arrays import Floats, Ints

_OVERSPEED = 2.0
_LAME_FROM = 0.1
_VARIANCE_ONLY = np.array([[0.0], [1.0]], np.float32)
_NO_SUCCESSOR, _NO_TRUST = np.zeros((0, 0, 0), np.int8), np.zeros((0, 0), np.float32)
_NO_PHYSICS = (np.zeros(0, np.float32), _NO_TRUST, _NO_TRUST, np.zeros((0, 0, 0, 0), np.float32))


@dataclass(frozen=True)
class Rollouts:
    """The result of `roll_ensemble`."""

    states: Floats
    variance: Floats
    """(steps, 3, rollouts) of each step's velocity change; empty unless asked for."""
    features: Floats
    """(members, features) that the heads read on the last step of the first sample."""


@dataclass(frozen=True)
class RolloutInputs:
    """The arrays of one rollout of the ensemble, whichever device computes it."""

    layers: tuple[Floats, Floats, Floats, Floats, Floats]
    drive: Floats
    """Ends with the command of the last step."""
    present: Floats
    tilt_and_belief: Floats
    ground: tuple[Floats, Ints, Floats]
    """The foresight grid's corner and cells per metre, its successors and its trust."""
    fastest: Floats
    """(3,) bound on each velocity; far outside its data, a network's quadratic inputs run away."""
    physics: tuple[Floats, Floats, Floats, Floats]
    """The chassis, the coded kinds, each member's offsets, and the rims; empty without physics."""


def prepared(ensemble: Ensemble, start: Start, commands: Floats) -> RolloutInputs:
    """Fold the context and the adaptation into the weights, and lay out the other inputs."""
    weights, ahead = ensemble.weights, start.foresight
    drive = extend_drive(start.past_drive, commands, ensemble.ramp_limits)
    biases, heads, head_biases = weights.biases.copy(), weights.heads, weights.head_biases
    biases[:, 0] += weights.context @ start.context
    if start.head_correction is not None:
        heads = heads.copy()
        heads[:, 0, :3] += start.head_correction
    if start.ground_offsets is not None and abs(start.ground_offsets[0, GAIN_SPLIT]) > _LAME_FROM:
        # The networks never met a weak side, and their corrections would steer the robot off.
        heads, head_biases = heads * _VARIANCE_ONLY[..., None], head_biases * _VARIANCE_ONLY
    ground: tuple[Floats, Ints, Floats]
    if ahead is None or not ensemble.modes:
        ground = (np.ones(3, np.float32), _NO_SUCCESSOR, _NO_TRUST)
    else:
        grid = np.array([*(ahead.origin - start.pose[:2]), 1.0 / ahead.cell], np.float32)
        ground = (grid, ahead.successor, ahead.trust)
    return RolloutInputs(
        (weights.first, weights.hidden, biases, heads, head_biases),
        drive[: len(drive) - ensemble.delay_steps],
        present_state(start),
        np.concatenate([start.tilt, start.belief.round(6)]).astype(np.float32),
        ground,
        np.maximum(
            _OVERSPEED * ensemble.command_reach[[0, 0, 1]] + 1.0, np.abs(start.velocity)
        ).astype(np.float32),
        _physics(ensemble, start, drive),
    )


def _physics(
    ensemble: Ensemble, start: Start, drive: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    if ensemble.slip is None:
        return _NO_PHYSICS
    _, chassis, kinds = ensemble.slip.arrays
    offsets = np.zeros((ensemble.members, GROUND_NUMBERS), np.float32)
    if start.ground_offsets is not None:
        offsets += start.ground_offsets
    return chassis, kinds, offsets, turned_wheels(ensemble.slip, start, drive)[0]


def turned_wheels(slip: SlipModel, start: Start, drive: Floats) -> tuple[Floats, Floats]:
    """Return the rim speeds along a drive array that extends the start's, and the last wheels."""
    numbers, present = slip.arrays[0], start.wheels
    if present is None:
        present = settled_wheels(numbers, *start.past_drive[-1, :2])
    wheels = np.repeat(present[:, None], drive.shape[2], axis=1)
    return turn_wheels(numbers, drive[PAST_STEPS - PENDING_STEPS :], wheels), wheels


def roll_ensemble(
    ensemble: Ensemble, start: Start, commands: Floats, step: float, with_variance: bool = False
) -> Rollouts:
    """Predict with every member for (steps, 2, samples) float32 commands."""
    given = prepared(ensemble, start, commands)
    states = allocate_states(given.present, len(commands), ensemble.members * commands.shape[2])
    variance = np.empty((len(commands) * with_variance, 3, states.shape[2]), np.float32)
    features = roll_networks(
        given.layers,
        given.drive,
        given.tilt_and_belief,
        given.ground,
        given.fastest,
        given.physics,
        np.float32(step),
        states,
        variance,
    )
    return Rollouts(states, variance, features)
