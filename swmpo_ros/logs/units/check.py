"""Refusing a log whose sources disagree."""

from itertools import chain

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.logs.steps import Steps
from swmpo_ros.logs.stream.timeline import Timeline
from swmpo_ros.logs.units import odometry, witnesses
from swmpo_ros.logs.units.readings import WINDOW_STEPS, Readings


def check_units(steps: Steps, timeline: Timeline) -> None:
    """Raise `InputError` on the first conflict in the steps of a timeline that kept its readings.

    Nothing is corrected: two sources that disagree seldom show which is right, and a correction
    from the whole log would make a step depend on later ones.
    """
    if timeline.unscreened is None or len(steps) <= WINDOW_STEPS:
        return
    with np.errstate(invalid="ignore"):
        log = Readings(steps, np.frombuffer(timeline.unscreened).reshape(len(steps), -1))
        # The most telling come first, since one fault shows in several comparisons.
        for conflict in chain(
            odometry.attitude_conflicts(log),
            odometry.twist_conflicts(log),
            witnesses.command_conflicts(log),
            witnesses.imu_conflicts(log, timeline.inertial.calibration),
            odometry.impossible_motion(log),
        ):
            raise InputError(
                f"{conflict}. Convert the log to m, s and rad with x forward, y left and z up "
                "(REP 103), which --columns does for a table; if it is right as it is, add "
                "--no-check-units"
            )
