import pickle
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("stable_baselines3")

import gymnasium
import torch
from gymnasium.spaces import Box, Discrete
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import PPO, TD3
from stable_baselines3.common.env_checker import check_env as check_for_stable_baselines
from stable_baselines3.common.noise import NormalActionNoise

from swmpo_ros.errors import InputError
from swmpo_ros.learning.policy import PolicyOptimiser
from swmpo_ros.learning.policy_agent import small_sac
from swmpo_ros.learning.policy_run import PolicySettings
from swmpo_ros.learning.policy_world import MachineEnv, Objective
from swmpo_ros.modes.world_model import Trajectory, learn_primitives

BRIEF = PolicySettings(round_steps=25, updates=10, rollouts=5)


class Rail(gymnasium.Env):
    """A user's environment: a lever from 0 to 4 drives a cart, backwards beyond a switch."""

    observation_space = Box(-20.0, 20.0, (1,), np.float64)
    action_space = Box(0.0, 4.0, (1,))

    def __init__(self, switch=1.0, end=np.inf):
        self.switch, self.end, self.taken = switch, end, 0
        self.position = np.zeros(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed, options=options)
        self.position[:], self.steps = self.switch + self.np_random.uniform(-1.0, 1.0), 0
        return self.position, {}

    def step(self, action):
        assert action in self.action_space
        change = 0.05 * (action[0] - 2.0) * (1.0 if self.position[0] < self.switch else -1.0)
        self.position += change  # The same array each step, as some environments return.
        self.steps, self.taken = self.steps + 1, self.taken + 1
        return self.position, change, self.position[0] > self.end, self.steps >= 40, {}


def gain(before, _actions, after):
    return (after - before)[:, 0]


FORWARDS = Objective(gain)


def record(rail, seed, lever=None):
    random = np.random.default_rng(seed)
    actions = random.uniform(0.0, 4.0, (40, 1)) if lever is None else np.full((40, 1), lever)
    seen = [rail.reset(seed=seed)[0].copy()]
    seen += [rail.step(action)[0].copy() for action in actions.astype(np.float32)]
    return Trajectory(np.array(seen), actions)


@pytest.fixture(scope="module")
def offline():
    return [record(Rail(switch), seed) for seed, switch in enumerate(np.linspace(-1.0, 4.0, 50))]


@pytest.fixture(scope="module")
def repertoire(offline):
    return learn_primitives(offline, 2)


@pytest.fixture(scope="module")
def tracks():
    return [record(Rail(), seed) for seed in range(8)]


@pytest.fixture(scope="module")
def world(repertoire, tracks):
    return MachineEnv(Rail(), FORWARDS, repertoire, tracks)


@pytest.fixture
def start(offline):
    return partial(PolicyOptimiser.start, offline=offline[::5], modes=2, settings=BRIEF)


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
def test_the_state_machine_is_a_gymnasium_environment(world):
    check_env(world, skip_render_check=True)
    check_for_stable_baselines(world)


@given(st.integers(0, 1000), st.floats(-2.0, 6.0))
def test_model_episodes_start_at_real_states_and_follow_the_real_rule(world, tracks, seed, lever):
    before = world.reset(seed=seed)[0]
    assert any(before[0] in each.observations for each in tracks)
    for step in range(1, 31):
        after, reward, terminated, truncated, _ = world.step(np.array([lever]))
        if abs(before[0] - 1.0) > 0.1:
            expected = 0.05 * (np.clip(lever, 0.0, 4.0) - 2.0) * np.sign(1.0 - before[0])
            assert after[0] - before[0] == pytest.approx(expected, abs=0.02)
        assert reward == pytest.approx(after[0] - before[0])
        assert (terminated, truncated) == (False, step == 30)
        before = after


