"""Everything that training produces."""

from dataclasses import dataclass, field
from typing import ClassVar

from swmpo_ros.dynamics import stored_widths
from swmpo_ros.dynamics.ensemble import Ensemble
from swmpo_ros.dynamics.settings import DynamicsSettings
from swmpo_ros.errors import InputError
from swmpo_ros.logs.settings import LogSettings
from swmpo_ros.logs.steps import COLUMNS, DEFAULT_STEP_S
from swmpo_ros.modes.identification import Identification
from swmpo_ros.modes.robot.excerpts import Excerpts
from swmpo_ros.robot import Robot
from swmpo_ros.support.requirements import require
from swmpo_ros.support.settings import Value

FIT, UNFIT = "fit", "unfit"
LONGEST_NAME = 40
MOUNTS = ("odometry_mount", "imu_mount")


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
    stated_limits: tuple[str, ...] = ()
    """Names the settings of `robot` that training was told. The others are mere defaults."""
    verdict: str = ""
    """`FIT` or `UNFIT` to drive the robot that it was trained on; empty if never judged."""
    objections: tuple[str, ...] = ()
    """Why it is unfit."""
    held_out: dict[str, float] = field(default_factory=dict)
    """Its `judging.forecasts.Score` on the driving that training held out, if it has one."""
    excerpts: Excerpts | None = None
    """Of its driving, to grow from. None in format 1, and unless it was trained from logs."""

    before_they_were_stored: ClassVar[dict[str, object]] = {
        "mode_names": (),
        "odometry_mount": "",
        "imu_mount": "",
        "stated_limits": (),
        "verdict": "",
        "objections": (),
        "held_out": {},
    }

    def __post_init__(self) -> None:
        if self.ensemble and self.ensemble.modes not in (0, self.identification.modes):
            raise ValueError("the ensemble and the state machine disagree on the number of modes")

    @property
    def unfit(self) -> bool:
        """Whether training judged that no robot should drive on it."""
        return self.verdict == UNFIT

    @property
    def stated(self) -> dict[str, Value]:
        """The mounts and limits that training was told, which hold unless they are set anew."""
        mounts = {name: mount for name in MOUNTS if (mount := getattr(self, name))}
        return mounts | {name: getattr(self.robot, name) for name in self.stated_limits}

    def is_named(self, mode: int) -> bool:
        """Say whether the user has named a mode."""
        return 0 <= mode < len(self.mode_names) and bool(self.mode_names[mode])

    def mode_name(self, index: int) -> str:
        """Return the user's name for a mode, or else 'mode 2' and so on."""
        return self.mode_names[index] if self.is_named(index) else f"mode {index}"

    def mode_title(self, mode: int) -> str:
        """Return 'mode 2', followed by its name if it has one."""
        return f"mode {mode}" + (f" ({self.mode_names[mode]})" if self.is_named(mode) else "")

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        require(self.step == DEFAULT_STEP_S, f"step must be {DEFAULT_STEP_S}, not {self.step}")
        require({*self.channels} <= {*COLUMNS[1:]}, "channels must be columns of a table log")
        require(self.verdict in ("", FIT, UNFIT), f"verdict must be {FIT}, {UNFIT} or empty")
        named = len(self.mode_names) in (0, self.identification.modes)
        require(named, "mode_names must have an entry for each mode, or none")
        require(not fault_in_names(self.mode_names), fault_in_names(self.mode_names))
        limits = {name for name, _ in Robot.declarations()}
        require({*self.stated_limits} <= limits, "stated_limits must name settings of the robot")
        LogSettings().overridden(self.stated)
        known = self.excerpts is None or self.excerpts.mode.max() < self.identification.modes
        require(known, "the excerpts must be of the model's modes")
        stored_widths.check_identification(self.identification)
        if self.ensemble:
            agreed = self.ensemble.conditioning == self.settings.conditioning
            require(agreed, "the ensemble's conditioning must be that of the settings")
            physical = self.settings.physics == "slip"
            require(physical == bool(self.ensemble.slip), "the ensemble's physics must be as set")
            stored_widths.check_ensemble(self.ensemble, self.identification)

    def missing_channels(self, channels: tuple[str, ...]) -> str:
        """List what identification reads and a log with these channels lacks."""
        return " ".join(name for name in self.identification.channels if name not in channels)

    def check_channels(self, channels: tuple[str, ...]) -> None:
        """Refuse a log that lacks what identification reads, since its labels would be guesses."""
        if missing := self.missing_channels(channels):
            raise InputError(
                f"the model needs {missing}, which this log lacks; "
                "use a log with those, or train on logs like this one"
            )


def fault_in_names(names: tuple[str, ...]) -> str:
    """Say why these cannot be the names of a model's modes; empty if they can."""
    for mode, name in enumerate(names):
        if len(name) > LONGEST_NAME or not name.isprintable():
            return f"the name of mode {mode} must be at most {LONGEST_NAME} printable characters"
        if name and name in names[:mode]:
            return f"modes {names.index(name)} and {mode} cannot both be named {name!r}"
    return ""
