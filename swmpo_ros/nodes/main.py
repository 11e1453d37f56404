"""Entry points. Imports are late, so that each process loads only what it runs."""

import importlib
import json
import signal
import sys
from collections.abc import Sequence

from swmpo_ros.errors import InputError
from swmpo_ros.nodes.processes import child, node_arguments
from swmpo_ros.support.programs import run_program


def safety() -> int:
    """Run the safety node alone."""
    # Suspended, it could not stop the robot.
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    return _run_alone("safety", "SafetyNode")


def identification() -> int:
    """Run the identification node alone."""
    return _run_alone("identification", "IdentificationNode")


def control() -> int:
    """Run the control node alone, with an estimator of its own."""
    return _run_alone("control", "ControlNode")


def simulator() -> int:
    """Run Gazebo in real time behind ROS topics."""
    return _run_alone("sim.simulator", "SimulatorNode")


def replay() -> int:
    """Play a bag's measurements to an identification node."""
    return _run_alone("sim.replay", "ReplayNode")


def up(model: str, ros_arguments: Sequence[str]) -> None:
    """Run identification and control here, on one estimator, and safety in a child process."""
    from swmpo_ros.nodes.running import ros, spin

    with ros(ros_arguments):
        from swmpo_ros.nodes.control import ControlNode
        from swmpo_ros.nodes.identification import IdentificationNode

        identifier = IdentificationNode(model)
        controller = ControlNode(identifier.estimation)
        # Safety takes the robot's limits from the same model. Quoted, any name is text to YAML.
        name = json.dumps(identifier.estimation.model_name, ensure_ascii=False)
        same_model = ["--ros-args", "-p", f"swmpo_safety:model:={name}"]
        with child([*node_arguments("safety"), *ros_arguments, *same_model]) as guard:
            identifier.start()
            controller.start()

            def unguarded() -> bool:
                if guard.poll():
                    controller.stop_the_base()
                return guard.returncode is not None

            spin([identifier, controller], finished=unguarded)
            if guard.returncode:
                raise InputError(f"the safety node ended with status {guard.returncode}")


def _run_alone(module: str, name: str) -> int:
    def work() -> None:
        from swmpo_ros.nodes.running import ros, spin

        with ros(sys.argv):
            node = getattr(importlib.import_module(f"swmpo_ros.nodes.{module}"), name)()
            node.start()
            spin([node], finished=lambda: node.finished)

    return run_program(f"swmpo_{module.removeprefix('sim.')}", work)
