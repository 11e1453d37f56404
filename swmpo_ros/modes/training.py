"""Learns an `Identification` from a robot's logs."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.logs.steps import IMU, Steps
from swmpo_ros.modes.core.chain import FREE
from swmpo_ros.modes.core.primitives import Primitives
from swmpo_ros.modes.core.transitions import View
from swmpo_ros.modes.fit.hindsight import label_by_likelihood
from swmpo_ros.modes.fit.kinds import discover_kinds, fit_kinds, grow_kinds
from swmpo_ros.modes.fit.regression import Regression
from swmpo_ros.modes.identification import Identification, IdentificationSettings
from swmpo_ros.modes.labels import Labels
from swmpo_ros.modes.robot.evidence import Evidence, EvidenceReader, explain, pieces
from swmpo_ros.modes.robot.excerpts import Excerpt
from swmpo_ros.modes.robot.features import SensorProfile
from swmpo_ros.modes.robot.signals import HISTORY_STEPS, Signals
from swmpo_ros.modes.robot.situation_training import learn_situations
from swmpo_ros.modes.robot.training_logs import TrainingLogs
from swmpo_ros.modes.robot.vibration import is_shaken
from swmpo_ros.slip.fit.course import Course
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.slip.readings import DRIVEN_CHANNELS
from swmpo_ros.support.arrays import Bools, Floats, Ints

# Odometry sees slip if this quantile of its sideways speed is above this many m/s.
_SLIP_QUANTILE, _LEAST_SLIP = 0.99, 0.01
# Shaking is judged on stretches of the logs that add up to at most this many steps.
_SHAKE_STEPS, _STRETCH = 20_000, 500


def fit_identification(
    logs: Sequence[Steps], settings: IdentificationSettings, seed: int = 0
) -> tuple[Identification, list[Labels]]:
    """Learn from logs, without labels. Also returns each log's labels in hindsight."""
    logs = TrainingLogs.of(logs)
    sensors, slip = sensor_profile(logs), None
    if _allows_slip(sensors, settings) and (course := Course(logs)).suffices:
        slip = discover_kinds(course, logs.command_delay or 0.0, settings.modes)
    learn = partial(settings.forms[0].fitting.learn_primitives, modes=settings.modes, seed=seed)
    return _completed(logs, sensors, settings, slip, learn, seed)


def grow_identification(
    known: Identification,
    kept: Sequence[Excerpt],
    logs: Sequence[Steps],
    settings: IdentificationSettings,
    seed: int = 0,
) -> tuple[Identification, list[Labels]]:
    """Do as `fit_identification` for excerpts and then logs. The known modes keep their numbers."""
    from swmpo_ros.modes.fit.discovery import extend_primitives

    earlier, modes = [each.steps for each in kept], np.concatenate([each.mode for each in kept])
    everything, slip = TrainingLogs([*earlier, *logs]), None
    if _allows_slip(known.senses, settings) and (course := Course(earlier)).suffices:
        delay = everything.command_delay or 0.0
        slip = known.slip or fit_kinds(course, delay, np.eye(known.modes)[modes])
        slip = grow_kinds(slip, earlier, modes, Course(logs), settings.modes)
    anchors = np.concatenate([modes, np.full(sum(map(len, logs)), FREE)])
    learn = partial(
        extend_primitives, anchors=anchors, known=known.modes, modes=settings.modes, seed=seed
    )
    grown, labels = _completed(
        everything, known.senses, settings, slip, learn, seed, unplaced=len(modes)
    )
    # Positions in another frame cannot be compared, so rules that were learned stay as they are.
    if known.machine and known.machine.rules():
        machine = known.machine.with_modes(grown.modes)
        grown = replace(grown, machine=machine, known_cells=known.known_cells)
    return grown, labels


def _completed(
    logs: Sequence[Steps],
    sensors: SensorProfile,
    settings: IdentificationSettings,
    slip: SlipModel | None,
    learn_primitives: Callable[[Sequence[View], Bools], tuple[Primitives, ...]],
    seed: int,
    unplaced: int = 0,
) -> tuple[Identification, list[Labels]]:
    """Learn all but the slip model. The first `unplaced` steps teach no predicates."""
    mode_form, situation_form = settings.forms
    sensors = replace(sensors, by_slip=slip is not None)
    evidence, starts = _read(logs, sensors, settings, slip)
    evidence.guards[:unplaced] = np.nan
    if slip:
        shares = label_by_likelihood(evidence.slip_likelihood, starts, slip.weighing.hazard)[1]
        regressions = [Regression(view) for view in evidence.views]
        primitives = tuple(each.primitives(each.fit(shares)) for each in regressions)
    else:
        primitives = learn_primitives(evidence.views, starts)
    mode, belief = _in_hindsight(settings, primitives, slip, evidence, starts)
    modes = belief.shape[1]

    errors = explain(primitives, evidence)[1]
    changing, naming = situation_form.features(evidence.joint, errors, mode)
    named = learn_situations(changing, naming, mode, starts, situation_form, seed)
    library, situation = named.library, named.situation
    together = np.zeros((modes, len(library.symbols)))
    np.add.at(together, (mode, situation), 1)
    identification = Identification(
        settings,
        sensors,
        primitives,
        *mode_form.learn_predicates(evidence.guards, sensors, mode, starts, modes),
        named.prior,
        library,
        library.symbols[together.argmax(axis=1)],
        slip,
    )
    never = np.zeros(len(mode), bool)
    labels = Labels(situation, library.symbols[situation], mode, belief, named.alarm, never)
    ends = np.cumsum([len(log) for log in logs])[:-1]
    columns = [np.split(getattr(labels, each.name), ends) for each in fields(Labels)]
    return identification, [Labels(*each) for each in zip(*columns, strict=True)]


