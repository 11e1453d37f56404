"""Names the situation and mode at each step as it arrives, and says what lies ahead."""

from dataclasses import fields

import numpy as np

from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.identification import Identification
from swmpo_ros.modes.labels import Foresight, Labels
from swmpo_ros.modes.robot.evidence import EvidenceReader, explain, pieces
from swmpo_ros.situations.detector import Detections, Detector
from swmpo_ros.situations.library import Matcher
from swmpo_ros.support.arrays import Floats
from swmpo_ros.terrain.site import Site


class Identifier:
    """Causal and streaming: the same steps give the same labels, however they are chunked.

    With `record`, it keeps each update's run-length posterior and situation features for a report.
    """

    def __init__(self, identification: Identification, record: bool = False) -> None:
        self._model, self._record = identification, record
        self._site: Site | None = None
        self._mode_form, self._situation_form = identification.settings.forms
        self.detections: list[Detections] = []
        self.features: list[Floats] = []
        self.reset()

    def reset(self) -> None:
        """Forget belief, history and places, as a `new_frame` step does."""
        model = self._model
        self._reader = EvidenceReader(
            model.senses, self._mode_form, self._situation_form, model.slip
        )
        self._ground = self._mode_form.tracker(model.modes, model.machine, model.places)
        self._ground.site = self._site
        self._detector = Detector(model.prior)
        self._matcher = Matcher(model.library)
        self._mode: int | None = None

    def refit(self, identification: Identification) -> None:
        """Go on with one that differs only in its slip model's numbers."""
        self._model = identification
        if identification.slip:
            self._reader.refit(identification.slip)

    def attach(self, site: Site | None) -> None:
        """From now on paint this map, and warn of the slippery ground on it."""
        self._site = self._ground.site = site

    def update(self, steps: Steps) -> Labels:
        """Label the next steps."""
        parts = [self._label(piece) for piece in pieces(steps)]
        if len(parts) == 1:
            return parts[0]
        whole, never = np.empty(0, np.int64), np.empty(0, bool)
        parts.append(
            Labels(whole, np.empty(0), whole, np.empty((0, self._model.modes)), never, never)
        )
        names = [each.name for each in fields(Labels)]
        return Labels(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def foresight(self) -> Foresight:
        """Return the position predicates around the robot, as far as they are trusted."""
        return self._ground.foresight()

    @property
    def stored_trust(self) -> float:
        """Probability that the predicates stored from training hold in the present frame."""
        return self._ground.stored_trust

    def _label(self, steps: Steps) -> Labels:
        model = self._model
        if steps.new_frame[0] and self._mode is not None:
            self.reset()
        evidence = self._reader.update(steps)
        likelihood, errors = explain(model.primitives, evidence)
        if self._site and model.slip:
            self._site.use(model.slip.kinds)
        mode, belief = self._ground.update(evidence.guards, likelihood, evidence.hazards)
        switched = np.diff(mode, prepend=mode[0] if self._mode is None else self._mode) != 0
        switched &= self._situation_form.follows_modes
        self._mode = int(mode[-1])

        changing, naming = self._situation_form.features(evidence.joint, errors, mode)
        found = self._detector.update(changing, switched)
        alarm = found.alarm | switched
        matches = self._matcher.update(naming, alarm)
        if self._record:
            self.detections.append(found)
            self.features.append(naming)
        symbol = model.library.symbols[matches.situation]
        return Labels(matches.situation, symbol, mode, belief, alarm, matches.unknown)
