"""`swmpo evaluate`: whether a model is fit to drive the robot that made some logs."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from swmpo_ros.cli.common.applying import add_model, take_stated
from swmpo_ros.cli.common.options import add_json
from swmpo_ros.cli.common.progress import steps_bar
from swmpo_ros.cli.common.reading import add_log, read_and_tell
from swmpo_ros.cli.models.saying import say_scores, say_verdict
from swmpo_ros.dynamics.model import Model
from swmpo_ros.errors import InputError
from swmpo_ros.judging.evaluation import (
    Evaluation,
    evaluate,
    lack_of_driving,
    obstacle_to_forecasts,
)
from swmpo_ros.judging.words import ScoredPart, scored_parts
from swmpo_ros.learning.model_folder import load_model
from swmpo_ros.logs.steps import Steps
from swmpo_ros.support.terminal import say


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_model(parser)
    add_log(parser, several=True)
    parser.add_argument(
        "--against", type=Path, metavar="MODEL", help="Judge this one too, on the same driving."
    )
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    """Print the verdict. An unfit model is a result, not an error."""
    model = load_model(arguments.model)
    rival = load_model(arguments.against) if arguments.against else None
    take_stated(arguments, model)
    logs, names = [_read(path, arguments) for path in arguments.log], [*map(str, arguments.log)]
    if rival and (obstacle := obstacle_to_forecasts(rival, logs)):
        raise InputError(f"the model in {arguments.against} cannot be compared: {obstacle}")
    with steps_bar("judging", sum(map(len, logs)) * (2 if rival else 1)) as advance:
        found = evaluate(model, logs, names, advance)
        other = evaluate(rival, logs, names, advance) if rival else None
    parts = list(scored_parts(model, found, names, other.forecasts if other else None))
    if arguments.json:
        result = _result(model, found, parts, names)
        if other:
            result["against"] = {"model": str(arguments.against)} | _judgement(other)
        print(json.dumps({"model": str(arguments.model)} | result, indent=2, allow_nan=False))
        return
    say_scores(parts)
    if other:
        say(f"The other model, {arguments.against}, is {other.verdict}.")
    say_verdict(found)


def _read(path: Path, arguments: argparse.Namespace) -> Steps:
    steps = read_and_tell(path, arguments).steps
    if lack := lack_of_driving(steps):
        raise InputError(f"{path} {lack}; see `swmpo inspect`")
    return steps


def _judgement(found: Evaluation) -> dict[str, Any]:
    return {
        "verdict": found.verdict,
        "objections": found.objections,
        "other_robot": found.other_robot,
    }


def _result(
    model: Model, found: Evaluation, parts: Sequence[ScoredPart], names: Sequence[str]
) -> dict[str, Any]:
    def figures(part: ScoredPart) -> dict[str, Any]:
        return asdict(part.score) | ({"against": asdict(part.other)} if part.other else {})

    return _judgement(found) | {
        "all": figures(parts[0]) if parts else None,
        "modes": [
            {"mode": part.mode, "name": model.mode_name(part.mode)} | figures(part)
            for part in parts
            if part.mode is not None
        ],
        "logs": [
            {"log": names[part.log]} | figures(part) for part in parts if part.log is not None
        ],
    }
