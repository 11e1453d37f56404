"""`swmpo review`: one page on how a drive went."""

import argparse

from tqdm import tqdm

from swmpo_ros.cli.common.options import add_output, add_settings
from swmpo_ros.cli.common.outputs import check_output_file
from swmpo_ros.cli.common.parameters import add_parameter_files, parameters_of
from swmpo_ros.cli.common.reading import add_log
from swmpo_ros.logs.settings import DEFAULT_SETTINGS
from swmpo_ros.nodes.parameter_files import CONTROL
from swmpo_ros.nodes.settings import NodeSettings
from swmpo_ros.perception.settings import LidarSettings
from swmpo_ros.review.drive import review_of
from swmpo_ros.review.page import facts_of, review_page
from swmpo_ros.review.source import open_source
from swmpo_ros.robot import Robot
from swmpo_ros.support.files import real_path, staged
from swmpo_ros.support.terminal import say

# In a parameter file these are the nodes' own topics. As options, they choose among a bag's.
_OF_THE_BAG = ("odometry_topic", "imu_topic", "command_topic")
_OUTLINE = ("footprint_length", "footprint_width", "footprint")


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_log(parser)
    add_output(parser, "OUT.html", "The file to write.")
    add_parameter_files(parser)
    topics = ("scan_topic", "goal_topic", "path_topic")
    add_settings(parser, NodeSettings(), "how topics' names end", only=topics)
    add_settings(parser, Robot(), "the outline, for clearance from scans", only=_OUTLINE)


def run(arguments: argparse.Namespace) -> None:
    """Write the page, and print its figures."""
    given = [arguments.log, *arguments.params, *filter(None, [arguments.nav2_params])]
    check_output_file(arguments.output, given)
    options = {name: value for name, value in vars(arguments).items() if name not in _OF_THE_BAG}
    values = parameters_of(argparse.Namespace(**options), CONTROL)
    topics, lidar = NodeSettings().overridden(values), LidarSettings().overridden(values)
    robot = Robot().overridden(values) if values.keys() & _OUTLINE else None
    settings = DEFAULT_SETTINGS.overridden(values | {n: vars(arguments)[n] for n in _OF_THE_BAG})
    with tqdm(desc="reading", unit=" messages", unit_scale=True, delay=2, mininterval=1) as bar:
        source = open_source(arguments.log, settings, topics, arguments.columns, bar.update)
    # Nav2 alters our commands on their way, which is no takeover. A mux comes after it.
    ours = NodeSettings().command_topic if topics.commands_through_nav2 else topics.command_topic
    review = review_of(source, robot, lidar, ours, settings.command_timeout)
    page = review_page(review, real_path(arguments.log).name)
    with staged(arguments.output) as draft:
        draft.write_bytes(page)
    for name, text in facts_of(review).items():
        say(f"{name}: {text}")
    say(f"See {arguments.output}")
