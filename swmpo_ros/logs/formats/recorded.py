"""What a bag holds: when each topic's messages arrived, and the numbers of those that are used."""

import math
import struct
from array import array
from collections.abc import Callable

import numpy as np

from swmpo_ros.logs.formats import wire
from swmpo_ros.logs.formats.limits import Allowance, LimitError
from swmpo_ros.support.arrays import Floats

MOST_MESSAGES, MOST_RECORDS, MOST_TOPICS = 10_000_000, 100_000_000, 10_000
FREE_BYTES, LARGEST_RATIO = 256 * 2**20, 500
COUNT_EVERY = 50_000
"""Readers report the records that they have seen at least this often."""
_MOVE_PERIOD_S = 0.2
_DAMAGE = (struct.error, IndexError, ValueError)


class Topic:
    """The messages of one name and type."""

    def __init__(
        self, name: str, kind: str, encoding: str, allowance: Allowance, moves: bool = False
    ) -> None:
        self.name, self.kind, self.encoding = name, kind, encoding
        self.arrivals = array("d")
        self.stamps = array("d")
        self.numbers = array("d")
        self.frames: list[wire.Frames] = []
        self.transforms: list[tuple[float, wire.Frames, tuple[float, ...]]] = []
        self.moves: list[tuple[float, wire.Frames, tuple[float, ...]]] = []
        """If asked for, the transforms on `tf`, thinned to one in `_MOVE_PERIOD_S` for a frame."""
        self._moved_at: dict[wire.Frames, float] = {}
        self.damaged = 0
        self._listener: Callable[[float, bytes], None] | None = None
        self._allowance = allowance
        self._static = kind in wire.TRANSFORMS and name.endswith("tf_static")
        self._moving = moves and kind in wire.TRANSFORMS and name.rpartition("/")[2] == "tf"
        links = self._static or self._moving
        self.wanted = (kind in wire.USED_TYPES or links) and encoding in ("cdr", "ros1")
        """Whether `add` needs the data. For other topics, append to `arrivals`."""
        if self.wanted:
            layout = wire.TRANSFORMS[0] if links else kind
            self._decoder = wire.Decoder(layout, ros1=encoding == "ros1")

    def __len__(self) -> int:
        return len(self.arrivals) + self.damaged

    def listen(self, listener: Callable[[float, bytes], None]) -> None:
        """Have the messages of an unused type passed on. `ValueError` marks one as damaged."""
        self.wanted, self._listener = True, listener

    def add(self, arrival: float, data: bytes) -> None:
        """Decode a message of a wanted topic."""
        try:
            if self._listener:
                self._listener(arrival, data)
            elif self._static:
                links = [(arrival, *each) for each in self._decoder.transforms(data)]
                self._allowance.count(len(links))
                self.transforms += links
            elif self._moving:
                self._add_moves(arrival, data)
            else:
                stamp, frames, numbers = self._decoder.decode(data)
                self.stamps.append(stamp)
                self.frames.append(frames)
                self.numbers.fromlist([*numbers])
        except LimitError:
            raise
        except _DAMAGE:
            self.damaged += 1
        else:
            self.arrivals.append(arrival)

    def _add_moves(self, arrival: float, data: bytes) -> None:
        for frames, values in self._decoder.transforms(data):
            if abs(arrival - self._moved_at.get(frames, math.inf)) >= _MOVE_PERIOD_S:
                self._allowance.count(1)
                self._moved_at[frames] = arrival
                self.moves.append((arrival, frames, values))

    def values(self) -> Floats:
        """Return the (messages, k) decoded numbers."""
        return np.frombuffer(self.numbers).reshape(len(self.stamps), -1)


class Recorded:
    """The topics of a bag, gathered over its files."""

    def __init__(self, name: str, moves: bool = False) -> None:
        self._moves = moves
        self.allowance = Allowance(name, FREE_BYTES, LARGEST_RATIO, MOST_RECORDS)
        self.notes: list[str] = []
        self._topics: dict[tuple[str, str], Topic] = {}
        self._wanted: list[Topic] = []

    @property
    def topics(self) -> list[Topic]:
        """Every topic, by name."""
        return [self._topics[key] for key in sorted(self._topics)]

    def topic(self, name: str, kind: str, encoding: str) -> Topic:
        """Return the topic of this name and type, new if need be."""
        if kind.count("/") == 1:  # ROS 1 and early ROS 2 leave out the middle.
            kind = kind.replace("/", "/msg/")
        if (name, kind) not in self._topics:
            if len(self._topics) >= MOST_TOPICS:
                raise LimitError(f"the bag has over the limit of {MOST_TOPICS:,} topics")
            self._topics[name, kind] = Topic(name, kind, encoding, self.allowance, self._moves)
            if self._topics[name, kind].wanted:
                self._wanted.append(self._topics[name, kind])
        return self._topics[name, kind]

    def count(self, records: int) -> None:
        """Count records of any kind, and refuse to go on past a limit."""
        self.allowance.count(records)
        if sum(len(topic.stamps) for topic in self._wanted) > MOST_MESSAGES:
            raise LimitError(
                f"the bag has over {MOST_MESSAGES:,} odometry, IMU and command messages; pass its "
                "files as separate logs, or split it with `ros2 bag convert`"
            )
