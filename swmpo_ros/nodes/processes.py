"""Child processes that end with their parent, and a ROS graph that no real robot is on."""

import os
import random
import socket
import subprocess
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

PARENT_VARIABLE = "SWMPO_PARENT_PID"
PRIVATE_VARIABLE = "SWMPO_NO_ROBOT"
"""Set where no real robot is driven, so that its kept terrain map is left alone."""

# Clear of the default domain, and of the ports that Linux hands out by itself.
_DOMAINS = range(30, 101)
_GRACE_S = 5.0


@contextmanager
def child(arguments: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Run `python ARGUMENTS` until the block ends. Our nodes also exit if this process is killed.

    It has a session of its own, so that Ctrl-Z cannot freeze a safety node with its planner.
    """
    process = subprocess.Popen(
        [sys.executable, *arguments],
        env=os.environ | {PARENT_VARIABLE: str(os.getpid())},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        **options,
    )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(_GRACE_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def node_arguments(name: str) -> list[str]:
    """Return the arguments for `child` that run one entry point of `nodes.main`."""
    return ["-c", f"from swmpo_ros.nodes.main import {name}; raise SystemExit({name}())"]


def loopback_variables() -> dict[str, str]:
    """Return the environment variables that keep ROS and Gazebo on this machine."""
    variables = {
        PRIVATE_VARIABLE: "1",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"swmpo-{uuid.uuid4().hex}",
    }
    if os.environ.get("ROS_DISTRO") == "humble":
        variables["ROS_LOCALHOST_ONLY"] = "1"
    return variables


@contextmanager
def private_graph() -> Iterator[None]:
    """Put this process and its children on loopback, in a ROS domain that nothing else is using."""
    before = dict(os.environ)
    os.environ.update(loopback_variables(), ROS_DOMAIN_ID=str(_free_domain()))
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _free_domain() -> int:
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            try:
                # The RTPS discovery port of a domain's first participant.
                probe.bind(("127.0.0.1", 7410 + 250 * domain))
            except OSError:
                continue
        return domain
    raise OSError("every ROS domain from 30 to 100 is in use on this machine")
