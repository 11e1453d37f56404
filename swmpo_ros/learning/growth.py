"""Adds logs to a model. It is trained anew on them and its excerpts, which keep their modes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from swmpo_ros.dynamics.model import Model
from swmpo_ros.dynamics.settings import DynamicsSettings
from swmpo_ros.errors import InputError
from swmpo_ros.judging import objections
from swmpo_ros.judging.body import other_body
from swmpo_ros.judging.evaluation import lack_of_driving
from swmpo_ros.judging.forecasts import forecast
from swmpo_ros.learning.recipes import Recipe
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.modes.identification import IdentificationSettings
from swmpo_ros.modes.robot.excerpts import SIMULATED, Excerpt
from swmpo_ros.modes.robot.training_logs import TrainingLogs
from swmpo_ros.modes.training import grow_identification, sensor_profile
from swmpo_ros.slip.fit.course import Course

_AFRESH = "train on the old logs and the new together, without --from"


def recipe_of(model: Model) -> Recipe:
    """Return the settings with which a model grows, unless others are given."""
    settings, dynamics = model.identification.settings, model.settings
    # One that is not told its mode has no use for another.
    modes = 0 if dynamics.conditioning == "modes" else model.identification.modes
    if model.excerpts is None:
        # Its settings were not the user's choice, but an older release's or the nodes'.
        settings = replace(settings, motion_model=IdentificationSettings.motion_model)
        dynamics = DynamicsSettings(dynamics.conditioning)
    return Recipe(replace(settings, modes=modes), dynamics, model.robot)


def check_growth(model: Model, logs: Sequence[Steps], recipe: Recipe) -> None:
    """Raise `InputError` if these logs cannot be added to the model."""
    known, asked = model.identification, recipe.identification
    if not (known.settings.can_grow and asked.can_grow):
        raise InputError(f"a model in a published form cannot grow; {_AFRESH}")
    if 0 < asked.modes < known.modes:
        raise InputError(f"the model keeps its {known.modes} modes, so --modes cannot be fewer")
    if model.excerpts is None and not _can_simulate(model):
        raise InputError(
            "the model keeps none of its driving, and cannot make it up, since it tells ground by "
            f"vibration or has no dynamics for each mode; {_AFRESH}"
        )
    for steps in logs:
        model.check_channels(steps.channels())
    if model.ensemble and not Course(logs).suffices:
        raise InputError("the logs hold too little unbroken driving to add; see `swmpo inspect`")
    # A model that was learned while driving did not look at what its odometry sees.
    looked = "learned" not in model.provenance
    if sensor_profile(logs).sees_slip != known.senses.sees_slip and looked:
        sees = ("the logs'", "the model's")[:: -1 if known.senses.sees_slip else 1]
        raise InputError(
            f"{sees[0]} odometry sees slip and {sees[1]} does not, so they cannot be mixed; "
            "record with the same odometry, or train without --from"
        )
    if body := other_body(model, logs):
        raise InputError(f"{body}, without --from")


def _can_simulate(model: Model) -> bool:
    ensemble, known = model.ensemble, model.identification
    if ensemble is None or known.senses.uses_vibration:
        return False
    return ensemble.conditioning == "modes" or (ensemble.conditioning, known.modes) == ("none", 1)


def grow(
    model: Model, logs: Sequence[Steps], recipe: Recipe, seed: int = 0, progress: bool = False
) -> tuple[Model, TrainingLogs]:
    """Return the grown model, not yet judged, and the real driving that it was trained on.

    Its modes keep their numbers and names, and new ones follow them. Call `check_growth` first.
    """
    # These take seconds to import, so bad input is refused first.
    from swmpo_ros.learning.pipeline import provenance_of, with_dynamics, with_excerpts
    from swmpo_ros.learning.simulated_excerpts import simulated_excerpts

    known, kept = model.identification, list(model.excerpts or ())
    if not kept:
        known = replace(known, senses=replace(sensor_profile(logs), shaken=False))
        kept = simulated_excerpts(model, Steps.concatenate(logs), known.senses, seed)
    identification, labels = grow_identification(known, kept, logs, recipe.identification, seed)
    unnamed = ("",) * (identification.modes - known.modes)
    everything = TrainingLogs([*(each.steps for each in kept), *logs])
    channels = (*model.channels, *(name for steps in logs for name in steps.channels()))
    grown = Model(
        DEFAULT_STEP_S,
        tuple(dict.fromkeys(channels)),
        recipe.robot,
        recipe.dynamics,
        provenance_of(logs, seed) | {"grown_from": _history(model)},
        identification,
        None,
        mode_names=model.mode_names and model.mode_names + unnamed,
        odometry_mount=model.odometry_mount,
        imu_mount=model.imu_mount,
        stated_limits=model.stated_limits,
    )
    grown = with_dynamics(grown, everything, labels, seed, progress, identification.slip)
    grown = _with_extremes_of(model, with_excerpts(grown, logs, labels, kept))
    real = [each for each in kept if each.source != SIMULATED]
    _check_remembered(model, grown, real)
    return grown, TrainingLogs([*(each.steps for each in real), *logs])


def _history(model: Model) -> str:
    told = model.provenance
    own = ", ".join(told[key] for key in ("trained", "learned", "logs") if key in told)
    return "; ".join(filter(None, (told.get("grown_from"), own)))


def _with_extremes_of(earlier: Model, grown: Model) -> Model:
    """Excerpts may lack the fastest driving and the poorest stops."""
    if earlier.ensemble is None or grown.ensemble is None:
        return grown
    reach = np.maximum(earlier.ensemble.command_reach, grown.ensemble.command_reach)
    grips = filter(None, (earlier.weakest_grip, grown.weakest_grip))
    ensemble = replace(grown.ensemble, command_reach=reach)
    return replace(grown, ensemble=ensemble, weakest_grip=min(grips, default=None))


def _check_remembered(earlier: Model, grown: Model, kept: Sequence[Excerpt]) -> None:
    logs = [each.steps for each in kept if not lack_of_driving(each.steps)]
    if earlier.ensemble is None or earlier.unfit or not (before := forecast(earlier, logs)):
        return
    after = forecast(grown, logs)
    assert after is not None
    for mode, loss in objections.to_forgetting(before, after):
        raise InputError(
            f"with these logs the model would get worse on {earlier.mode_title(mode)}, {loss}, so "
            "it is not saved; check that they are of the same robot, with `swmpo evaluate`"
        )
