"""Follows the localisation on tf, at a small part of what a callback for each message costs."""

import math
import struct
from contextlib import suppress
from typing import Any

from rclpy.callback_groups import CallbackGroup

from swmpo_ros.logs.formats import wire
from swmpo_ros.logs.localisation import Localisation
from swmpo_ros.logs.mounts import Mount
from swmpo_ros.nodes.managed import ManagedNode
from swmpo_ros.nodes.rclpy_private import take_waiting
from swmpo_ros.nodes.topics import messages

_QUEUE = 100


class _NeverCalled(CallbackGroup):
    """Keeps its subscriptions from waking the executor."""

    def can_execute(self, _entity: Any) -> bool:
        return False


class Localiser:
    """Reads what has queued up on tf when it is asked. Without `tf2_msgs` it hears nothing."""

    def __init__(self, node: ManagedNode, fixed: str) -> None:
        self._node = node
        self._localisation = Localisation(fixed, node.node_settings.transform_timeout)
        self._decoder = wire.Decoder(wire.TRANSFORMS[0], ros1=False)
        self._subscriptions: dict[str, Any] = {}
        if kind := messages.transforms_type():
            queues = {"/tf": messages.best_effort(_QUEUE), "/tf_static": messages.LATCHED_QUEUE}
            options: dict[str, Any] = {"callback_group": _NeverCalled(), "raw": True}
            for topic, queue in queues.items():
                subscription = node.create_subscription(
                    kind, topic, lambda _: None, queue, **options
                )
                self._subscriptions[topic] = subscription

    def close(self) -> None:
        """Unsubscribe."""
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.popitem()[1])

    def place(self, frame: str, now: float) -> Mount | None:
        """Do as `Localisation.place`, with all that has arrived."""
        for topic, subscription in self._subscriptions.items():
            heard_at = now if topic == "/tf" else math.inf
            for _ in range(_QUEUE):
                if not (data := take_waiting(subscription)):
                    break
                with suppress(struct.error, IndexError, ValueError):
                    for frames, values in self._decoder.transforms(data):
                        self._localisation.add(frames, values, heard_at)
        return self._localisation.place(frame, now)
