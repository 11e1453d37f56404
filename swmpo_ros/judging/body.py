"""Whether a model is of another robot than the one at hand.

New ground and a new robot both spoil forecasts. But ground changes neither how soon the wheels
answer a command, nor where the odometry's frame sits.
"""

from collections.abc import Sequence
from dataclasses import replace

from swmpo_ros.dynamics.model import Model
from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.fit.kinds import with_kinds_met
from swmpo_ros.slip.fit.course import Course, usual_miss
from swmpo_ros.slip.fit.forecasting import fit_grounds, fit_physics, with_shown_limits
from swmpo_ros.slip.model import SlipModel, generic_model
from swmpo_ros.support.arrays import Floats

_MOST_STEPS, _FEWEST_FORECASTS = 4800, 100
_ROUNDS = 8
# A body of its own must leave at most this share of the misses that refitted ground leaves.
_SHARE_LEFT = 0.87
# Fits to one real robot on grass, pavement and ice differ by up to 0.04 s and 0.06 m.
_OTHER_RESPONSE_S, _OTHER_RESPONSE_FACTOR = 0.06, 1.5
_OTHER_ODOMETRY_M = 0.12


def other_body(model: Model, logs: Sequence[Steps]) -> str:
    """Say how the motion in logs shows another robot; empty if it does not, or cannot tell."""
    known = model.ensemble.slip if model.ensemble else None
    course = Course(logs)
    if known is None or len(course.starts) < _FEWEST_FORECASTS:
        return ""
    course = course.sample(_MOST_STEPS)[0]
    offered = replace(known, kinds=known.kinds + generic_model(model.robot).kinds)
    same, belief = with_kinds_met(course, offered)
    same = fit_grounds(course, with_shown_limits(course, same, belief), belief, _ROUNDS)
    other = fit_physics(course, fit_physics(course, same, belief, _ROUNDS), belief, _ROUNDS)
    if _miss(course, other, belief) > _SHARE_LEFT * _miss(course, same, belief):
        return ""
    quick, slow = sorted((known.drive.response, other.drive.response))
    if slow > max(quick + _OTHER_RESPONSE_S, quick * _OTHER_RESPONSE_FACTOR):
        return (
            "the model is of another robot, or of other drive settings: this one answers a "
            f"command after {other.drive.response:.2f} s, and its own after "
            f"{known.drive.response:.2f} s; train on this robot's logs"
        )
    moved = abs(other.chassis.odometry_ahead - known.chassis.odometry_ahead)
    if moved > _OTHER_ODOMETRY_M:
        return (
            "the model is of another robot, or of another odometry_mount: the odometry's frame "
            f"lies {moved:.2f} m from where it did; give the mount, or train on this robot's logs"
        )
    return ""


def _miss(course: Course, slip: SlipModel, belief: Floats) -> float:
    return usual_miss(course.misses(slip, course.observe(slip, belief, False), hindsight=True))
