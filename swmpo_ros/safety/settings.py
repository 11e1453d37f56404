"""When the safety node steps in."""

from dataclasses import dataclass

from swmpo_ros.errors import InputError
from swmpo_ros.robot import least_grip_setting
from swmpo_ros.support.settings import Settings, setting

_TIMEOUTS = (0.05, 2.0)
_STRETCHED = "is this old, or 2.4 of its own periods if that is longer."


@dataclass(frozen=True)
class SafetySettings(Settings):
    """With these timeouts and 10 Hz or more, a zero goes out within 0.3 s of the last message."""

    odometry_timeout: float = setting(0.24, f"Stop when odometry {_STRETCHED}", "s", _TIMEOUTS)
    scan_timeout: float = setting(0.24, f"Stop when the scan or cloud {_STRETCHED}", "s", _TIMEOUTS)
    planner_timeout: float = setting(0.24, "Stop when the plan is this old.", "s", _TIMEOUTS)
    time_to_collision: float = setting(
        0.5, "Stop when a command would reach an obstacle this soon.", "s", (0.2, 5.0)
    )
    stop_distance: float = setting(
        0.05,
        "Only creep away from anything this near the footprint. Approach to no less than twice it, "
        "unless creeping past its side.",
        "m",
        (0.01, 2.0),
    )
    least_grip: float = least_grip_setting()


def check_margins(clearance: float, stop_distance: float) -> None:
    """Refuse a planner's `clearance` at which the gate would stop the robot."""
    if clearance < 2.0 * stop_distance:
        raise InputError(
            f"clearance ({clearance:g} m) must be at least twice stop_distance "
            f"({stop_distance:g} m), or the safety node stops what the planner plans"
        )
