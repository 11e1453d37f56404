"""What was dropped or corrected, in words for the user."""

from collections import Counter

from swmpo_ros.logs.correction import Correction

TEXTS = {
    "zero_stamp": "dropped {n} message(s) stamped zero, as those before the first /clock are",
    "invalid": "dropped {n} sample(s) with a time or value that is not finite",
    "out_of_order": "dropped {n} sample(s) that were repeated or out of order",
    "wild_stamp": "dropped {n} sample(s) with a wild stamp",
    "wild_twist": "ignored {n} wild odometry twist sample(s)",
    "wild_pose": "ignored {n} wild odometry pose sample(s)",
    "wild_imu": "ignored {n} wild IMU sample(s)",
    "twist_jump": "the twist jumps {n} time(s); nothing is learned from those steps",
    "pose_jump": "the pose jumps {n} time(s); history restarts there",
    "frame_change": "the frames of the odometry change {n} time(s); history restarts there",
    "time_jump": "time jumps {n} time(s); history restarts there",
    "pause": "the log pauses {n} time(s) for longer than 10 s; no steps are made there",
    "gap": "{n} step(s) have no fresh measurement; nothing is learned from them",
    "uncommanded": (
        "the robot moves for {n} step(s) long after its last command; record the command after "
        "the mux, which includes the joystick's"
    ),
    "imu_gap": "{n} step(s) have no fresh IMU sample",
}


class Notes:
    """Counts of passing faults, and a sentence for each lasting correction."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.corrections: dict[str, str] = {}

    def state(self, subject: str, text: str, corrected: bool = True) -> None:
        """Set the sentence on a subject, or withdraw it with empty text."""
        self.corrections[subject] = Correction(text) if corrected else text

    def lines(self) -> list[str]:
        """Return everything that there is to say."""
        counted = [TEXTS[kind].format(n=n) for kind, n in self.counts.items() if n]
        return [text for text in self.corrections.values() if text] + counted
