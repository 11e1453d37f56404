"""The frames that messages name, and the mounts that `tf_static` gives them."""

from collections.abc import Sequence

from swmpo_ros.logs.formats.wire import Frames
from swmpo_ros.logs.mounts import same_mount
from swmpo_ros.logs.settings import LogSettings
from swmpo_ros.logs.stream.rigging import FixedFrames, is_base
from swmpo_ros.logs.stream.timeline import Timeline


class SensorFrames:
    """Keeps a timeline's mounts in step with frame ids and transforms. Stated mounts win."""

    def __init__(self, timeline: Timeline, settings: LogSettings) -> None:
        self.odometry: Frames | None = None
        """Of the last odometry message."""
        self._timeline, self._settings = timeline, settings
        self._fixed = FixedFrames()
        self._imu = ""

    def add_transform(self, frames: Frames, values: Sequence[float]) -> None:
        """Take a static transform."""
        self._fixed.add(*frames, values)
        self._mount_odometry()
        self._mount_imu()

    def see_odometry(self, frames: Frames) -> None:
        """Take the frame ids of an odometry message."""
        if frames != self.odometry:
            if self.odometry:
                self._timeline.restart("frame_change")
                self._timeline.motion.mount_on(self._timeline.motion.mount)
            self.odometry = frames
            self._mount_odometry()

    def see_imu(self, frame: str) -> None:
        """Take the frame id of an IMU message."""
        if frame != self._imu:
            self._imu = frame
            self._mount_imu()

    def _mount_odometry(self) -> None:
        if self.odometry is None or self._settings.odometry_mount:
            return
        frame, text, mount = self.odometry[1], "", None
        if not is_base(frame):
            mount = self._fixed.on_base(frame)
            text = f"the odometry tracks the frame {frame!r}; " + (
                "it is moved to the base with tf_static"
                if mount
                else "it is taken as the base; if it is a sensor's, set odometry_mount"
            )
        motion = self._timeline.motion
        if not same_mount(mount, motion.mount):
            if motion.twists.latest:
                self._timeline.restart("frame_change")
            motion.mount_on(mount)
        self._timeline.notes.state("odometry_frame", text, corrected=mount is not None)

    def _mount_imu(self) -> None:
        if self._imu and not self._settings.imu_mount:
            self._timeline.inertial.calibration.mount_on(self._fixed.on_base(self._imu))
