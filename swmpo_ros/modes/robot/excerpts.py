"""The bounded sample of its driving that a model keeps, so that it can grow without its logs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np

from swmpo_ros.logs.planar import command_of, velocity_of
from swmpo_ros.logs.steps import DEFAULT_STEP_S, IMU_SAMPLES_PER_STEP, Steps
from swmpo_ros.support.arrays import Bools, Floats, Ints
from swmpo_ros.support.requirements import require, require_shapes

PIECE_STEPS, MOST_PIECES = 400, 30
SIMULATED = -1
_FEWEST_MOVING_STEPS = 30
_STILL_BELOW = 0.03
# Where a row of the table divides into the command, the pose and the twist.
_PARTS = (2, 8)


@dataclass(frozen=True)
class Excerpt:
    """A log, or what is kept of it. A new frame begins wherever something was left out."""

    steps: Steps
    mode: Ints
    """(n,) in hindsight."""
    source: int
    """Numbers the log among all that the model has seen; or `SIMULATED`."""


@dataclass(frozen=True)
class Excerpts:
    """Excerpts as they are stored: end to end, in float32, without their times and places."""

    table: Floats
    """(n, 14) the command, the pose and the twist."""
    imu: Floats
    """(n, samples, 6): all of a step's samples if vibration is evidence, else their mean."""
    linked: Bools
    new_frame: Bools
    mode: Ints
    ends: Ints
    """(excerpts,) the row after each one's last."""
    source: Ints

    may_hold_nan: ClassVar[bool] = True

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        require_shapes(self, table="n 14", imu="n k 6", linked="n", new_frame="n", mode="n")
        require_shapes(self, ends="excerpts", source="excerpts")
        require(self.imu.shape[1] in (1, IMU_SAMPLES_PER_STEP), "imu has a wrong number of samples")
        lengths = np.diff(self.ends, prepend=0)
        whole = 0 < len(lengths) <= MOST_PIECES and lengths.sum() == len(self.table)
        require(whole and lengths.min() > 0, "ends must cut the table into a few parts")
        require(self.mode.min() >= 0 and self.source.min() >= SIMULATED, "an index is negative")

    @staticmethod
    def chosen_from(offered: Sequence[Excerpt], with_vibration: bool) -> "Excerpts | None":
        """Keep the most varied pieces of these; None if the robot moves in none."""
        marked = zip(offered, _most_varied(offered), strict=True)
        if not (kept := [_shortened(each, rows) for each, rows in marked if rows.any()]):
            return None
        steps = Steps.concatenate([each.steps for each in kept])
        imu = steps.imu if with_vibration else steps.imu.mean(axis=1, keepdims=True)
        return Excerpts(
            np.hstack([steps.command, _from_each_origin(steps), steps.twist]).astype(np.float32),
            imu.astype(np.float32),
            steps.linked,
            steps.new_frame,
            np.concatenate([each.mode for each in kept]).astype(np.int8),
            np.cumsum([len(each.mode) for each in kept]),
            np.array([each.source for each in kept]),
        )

    def __iter__(self) -> Iterator[Excerpt]:
        for (first, end), source in zip(pairwise([0, *self.ends]), self.source, strict=True):
            rows, time = slice(first, end), np.arange(end - first) * DEFAULT_STEP_S
            command, pose, twist = np.split(self.table[rows].astype(float), _PARTS, axis=1)
            imu = np.empty((len(time), IMU_SAMPLES_PER_STEP, 6))
            imu[:] = self.imu[rows]
            steps = Steps(time, command, pose, twist, imu, self.linked[rows], self.new_frame[rows])
            yield Excerpt(steps, self.mode[rows].astype(np.int64), int(source))


def _most_varied(offered: Sequence[Excerpt]) -> list[Bools]:
    """Mark pieces greedily, so that rare modes come first and, within a mode, logs that are rare.

    One mode may hold grounds that differ, and they were most likely met in different logs.
    """
    modes = 1 + max(int(each.mode.max(initial=0)) for each in offered)
    pieces = [
        (index, rows)
        for index, each in enumerate(offered)
        if len(each.mode)
        for rows in np.array_split(np.arange(len(each.mode)), -(-len(each.mode) // PIECE_STEPS))
    ]
    moving = [_moving(each.steps) for each in offered]
    moved = np.array([np.bincount(offered[k].mode[at], moving[k][at], modes) for k, at in pieces])
    source = np.unique([offered[index].source for index, _ in pieces], return_inverse=True)[1]
    # Shuffled, so that equals are taken from all over a log.
    left = np.random.default_rng(0).permutation(len(pieces))
    left = left[moved[left].sum(axis=1) >= _FEWEST_MOVING_STEPS]
    held, marked = np.zeros((source.max() + 1, modes)), [np.zeros_like(each) for each in moving]
    for _ in range(min(len(left), MOST_PIECES)):
        own = held[source[left]]
        variety = np.sqrt(held).sum(axis=0) + np.sqrt(own + moved[left]) - np.sqrt(own)
        best = left[np.log1p(variety).sum(axis=1).argmax()]
        held[source[best]] += moved[best]
        left, (index, rows) = left[left != best], pieces[best]
        marked[index][rows] = True
    return marked


def _shortened(whole: Excerpt, kept: Bools) -> Excerpt:
    steps, cut = whole.steps[kept], np.diff(np.flatnonzero(kept), prepend=-2) > 1
    steps = replace(steps, linked=steps.linked & ~cut, new_frame=steps.new_frame | cut)
    return Excerpt(steps, whole.mode[kept], whole.source)


def _moving(steps: Steps) -> Bools:
    """Without odometry, every sound step counts."""
    activity = np.abs(np.hstack([velocity_of(steps), command_of(steps)]))
    return steps.linked & ((activity > _STILL_BELOW).any(axis=1) | np.isnan(steps.twist).all())


def _from_each_origin(steps: Steps) -> Floats:
    """In float32, a position in a national grid would be good to half a metre."""
    poses = steps.pose.copy()
    for frame in np.split(poses[:, :3], np.flatnonzero(steps.new_frame)[1:]):
        frame[:] = frame - frame[np.isfinite(frame).argmax(axis=0), range(3)]
    return poses
