"""`swmpo map`: a terrain map from logs, for the nodes and for Nav2."""

import argparse

import numpy as np
from tqdm import tqdm

from swmpo_ros.cli.common.applying import add_model, take_stated
from swmpo_ros.cli.common.options import add_output, add_settings
from swmpo_ros.cli.common.reading import add_log, read_and_tell
from swmpo_ros.errors import InputError
from swmpo_ros.learning.model_folder import load_model
from swmpo_ros.learning.survey import Survey
from swmpo_ros.support.terminal import say, tell
from swmpo_ros.terrain.cells import CELL_M
from swmpo_ros.terrain.export import FILES, check_destination, write_folder
from swmpo_ros.terrain.layers import modes_layer
from swmpo_ros.terrain.settings import TerrainSettings
from swmpo_ros.terrain.store import ODOMETRY


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_model(parser)
    add_log(parser, several=True)
    add_output(parser, "DIR", f"Gets {', '.join(FILES)}. Only an earlier map's are replaced.")
    add_settings(parser, TerrainSettings(), "placing the map", only=("map_frame",))


def run(arguments: argparse.Namespace) -> None:
    """Paint the logs in the order given, and write the folder."""
    frame = TerrainSettings().overridden(vars(arguments)).map_frame.lstrip("/")
    check_destination(arguments.output)
    model = load_model(arguments.model)
    take_stated(arguments, model)
    survey = Survey(model)
    if model.unfit:
        tell("the model was judged unfit to drive on, so its grips are in doubt")
    for path in arguments.log:
        log = read_and_tell(path, arguments, frame)
        with tqdm(total=len(log.steps), desc="mapping", unit="step", delay=1) as bar:
            try:
                unplaced = survey.add(log, bar.update)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
        if unplaced:
            why = f"without a transform from {frame}" if survey.localised else "beyond a jump"
            tell(f"{path}: {unplaced * model.step:.1f} s {why} are left out")
    if not survey.site.terrain.tiles:
        raise InputError("the robot hardly moves in these logs, so there is nothing to map")
    extent = write_folder(arguments.output, survey.site, frame if survey.localised else ODOMETRY)
    modes = modes_layer(survey.site, extent)
    for mode, cells in enumerate(np.bincount(modes[modes >= 0])):
        area, grip = cells * CELL_M**2, survey.site.grips[mode]
        say(f"{model.mode_name(mode)}: {area:.0f} m^2, grip {grip:.2g} m/s^2")
    where = f"the frame {frame}" if survey.localised else "the odometry's frame"
    say(f"Wrote {arguments.output}, in {where}.")
    if not survey.localised:
        say("With no map frame, it holds only if every run starts its odometry from one pose.")
