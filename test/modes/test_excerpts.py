from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swmpo_ros.logs.planar import observed_motion
from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.identification import IdentificationSettings
from swmpo_ros.modes.identifier import Identifier
from swmpo_ros.modes.robot.excerpts import MOST_PIECES, PIECE_STEPS, Excerpt, Excerpts
from swmpo_ros.modes.training import fit_identification, grow_identification


def cruising(count, mode, source):
    steps, rows = Steps.at_rest()[np.zeros(count, int)], np.arange(count)
    steps.pose[:, 0], steps.twist[:, 0] = 5e6 + rows / 10, 1.0
    steps = replace(steps, time=rows / 10, linked=rows > 0, new_frame=rows == 0)
    return Excerpt(steps, np.full(count, mode), source)


@given(st.lists(st.tuples(st.integers(50, 9000), st.integers(0, 3)), min_size=1, max_size=6))
def test_the_size_is_bounded_and_no_mode_or_log_is_lost(logs):
    kept = Excerpts.chosen_from([cruising(*log, k) for k, log in enumerate(logs)], False)
    kept.check_stored()
    assert len(kept.table) <= MOST_PIECES * PIECE_STEPS
    assert [(each.source, each.mode[0]) for each in kept] == list(enumerate(m for _, m in logs))
    for each in kept:
        moved = observed_motion(each.steps, np.arange(len(each.mode) - 1), 1)[:, 0, 0]
        assert moved[each.steps.linked[1:]] == pytest.approx(0.1, abs=1e-3)


def test_a_rare_mode_outlasts_many_days_on_another():
    kept = [cruising(800, 1, 0)]
    for day in range(1, 50):
        kept = list(Excerpts.chosen_from([*kept, cruising(2000, 0, day)], False))
    assert sum((each.mode == 1).sum() for each in kept) == 800


def test_modes_that_are_told_by_vibration_keep_their_numbers_as_one_is_added(toy):
    steps, ground = toy.drive(2400, 0, imu=True)
    steps = replace(steps, twist=steps.twist * [1, np.nan, 1, 1, 1, 1])
    begins = np.diff(ground, prepend=-1) != 0
    steps = replace(steps, linked=~begins, new_frame=begins)
    known, (labels,) = fit_identification([steps[ground > 0]], IdentificationSettings(modes=2))
    kept = list(Excerpts.chosen_from([Excerpt(steps[ground > 0], labels.mode, 0)], True))
    grown, _ = grow_identification(known, kept, [steps[ground == 0]], IdentificationSettings())
    assert (known.slip, grown.modes) == (None, 3)
    before, after = (Identifier(each).update(steps).mode for each in (known, grown))
    assert (after == np.where(ground > 0, before, 2)).mean() > 0.85
    assert grown.machine.rules()[: len(known.machine.rules())] == known.machine.rules() != []
