"""The settings of Nav2 that are tuned, and the parameters that they make."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swmpo_ros.logs.steps import DEFAULT_STEP_S
from swmpo_ros.robot import Robot
from swmpo_ros.support.settings import Settings, setting

TUNED = Path(__file__).parent / "nav2" / "tuned.json"
PATH_SPACING_M = 0.05
"""As from a planner on Nav2's default grid. The critics' offsets count such poses."""
_COSTMAP_M, _CELL_M = 14, 0.05


@dataclass(frozen=True)
class Nav2Settings(Settings):
    """Named as in Nav2. Tuning keeps within the ranges."""

    gated: bool = setting(True, "Pass its commands through our safety gate.")
    open_loop: bool = setting(False, "Start rollouts from the last command, not from odometry.")
    batch_size: int = setting(1000, "Rollouts.")
    iteration_count: int = setting(1, "Of the optimiser in a step.")
    time_steps: int = setting(15, "Their length.", "steps", (8, 56))
    vx_max: float = setting(1.7, "Top speed, if the robot's is no lower.", "m/s", (0.5, 2.0))
    vx_std: float = setting(0.162, "Sampling of the speed.", "m/s", (0.03, 1.0))
    wz_std: float = setting(0.34, "Sampling of the turn rate.", "rad/s", (0.05, 2.0))
    ax_max: float = setting(2.0, "Modelled acceleration.", "m/s^2", (0.2, 8.0))
    braking: float = setting(2.0, "Modelled deceleration: minus ax_min.", "m/s^2", (0.2, 8.0))
    az_max: float = setting(3.79, "Modelled turn acceleration.", "rad/s^2", (0.3, 16.0))
    gamma: float = setting(0.0103, "Cost of control.", "", (0.0005, 0.1))
    temperature: float = setting(0.241, "Of the weighting.", "", (0.02, 1.0))
    align_weight: float = setting(25.7, "Of PathAlignCritic.", "", (2.0, 200.0))
    align_offset: int = setting(10, "Of PathAlignCritic.", "poses", (2, 40))
    follow_weight: float = setting(8.46, "Of PathFollowCritic.", "", (1.0, 60.0))
    follow_offset: int = setting(6, "Of PathFollowCritic.", "poses", (2, 40))
    angle_weight: float = setting(2.0, "Of PathAngleCritic.", "", (0.2, 30.0))
    max_angle: float = setting(1.0, "Beyond which PathAngleCritic acts.", "rad", (0.1, 1.5))


def tuned(condition: str) -> Nav2Settings:
    """Return the settings that tuning found for a condition."""
    return Nav2Settings(**json.loads(TUNED.read_text(encoding="utf-8"))[condition]["settings"])


def parameters(settings: Nav2Settings, robot: Robot, costmap_hz: float) -> dict[str, Any]:
    """Return the server's parameter file. What is not tuned is as in `nav2_bringup`."""
    server = {
        "controller_frequency": 1 / DEFAULT_STEP_S,
        "enable_stamped_cmd_vel": True,
        # These go by the wall clock, so the benchmark judges a stall itself.
        "failure_tolerance": -1.0,
        "costmap_update_timeout": 3600.0,
        "progress_checker": {"movement_time_allowance": 1e6},
        "goal_checker": {"xy_goal_tolerance": 0.25, "yaw_goal_tolerance": 3.2},
        "controller_plugins": ["FollowPath"],
        "FollowPath": _mppi(settings, robot),
    }
    costmap = {"ros__parameters": _costmap(robot) | {"update_frequency": costmap_hz}}
    return {"/**/controller_server": {"ros__parameters": server}, "/**/local_costmap": costmap}


def _mppi(settings: Nav2Settings, robot: Robot) -> dict[str, Any]:
    named_alike = (
        *("open_loop", "batch_size", "iteration_count", "time_steps", "vx_std", "wz_std"),
        *("ax_max", "az_max", "gamma", "temperature"),
    )
    critics: dict[str, dict[str, float]] = {
        "ConstraintCritic": {"cost_weight": 4.0},
        "CostCritic": {"consider_footprint": True, "near_goal_distance": 1.0},
        "GoalCritic": {"cost_weight": 5.0},
        "PathAlignCritic": {
            "cost_weight": settings.align_weight,
            "offset_from_furthest": settings.align_offset,
            "trajectory_point_step": 2,
            "max_path_occupancy_ratio": 0.05,
        },
        "PathFollowCritic": {
            "cost_weight": settings.follow_weight,
            "offset_from_furthest": settings.follow_offset,
        },
        "PathAngleCritic": {
            "cost_weight": settings.angle_weight,
            "max_angle_to_furthest": settings.max_angle,
        },
        "PreferForwardCritic": {"cost_weight": 5.0},
    }
    return {
        "plugin": "nav2_mppi_controller::MPPIController",
        "model_dt": DEFAULT_STEP_S,
        "vx_max": min(settings.vx_max, robot.max_speed),
        "vx_min": -robot.max_reverse_speed,
        "wz_max": robot.max_turn_rate,
        "ax_min": -settings.braking,
        "prune_distance": 6.5,
        "critics": list(critics),
        **critics,
        **{name: getattr(settings, name) for name in named_alike},
    }


def _costmap(robot: Robot) -> dict[str, Any]:
    scan = {
        "topic": "/scan",
        "data_type": "LaserScan",
        "marking": True,
        "clearing": True,
        "max_obstacle_height": 2.0,
        "obstacle_max_range": _COSTMAP_M / 2 - 0.5,
        "raytrace_max_range": _COSTMAP_M / 2,
    }
    return {
        "global_frame": "odom",
        "rolling_window": True,
        "width": _COSTMAP_M,
        "height": _COSTMAP_M,
        "resolution": _CELL_M,
        "publish_frequency": 0.0,
        # A scan waits for the next step's pose, however long that step takes to simulate.
        "transform_tolerance": 60.0,
        "footprint": json.dumps([[at.real, at.imag] for at in robot.outline.corners.tolist()]),
        "plugins": ["obstacles", "inflation"],
        "obstacles": {
            "plugin": "nav2_costmap_2d::ObstacleLayer",
            "observation_sources": "scan",
            "scan": scan,
        },
        "inflation": {
            "plugin": "nav2_costmap_2d::InflationLayer",
            "cost_scaling_factor": 3.0,
            "inflation_radius": robot.outline.radius + 0.4,
        },
    }
