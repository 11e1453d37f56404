"""The service that saves what has been learned while driving."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from threading import Thread
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.model import Model
from swmpo_ros.errors import InputError
from swmpo_ros.learning.model_folder import save_model
from swmpo_ros.learning.untrained.learner import Learner
from swmpo_ros.nodes.managed import ManagedNode
from swmpo_ros.nodes.settings import SavingSettings
from swmpo_ros.support.files import robot_home, typed_path


class Saving:
    """Offers `model/save`. The disk is written to in a thread, so that driving goes on."""

    def __init__(self, node: ManagedNode, estimator: Callable[[], Estimator | None]) -> None:
        self._estimator, self._settings = estimator, node.settings.live(SavingSettings())
        # In the node's own group, a request that waits would hold up every other callback.
        apart = MutuallyExclusiveCallbackGroup()
        node.create_service(Trigger, "model/save", self._on_request, callback_group=apart)

    async def _on_request(self, _request: Any, response: Any) -> Any:
        learner = self._estimator()
        if not isinstance(learner, Learner) or learner.model is None:
            response.message = "nothing is being learned: set model to 'untrained'"
        elif not learner.seconds_learned:
            response.message = "nothing has been learned yet: drive first"
        else:
            outcome: Any = Future()
            Thread(target=_save, args=(self._folder(), learner.model, outcome)).start()
            response.success, response.message = await outcome
        return response

    def _folder(self) -> Path:
        dated = robot_home() / f"learned-{datetime.now().astimezone():%Y-%m-%d-%H%M%S}"
        return typed_path(self._settings.value.save_to or str(dated)).absolute()


def _save(folder: Path, model: Model, outcome: Any) -> None:
    try:
        save_model(folder, model)
    except (InputError, OSError) as error:
        outcome.set_result((False, str(error)))
    else:
        outcome.set_result((True, str(folder)))
