"""Candidate command sequences that the base can really follow."""

from dataclasses import dataclass

import numpy as np

from swmpo_ros.ramps import compiled_ramped
from swmpo_ros.support.arrays import Floats, Single
from swmpo_ros.support.kernels import kernel

_BANK_SIZE = 4096
_CORRELATION_STEPS = (2.0, 4.0, 8.0)
_SMALLEST_SCALE = 0.04


@dataclass(frozen=True)
class Bounds:
    """What may be commanded on this step. Each array has a row for v and one for w."""

    last: Floats
    """(2,) the command before."""
    span: Floats
    """(2, 2) lowest and highest."""
    ramps: Floats
    """(2, 2) as from `inputs.ramp_limits`."""
    deadband: Floats
    """(2,)"""
    trim: float = 0.0
    """As `Estimator.trim`. Plans leave it out, so that they outlast a motor's failing."""


def noise_bank(horizon: int, random: np.random.Generator) -> Floats:
    """Return (horizon, 2, n) smooth perturbations, drawn once since drawing is slow.

    They mix fine with coarse and local with whole, so that one round of samples can both polish a
    plan and leave it. Neighbours are opposites.
    """
    count, steps = _BANK_SIZE // 2, np.arange(horizon)
    bank = np.empty((horizon, 2, count))
    for group, length in enumerate(_CORRELATION_STEPS):
        chosen = bank[:, :, group :: len(_CORRELATION_STEPS)]
        smoothing = np.exp(-(((steps[:, None] - np.arange(-8, horizon + 8)) / length) ** 2))
        smoothing /= np.linalg.norm(smoothing, axis=1, keepdims=True)
        white = random.standard_normal((horizon + 16, *chosen.shape[1:]))
        chosen[:] = np.tensordot(smoothing, white, 1)
    centres, widths = random.uniform(0, 1, count) ** 2 * horizon, random.uniform(2, 10, count)
    window = np.exp(-(((steps[:, None] - centres) / widths) ** 2))
    bank *= np.where(random.random(count) < 0.5, window, 1.0)[:, None]
    bank *= _SMALLEST_SCALE ** random.random((2, count))
    return np.stack([bank, -bank], axis=3).reshape(horizon, 2, -1).astype(np.float32)


def feasible(wanted: Floats, bounds: Bounds) -> Floats:
    """Return (horizon, 2, samples) commands, trimmed, within the bounds."""
    commands = np.array(wanted, np.float32, order="C")
    _limit(commands, bounds.last, bounds.span, bounds.ramps, np.float32(bounds.trim))
    return commands


def untrimmed(commands: Floats, trim: float) -> Floats:
    """Return (..., 2, samples) commands as a robot with equal sides would be given them."""
    return np.array([[1.0, 0.0], [-trim, 1.0]], np.float32) @ commands if trim else commands


def effective(commands: Floats, bounds: Bounds) -> Floats:
    """Return commands with those too small to move the base set to zero."""
    if not bounds.deadband.any():
        return commands
    return commands * (np.abs(commands) >= bounds.deadband[:, None])


@kernel
def _limit(commands: Floats, last: Floats, span: Floats, ramps: Floats, trim: Single) -> None:
    for axis in range(2):
        lowest, highest, rise, fall = span[axis, 0], span[axis, 1], ramps[axis, 0], ramps[axis, 1]
        before = np.full(commands.shape[2], last[axis], np.float32)
        for row in range(len(commands)):
            now, speeds, added = commands[row, axis], commands[row, 0], trim * np.float32(axis)
            for sample in range(len(now)):
                wanted = min(max(now[sample] + added * speeds[sample], lowest), highest)
                before[sample] = now[sample] = compiled_ramped(before[sample], wanted, rise, fall)
