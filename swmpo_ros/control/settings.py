"""How the controller plans."""

from dataclasses import dataclass

from swmpo_ros.robot import least_grip_setting
from swmpo_ros.support.settings import Settings, setting

_WEIGHT = (0.0, 1e4)


@dataclass(frozen=True)
class ControlSettings(Settings):
    """Cost weights are per second of rollout; one metre of progress is worth 1."""

    rollouts: int = setting(
        0,
        "Rollouts in a planning step, shared among the ensemble's members. "
        "0 chooses 256 for a model with wheel slip, and 1000 for any other.",
        within=(0, 20000),
    )
    device: str = setting("cpu", "Where the ensemble's rollouts run.", choices=("cpu", "cuda"))
    horizon: int = setting(24, "Length of a rollout.", "steps", (5, 100))
    speed_noise: float = setting(0.45, "Widest sampling, as a share of top speed.", "", (0.01, 2.0))
    turn_noise: float = setting(1.7, "Widest sampling of the turn rate.", "rad/s", (0.01, 10.0))
    temperature: float = setting(
        0.006, "Share of the samples that carry most of the weight.", "", (0.001, 0.5)
    )
    route_weight: float = setting(40.0, "Cost of distance from the route.", "1/m^2/s", _WEIGHT)
    goal_weight: float = setting(0.5, "Cost of distance from the goal.", "1/m/s", _WEIGHT)
    obstacle_weight: float = setting(1.0, "Weight of the log barrier.", "1/s", (0.01, 1e4))
    smoothness_weight: float = setting(0.015, "Cost of changing the command.", "", _WEIGHT)
    caution_weight: float = setting(
        18.0, "Cost of needing more grip than doubtful ground may give.", "", _WEIGHT
    )
    slippery_spacing: float = setting(
        25.0,
        "How far apart slippery patches are taken to be, until it is learned.",
        "m",
        (1.0, 1e4),
    )
    disagreement_weight: float = setting(
        1.0, "Cost of the members' disagreement on position.", "1/m^2/s", _WEIGHT
    )
    clearance: float = setting(
        0.15,
        "Gap to obstacles that counts as a hit; half, at a creep in a doorway.",
        "m",
        (0.0, 1.0),
    )
    least_grip: float = least_grip_setting()
    max_detour: float = setting(
        2.5, "How far the route may be left to get past something.", "m", (0.0, 4.0)
    )
    position_tolerance: float = setting(0.2, "Distance that counts as arrived.", "m", (0.02, 5.0))
    heading_tolerance: float = setting(0.2, "Heading error accepted at a goal.", "rad", (0.02, 3.2))
    speed_deadband: float = setting(0.0, "Smallest speed that moves the base.", "m/s", (0.0, 0.5))
    turn_deadband: float = setting(0.0, "Smallest turn rate that moves it.", "rad/s", (0.0, 1.0))
    stuck_time: float = setting(3.0, "Time without moving before backing out.", "s", (1.0, 600.0))
    backing_attempts: int = setting(3, "Times to back out before a mission fails.", "", (0, 100))
    foresight: bool = setting(True, "Let rollouts change mode at boundaries met before.")
    adaptation: bool = setting(True, "Correct a learned model while it predicts badly.")
    dead_reckoning: bool = setting(
        True, "On wheel odometry, make up for slides that the accelerometer sees."
    )
    unknown_speed_scale: float = setting(
        0.7, "Share of top speed allowed in an unknown situation.", "", (0.1, 1.0)
    )
