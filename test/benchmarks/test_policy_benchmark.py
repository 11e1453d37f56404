import argparse
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("stable_baselines3")

import torch

from benchmarks.policy import benchmark as policy
from benchmarks.policy import runs as policy_runs
from benchmarks.policy.experiments import EXPERIMENTS, TITLES
from benchmarks.policy.monolith import Monolith, Training
from swmpo_ros.errors import InputError
from swmpo_ros.modes.core.transitions import Scaling
from swmpo_ros.modes.world_model import Trajectory


def ramps(episodes_to_top, top):
    """Four seeds that rise in a straight line and then stay level."""
    curve = np.minimum(np.arange(21) / episodes_to_top, 1.0) * top
    return np.outer([0.9, 1.0, 1.0, 1.1], curve)


def test_the_ratio_counts_only_the_steps_that_the_better_baseline_needed():
    curves = {"swmpo": ramps(3, 12), "model_free": ramps(2, 5), "monolithic": ramps(10, 10)}
    figures = policy.summarise(curves, 150)
    assert figures["monolithic_real_steps"] == pytest.approx(1500)
    assert figures["swmpo_real_steps"] == pytest.approx(375)
    assert figures["real_steps_ratio"] == pytest.approx(0.25)
    assert figures["model_free_real_steps"] == np.inf
    # From a table: t is 3.182 with three degrees of freedom.
    margin = 3.182 * np.std([9, 10, 10, 11], ddof=1) / 2
    assert figures["monolithic_final_return_high"] == pytest.approx(10 + margin, abs=1e-3)


def test_a_method_that_never_gets_there_has_no_finite_ratio():
    curves = {"swmpo": ramps(1, 9), "model_free": ramps(10, 10), "monolithic": ramps(10, 5)}
    assert policy.summarise(curves, 150)["real_steps_ratio"] == np.inf


def test_the_ensemble_keeps_what_terrains_share_and_learns_a_new_switch():
    random = np.random.default_rng(0)

    def steps(shore, count):
        places, pushes = random.uniform(-1.0, 1.0, (2, count))
        after = places + 0.1 * np.sign(places - shore) * pushes - 0.2 * pushes**2
        return list(map(Trajectory, np.c_[places, after], pushes[:, None]))

    def error():
        predicted, _ = model.step(np.c_[[-0.8, 0.8]], np.c_[[0.8, 0.8]], np.zeros(2, int))
        return np.abs(predicted[:, 0] - [-0.8 - 0.08 - 0.128, 0.8 + 0.08 - 0.128]).max()

    offline = [steps(shore, 200) for shore in (-0.4, -0.1, 0.2, 0.5)]
    torch.manual_seed(0)
    model = Monolith(Scaling(np.zeros(1), np.ones(1)), offline, Training(300, 150))
    assert error() < 0.07  # A third of the change, before any step on this terrain.
    model.fit(steps(2.0, 200))
    predicted, _ = model.step(np.c_[[0.8]], np.c_[[0.8]], np.zeros(1, int))
    assert predicted[0, 0] == pytest.approx(0.8 - 0.08 - 0.128, abs=0.02)


def parse(*words):
    parser = argparse.ArgumentParser()
    policy.configure(parser)
    return parser.parse_args(map(str, words))


def test_a_short_benchmark_runs_every_method_and_then_reuses_its_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(policy_runs, "_OFFLINE_EPISODES", 1)
    monkeypatch.setattr(policy_runs, "_OFFLINE_TERRAINS", 3)
    for task, experiment in EXPERIMENTS.items():
        methods = {
            name: replace(
                method,
                settings=method.settings.overridden({"updates": 5}),
                ensemble=method.ensemble and Training(5, 5),
            )
            for name, method in experiment.methods.items()
        }
        brief = replace(experiment, episodes=1, episode_steps=30, methods=methods)
        monkeypatch.setitem(EXPERIMENTS, task, brief)
    monkeypatch.setattr(policy, "_RESAMPLES", 20)
    figures = policy.run(parse("--seeds", 2, "-o", tmp_path))
    for task in EXPERIMENTS:
        assert all(np.isfinite(figures[f"{task}_{name}_final_return"]) for name in TITLES)
        assert figures["real_steps_ratio"] >= figures[f"{task}_real_steps_ratio"]
    assert (tmp_path / "policy.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.setattr(policy, "learning_curve", lambda _: pytest.fail("ran again"))
    assert policy.run(parse("--seeds", 2, "-o", tmp_path)) == figures


@pytest.mark.parametrize("seeds", [0, 1, 101])
def test_seed_counts_without_an_interval_or_among_the_tuning_seeds_are_refused(seeds, tmp_path):
    with pytest.raises(InputError, match="within 2 to 100"):
        policy.run(parse("--seeds", seeds, "-o", tmp_path))
