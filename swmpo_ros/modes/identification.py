"""A robot's situations and modes: the settings, and what is learned and stored."""

from dataclasses import dataclass
from typing import ClassVar

from swmpo_ros.modes.core.machine import StateMachine
from swmpo_ros.modes.core.primitives import Primitives
from swmpo_ros.modes.robot.features import SensorProfile
from swmpo_ros.modes.robot.mode_forms import ROBOT_MODE_FORMS, RobotModeForm
from swmpo_ros.modes.robot.places import StoredPlaces
from swmpo_ros.modes.robot.situation_forms import SITUATION_FORMS, SituationForm
from swmpo_ros.situations.detector import Prior
from swmpo_ros.situations.library import Library
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.support.arrays import Floats, Ints
from swmpo_ros.support.requirements import require, require_shapes
from swmpo_ros.support.settings import Settings, setting


@dataclass(frozen=True)
class IdentificationSettings(Settings):
    """How situations and modes are learned."""

    before_they_were_stored: ClassVar = {"motion_model": "network"}

    modes: int = setting(0, "Kinds of ground to tell apart; 0 chooses the number.", within=(0, 12))
    situation_form: str = setting(
        "default",
        "What situations describe: the active mode and its prediction errors, or, as in the "
        "situations paper, state, command and next state together.",
        choices=tuple(SITUATION_FORMS),
    )
    mode_form: str = setting(
        "default",
        "How modes are learned and tracked: by likelihood, or as SWMPO publishes it.",
        choices=tuple(ROBOT_MODE_FORMS),
    )
    motion_model: str = setting(
        "slip",
        "What explains each mode's motion in the default form: a model of wheel slip, where the "
        "logs have commands, or a network.",
        choices=("slip", "network"),
    )

    @property
    def can_grow(self) -> bool:
        """The published forms read raw poses, which excerpts of other frames would spoil."""
        return self.mode_form == self.situation_form == "default"

    @property
    def forms(self) -> tuple[RobotModeForm, SituationForm]:
        """The forms that are named here."""
        return ROBOT_MODE_FORMS[self.mode_form], SITUATION_FORMS[self.situation_form]


@dataclass(frozen=True)
class Identification:
    """All that an `Identifier` needs."""

    settings: IdentificationSettings
    senses: SensorProfile
    primitives: tuple[Primitives, ...]
    """One for each view."""
    machine: StateMachine | None
    """None if the default form had no positions to learn predicates on."""
    known_cells: Ints
    """As `StoredPlaces.known`."""
    prior: Prior
    library: Library
    mode_symbols: Floats
    """(modes,) the symbol most often seen with each mode."""
    slip: SlipModel | None = None
    """Explains the motion in place of a view, with a kind of ground for each mode."""

    def __post_init__(self) -> None:
        counts = {len(self.mode_symbols), *(each.modes for each in self.primitives)}
        if self.machine:
            counts.add(len(self.machine.roots))
        if self.slip:
            counts.add(len(self.slip.kinds))
        if not (self.primitives or self.slip) or len(counts) > 1:
            raise ValueError("its parts disagree on the number of modes")

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        require_shapes(self, known_cells="cells", mode_symbols="modes")
        require(self.known_cells[1:] > self.known_cells[:-1], "known_cells must be sorted")
        require(self.senses.by_slip == bool(self.slip), "senses must say if there is a slip model")

    @property
    def modes(self) -> int:
        """The number of modes."""
        return len(self.mode_symbols)

    @property
    def channels(self) -> tuple[str, ...]:
        """The columns that it cannot do without."""
        needed = {name for form in self.settings.forms for name in form.channels(self.senses)}
        return tuple(name for name in self.senses.channels if name in needed)

    @property
    def places(self) -> StoredPlaces | None:
        """The stored predicates, where they are on position alone."""
        if self.machine is None or not len(self.known_cells):
            return None
        return StoredPlaces(self.machine, self.known_cells)
