"""Everything that training produces."""

from dataclasses import dataclass
from typing import ClassVar

from swmpo_ros.dynamics import stored_widths
from swmpo_ros.dynamics.ensemble import Ensemble
from swmpo_ros.dynamics.settings import DynamicsSettings
from swmpo_ros.errors import InputError
from swmpo_ros.logs.steps import COLUMNS, DEFAULT_STEP_S
from swmpo_ros.modes.identification import Identification
from swmpo_ros.robot import Robot
from swmpo_ros.support.requirements import require

FIT, UNFIT = "fit", "unfit"


@dataclass(frozen=True)
class Model:
    """Situations, modes, and the dynamics conditioned on them."""

    step: float
    """Seconds between model steps."""
    channels: tuple[str, ...]
    """Log columns that the model was trained on."""
    robot: Robot
    settings: DynamicsSettings
    provenance: dict[str, str]
    identification: Identification
    ensemble: Ensemble | None
    """None if the logs had no commands; such a model labels but cannot predict or drive."""
    weakest_grip: float | None = None
    """In m/s^2, as the logs showed it; None if they held too little hard braking."""
    mode_names: tuple[str, ...] = ()
    """The user's text for each mode, empty where they gave none; or no entries at all."""
    odometry_mount: str = ""
    """As `LogSettings` has it. This and `imu_mount` are empty unless training was told them."""
    imu_mount: str = ""
    verdict: str = ""
    """`FIT` or `UNFIT` to drive the robot that it was trained on; empty if never judged."""
    objections: tuple[str, ...] = ()
    """Why it is unfit."""

    before_they_were_stored: ClassVar[dict[str, object]] = {
        "mode_names": (),
        "odometry_mount": "",
        "imu_mount": "",
        "verdict": "",
        "objections": (),
    }

    def __post_init__(self) -> None:
        if self.ensemble and self.ensemble.modes not in (0, self.identification.modes):
            raise ValueError("the ensemble and the state machine disagree on the number of modes")

    @property
    def unfit(self) -> bool:
        """Whether training judged that no robot should drive on it."""
        return self.verdict == UNFIT

    def mode_name(self, index: int) -> str:
        """Return the user's name for a mode, or else 'mode 2' and so on."""
        named = 0 <= index < len(self.mode_names) and self.mode_names[index]
        return named or f"mode {index}"

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        require(self.step == DEFAULT_STEP_S, f"step must be {DEFAULT_STEP_S}, not {self.step}")
        require({*self.channels} <= {*COLUMNS[1:]}, "channels must be columns of a table log")
        require(self.verdict in ("", FIT, UNFIT), f"verdict must be {FIT}, {UNFIT} or empty")
        named = len(self.mode_names) in (0, self.identification.modes)
        require(named, "mode_names must have an entry for each mode, or none")
        stored_widths.check_identification(self.identification)
        if self.ensemble:
            agreed = self.ensemble.conditioning == self.settings.conditioning
            require(agreed, "the ensemble's conditioning must be that of the settings")
            physical = self.settings.physics == "slip"
            require(physical == bool(self.ensemble.slip), "the ensemble's physics must be as set")
            stored_widths.check_ensemble(self.ensemble, self.identification)

    def check_channels(self, channels: tuple[str, ...]) -> None:
        """Refuse a log that lacks what identification reads, since its labels would be guesses."""
        missing = [name for name in self.identification.channels if name not in channels]
        if missing:
            raise InputError(
                f"the model needs {' '.join(missing)}, which this log lacks; "
                "use a log with those, or train on logs like this one"
            )
