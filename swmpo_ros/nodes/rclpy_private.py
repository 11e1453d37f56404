"""All that is used of rclpy beyond its public interface. Check it against each new distribution."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation

RCLError: type[Exception] = rclpy_implementation.RCLError
# How often rclpy's own round runs unasked, and how soon it follows one that had work.
_ROUND_PERIOD_S, _FOLLOW_UP_S = 0.5, 0.02


def given_names(node: Any) -> set[str]:
    """Name the parameters that a node was started with, whether or not they are declared yet."""
    return set(node._parameter_overrides)


def take_waiting(subscription: Any) -> Any:
    """Return a subscription's next message ahead of the executor; None if none is waiting."""
    taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return taken[0] if taken else None


class QuickExecutor(SingleThreadedExecutor):
    """Calls subscriptions and timers straight from one lasting wait set.

    rclpy builds its wait set anew in Python for every message, which costs more than all that the
    nodes do. Services, actions, tasks and events are still left to a round of its own.
    """

    def __init__(self, nodes: Sequence[Any]) -> None:
        super().__init__()
        for node in nodes:
            self.add_node(node)
        self._spun = nodes
        self._laid_out: tuple[list[Any], list[Any]] | None = None
        self._round_at = 0.0

    def run_ready(self) -> None:
        """Wait until something is ready, and run all that is."""
        subscriptions = [each for node in self._spun for each in node.subscriptions]
        timers = [each for node in self._spun for each in node.timers]
        if (subscriptions, timers) != self._laid_out:
            self._lay_out(subscriptions, timers)
        ready = self._wait()
        for timer in timers:
            if timer.handle.pointer in ready["timer"] and timer.is_ready():
                timer.handle.call_timer()
                timer.callback()
        for subscription, pointer in zip(self._subscriptions, self._pointers, strict=True):
            if pointer in ready["subscription"] and (message := _still_waiting(subscription)):
                subscription.callback(message)
        asked = ready["service"] or ready["guard_condition"] or ready["action"]
        if asked or time.monotonic() > self._round_at:
            self._round_at = time.monotonic() + (_FOLLOW_UP_S if asked else _ROUND_PERIOD_S)
            self._run_round()

    def _lay_out(self, subscriptions: list[Any], timers: list[Any]) -> None:
        """Services and actions are made with a node, before it is spun."""
        self._laid_out, self._timers = (subscriptions, timers), timers
        self._subscriptions = list(filter(self.can_execute, subscriptions))
        self._pointers = [each.handle.pointer for each in self._subscriptions]
        self._services = [each.handle for node in self._spun for each in node.services]
        waitables = [each for node in self._spun for each in node.waitables]
        self._actions = [each for each in waitables if not each.get_num_entities().num_events]
        kinds = ("subscriptions", "guard_conditions", "timers", "clients", "services", "events")
        counts = [len(self._subscriptions), 1, len(timers), 0, len(self._services), 0]
        for sizes in (action.get_num_entities() for action in self._actions):
            counts = [n + getattr(sizes, f"num_{k}") for n, k in zip(counts, kinds, strict=True)]
        self._wait_set = rclpy_implementation.WaitSet(*counts, self.context.handle)

    def _wait(self) -> dict[str, Any]:
        wait_set, guard = self._wait_set, self._guard
        assert guard is not None
        wait_set.clear_entities()
        for subscription in self._subscriptions:
            wait_set.add_subscription(subscription.handle)
        for timer in self._timers:
            wait_set.add_timer(timer.handle)
        for service in self._services:
            wait_set.add_service(service)
        wait_set.add_guard_condition(guard.handle)
        for action in self._actions:
            action.add_to_wait_set(wait_set)
        wait_set.wait(int(1e9 * max(self._round_at - time.monotonic(), 0.0)))
        kinds = ("subscription", "timer", "service", "guard_condition")
        ready = {kind: wait_set.get_ready_entities(kind) for kind in kinds}
        return ready | {"action": any(action.is_ready(wait_set) for action in self._actions)}

    def _run_round(self) -> None:
        with suppress(TimeoutException):
            while True:
                handler = self.wait_for_ready_callbacks(timeout_sec=0)[0]
                handler()
                handler.result()


def _still_waiting(subscription: Any) -> Any:
    """An earlier callback may have ended the subscription."""
    with suppress(InvalidHandle), subscription.handle:
        return take_waiting(subscription)
    return None
