"""All that is used of rclpy beyond its public interface. Check it against each new distribution."""

from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation

RCLError: type[Exception] = rclpy_implementation.RCLError


def given_names(node: Any) -> set[str]:
    """Name the parameters that a node was started with, whether or not they are declared yet."""
    return set(node._parameter_overrides)


def take_waiting(subscription: Any) -> Any:
    """Return a subscription's next message ahead of the executor; None if none is waiting."""
    taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return taken[0] if taken else None
