"""The installed `controller_server` as a child, whose control loop can be held between cycles.

That loop runs on the wall clock, and ends each cycle that is late with a warning. Given a rate that
it cannot keep, it ends every cycle so. Each log record is padded to more than its pipe holds, and
so the loop waits in that warning until we read on. The server itself is unchanged.
"""

import fcntl
import json
import os
import queue
import re
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree as ET

NOT_INSTALLED = (
    "Nav2 does not take part, since nav2_controller and nav2_mppi_controller were not found; "
    "install them for ROS 2 Jazzy, and source that installation"
)
PATIENCE_S = 120.0
_GLOBAL_TOPICS = ("/tf", "/tf_static", "/scan")
_PIPE_BYTES, _READ_BYTES = 4096, 1024
# Each {time} prints 20 characters, and a format may have 2048.
_FORMAT = "{time} {severity} {message}\n" + "{time}" * 330
_LATE_CYCLE = re.compile(r"(\S+) WARN Control loop missed .* Current loop rate is (\S+) Hz")
_LAST_WORD = re.compile(r"\S+ (?:INFO (?=Reached the goal)|ERROR |FATAL )(.*)")


def installed_version() -> str | None:
    """Return the version of MPPI in the ament index, or None if it or the server is not there."""
    try:
        from ament_index_python.packages import get_package_share_path

        _executable()
        manifest = get_package_share_path("nav2_mppi_controller") / "package.xml"
    except (ImportError, LookupError, OSError):
        return None
    return ET.parse(manifest).findtext("version")


def _executable() -> Path:
    from ament_index_python.packages import get_package_prefix

    return Path(get_package_prefix("nav2_controller"), "lib/nav2_controller/controller_server")


@dataclass(frozen=True)
class Cycle:
    """The server is held after a cycle that began at this time on the system's clock."""

    began: float


class ServerLog:
    """Reads the server's log, and with it holds the control loop if `holding`."""

    def __init__(self, descriptor: int, holding: bool) -> None:
        self._holding, self._released = holding, threading.Semaphore(0)
        self._events: queue.SimpleQueue[Cycle | str] = queue.SimpleQueue()
        self.last_lines: deque[str] = deque(maxlen=5)
        threading.Thread(target=self._read, args=[descriptor], daemon=True).start()

    def next_event(self) -> Cycle | str:
        """Wait for a cycle to end, or for the server's word on why it has stopped."""
        try:
            return self._events.get(timeout=PATIENCE_S)
        except queue.Empty:
            raise TimeoutError(f"Nav2 ended no cycle; it said: {list(self.last_lines)}") from None

    def release(self, for_good: bool = False) -> None:
        """Let one more cycle run, or all."""
        self._holding &= not for_good
        self._released.release()

    def _read(self, descriptor: int) -> None:
        with os.fdopen(descriptor, "rb", _READ_BYTES) as pipe:
            for line in (each.decode(errors="replace").strip() for each in pipe if b" " in each):
                if self._holding and (late := _LATE_CYCLE.match(line)):
                    self._events.put(Cycle(float(late[1]) - 1 / float(late[2])))
                    self._released.acquire()
                    continue
                self.last_lines.append(line)
                if last := _LAST_WORD.match(line):
                    self._events.put(last[1])


@contextmanager
def server_process(
    parameters: dict[str, Any], namespace: str, holding: bool
) -> Iterator[tuple["subprocess.Popen[bytes]", ServerLog]]:
    """Run the server until the block ends."""
    reading, writing = os.pipe()
    if fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES) != _PIPE_BYTES:
        raise OSError("holding Nav2 in lock step needs a kernel with pages of 4 kB")
    log = ServerLog(reading, holding)
    variables = {
        "RCUTILS_CONSOLE_OUTPUT_FORMAT": _FORMAT,
        "RCUTILS_COLORIZED_OUTPUT": "0",
        "RCUTILS_LOGGING_USE_STDOUT": "0",
    }
    # Any other thread that logged would wait behind the held one.
    logging = ["--log-level", "fatal", "--log-level", f"{namespace[1:]}.controller_server:=info"]
    logging += ["--disable-rosout-logs", "--disable-external-lib-logs"]
    rules = [f"__ns:={namespace}", *(f"{name}:={namespace}{name}" for name in _GLOBAL_TOPICS)]
    remaps = [word for rule in rules for word in ("--remap", rule)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "nav2.yaml")
        file.write_text(json.dumps(parameters, indent=1), encoding="utf-8")
        process = subprocess.Popen(
            [_executable(), "--ros-args", "--params-file", file, *remaps, *logging],
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=writing,
        )
        os.close(writing)
        try:
            yield process, log
        finally:
            process.terminate()
            log.release(for_good=True)
            try:
                process.wait(10.0)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
