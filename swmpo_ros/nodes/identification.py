"""The identification node: names the situation and the mode at every step, and shows the map."""

from std_msgs.msg import Float64, Int32

from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.labels import Labels
from swmpo_ros.nodes.estimation import Estimation
from swmpo_ros.nodes.managed import Health, ManagedNode
from swmpo_ros.nodes.settings import UNTRAINED
from swmpo_ros.nodes.topics.terrain import TerrainTopics
from swmpo_ros.robot import Robot
from swmpo_ros.safety.feed import Moment

_QUEUE = 100


class IdentificationNode(ManagedNode):
    """Publishes no command. While inactive it still estimates, for a controller that shares it."""

    def __init__(self, model: str = UNTRAINED) -> None:
        super().__init__("swmpo_identification")
        self.estimation = Estimation(self, model)
        self.estimation.robot = self.settings.fixed(Robot())
        self.estimation.on_steps.append(self._on_steps)
        self._terrain = TerrainTopics(self, self.estimation.keeper)
        self._latest: Labels | None = None

    def configure(self) -> None:
        """Load the model and open the topics."""
        self._situation = self.advertise(Int32, "situation/id", _QUEUE)
        self._symbol = self.advertise(Float64, "situation/symbol", _QUEUE)
        self._mode = self.advertise(Int32, "mode", _QUEUE)
        self._terrain.open()
        self.estimation.open()

    def release(self) -> None:
        """Drop the model."""
        self._terrain.close()
        self.estimation.close()
        self._latest = None

    def examine(self, health: Health) -> None:
        """Report the inputs and the latest label."""
        self.estimation.examine(health)
        # With a controller beside it, having no model is a way of driving.
        if self.estimation.model is None and not self.estimation.on_estimator:
            health.warnings.append("the kinematic model has no situation or mode: set model")
        elif labels := self._latest:
            health.values["situation"], health.values["mode"] = (
                labels.situation[-1],
                labels.mode[-1],
            )
            health.values["belief in mode"] = float(labels.belief[-1, labels.mode[-1]])
            if labels.unknown[-1]:
                health.warnings.append("unknown situation: record a log here and retrain")

    def _on_steps(self, _steps: Steps, labels: Labels | None, _due: Moment) -> None:
        self._latest = labels
        if not self.active or labels is None:
            return
        for situation, symbol, mode in zip(
            labels.situation, labels.symbol, labels.mode, strict=True
        ):
            self._situation.publish(Int32(data=int(situation)))
            self._symbol.publish(Float64(data=float(symbol)))
            self._mode.publish(Int32(data=int(mode)))
        if estimator := self.estimation.estimator:
            self._terrain.publish_status(estimator, labels, self.node_settings.command_frame)