def test_rollouts_stop_at_the_horizon_or_where_the_task_ends(world, repertoire, tracks):
    def pull(seen):
        return np.zeros((len(seen), 1))

    assert len(world.rollouts(pull, 7, np.random.default_rng(0))) == 7 * 30
    ending = Objective(gain, lambda _, __, after: np.abs(after[:, 0] - 1.0) > 1.5)
    made = MachineEnv(Rail(), ending, repertoire, tracks).rollouts(
        pull, 7, np.random.default_rng(0)
    )
    assert made.terminal.sum() == 7
    assert np.abs(made.observations - 1.0).max() <= 1.5


def test_a_boundary_is_learned_from_dithering_at_it(repertoire):
    stuck = [record(Rail(), seed, lever=4.0) for seed in (2, 3, 11, 29)]
    assert max(each.observations.max() for each in stuck) < 1.1
    expected = MachineEnv(Rail(), FORWARDS, repertoire, stuck).expected_modes(np.c_[[0.8, 1.2]])
    assert sorted(expected.tolist()) == [[0.0, 1.0], [1.0, 0.0]]


def test_the_policy_learns_to_reverse_the_lever_beyond_the_switch(offline, capsys):
    rail = Rail()
    optimiser = PolicyOptimiser.start(rail, FORWARDS, offline, 2)
    optimiser.learn(190)
    assert rail.taken == optimiser.real_steps == 190
    assert [len(each.trajectory) for each in optimiser.run.episodes] == [40, 40, 40, 40, 30]
    assert optimiser.act(np.array([0.5]))[0] > 3.0
    assert (optimiser.act(np.c_[[1.5, 2.0]]) < 1.0).all()
    assert "190/190" in capsys.readouterr().err


def td3(environment):
    noise = NormalActionNoise(np.zeros(1), np.ones(1))
    return TD3("MlpPolicy", environment, action_noise=noise, policy_kwargs={"net_arch": [8]})


@pytest.mark.parametrize("algorithm", [small_sac, td3])
def test_a_resumed_run_equals_an_unbroken_one_and_unpickles_nothing(
    algorithm, start, tmp_path, monkeypatch
):
    unbroken = start(Rail(), FORWARDS, folder=tmp_path / "run", algorithm=algorithm)
    unbroken.learn(60, progress=False)
    with monkeypatch.context() as patch:
        for module, name in [(pickle, "load"), (pickle, "loads"), (torch, "load")]:
            patch.setattr(module, name, lambda *_, **__: pytest.fail("unpickled"))
        resumed = PolicyOptimiser.resume(Rail(), FORWARDS, tmp_path / "run", algorithm=algorithm)
    assert {each.suffix for each in (tmp_path / "run").iterdir()} == {".json", ".safetensors"}
    assert np.std(resumed.run.episodes[0].trajectory.actions) > 0.3
    for optimiser in (unbroken, resumed):
        optimiser.learn(110, progress=False)
    np.testing.assert_equal(resumed.run.agent, unbroken.run.agent)


def test_a_run_that_is_cut_off_keeps_its_finished_rounds(start, tmp_path):
    class Failing(Rail):
        def step(self, action):
            if self.taken == 60:
                raise KeyboardInterrupt
            return super().step(action)

    with pytest.raises(KeyboardInterrupt):
        start(Failing(), FORWARDS, folder=tmp_path).learn(100)
    assert PolicyOptimiser.resume(Rail(), FORWARDS, tmp_path).real_steps == 50
    with pytest.raises(InputError, match="in use"):
        start(Rail(), FORWARDS, folder=tmp_path)
    with pytest.raises(InputError, match="networks do not fit"):
        PolicyOptimiser.resume(Rail(), FORWARDS, tmp_path, algorithm=td3)
    with pytest.raises(InputError, match="one kind of environment"):
        PolicyOptimiser.resume(gymnasium.make("Pendulum-v1"), FORWARDS, tmp_path)


