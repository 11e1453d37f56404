"""The body and limits of a differential-drive base. The defaults are a Jackal's on Jazzy."""

from dataclasses import dataclass
from typing import ClassVar

from swmpo_ros.support.outline import Outline, outline_of
from swmpo_ros.support.settings import Settings, setting

CREEP_SPEED, CREEP_TURN_RATE = 0.3, 0.8
"""For ground that the robot has not been able to see, and for leaving something very near."""
SQUEEZED_SHARE = 0.5
"""Of the usual gap to an obstacle: what will do at the robot's sides while it creeps."""


def least_grip_setting() -> float:
    """Declare the setting that both the planner and the safety node brake by."""
    text = "Braking that the worst ground allows; the default is for wet ice."
    return setting(0.65, text, "m/s^2", (0.1, 50.0))


@dataclass(frozen=True)
class Robot(Settings):
    """Shared by the planner and the safety node, so that they agree."""

    max_speed: float = setting(0.5, "Fastest forward command.", "m/s", (0.01, 10.0))
    max_reverse_speed: float = setting(0.5, "Fastest backward command.", "m/s", (0.0, 10.0))
    max_turn_rate: float = setting(4.0, "Fastest turn command.", "rad/s", (0.01, 20.0))
    max_acceleration: float = setting(2.0, "Fastest rise in speed.", "m/s^2", (0.05, 50.0))
    max_deceleration: float = setting(4.0, "Fastest fall in speed.", "m/s^2", (0.05, 50.0))
    max_turn_acceleration: float = setting(
        4.0, "Fastest change of turn rate.", "rad/s^2", (0.05, 100.0)
    )
    footprint_length: float = setting(
        0.508, "Length of the outline, centred on the base frame.", "m", (0.05, 5.0)
    )
    footprint_width: float = setting(0.430, "Width of the outline.", "m", (0.05, 5.0))
    footprint: str = setting(
        "", "The outline as Nav2 writes it, '[[x, y], ...]'. It wins over the length and width."
    )

    before_they_were_stored: ClassVar[dict[str, str]] = {"footprint": ""}

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.outline

    @property
    def outline(self) -> Outline:
        """In the base frame."""
        return outline_of(self.footprint, self.footprint_length, self.footprint_width)

    def ramp_rates(self) -> list[list[float]]:
        """Return how fast v, and then w, may rise and fall."""
        return [[self.max_acceleration, self.max_deceleration], [self.max_turn_acceleration] * 2]


def ramped(present: float, wanted: float, rise: float, fall: float) -> float:
    """Move a velocity towards `wanted`; its magnitude may rise by `rise` or fall by `fall`."""
    sign = 1.0 if present >= 0.0 else -1.0
    speed = sign * present
    # What is left of the step after stopping is spent speeding up the other way.
    lowest = speed - fall if speed >= fall else -rise * (1.0 - speed / fall)
    return sign * min(max(sign * wanted, lowest), speed + rise)
