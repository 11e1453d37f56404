"""Speed beside the peers, one thread each. Run it on an otherwise idle machine."""

import argparse

import numpy as np

from benchmarks.drive.nav2.process import NOT_INSTALLED, installed_version
from swmpo_ros.dynamics.prediction import predict
from swmpo_ros.learning.default_models import default_model, explored
from swmpo_ros.learning.model_folder import SHIPPED_MODEL, load_model
from swmpo_ros.logs.planar import observed_motion

PARTS = ("plan", "nav2", "error", "bocd", "nodes", "commands", "scaling")
_ERROR_SEEDS = (2001, 2002)


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="Default: all.")


def run(arguments: argparse.Namespace) -> dict[str, float]:
    """Measure the chosen parts. Each imports only its own peers."""
    figures: dict[str, float] = {}
    if "plan" in arguments.parts:
        from benchmarks.speed import planning

        figures |= planning.measure(load_model(SHIPPED_MODEL))
    if "nav2" in arguments.parts:
        figures |= _beside_nav2()
    if "error" in arguments.parts:
        figures |= _prediction_errors()
    if "bocd" in arguments.parts:
        from benchmarks.speed.bocd import bocd_figures

        figures |= bocd_figures()
    if "nodes" in arguments.parts:
        from benchmarks.speed import nodes

        figures |= nodes.measure()
    if {"commands", "scaling"} & set(arguments.parts):
        from benchmarks.speed import commands

        figures |= commands.measure("scaling" in arguments.parts)
    return figures


def _beside_nav2() -> dict[str, float]:
    if not (version := installed_version()):
        print(NOT_INSTALLED)
        return {}
    from benchmarks.speed import nav2

    print(f"Nav2's MPPI is version {version}")
    return nav2.measure(load_model(SHIPPED_MODEL))


def _prediction_errors() -> dict[str, float]:
    """Return the mean position error at 2 s on new layouts, to show speed costs no accuracy."""
    logs, figures = [explored(seed, 300.0)[1] for seed in _ERROR_SEEDS], {}
    for controller in ("swmpo", "paper"):
        model, errors = default_model(controller), []
        assert model is not None
        for steps in logs:
            said = predict(model, steps, 20, every=5)
            missed = (observed_motion(steps, said.rows, 20) - said.motion)[:, -1]
            errors.append(np.hypot(missed[:, 0], missed[:, 1]))
        figures[f"error_{controller}_m"] = float(np.nanmean(np.concatenate(errors)))
    return figures
