"""Who drives: each controller with the settings that suit it, and ours with parts taken out."""

from dataclasses import replace

from benchmarks.drive.jobs import FIRM, DriveJob
from benchmarks.drive.nav2_settings import tuned
from swmpo_ros.sim.vehicles import VEHICLES

OURS, UNTRAINED, NAV2 = CONTENDERS = ("swmpo", "untrained", "nav2")
CONTROLLERS = (*CONTENDERS, "kinematic", "unaware", "history", "paper", "reference")
LEARNED_BASELINES = ("unaware", "history", "paper")
# Where `--parts tune` finds a weight that suits a baseline better than the default does.
CAUTION_WEIGHTS: dict[str, float] = {}
# Nav2 has settings of its own for each of these.
CONDITIONS = {
    "patchwork": DriveJob(NAV2),
    FIRM: DriveJob(NAV2, world=FIRM),
    **{f"graded_{r}": DriveJob(NAV2, world="graded", odometry="late", robot=r) for r in VEHICLES},
}

Entrants = dict[str, DriveJob]
"""By the name that each has in figures."""


def entrant(controller: str, task: DriveJob) -> DriveJob:
    """Set a controller on a task. A learned one has caution, adaptation and the slowdown."""
    if controller == NAV2:
        return replace(task, controller=NAV2, nav2=tuned(_condition_nearest(task)))
    weight = CAUTION_WEIGHTS.get(controller, task.control.caution_weight)
    return replace(task, controller=controller).changed(caution_weight=weight)


def _condition_nearest(task: DriveJob) -> str:
    if task.world == "graded":
        return f"graded_{task.robot}"
    return FIRM if task.world in (FIRM, "fault") else "patchwork"


def ablations(task: DriveJob) -> Entrants:
    """Return our controller whole, without each part, and without them all."""
    whole, modeless = entrant(OURS, task), entrant("unaware", task)
    return {
        "whole": whole,
        "no_foresight": whole.changed(foresight=False),
        # Foresight is of modes, so it goes with them.
        "no_modes": modeless,
        "no_caution": whole.changed(caution_weight=0.0),
        "no_adaptation": whole.changed(adaptation=False),
        "no_slowdown": whole.changed(unknown_speed_scale=1.0),
        "none_of_them": modeless.changed(
            caution_weight=0.0, adaptation=False, unknown_speed_scale=1.0
        ),
    }
