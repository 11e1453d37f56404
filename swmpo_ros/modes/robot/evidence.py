"""What a stretch of steps says under a robot's primitives; shared by training and live use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.core.chain import HAZARD
from swmpo_ros.modes.core.primitives import Primitives
from swmpo_ros.modes.core.transitions import View
from swmpo_ros.modes.robot.features import SensorProfile, hazards
from swmpo_ros.modes.robot.mode_forms import RobotModeForm
from swmpo_ros.modes.robot.signals import HISTORY_STEPS, Signals
from swmpo_ros.modes.robot.situation_forms import SituationForm
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.slip.observer import Observer
from swmpo_ros.support.arrays import Floats

# Rows worked on at once, which bounds memory.
CHUNK_STEPS = 2048


@dataclass(frozen=True)
class Evidence:
    """Steps as arrays, a row each."""

    views: list[View]
    guards: Floats
    """What the state machine's predicates test."""
    hazards: Floats
    joint: Floats
    """As from `SituationForm.read`."""
    slip_likelihood: Floats
    """(n, modes) weighted, by the slip model; no columns without one."""
    slip_errors: Floats
    """(n, modes, d) as `Observed.errors`."""

    @staticmethod
    def concatenate(parts: Sequence["Evidence"]) -> "Evidence":
        """Join parts end to end."""
        return Evidence(
            [View.concatenate(each) for each in zip(*(part.views for part in parts), strict=True)],
            np.concatenate([part.guards for part in parts]),
            np.concatenate([part.hazards for part in parts]),
            np.concatenate([part.joint for part in parts]),
            np.concatenate([part.slip_likelihood for part in parts]),
            np.concatenate([part.slip_errors for part in parts]),
        )


class EvidenceReader:
    """Turns one frame's steps into arrays, remembering what the next rows depend on."""

    def __init__(
        self,
        sensors: SensorProfile,
        modes: RobotModeForm,
        situations: SituationForm,
        slip: SlipModel | None,
    ) -> None:
        self._sensors, self._modes, self._situations = sensors, modes, situations
        self._history: list[Steps] = []
        self._slip = (slip.weighing, Observer(slip)) if slip else None

    def refit(self, slip: SlipModel) -> None:
        """Go on with other numbers for the same kinds of ground."""
        if self._slip:
            self._slip = slip.weighing, self._slip[1]
            self._slip[1].refit(slip)

    def update(self, steps: Steps) -> Evidence:
        """Take the next steps."""
        known = Steps.concatenate([*self._history, steps])
        self._history = [known[-HISTORY_STEPS:]]
        signals = Signals(known, self._sensors.channels, len(known) - len(steps))
        views, guards = self._modes.read(signals, self._sensors)
        chances, joint = hazards(signals), self._situations.read(signals)
        if self._slip is None:
            nothing = np.empty((len(steps), 0, 0))
            return Evidence(views, guards, chances, joint, nothing.sum(axis=2), nothing)
        weighing, observer = self._slip
        observed, chances = observer.update(steps), chances * (weighing.hazard / HAZARD)
        likelihood = weighing.weight * observed.likelihood
        # To situations, a first error of NaN means no evidence. The turn rate is always read.
        return Evidence(views, guards, chances, joint, likelihood, np.roll(observed.errors, -2, 2))


def pieces(steps: Steps) -> list[Steps]:
    """Cut steps at each new frame, and into chunks."""
    if len(steps) == 1:
        return [steps]
    firsts = np.flatnonzero(steps.new_frame | (np.arange(len(steps)) % CHUNK_STEPS == 0)).tolist()
    return [steps[first:end] for first, end in zip(firsts, [*firsts[1:], None], strict=False)]


def explain(primitives: Sequence[Primitives], evidence: Evidence) -> tuple[Floats, list[Floats]]:
    """Return the (n, modes) log likelihood of it all, and each part's (n, modes, d) errors."""
    parts = [each.explain(view) for each, view in zip(primitives, evidence.views, strict=True)]
    if evidence.slip_likelihood.shape[1]:
        parts.insert(0, (evidence.slip_likelihood, evidence.slip_errors))
    return np.sum([part[0] for part in parts], axis=0), [part[1] for part in parts]
