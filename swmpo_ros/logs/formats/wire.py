"""The few fields that are used, straight from serialised messages.

These standard types have kept their layout since ROS 1, so a bag needs no type definitions. Taking
only the needed numbers is also several times faster than building message objects.
"""

from collections.abc import Iterator
from struct import Struct

import numpy as np

from swmpo_ros.support.arrays import Floats

ODOMETRY = "nav_msgs/msg/Odometry"
IMU = "sensor_msgs/msg/Imu"
TWIST = "geometry_msgs/msg/Twist"
TWIST_STAMPED = "geometry_msgs/msg/TwistStamped"
PATH = "nav_msgs/msg/Path"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")

Frames = tuple[str, str]
"""A message's frame id and child frame id."""
Decoded = tuple[float, Frames, tuple[float, ...]]
"""The stamp (zero if there is none), the frames and the numbers of a message."""

# Per type: how many frame ids follow the stamp, and the doubles after them (x: bytes skipped).
_LAYOUTS = {
    ODOMETRY: (2, "7d288x6d288x"),
    IMU: (1, "104x4d64x4d64x"),
    TWIST: (0, "d32xd"),
    TWIST_STAMPED: (1, "d32xd"),
    PATH: (1, "7d"),
    TRANSFORMS[0]: (2, "7d"),
}
USED_TYPES = (ODOMETRY, IMU, TWIST, TWIST_STAMPED)
_POSES_AT_ONCE = 2048


class Decoder:
    """Decodes one type, from ROS 1's format or from CDR of either byte order."""

    def __init__(self, kind: str, ros1: bool) -> None:
        self._ros1 = ros1
        self._names, layout = _LAYOUTS[kind]
        self._formats = [
            (Struct(f"{order}iI"), Struct(f"{order}I"), Struct(order + layout)) for order in "><"
        ]
        self._frame_bytes = b"\xff" * 4
        self._frames: Frames = ("", "")

    def decode(self, data: bytes) -> Decoded:
        """Decode a message; damage raises `struct.error`, `IndexError` or `ValueError`."""
        stamp, _, numbers = self._formats[1 if self._ros1 else data[1]]
        if not self._names:
            return 0.0, self._frames, numbers.unpack_from(data, 0 if self._ros1 else 4)
        # The stamp follows a sequence number in ROS 1 and the encapsulation header in CDR.
        seconds, nanoseconds = stamp.unpack_from(data, 4)
        if not data.startswith(self._frame_bytes, 12):
            self._frames, end = self._read_frames(data, 12)
            self._frame_bytes = data[12:end]
        start = self._aligned(12 + len(self._frame_bytes), 8)
        return seconds + nanoseconds * 1e-9, self._frames, numbers.unpack_from(data, start)

    def transforms(self, data: bytes) -> Iterator[tuple[Frames, tuple[float, ...]]]:
        """Yield the frames and numbers of each transform in a `TFMessage`."""
        return (each[1:] for each in self.stamped_transforms(data))

    def stamped_transforms(self, data: bytes) -> Iterator[Decoded]:
        """Do as `transforms`, with each one's stamp."""
        stamp, length, numbers = self._formats[1 if self._ros1 else data[1]]
        position = 4 if self._ros1 else 8
        for _ in range(length.unpack_from(data, position - 4)[0]):
            position += 4 * self._ros1
            seconds, nanoseconds = stamp.unpack_from(data, position)
            frames, position = self._read_frames(data, position + stamp.size)
            position = self._aligned(position, 8)
            yield seconds + nanoseconds * 1e-9, frames, numbers.unpack_from(data, position)
            position += numbers.size

    def path(self, data: bytes) -> tuple[set[str], Floats]:
        """Return the frame ids in a `Path` in CDR, and its (n, 7) positions and quaternions."""
        _, length, numbers = self._formats[data[1]]
        (frame, _), position = self._read_frames(data, 12)
        position = self._aligned(position, 4) + 4
        left, frames, parts = length.unpack_from(data, position - 4)[0], {frame}, [np.empty((0, 7))]
        while left:
            (frame, _), named = self._read_frames(data, position + 8)
            size = self._aligned(named, 8) + numbers.size - position
            # Poses that name the same frame lie evenly spaced, and are read at once.
            most = 1 if size % 8 else min(left, _POSES_AT_ONCE, (len(data) - position) // size)
            rows = np.frombuffer(data, np.uint8, max(most, 1) * size, position).reshape(-1, size)
            names = rows[:, 8 : named - position]
            run = int(np.append((names != names[0]).any(axis=1), True).argmax())
            parts.append(rows[:run, -numbers.size :].copy().view(f"{numbers.format[0]}f8"))
            left, position = left - run, position + run * size
            frames.add(frame)
        return frames, np.concatenate(parts)

    def _read_frames(self, data: bytes, position: int) -> tuple[Frames, int]:
        length = self._formats[1 if self._ros1 else data[1]][1]
        names = ["", ""]
        for index in range(self._names):
            start = self._aligned(position, 4) + 4
            position = start + length.unpack_from(data, start - 4)[0]
            if position > len(data):
                raise ValueError("a frame id runs past the end of its message")
            names[index] = data[start:position].rstrip(b"\0").decode()
        return (names[0], names[1]), position

    def _aligned(self, position: int, size: int) -> int:
        return position if self._ros1 else position + (4 - position) % size
