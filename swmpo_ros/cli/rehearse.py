"""`swmpo rehearse`: a route in closed loop, with the model as the robot on each of its modes."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from swmpo_ros.cli.common.options import add_output, add_seed, add_settings
from swmpo_ros.cli.common.outputs import check_output_folder
from swmpo_ros.cli.common.parameters import add_parameter_files, parameters_of
from swmpo_ros.cli.common.tables import write_table
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.model import Model
from swmpo_ros.errors import InputError
from swmpo_ros.learning.model_folder import load_model
from swmpo_ros.learning.stated import left_unset
from swmpo_ros.nodes.parameter_files import CONTROL, SAFETY
from swmpo_ros.nodes.reference import GROUPS
from swmpo_ros.rehearsal.page import rehearsal_page
from swmpo_ros.rehearsal.route_file import read_route
from swmpo_ros.rehearsal.run import COLUMNS, Rehearsal, Staging, grip_of, modes_of, rehearse
from swmpo_ros.rehearsal.walls import OPEN_GROUND, read_walls
from swmpo_ros.robot import Robot
from swmpo_ros.safety.settings import SafetySettings, check_margins
from swmpo_ros.support.files import exclusively, real_path, staged_together
from swmpo_ros.support.terminal import printable, say, tell

FILES = SUMMARY, TRAJECTORY, PAGE = ("summary.json", "trajectory.csv", "report.html")
_VERB = "rehearse"


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("model", type=Path, metavar="MODEL", help="A model folder.")
    text = "A table with x and y in metres, and perhaps yaw."
    parser.add_argument("--route", type=Path, required=True, metavar="ROUTE.csv", help=text)
    text = "Obstacles, as Nav2's map server reads them, in the route's frame. Default: none."
    parser.add_argument("--map", type=Path, metavar="MAP.yaml", help=text)
    text = "A mode's number or name; may be repeated. Default: each mode."
    parser.add_argument("--mode", action="append", default=[], help=text)
    add_output(parser, "DIR", f"Gets {', '.join(FILES)}. Only an earlier rehearsal's are replaced.")
    add_seed(parser, "the planner's samples")
    add_parameter_files(parser)
    add_settings(parser, Robot(), "the robot's limits, over any that the model was told")
    add_settings(parser, ControlSettings(), "the controller")
    add_settings(parser, SafetySettings(), "the gate", only=("time_to_collision", "stop_distance"))


def run(arguments: argparse.Namespace) -> None:
    """Rehearse and write the results. One that does not finish is a result, not an error."""
    output = real_path(arguments.output)
    _check_destination(output, arguments.route)
    staging, warnings = _staging(arguments)
    names = _chosen_modes(staging, arguments.mode)
    for warning in warnings:
        tell(warning)
    runs = [_rehearsed(staging, mode, name) for mode, name in names.items()]
    summary = _summary(arguments, staging, runs, names)
    summary["warnings"] = warnings
    trajectory = {"mode": np.concatenate([np.full(len(r.trajectory["x"]), r.mode) for r in runs])}
    trajectory |= {name: np.concatenate([r.trajectory[name] for r in runs]) for name in COLUMNS}
    page = rehearsal_page(staging, runs, summary)
    _check_destination(output, arguments.route)  # Again, since rehearsals take minutes.
    with exclusively(output), staged_together(output, FILES) as drafts:
        drafts[SUMMARY].write_text(json.dumps(summary, indent=1, allow_nan=False) + "\n")
        write_table(drafts[TRAJECTORY], trajectory)
        drafts[PAGE].write_bytes(page)
    for each in summary["modes"]:
        result = "finished" if each["finished"] else f"not finished ({each['reason']})"
        figures = "after {seconds:.1f} s, at most {cross_track_max:.2f} m off the route"
        say(f"{each['name']}: {result} {figures.format(**each)}")
    say(f"See {arguments.output / PAGE}")


def _check_destination(output: Path, route: Path) -> None:
    if real_path(route) in [output / name for name in FILES]:
        raise InputError(f"writing to {output} would destroy the route; choose another output")
    check_output_folder(output, FILES, _VERB)


def _staging(arguments: argparse.Namespace) -> tuple[Staging, list[str]]:
    model, itinerary = load_model(arguments.model), read_route(arguments.route)
    if model.ensemble is None:
        raise InputError(
            f"the model in {arguments.model} cannot drive; train it on logs with commands"
        )
    planned, guarded = (parameters_of(arguments, node) for node in (CONTROL, SAFETY))
    robot, control = _robot(model, planned), ControlSettings().overridden(planned)
    safety = SafetySettings().overridden(guarded)
    check_margins(control.clearance, safety.stop_distance)
    ours, theirs = asdict(robot), asdict(_robot(model, guarded))
    if differing := [name for name in ours if ours[name] != theirs[name]]:
        raise InputError(
            f"the parameters give {CONTROL} and {SAFETY} different values of "
            f"{', '.join(differing)}; set the robot's limits and outline under /**"
        )
    walls = read_walls(arguments.map) if arguments.map else OPEN_GROUND
    if arguments.map and not walls.covers(itinerary.route.points @ np.array([1, 1j])).any():
        raise InputError(f"the route lies outside {arguments.map}; give it in the map's frame")
    staging = Staging(model, itinerary, robot, control, safety, walls, arguments.seed)
    known = {name for group in GROUPS for name, _ in group.declarations()}
    unknown = {*map(str, planned | guarded)} - known - {*vars(arguments), "use_sim_time"}
    return staging, _warnings(staging, sorted(unknown))


def _robot(model: Model, given: dict[str, Any]) -> Robot:
    return Robot().overridden(left_unset(model.stated, given) | given)


def _warnings(staging: Staging, unknown: list[str]) -> list[str]:
    model = staging.model
    assert model.ensemble is not None
    fastest, limit = float(model.ensemble.command_reach[0]), staging.robot.max_speed
    warnings = {
        f"the model was judged unfit ({'; '.join(model.objections)}), so the nodes will not drive "
        "on it, and this rehearsal says little of the robot": model.unfit,
        f"no node has the parameter(s) {', '.join(unknown)}": unknown,
        f"the model's logs reach {fastest:.2f} m/s and max_speed is {limit:g}, so faster motion "
        "is a guess, and the controller keeps near the logs' speed": limit > fastest,
        "the model tells grounds apart by vibration, which a rehearsal lacks, so the controller "
        "may name the mode worse than on the robot": model.identification.senses.uses_vibration,
    }
    return [text for text, applies in warnings.items() if applies]


def _chosen_modes(staging: Staging, asked: list[str]) -> dict[int, str]:
    model, modes = staging.model, modes_of(staging.model)
    blind = len(modes) < model.identification.modes
    names = {mode: "any ground" if blind else model.mode_name(mode) for mode in modes}
    by_word = {name.casefold(): mode for mode, name in names.items()}
    by_word |= {str(mode): mode for mode in names}
    if wrong := [word for word in asked if word.casefold() not in by_word]:
        listed = ", ".join(f"{mode} ({name})" for mode, name in names.items())
        raise InputError(f"the model has no mode {wrong[0]!r}; it has {listed}")
    chosen = {by_word[word.casefold()] for word in asked} or {*names}
    return {mode: name for mode, name in names.items() if mode in chosen}


def _rehearsed(staging: Staging, mode: int, name: str) -> Rehearsal:
    metres, layout = staging.itinerary.route.length, "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(total=metres, desc=printable(name), bar_format=layout, mininterval=1) as bar:
        result = rehearse(staging, mode, lambda place: bar.update(place - bar.n))
        bar.n = metres if result.finished else bar.n
    return result


def _summary(
    arguments: argparse.Namespace, staging: Staging, runs: list[Rehearsal], names: dict[int, str]
) -> dict[str, Any]:
    return {
        "written_by": f"swmpo {_VERB}",
        "model": str(arguments.model),
        "route": str(arguments.route),
        "map": arguments.map and str(arguments.map),
        "length": staging.itinerary.route.length,
        "seed": staging.seed,
        "finished": all(each.finished for each in runs),
        "modes": [
            {"mode": each.mode, "name": names[each.mode], "grip": grip_of(staging.model, each.mode)}
            | each.figures()
            | {"holdups": [asdict(holdup) for holdup in each.holdups]}
            for each in runs
        ],
        "settings": asdict(staging.robot) | asdict(staging.safety) | asdict(staging.control),
    }
