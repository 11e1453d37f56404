"""Our planning step beside its peers, in turns, one thread each."""

import time
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import torch

from benchmarks.speed import peers
from benchmarks.speed.replay import recorded, replayed
from swmpo_ros.control.mppi import Mppi
from swmpo_ros.control.sampling import Bounds
from swmpo_ros.dynamics.device import DeviceRollouts
from swmpo_ros.dynamics.ensemble import Ensemble
from swmpo_ros.dynamics.inputs import PAST_STEPS
from swmpo_ros.dynamics.model import Model
from swmpo_ros.dynamics.rollout import roll_ensemble
from swmpo_ros.dynamics.states import Start, X, Y
from swmpo_ros.logs.steps import DEFAULT_STEP_S
from swmpo_ros.support.arrays import Floats

_ROUNDS, _STEPS_PER_ROUND = 30, 25


def measure(model: Model) -> dict[str, float]:
    """Return medians in milliseconds, and their ratios."""
    assert model.ensemble is not None
    torch.set_num_threads(1)
    # The peers have no slip model, so where the model must be the same it is the networks alone.
    networks = replace(model.ensemble, slip=None)
    same = peers.PytorchMppi(peers.our_network(networks.weights))
    rivals: dict[str, Callable[[], object]] = {
        "paper_pytorch_mppi_ms": peers.PytorchMppi(peers.paper_network()),
        "same_model_pytorch_mppi_ms": same,
        "same_model_ms": _goal_planner(networks, "cpu"),
    }
    if find_spec("mbrl"):
        rivals["paper_mbrl_ms"] = peers.mbrl_mppi()
    if torch.cuda.is_available():
        rivals["gpu_ms"] = _goal_planner(networks, "cuda")
        network = peers.our_network(networks.weights, "cuda")
        rivals["gpu_pytorch_mppi_ms"] = peers.PytorchMppi(network, "cuda")
    planners = {"plan_ms": model, "plan_kinematic_ms": None}
    drives = {
        name: replayed(each, *recorded(each, _ROUNDS * _STEPS_PER_ROUND))
        for name, each in planners.items()
    }
    times: dict[str, list[float]] = {name: [] for name in (*drives, *rivals)}
    for _ in range(_ROUNDS):
        for name, drive in drives.items():
            times[name] += [next(drive) for _ in range(_STEPS_PER_ROUND)]
        for name, rival in rivals.items():
            rival()
            began = time.perf_counter()
            rival()
            times[name].append(time.perf_counter() - began)
    figures = {name: 1e3 * float(np.median(each)) for name, each in times.items()}
    figures["plan_p99_ms"] = 1e3 * float(np.percentile(times["plan_ms"], 99))
    paper = min(value for name, value in figures.items() if name.startswith("paper"))
    figures["plan_vs_paper"] = paper / figures["plan_ms"]
    figures["plan_vs_same_model"] = figures["same_model_pytorch_mppi_ms"] / figures["same_model_ms"]
    figures["same_model_cost_difference"] = _checked_difference(networks, same)
    if "gpu_ms" in figures:
        figures["gpu_vs_same_model"] = figures["gpu_pytorch_mppi_ms"] / figures["gpu_ms"]
    return figures


def _at_rest(ensemble: Ensemble) -> Start:
    past, belief = np.zeros((PAST_STEPS, 4), np.float32), np.eye(ensemble.modes)[0]
    return Start(np.zeros(3), np.zeros(3), np.zeros(2), past, belief, np.zeros(1))


def _goal_cost(states: Floats) -> Floats:
    dx, dy = states[1:, X] - np.float32(peers.GOAL[0]), states[1:, Y] - np.float32(peers.GOAL[1])
    return np.sqrt(dx * dx + dy * dy).sum(axis=0)


def _goal_planner(ensemble: Ensemble, device: str) -> Callable[[], object]:
    """Return one iteration of our MPPI with the peers' cost."""
    mppi, start, samples = Mppi(peers.HORIZON, 0), _at_rest(ensemble), peers.ROLLOUTS // 5
    zero, span = np.zeros(2, np.float32), np.array([[-2, 2], [-4, 4]], np.float32)
    bounds, none = Bounds(zero, span, ensemble.ramp_limits, zero), np.zeros((peers.HORIZON, 2, 0))
    on_device = DeviceRollouts(ensemble, DEFAULT_STEP_S, device)

    def iterate() -> None:
        commands = mppi.sample(none, bounds, zero + 0.5, samples)
        if device == "cpu":
            states = roll_ensemble(ensemble, start, commands, DEFAULT_STEP_S).states
        else:
            states = on_device(start, commands)
        mppi.improve(commands, _goal_cost(states).reshape(-1, samples).mean(axis=0), bounds, 0.02)

    return iterate


def _checked_difference(ensemble: Ensemble, peer: peers.PytorchMppi) -> float:
    """Score the peer's last samples ourselves, and return the largest relative difference."""
    tried, theirs = peer.last_round()
    unramped = replace(ensemble, ramp_limits=np.full((2, 2), 1e3, np.float32))
    commands = np.ascontiguousarray(tried.numpy().transpose(1, 2, 0))
    states = roll_ensemble(unramped, _at_rest(ensemble), commands, DEFAULT_STEP_S).states
    sample = np.arange(peers.ROLLOUTS)
    ours = _goal_cost(states).reshape(5, -1)[sample * 5 // peers.ROLLOUTS, sample]
    difference = float(np.abs(ours / theirs.numpy() - 1.0).max())
    if not difference < 1e-3:
        raise RuntimeError(f"the two planners' costs differ by {difference:.2g}")
    return difference
