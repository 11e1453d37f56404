"""The verdict on a model, given logs of the robot that it is to drive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from swmpo_ros.dynamics.model import FIT, UNFIT, Model
from swmpo_ros.judging import objections
from swmpo_ros.judging.body import other_body
from swmpo_ros.judging.forecasts import Forecasts, Progress, forecast
from swmpo_ros.logs.steps import Steps
from swmpo_ros.slip.readings import DRIVEN_CHANNELS

LEAST_DRIVING_S = 15.0


@dataclass(frozen=True)
class Evaluation:
    """A model is fit if nothing speaks against it."""

    objections: tuple[str, ...]
    forecasts: Forecasts | None = None
    """None if it could make none."""
    other_robot: bool = False

    @property
    def verdict(self) -> str:
        """`FIT` or `UNFIT`."""
        return UNFIT if self.objections else FIT

    @property
    def finite(self) -> Forecasts | None:
        """The forecasts that can be scored."""
        return self.forecasts[self.forecasts.finite] if self.forecasts else None


def lack_of_driving(steps: Steps) -> str:
    """Say why no model could be judged on a log; empty if one could."""
    missing = DRIVEN_CHANNELS - {*steps.channels()}
    lacked = "commands" if missing & {"cmd_v", "cmd_w"} else "odometry"
    return f"has no {lacked}, and a model is judged by predicting motion" if missing else ""


def obstacle_to_forecasts(model: Model, logs: Sequence[Steps]) -> str:
    """Say why a model cannot forecast along logs; empty if it can."""
    if model.ensemble is None:
        return objections.NO_DYNAMICS
    missing = (model.missing_channels(steps.channels()) for steps in logs)
    if names := next(filter(None, missing), ""):
        return f"it needs {names}, which this robot's logs lack; train on logs like these"
    return ""


def evaluate(
    model: Model, logs: Sequence[Steps], names: Sequence[str] = (), progress: Progress | None = None
) -> Evaluation:
    """Judge a model on logs together, and on each of those with `names` alone."""
    if obstacle := obstacle_to_forecasts(model, logs):
        return Evaluation((obstacle,))
    assert model.ensemble is not None
    found = [f"training judged it unfit, since {each}" for each in model.objections]
    forecasts = forecast(model, logs, progress=progress)
    scored = Evaluation((), forecasts).finite
    if forecasts:
        found += objections.to_divergence(forecasts)
    if (seconds := scored.seconds.sum() if scored else 0.0) < LEAST_DRIVING_S or not scored:
        found.append(
            f"{seconds:.0f} s of unbroken driving is too little to show it fit; "
            f"record at least {LEAST_DRIVING_S:.0f} s, and better some minutes"
        )
        return Evaluation(tuple(found), forecasts)
    if body := other_body(model, logs):
        found.append(body)
    found += list(objections.to_score(scored.score())) or _to_each_log(scored, names)
    found += objections.to_speeds(model.ensemble, scored)
    return Evaluation(tuple(found), forecasts, bool(body))


def _to_each_log(forecasts: Forecasts, names: Sequence[str]) -> Iterator[str]:
    """A long log on known ground must not hide a short one on which the model fails."""
    for log, name in enumerate(names):
        own = forecasts[forecasts.log == log]
        if own.seconds.sum() >= LEAST_DRIVING_S:
            yield from (f"in {name}, {each}" for each in objections.to_score(own.score()))
