import json
from dataclasses import replace

import numpy as np
import pytest

from swmpo_ros.learning.model_folder import load_model, save_model


@pytest.fixture
def evaluated(swmpo, capsys):
    def run(*words):
        capsys.readouterr()
        assert swmpo("evaluate", *words, "--json") == 0
        return json.loads(capsys.readouterr().out)

    return run


def altered(model, folder, **changes):
    loaded = load_model(model)
    save_model(folder, replace(loaded, ensemble=replace(loaded.ensemble, **changes)))
    return folder


def test_its_own_robot_is_fit_and_the_error_is_that_of_predict(
    evaluated, swmpo, model, log, read_table, tmp_path
):
    found = evaluated(model, log)
    assert (found["verdict"], found["objections"], found["other_robot"]) == ("fit", [], False)
    assert swmpo("predict", model, log, "-o", tmp_path / "said.csv") == 0
    said, logged = read_table(tmp_path / "said.csv"), read_table(log)[::2]
    place = logged["x"] + 1j * logged["y"]
    moved = (place[20:] - place[:-20]) * np.exp(-1j * logged["yaw"][:-20])
    # The first step is not a transition.
    expected = np.abs(said["dx"] + 1j * said["dy"] - moved)[1:]
    assert found["all"]["position_m"] == pytest.approx(expected.mean(), abs=1e-4)
    assert found["all"]["seconds"] == pytest.approx(len(expected) / 10)
    assert [each["name"] for each in found["modes"]] == ["mode 0", "mode 1"]
    assert sum(each["seconds"] for each in found["modes"]) == pytest.approx(found["all"]["seconds"])


def test_a_robot_that_answers_later_is_named_as_another(evaluated, model, make_log, read_table):
    logged = read_table(make_log())
    early = {name: np.roll(logged[name], -6) for name in ("cmd_v", "cmd_w")}
    found = evaluated(model, make_log(**early))
    assert (found["verdict"], found["other_robot"]) == ("unfit", True)
    assert "another robot" in found["objections"][0]


def test_a_good_log_does_not_hide_a_bad_one(evaluated, model, make_log, read_table):
    logged = read_table(make_log(2, 20))
    weak = make_log(2, 20, cmd_w=3.0 * logged["cmd_w"])
    found = evaluated(model, make_log(3, 150), weak, "--no-check-units")
    assert [each["log"] == str(weak) for each in found["logs"]] == [False, True]
    assert found["verdict"] == "unfit"


def test_other_wrong_pairings_are_unfit(evaluated, model, labelling_model, log, make_log, tmp_path):
    slow = altered(model, tmp_path / "slow", command_reach=np.array([0.4, 1.5]))
    cases = {
        "beyond the 0.50 m/s": (slow, log),
        "too little": (model, make_log(seconds=10)),
        "no dynamics": (labelling_model, log),
        "needs vy": (model, make_log(without=("x", "y", "yaw", "vy"))),
    }
    for reason, words in cases.items():
        found = evaluated(*words)
        assert found["verdict"] == "unfit"
        assert reason in found["objections"][-1]


def test_two_models_are_scored_on_the_same_driving(evaluated, model, log, tmp_path):
    biased = load_model(model)
    biased.ensemble.weights.head_biases[:, 0] += 0.5
    save_model(tmp_path, biased)
    found, alone = evaluated(model, log, "--against", tmp_path), evaluated(tmp_path, log)
    assert (found["verdict"], found["against"]["verdict"]) == ("fit", "unfit")
    assert found["all"]["against"] == alone["all"]
    assert "a unicycle with fitted gains" in " ".join(alone["objections"])


def test_what_cannot_be_judged_is_refused(refused, model, labelling_model, log, make_log):
    assert "has no commands" in refused("evaluate", model, make_log(without=("cmd_v", "cmd_w")))
    assert "no dynamics" in refused("evaluate", model, log, "--against", labelling_model)
