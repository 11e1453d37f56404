"""Keeps the robot under control when identification fails."""

import numpy as np

from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.identification import Identification
from swmpo_ros.modes.identifier import Identifier
from swmpo_ros.modes.labels import Foresight, Labels
from swmpo_ros.terrain.site import Site


class GuardedIdentifier:
    """An `Identifier` that, if it fails, starts afresh and calls those steps unknown."""

    def __init__(self, identification: Identification) -> None:
        self.failure: Exception | None = None
        """What went wrong in the latest update, if anything."""
        self._identifier = Identifier(identification)
        self._symbols = np.asarray(identification.mode_symbols)

    def update(self, steps: Steps) -> Labels:
        """Label the next steps."""
        self.failure = None
        try:
            labels = self._identifier.update(steps)
            if np.isfinite(labels.belief).all() and np.isfinite(labels.symbol).all():
                return labels
            self.failure = FloatingPointError("the belief is not finite")
        except Exception as error:  # noqa: BLE001
            self.failure = error
        self._identifier.reset()
        count, modes = len(steps), len(self._symbols)
        return Labels(
            situation=np.zeros(count, int),
            symbol=np.full(count, self._symbols.mean()),
            mode=np.zeros(count, int),
            belief=np.full((count, modes), 1 / modes),
            changepoint=np.zeros(count, bool),
            unknown=np.ones(count, bool),
        )

    def refit(self, identification: Identification) -> None:
        """Do as `Identifier.refit`."""
        self._identifier.refit(identification)

    def attach(self, site: Site | None) -> None:
        """Do as `Identifier.attach`."""
        self._identifier.attach(site)

    def foresight(self) -> Foresight:
        """Return the known boundaries."""
        return self._identifier.foresight()

    def reset(self) -> None:
        """Forget the stream so far."""
        self._identifier.reset()
