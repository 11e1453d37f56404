from pathlib import Path

import pytest
from ruamel.yaml import YAML

from swmpo_ros.nodes.configurations import find_configurations, write_view
from swmpo_ros.nodes.parameter_files import CONTROL, ParameterFiles
from swmpo_ros.nodes.reference import GROUPS

FILES = sorted((Path(__file__).parents[2] / "config").glob("*.yaml"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_ready_configuration_sets_real_parameters_and_starts_slowly(file):
    values = YAML(typ="safe").load(file)["/**"]["ros__parameters"]
    assert set(values) <= {name for group in GROUPS for name, _ in group.declarations()}
    for group in GROUPS:
        group().overridden(values)
    assert values["max_speed"] == 0.5


def view_of(names, tmp_path):
    ready = FILES[0].parent
    values = ParameterFiles(find_configurations(names, ready)).given_to(CONTROL, "r1")
    write_view(ready / "swmpo.rviz", values, tmp_path / "view.rviz")
    manager = YAML(typ="safe").load(tmp_path / "view.rviz")["Visualization Manager"]
    topics = {each["Name"]: each["Topic"]["Value"] for each in manager["Displays"]}
    frames = manager["Global Options"]["Fixed Frame"], manager["Views"]["Current"]["Target Frame"]
    return frames, topics | {"Goal": manager["Tools"][-1]["Topic"]["Value"]}


def test_rviz_follows_the_configured_frames_and_sensors(tmp_path):
    frames, topics = view_of("jackal_jazzy,lio", tmp_path)
    assert frames == ("camera_init", "base_link")
    assert (topics["Odometry"], topics["Cloud"]) == ("/Odometry", "/cloud_registered_body")
    assert (topics["Grip"], topics["Route"]) == ("terrain/grip", "mission/path")

    (tmp_path / "own.yaml").write_text(
        "r1: {swmpo_control: {ros__parameters: {command_frame: chassis}},"
        " other: {ros__parameters: {scan_topic: theirs}}}"
    )
    frames, topics = view_of(f"jackal_jazzy,nav2,{tmp_path / 'own.yaml'}", tmp_path)
    assert frames == ("map", "chassis")
    assert topics["Scan"] == "sensors/lidar2d_0/scan"
    assert (topics["Route"], topics["Goal"]) == ("plan", "goal_pose")
