import re
from pathlib import Path

import pytest

from swmpo_ros.errors import InputError
from swmpo_ros.nodes.parameter_files import CONTROL, ParameterFiles
from swmpo_ros.nodes.recording import recorder_command

CONFIG = Path(__file__).parents[2] / "config"
SECTIONS = """
/r1/swmpo_control: {ros__parameters: {a: 1}}
/**: {ros__parameters: {a: 2, b: 2, c: 2}}
r1: {swmpo_control: {ros__parameters: {b: 3}}, other: {ros__parameters: {c: 9}}}
swmpo_control: {ros__parameters: {d: 4}}
"""


@pytest.fixture
def files(tmp_path):
    def files(*texts):
        paths = [tmp_path / f"{index}.yaml" for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return paths

    return files


@pytest.mark.parametrize("namespace", ["", "/r1", "/r2"])
def test_a_node_gets_what_rclpy_would_give_it(files, namespace):
    rclpy = pytest.importorskip("rclpy")
    from swmpo_ros.nodes.processes import private_graph

    paths = files(SECTIONS, "/**: {ros__parameters: {a: 5, c: 5}}")
    words = [word for path in paths for word in ("--params-file", str(path))]
    with private_graph():
        context = rclpy.Context()
        rclpy.init(args=["--ros-args", *words], context=context)
        node = rclpy.create_node(CONTROL, namespace=namespace, context=context)
        expected = {name: node.declare_parameter(name, 0).value for name in "abcd"}
        node.destroy_node()
        context.shutdown()
    assert dict.fromkeys("abcd", 0) | ParameterFiles(paths).given_to(CONTROL, namespace) == expected


def test_the_namespace_is_found_unless_there_are_several(files):
    assert ParameterFiles(files(SECTIONS)).namespace() == "r1"
    with pytest.raises(InputError, match=r"several robots \(r1, r2"):
        ParameterFiles(files(SECTIONS, "/r2/**: {ros__parameters: {a: 1}}")).namespace()


@pytest.mark.parametrize(
    ("text", "reason"),
    [("max_speed: 1", "no ros__parameters"), ("a: [", "not YAML"), ("&a {b: *a}", "over 10,000")],
)
def test_a_wrong_file_is_refused(files, text, reason):
    with pytest.raises(InputError, match=reason):
        ParameterFiles(files(text))


def test_the_recorder_takes_the_configured_topics(tmp_path):
    given = ParameterFiles([CONFIG / "jackal_jazzy.yaml", CONFIG / "lio.yaml"])
    command = recorder_command(tmp_path, given.given_to(CONTROL, "j1"), "j1")
    pattern = command[command.index("-e") + 1]
    wanted = ["/Odometry", "/j1/platform/cmd_vel", "/j1/cmd_vel", "/j1/safety/status", "/j1/tf"]
    others = ["/j1/odom", "/cloud_registered_body", "/j2/cmd_vel", "/j1/cmd_vel_planned"]
    assert [topic for topic in wanted + others if re.search(pattern, topic)] == wanted
    assert Path(command[command.index("-o") + 1]).parent == tmp_path
