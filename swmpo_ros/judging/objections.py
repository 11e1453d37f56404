"""The reasons for which forecasts show a model to be unfit. Each names its remedy."""

from collections.abc import Iterator

import numpy as np

from swmpo_ros.dynamics.ensemble import Ensemble
from swmpo_ros.judging.forecasts import Forecasts, Score
from swmpo_ros.support.arrays import Bools, Floats

NO_DYNAMICS = (
    "it has no dynamics, so it labels but cannot predict or drive; "
    "train on logs with both commands and odometry"
)
# The unicycle is fitted to the very driving that it is scored on, and a model is not.
_WORSE_THAN_UNICYCLE = 1.2
# An error below this share of the motion, plus this many metres or radians, is good enough.
_SMALL_SHARE, _ALWAYS_SMALL = 0.06, (0.01, 0.03)
# And one above this share of it is useless, whatever the unicycle's is.
_USELESS_SHARE = 0.5
# A robot that turns on the spot, or drives straight, is judged as if it moved this much both ways.
_LEAST_MOTION = (0.5, 1.0)
_UNITS = ("m", "rad")
# One body serves all modes, so each gives a little when another is added.
_FORGETTING, _LEAST_DRIVING_ON_A_MODE_S = 1.4, 10.0
_MOST_UNKNOWN_SHARE = 0.25
_MOST_SHARE_BEYOND_REACH = 0.25


def is_small(score: Score) -> bool:
    """Say whether errors are good enough to drive on, whatever a unicycle's are."""
    own, _, small, _ = _sizes(score)
    return bool((own <= small).all())


def _sizes(score: Score) -> Floats:
    """Return (4, 2) metres and radians: the error, the unicycle's, a small and a useless one."""
    motion = np.array([score.travelled_m, score.turned_rad])
    return np.array(
        [
            (score.position_m, score.heading_rad),
            (score.unicycle_position_m, score.unicycle_heading_rad),
            _SMALL_SHARE * motion + _ALWAYS_SMALL,
            _USELESS_SHARE * np.maximum(motion, _LEAST_MOTION),
        ]
    )


def _in_words(sizes: Floats, axes: Bools) -> str:
    return " and ".join(f"{sizes[axis]:.3f} {_UNITS[axis]}" for axis in np.flatnonzero(axes))


def to_score(score: Score) -> Iterator[str]:
    """Object to large errors, and to much unknown ground."""
    own, unicycle, small, useless = _sizes(score)
    if (worse := own > np.maximum(_WORSE_THAN_UNICYCLE * unicycle, small)).any():
        yield (
            f"it misses by {_in_words(own, worse)}, and a unicycle with fitted gains by only "
            f"{_in_words(unicycle, worse)}; train on logs like these"
        )
    elif (own > useless).any():
        yield (
            f"it misses by {_in_words(own, own > useless)}, which is most of the motion; "
            "check that the logs hold the commands that the base obeyed"
        )
    if score.unknown_share > _MOST_UNKNOWN_SHARE:
        yield (
            f"{score.unknown_share:.0%} of the driving is unlike any that it knows; if this is its "
            "own robot on new ground, add such logs with `swmpo train --from`"
        )


def to_speeds(ensemble: Ensemble, forecasts: Forecasts) -> Iterator[str]:
    """Object to driving that is faster than the controller would be on this model."""
    share = (forecasts.commands > ensemble.trusted_commands).any(axis=1).mean()
    if share > _MOST_SHARE_BEYOND_REACH:
        speed, turn_rate = ensemble.trusted_commands
        yield (
            f"{share:.0%} of the driving is beyond the {speed:.2f} m/s and {turn_rate:.2f} rad/s "
            "to which it is trusted; add such logs with `swmpo train --from`"
        )


def to_forgetting(before: Forecasts, after: Forecasts) -> Iterator[tuple[int, str]]:
    """Yield each earlier mode on which later forecasts of the same driving are much worse."""
    for mode in np.unique(before.mode).tolist():
        rows = (before.mode == mode) & before.finite & after.finite
        if before.seconds[rows].sum() >= _LEAST_DRIVING_ON_A_MODE_S:
            was, (now, _, small, _) = _sizes(before[rows].score())[0], _sizes(after[rows].score())
            if (worse := now > np.maximum(_FORGETTING * was, small)).any():
                yield mode, f"from {_in_words(was, worse)} to {_in_words(now, worse)}"


def to_divergence(forecasts: Forecasts) -> Iterator[str]:
    """Object to any forecast that is not finite."""
    if count := int((~forecasts.finite).sum()):
        yield f"{count} of its forecasts diverge to infinity; train it again"
