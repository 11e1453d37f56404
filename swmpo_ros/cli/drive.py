"""`swmpo drive`: one lock-step run in Gazebo, scored by the true poses."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from swmpo_ros.cli.common.applying import take_stated
from swmpo_ros.cli.common.driving import add_task, settings_of, task_of
from swmpo_ros.cli.common.options import add_output
from swmpo_ros.cli.common.outputs import check_output_folder
from swmpo_ros.cli.common.tables import write_table
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.model import Model
from swmpo_ros.errors import InputError
from swmpo_ros.judging.body import other_body
from swmpo_ros.judging.size import other_size
from swmpo_ros.learning.default_models import CONTROLLERS, default_estimator
from swmpo_ros.learning.episode import Episode, Task, run_episode
from swmpo_ros.learning.model_folder import load_model
from swmpo_ros.learning.recipes import RECIPES
from swmpo_ros.report.drive_page import drive_page
from swmpo_ros.sim.scoring import cross_track_rms
from swmpo_ros.support.files import exclusively, staged_together
from swmpo_ros.support.terminal import say, tell

MAX_LAPS = 100
FILES = SUMMARY, TRAJECTORY, ROUTE, PAGE = (
    "summary.json",
    "trajectory.csv",
    "route.csv",
    "report.html",
)
_VERB = "drive"


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add_task(parser)
    parser.add_argument(
        "--controller", choices=CONTROLLERS, default="swmpo", help="Default: %(default)s."
    )
    parser.add_argument(
        "--laps", type=int, default=1, metavar="N", help=f"Up to {MAX_LAPS}. Default: 1."
    )
    parser.add_argument(
        "--model",
        type=Path,
        help="Default: the controller's own. All but swmpo's for the Jackal are trained on first "
        "use, which takes minutes.",
    )
    add_output(parser, "DIR", f"Gets {', '.join(FILES)}. Only an earlier drive's are replaced.")


def run(arguments: argparse.Namespace) -> None:
    """Drive and write the results. A drive that does not finish is a result, not an error."""
    task, output = _task(arguments), arguments.output.resolve()
    check_output_folder(output, FILES, _VERB)
    model = _model(arguments.controller, arguments.model) if arguments.model else None
    if model and not other_size(model, task.robot):
        # The outline is that of the simulated body, whatever the model was told.
        limits = tuple(name for name in model.stated_limits if not name.startswith("footprint"))
        take_stated(arguments, replace(model, stated_limits=limits))
        task = _task(arguments)
    robot = task.sim.robot
    estimator = (
        Estimator(model) if model else default_estimator(arguments.controller, robot, task.robot)
    )
    layout = "{l_bar}{bar}| {elapsed}"
    with tqdm(total=100, desc="driving", bar_format=layout, mininterval=1) as bar:
        episode = run_episode(task, estimator, lambda share: bar.update(round(100 * share) - bar.n))
    warnings = list(_warnings(model, task, episode)) if model else []
    summary = _summary(arguments, task, episode)
    summary["warnings"] = warnings
    check_output_folder(output, FILES, _VERB)  # Again, since a drive takes minutes.
    with exclusively(output), staged_together(output, FILES) as drafts:
        drafts[SUMMARY].write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n")
        write_table(drafts[TRAJECTORY], episode.trajectory)
        write_table(drafts[ROUTE], dict(zip("xy", task.world.route.T, strict=True)))
        drafts[PAGE].write_bytes(drive_page(task.world, episode, summary))
    for warning in warnings:
        tell(f"Warning: {warning}")
    for lap in summary["laps"]:
        print("Lap {lap}: cross-track RMS {cross_track_rms:.3f} m in {seconds:.1f} s".format(**lap))
    result = "Finished" if episode.finished else f"Not finished ({episode.reason})"
    say(f"{result}; collisions: {episode.collisions}. See {arguments.output / PAGE}")


def _task(arguments: argparse.Namespace) -> Task:
    if not 1 <= arguments.laps <= MAX_LAPS:
        raise InputError(f"laps must be within 1 to {MAX_LAPS}, not {arguments.laps}")
    task = task_of(arguments, arguments.seed, arguments.laps)
    world = task.world
    if task.laps > 1 and not np.array_equal(world.route[0], world.route[-1]):
        raise InputError(f"the route of {world.name} is open, so it has no laps; leave out --laps")
    return task


def _warnings(model: Model, task: Task, episode: Episode) -> Iterator[str]:
    if model.unfit:
        objections = "; ".join(model.objections)
        yield f"the model was judged unfit, so the nodes would not drive on it: {objections}"
    if other := other_size(model, task.robot) or other_body(model, [episode.steps]):
        yield other


def _model(controller: str, folder: Path) -> Model:
    if controller not in RECIPES:
        raise InputError(f"the {controller} controller uses no model; leave out --model")
    model = load_model(folder)
    if model.ensemble is None:
        raise InputError(
            f"the model in {folder} cannot drive; train it on logs with commands and odometry"
        )
    found, needed = model.ensemble.conditioning, RECIPES[controller].dynamics.conditioning
    if found != needed:
        owners = [name for name, each in RECIPES.items() if each.dynamics.conditioning == found]
        remedies = [f"drive with --controller {name}" for name in owners]
        remedies.append(f"train with --controller {controller}")
        raise InputError(
            f"the model in {folder} has conditioning {found!r}, and the {controller} controller "
            f"needs {needed!r}; {', or '.join(remedies)}"
        )
    return model


def _summary(arguments: argparse.Namespace, task: Task, episode: Episode) -> dict[str, Any]:
    path, laps = episode.trajectory, []
    begun = int(path["lap"].max())
    for number in range(1, begun + 1):
        rows, (error, seconds) = path["lap"] == number, episode.lap(number)
        laps.append(
            {
                "lap": number,
                "finished": episode.finished or number < begun,
                "seconds": round(seconds, 6),
                "cross_track_rms": error,
                "cross_track_max": path["cross_track"][rows].max(),
                "mean_speed": np.hypot(path["vx"], path["vy"])[rows].mean(),
            }
        )
    default = "default" if arguments.controller in RECIPES else None
    positions = np.column_stack([path["x"], path["y"]])
    return {
        "written_by": f"swmpo {_VERB}",
        "world": arguments.world,
        "seed": task.seed,
        "controller": arguments.controller,
        "model": str(arguments.model) if arguments.model else default,
        "finished": episode.finished,
        "reason": episode.reason,
        "progress": episode.progress,
        "collisions": episode.collisions,
        "seconds": round(path["time"][-1], 6),
        "cross_track_rms": cross_track_rms(task.world.route, positions),
        "laps": laps,
        "settings": {"laps": task.laps} | settings_of(task),
    }
