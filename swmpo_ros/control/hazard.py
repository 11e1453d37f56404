"""How often the ground turns slippery, learned while driving."""

import math

# In m/s^2: below the first the ground has turned slippery, and above the second it is so no more.
_SLIPPERY, _FIRM = 1.8, 2.4
_MEMORY_M = 400.0


class Hazard:
    """A Poisson rate. The expected spacing counts as one patch that was met, and never fades."""

    def __init__(self) -> None:
        self._patches = self._metres = 0.0
        self._slippery = False

    def update(self, grip: float, metres: float) -> None:
        """Take in a step of this length, on ground that is believed to have this grip."""
        before = self._slippery
        self._slippery = grip < (_FIRM if before else _SLIPPERY)
        if not before:
            kept = math.exp(-metres / _MEMORY_M)
            self._patches = kept * self._patches + self._slippery
            self._metres = kept * self._metres + metres

    def per_metre(self, expected_spacing: float) -> float:
        """Return the chance that a metre of new ground turns slippery."""
        return (1.0 + self._patches) / (expected_spacing + self._metres)
