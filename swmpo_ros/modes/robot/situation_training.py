"""Learns a robot's situations: the detector's prior, the segments, and the library."""

from dataclasses import dataclass

import numpy as np

from swmpo_ros.modes.robot.evidence import CHUNK_STEPS
from swmpo_ros.modes.robot.situation_forms import SituationForm
from swmpo_ros.situations.detector import Detector, Prior
from swmpo_ros.situations.library import Library, grow_library
from swmpo_ros.support.arrays import Bools, Floats, Ints

# Spread of a situation along the axes that say which mode is active.
MODE_SPREAD = 0.1


@dataclass(frozen=True)
class Situations:
    """What was learned, and what it says of each training row."""

    prior: Prior
    library: Library
    situation: Ints
    alarm: Bools


def learn_situations(
    changing: Floats, naming: Floats, mode: Ints, starts: Bools, form: SituationForm, seed: int
) -> Situations:
    """Segment and name the rows of `SituationForm.features`."""
    kinds = mode * form.follows_modes
    restart = starts | (np.diff(kinds, prepend=0) != 0)
    sound = np.isfinite(naming).all(axis=1)
    if not sound.any():
        changing, naming, sound = np.zeros_like(changing), np.nan_to_num(naming), ~sound
    prior, within = form.prior(changing[sound])
    alarm, new_run = _segment(changing, prior, restart)
    pooled = np.diag(np.full(naming.shape[1], MODE_SPREAD**2))
    pooled[-len(within) :, -len(within) :] = within
    begins = np.diff(np.cumsum(new_run)[sound], prepend=-1) > 0
    library, named = grow_library(
        naming[sound], begins, kinds[sound], pooled, form.pooled_samples, seed
    )
    situation = named[np.maximum(np.cumsum(sound) - 1, 0)]
    return Situations(prior, library, situation, (alarm | restart) & ~starts)


def _segment(features: Floats, prior: Prior, restart: Bools) -> tuple[Bools, Bools]:
    """Return the alarms, and the rows at which segments began."""
    detector, alarm, new_run = Detector(prior), np.zeros_like(restart), restart.copy()
    sound = np.flatnonzero(np.isfinite(features).all(axis=1))
    for first in range(0, len(features), CHUNK_STEPS):
        rows = slice(first, first + CHUNK_STEPS)
        found = detector.update(features[rows], restart[rows])
        alarm[rows] = found.alarm
        ends = np.searchsorted(sound, first + np.flatnonzero(found.alarm), "right")
        new_run[sound[ends - found.likeliest_run_length()[found.alarm]]] = True
    return alarm, new_run