def refit_predicates(identification: Identification, logs: Sequence[Steps]) -> Identification:
    """Keep the primitives and situations, and learn the predicates of the place in `logs`."""
    offered = _shared_channels(logs)
    if missing := [name for name in identification.channels if name not in offered]:
        raise InputError(f"the logs lack {' '.join(missing)}, which the primitives read")
    (form, _), sensors = identification.settings.forms, identification.senses
    settings, slip = identification.settings, identification.slip
    evidence, starts = _read(logs, sensors, settings, slip)
    mode, _ = _in_hindsight(settings, identification.primitives, slip, evidence, starts)
    machine, known = form.learn_predicates(
        evidence.guards, sensors, mode, starts, identification.modes
    )
    return replace(identification, machine=machine, known_cells=known)


def _allows_slip(sensors: SensorProfile, settings: IdentificationSettings) -> bool:
    """Say whether the kinds of ground are to be found by physics."""
    wanted = settings.motion_model == "slip" and settings.forms[0].fitting.weighs_evidence
    return wanted and sensors.uses_motion and {*sensors.channels} >= DRIVEN_CHANNELS


def _in_hindsight(
    settings: IdentificationSettings,
    primitives: Sequence[Primitives],
    slip: SlipModel | None,
    evidence: Evidence,
    starts: Bools,
) -> tuple[Ints, Floats]:
    if slip:
        return label_by_likelihood(explain(primitives, evidence)[0], starts, slip.weighing.hazard)
    return settings.forms[0].fitting.label_in_hindsight(primitives, evidence.views, starts)


def _shared_channels(logs: Sequence[Steps]) -> tuple[str, ...]:
    if not any(log.linked.any() for log in logs):
        raise InputError("the logs hold no two consecutive steps; record a longer drive")
    offers = [log.channels() for log in logs if len(log)]
    channels = tuple(name for name in offers[0] if all(name in offer for offer in offers))
    if not set(channels) & {"vx", "wz", *IMU}:
        raise InputError(
            "the logs have neither odometry nor an IMU in common; "
            "train on logs that were recorded with the same sensors"
        )
    return channels


def sensor_profile(logs: Sequence[Steps]) -> SensorProfile:
    """Find what logs can tell about the ground."""
    logs = TrainingLogs.of(logs)
    channels, steps = _shared_channels(logs), Steps.concatenate(logs)
    step = float(np.median(np.diff(steps.time)))
    # One step less, since the estimate can overshoot.
    age = logs.command_delay_steps(step) - 1 if logs.command_delay else 0
    steps = steps[steps.linked]
    sideways = np.quantile(np.abs(np.nan_to_num(steps.twist[:, 1])), _SLIP_QUANTILE)
    slips = {"vx", "vy", "wz"} <= {*channels} and sideways > _LEAST_SLIP
    stretches = np.arange(len(steps)) // _STRETCH % (len(steps) // _SHAKE_STEPS + 1) == 0
    shaken = is_shaken(Signals(steps[stretches], channels))
    return SensorProfile(channels, bool(slips), shaken, min(age, HISTORY_STEPS // 2))


def _read(
    logs: Sequence[Steps],
    sensors: SensorProfile,
    settings: IdentificationSettings,
    slip: SlipModel | None,
) -> tuple[Evidence, Bools]:
    """Return all logs' arrays end to end, and the rows at which a frame begins."""
    parts, starts = [], []
    for log in logs:
        for index, piece in enumerate(pieces(log)):
            begins = bool(index == 0 or piece.new_frame[0])
            if begins:
                reader = EvidenceReader(sensors, *settings.forms, slip)
            parts.append(reader.update(piece))
            starts.append(begins & (np.arange(len(piece)) == 0))
    return Evidence.concatenate(parts), np.concatenate(starts)
