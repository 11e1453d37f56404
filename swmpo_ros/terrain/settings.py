"""Where the terrain map lies, and how it is kept."""

from dataclasses import dataclass

from swmpo_ros.support.settings import Settings, setting

AUTOMATIC, NOT_KEPT = "auto", "none"
HALF_LIFE_H = 168.0


@dataclass(frozen=True)
class TerrainSettings(Settings):
    """The launch files read these, so this module imports nothing of weight."""

    map_frame: str = setting(
        "map", "The fixed frame above the odometry's, where tf has it; empty for the odometry's."
    )
    terrain_map: str = setting(
        AUTOMATIC,
        "The folder that the map is read from and saved to, or 'none'. 'auto' keeps a real "
        "robot's map in ROS_HOME, if it is in `map_frame`.",
    )
    terrain_half_life: float = setting(
        HALF_LIFE_H,
        "Ground that is not driven again is unknown after three times this.",
        "h",
        (0.0001, 1e6),
    )