def test_rules_use_the_names_that_were_given_and_saved(start, tmp_path):
    with pytest.raises(InputError, match="2 names do not fit 1 observation"):
        start(Rail(), FORWARDS, names=["metres", "lever"])
    start(Rail(), FORWARDS, folder=tmp_path, names=["metres"]).learn(200, progress=False)
    rules = PolicyOptimiser.resume(Rail(), FORWARDS, tmp_path).world.machine.rules()
    assert [len(rule.clauses) for rule in rules] == [1, 1]
    assert all("metres" in str(rule) for rule in rules)


def test_real_endings_are_recorded_but_running_out_of_time_is_not_one(start):
    objective = Objective(gain, lambda _, __, after: after[:, 0] > 1.5)
    optimiser = start(Rail(end=1.5), objective)
    optimiser.learn(200, progress=False)
    endings = [each.terminated for each in optimiser.run.episodes]
    assert endings == [each.trajectory.observations[-1, 0] > 1.5 for each in optimiser.run.episodes]
    assert set(endings) == {False, True}


def test_the_published_form_runs(start):
    settings = BRIEF.overridden({"form": "paper", "show_mode": False})
    optimiser = start(Rail(), FORWARDS, settings=settings)
    optimiser.learn(50, progress=False)
    assert optimiser.run.repertoire.form == "paper"
    assert optimiser.act(np.zeros(1)) in Rail.action_space


@pytest.mark.parametrize(
    ("rail", "objective", "message"),
    [
        (Rail(), Objective(lambda before, _, after: after - before), "one finite value per row"),
        (Rail(), Objective(lambda before, *_: np.nan * before[:, 0]), "25 not finite"),
        (Rail(end=-5.0), FORWARDS, "`terminal` function"),
    ],
)
def test_an_objective_that_does_not_fit_is_refused(rail, objective, message, start, tmp_path):
    with pytest.raises(InputError, match=message):
        start(rail, objective, folder=tmp_path / "run").learn(25)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("name", "space", "message"),
    [
        ("action_space", Discrete(2), "finite bounds"),
        ("action_space", Box(-np.inf, np.inf, (1,)), "finite bounds"),
        ("observation_space", Box(0.0, 1.0, (1, 1)), "FlattenObservation"),
        ("observation_space", Box(0.0, 1.0, (3,)), "one kind of environment"),
    ],
)
def test_unsuitable_spaces_are_refused(name, space, message, start):
    rail = Rail()
    setattr(rail, name, space)
    with pytest.raises(InputError, match=message):
        start(rail, FORWARDS)


def test_an_on_policy_algorithm_is_refused(start):
    with pytest.raises(InputError, match="off-policy"):
        start(Rail(), FORWARDS, algorithm=partial(PPO, "MlpPolicy"))


@pytest.mark.parametrize("action", [[np.nan], [1.0, 1.0]])
def test_the_model_refuses_a_bad_action(action, world):
    with pytest.raises(InputError, match="an action is finite numbers"):
        world.step(np.array(action))


def test_a_bad_observation_gives_no_action(start):
    optimiser = start(Rail(), FORWARDS)
    for observation in ([np.nan], [0.0, 0.0]):
        with pytest.raises(InputError, match="1 finite numbers"):
            optimiser.act(np.array(observation))


def test_the_examples_in_the_docs_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "policy.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    assert names["optimiser"].real_steps == 450
    assert names["action"] in names["env"].action_space


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"seed": 0', '"seed": -1', "seed"),
        ('"form": "default"', '"form": "other"', "form"),
        ('"centre": "scaling.centre"', '"centre": "repertoire.primitives.inputs.centre"', "shape"),
        ('"actions": "episodes.0.trajectory.actions"', '"actions": "scaling.centre"', "actions"),
    ],
)
def test_a_damaged_run_is_refused(start, tmp_path, old, new, cause):
    (tmp_path / ".staging-left-by-a-kill").mkdir()
    start(Rail(), FORWARDS, folder=tmp_path).learn(25)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"is damaged: .*{cause}"):
        PolicyOptimiser.resume(Rail(), FORWARDS, tmp_path)
