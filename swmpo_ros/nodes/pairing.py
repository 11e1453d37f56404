"""Whether the model that the nodes were given suits the robot that they run on."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections import deque
from contextlib import ExitStack
from dataclasses import replace

from swmpo_ros.dynamics.fit.transitions import moving_rows
from swmpo_ros.dynamics.model import MOUNTS, Model
from swmpo_ros.judging.size import other_size
from swmpo_ros.logs.mounts import parse_mount, same_mount
from swmpo_ros.logs.settings import LogSettings
from swmpo_ros.logs.steps import Steps
from swmpo_ros.nodes.managed import Health
from swmpo_ros.nodes.processes import child
from swmpo_ros.robot import Robot

# The motion is judged after this many steps of driving, on at most the latest `_KEPT_STEPS`.
_JUDGED_AFTER, _KEPT_STEPS = (600, 2400), 3000
_JUDGE = ["-c", "from swmpo_ros.nodes.pairing import judge_body; judge_body()"]
_LOWEST_PRIORITY = 19


class Pairing:
    """It only warns, but for `admit`."""

    def __init__(self, sensors: LogSettings) -> None:
        self._sensors = sensors
        self._judging = ExitStack()
        self.admit(None, drives=False)

    def admit(self, model: Model | None, *, drives: bool) -> Model | None:
        """Start afresh with a model. Return it, or None if the robot must not drive on it."""
        self._judging.close()
        self._judge: subprocess.Popen[bytes] | None = None
        self._steps: deque[Steps] = deque(maxlen=_KEPT_STEPS)
        self._model, self._driven, self._unfit, self._body = model, 0, "", ""
        physical = bool(model and model.ensemble and model.ensemble.slip and not model.unfit)
        self._due = list(_JUDGED_AFTER) if physical else []
        # One with no dynamics is never driven on, and its labels are still good.
        if not (model and model.unfit and model.ensemble):
            return model
        effect = "the robot drives as it does with no model" if drives else "it only labels"
        self._unfit = f"the model was judged unfit, so {effect}: {'; '.join(model.objections)}"
        return None if drives else model

    def add(self, steps: Steps) -> None:
        """Keep the next steps, until the motion has been judged."""
        if self._due:
            self._steps.append(steps)
            self._driven += int(moving_rows(steps).sum())

    def examine(self, health: Health) -> None:
        """Report an unfit model, another robot's motion, and mounts that are not the model's."""
        self._attend_to_judge()
        health.warnings += filter(None, (self._unfit, self._body))
        if self._model is None:
            return
        health.values["verdict"] = self._model.verdict or "never judged"
        for name in MOUNTS:
            told, used = getattr(self._model, name), getattr(self._sensors, name)
            if told and not same_mount(parse_mount(told, name), parse_mount(used, name)):
                health.warnings.append(
                    f"the model was trained with {name} '{told}', and the nodes have '{used}': "
                    "unless the sensor has moved, restart them without that parameter"
                )

    def examine_robot(self, health: Health, robot: Robot) -> None:
        """Report an outline that is not the model's, and limits that are not those it was told."""
        if self._model is None:
            return
        if size := other_size(self._model, robot):
            health.warnings.append(size)
        for name in self._model.stated_limits:
            if (told := getattr(self._model.robot, name)) != getattr(robot, name):
                health.values[f"the model's {name}, not in use"] = told

    def _attend_to_judge(self) -> None:
        """The fit takes a second or two, which must not hold up control: it has its own process."""
        if self._judge and self._judge.poll() is not None:
            self._body, self._judge = self._judge.communicate()[0].decode().strip(), None
            self._judging.close()
            self._due = [] if self._body else self._due
        if self._model and not self._judge and self._due and self._driven >= self._due[0]:
            del self._due[0]
            file = self._judging.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
            pickle.dump((replace(self._model, excerpts=None), Steps.concatenate(self._steps)), file)
            file.flush()
            judge = child([*_JUDGE, file.name], stdout=subprocess.PIPE)
            self._judge = self._judging.enter_context(judge)
        if not self._due:
            self._steps.clear()


def judge_body() -> None:
    """Print what `other_body` says of the model and the steps that a `Pairing` has just written."""
    os.nice(_LOWEST_PRIORITY)
    from swmpo_ros.judging.body import other_body

    with open(sys.argv[1], "rb") as file:  # noqa: PTH123
        model, steps = pickle.load(file)
    print(other_body(model, [steps]))
