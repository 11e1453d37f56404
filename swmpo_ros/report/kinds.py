"""What each mode's ground is like, and the body that all modes share."""

from swmpo_ros.report.page import Block, Omission, Table
from swmpo_ros.report.replay import Replay
from swmpo_ros.report.style import colour
from swmpo_ros.slip.parameters import Drive


def kinds_section(replay: Replay) -> list[Block]:
    """List the slip model's kinds of ground, and say how its drive answers commands."""
    ensemble = replay.model.ensemble
    if ensemble is None or ensemble.slip is None:
        return [Omission("the model has no slip model, so it knows no grip")]
    kinds, drive = ensemble.slip.kinds, ensemble.slip.drive
    rows = [
        [
            replay.model.mode_title(mode) if ensemble.modes else "all",
            f"{kind.grip:.1f}",
            "{:.1f}, {:.1f}".format(*kind.grips),
            "{:.2f}, {:.2f}".format(*kind.gains),
            f"{kind.softness:.2f}",
        ]
        for mode, kind in enumerate(kinds)
    ]
    header = ("Mode", "Grip (m/s²)", "Left, right grip", "Left, right gain", "Softness (m/s)")
    caption = (
        "Grip is the hardest that the ground can push the robot; ground on which it never slid "
        "may have more. Gain is the share of the commanded wheel speed that is reached. Softness "
        "is the slip at which a wheel has most of its grip."
    )
    top = f" It obeys up to {drive.top_speed:.2f} m/s." if drive.top_speed < Drive.top_speed else ""
    return [
        Table(header, rows, caption, [colour(mode) for mode in range(len(kinds))]),
        f"The base answers a command after about {drive.response:.2f} s.{top}",
    ]
