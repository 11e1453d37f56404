"""The units in which a table may give each quantity, and their sizes in SI."""

import math
import re

_DEGREE, _FOOT, _GRAVITY = math.pi / 180, 0.3048, 9.80665

Measure = dict[str, float]
TIME: Measure = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
LENGTH: Measure = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "km": 1e3, "ft": _FOOT, "in": _FOOT / 12}
ANGLE: Measure = {"rad": 1.0, "deg": _DEGREE}
SPEED: Measure = {
    "m/s": 1.0,
    "cm/s": 1e-2,
    "mm/s": 1e-3,
    "km/h": 1 / 3.6,
    "ft/s": _FOOT,
    "mph": 5280 * _FOOT / 3600,
}
TURN_RATE: Measure = {"rad/s": 1.0, "deg/s": _DEGREE, "rpm": math.tau / 60}
ACCELERATION: Measure = {"m/s^2": 1.0, "g": _GRAVITY, "mg": _GRAVITY / 1000, "ft/s^2": _FOOT}
NUMBER: Measure = {"1": 1.0}

_SPELLINGS = {
    r"sec(ond)?s?": "s",
    r"°|degrees?": "deg",
    r"radians?": "rad",
    "[\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}]": "u",
    r"/s(²|2|/s)$": "/s^2",
}


def usual_spelling(unit: str) -> str:
    """Return a unit as the measures spell it."""
    unit = unit.lower().replace(" ", "")
    for pattern, usual in _SPELLINGS.items():
        unit = re.sub(pattern, usual, unit)
    return unit


def in_si(unit: str, measure: Measure) -> float | None:
    """Return the size of a unit, which is 1 for none; None if the measure has no such unit."""
    return measure.get(usual_spelling(unit)) if unit else 1.0
