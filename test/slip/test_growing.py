"""Adding logs to a model, on a robot whose ground is known."""

from dataclasses import replace

import numpy as np
import pytest

from swmpo_ros.dynamics.settings import DynamicsSettings
from swmpo_ros.errors import InputError
from swmpo_ros.judging.forecasts import forecast
from swmpo_ros.judging.held_out import judged
from swmpo_ros.learning.growth import check_growth, grow, recipe_of
from swmpo_ros.learning.model_folder import load_model, save_model
from swmpo_ros.learning.pipeline import train
from swmpo_ros.learning.recipes import Recipe
from swmpo_ros.learning.untrained.first_model import first_model
from swmpo_ros.modes.identification import IdentificationSettings
from swmpo_ros.robot import Robot

FIRM, ICE = 3.5, 1.0
QUICK = DynamicsSettings(members=2, max_epochs=1)


def grown(model, steps, modes=0):
    recipe = Recipe(IdentificationSettings(modes), QUICK)
    check_growth(model, [steps], recipe)
    return grow(model, [steps], recipe)[0]


@pytest.fixture(scope="module")
def on_ice(slipping, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ice")
    model = train([slipping(600, ICE)[0]], Recipe(dynamics=QUICK))
    save_model(folder, replace(model, mode_names=("ice",)))
    return load_model(folder)


@pytest.mark.parametrize("keeps_excerpts", [True, False])
def test_new_ground_is_a_new_mode_and_the_old_stays_as_it_was(on_ice, slipping, keeps_excerpts):
    earlier = on_ice if keeps_excerpts else replace(on_ice, excerpts=None)
    model = grown(earlier, slipping(600, FIRM, seed=1)[0], 0 if keeps_excerpts else 2)
    assert model.mode_names == ("ice", "")
    assert [kind.grip for kind in model.ensemble.slip.kinds] == pytest.approx([ICE, FIRM], rel=0.4)
    for mode, (grip, share) in enumerate(((ICE, 1.3), (FIRM, 0.8))):
        logs = [slipping(400, grip, seed=2)[0]]
        before, after = forecast(earlier, logs), forecast(model, logs)
        assert (after.mode == mode).mean() > 0.9
        assert after.score().position_m < share * before.score().position_m + 0.01


def test_known_ground_adds_no_mode(on_ice, slipping):
    model = grown(on_ice, slipping(600, ICE, seed=3)[0])
    assert model.identification.modes == 1
    assert model.excerpts.source.tolist() == [0, 1]


def test_a_model_that_got_worse_on_an_earlier_mode_is_not_returned(on_ice, slipping):
    crippled = Recipe(IdentificationSettings(1), replace(QUICK, physics="none"))
    with pytest.raises(InputError, match=r"worse on mode 0 \(ice\)"):
        grow(on_ice, [slipping(200, ICE, seed=3)[0]], crippled)


def test_a_model_from_learning_while_driving_keeps_the_grounds_that_it_never_met(slipping):
    earlier = first_model(Robot())
    model = grown(earlier, slipping(600, FIRM)[0], earlier.identification.modes)
    before, after = ([kind.grip for kind in each.ensemble.slip.kinds] for each in (earlier, model))
    assert after[len(before) - 2 : len(before)] == pytest.approx(before[-2:], rel=0.3)
    assert forecast(model, [slipping(400, FIRM, seed=2)[0]]).score().position_m < 0.1


def test_another_robots_logs_are_refused(on_ice, slipping):
    steps = slipping(600, FIRM)[0]
    late = replace(steps, command=np.roll(steps.command, -3, axis=0))
    with pytest.raises(InputError, match="another robot"):
        check_growth(on_ice, [late], recipe_of(on_ice))


def test_commands_that_the_robot_did_not_obey_give_an_unfit_model(on_ice, slipping):
    steps = slipping(600, FIRM)[0]
    unrelated = replace(steps, command=slipping(600, FIRM, seed=1)[0].command)
    assert judged(train([unrelated], Recipe(dynamics=QUICK)), [unrelated])[0].unfit
    assert judged(on_ice, [slipping(600, ICE)[0]])[0].verdict == "fit"
