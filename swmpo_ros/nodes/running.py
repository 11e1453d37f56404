"""Start-up, spinning, and a shutdown that leaves time for a last zero command."""

import gc
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import try_shutdown

from swmpo_ros.errors import InputError
from swmpo_ros.nodes.managed import ManagedNode
from swmpo_ros.nodes.processes import PARENT_VARIABLE
from swmpo_ros.nodes.rclpy_private import QuickExecutor, RCLError


@contextmanager
def ros(arguments: Sequence[str]) -> Iterator[None]:
    """Open rclpy without its signal handlers, which close the context before we can publish."""
    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS could not start; check --ros-args: {error}") from None
    try:
        yield
    finally:
        try_shutdown()


def spin(nodes: Sequence[ManagedNode], finished: Callable[[], bool] = lambda: False) -> None:
    """Run callbacks until a signal, the parent's death or `finished`; then shut the nodes down."""
    signalled: list[int] = []

    def on_signal(number: int, _frame: object) -> None:
        signalled.append(number)

    signal.signal(signal.SIGINT, on_signal)
    signal.signal(signal.SIGTERM, on_signal)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, on_signal)
    parent = int(os.environ.get(PARENT_VARIABLE, "0"))
    executor = QuickExecutor(nodes)
    # A full collection over the objects of numba and ROS would overrun a control step.
    gc.freeze()
    try:
        while not (signalled or finished() or (parent and os.getppid() != parent)):
            _spin_once(executor, nodes[0])
    finally:
        for node in reversed(nodes):
            node.on_shutdown(None)
        executor.shutdown()
        for node in nodes:
            node.destroy_node()


def _spin_once(executor: QuickExecutor, node: ManagedNode) -> None:
    try:
        executor.run_ready()
    except RCLError as error:
        # rclpy raises this here when a client asks for a transition that is not open.
        if "transition" not in str(error).lower():
            raise
        node.get_logger().warning(f"lifecycle request refused: {error}")
