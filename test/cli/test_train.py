import json
from dataclasses import replace

import pytest

from swmpo_ros.learning.model_folder import load_model, save_model


def digest(folder):
    return json.loads((folder / "manifest.json").read_text())["arrays_sha256"]


def test_the_folder_holds_what_was_asked_for(model):
    assert sorted(path.suffix for path in model.iterdir()) == [".json", ".safetensors"]
    loaded = load_model(model)
    assert (loaded.identification.modes, loaded.ensemble.members, loaded.step) == (2, 2, 0.1)
    assert {"cmd_v", "x", "vx"} <= set(loaded.channels)
    assert "az" not in loaded.channels
    assert loaded.provenance["logs"] == "log.csv"


def test_the_seed_fixes_the_model(model, train, quick):
    assert digest(train(*quick, "--seed", 0)) == digest(model)
    assert digest(train(*quick, "--seed", 1)) != digest(model)


def test_without_commands_it_says_that_the_model_cannot_drive(train, capsys):
    folder = train("--modes", 1, seconds=20, without=("cmd_v", "cmd_w"))
    assert "cannot predict or drive" in capsys.readouterr().out
    assert load_model(folder).ensemble is None


@pytest.mark.parametrize(("seconds", "verdict"), [(20, "unfit"), (130, "fit")])
def test_it_ends_with_the_held_out_error_and_a_verdict(train, capsys, seconds, verdict):
    folder = train("--modes", 1, "--max-epochs", 1, "--members", 2, seconds=seconds)
    said, manifest = capsys.readouterr().out, json.loads((folder / "manifest.json").read_text())
    assert ("moves for only" in said) == (verdict == "unfit")
    assert manifest["verdict"] == verdict
    assert f"Verdict: {verdict}" in said
    assert f"{manifest['held_out']['position_m']:.3f} m" in said


def test_mounts_and_limits_are_given_once(swmpo, train, log, tmp_path):
    mount, quick = "0.2 0 0 0 0 0", ("--max-epochs", 1, "--members", 2, "--modes", 1)
    first = train(*quick, "--odometry-mount", mount, "--max-speed", 1.2, seconds=45)
    grown = tmp_path / "grown"
    assert (
        swmpo("train", log, "--from", first, "-o", grown, "--modes", 1, "--max-turn-rate", 2) == 0
    )
    assert load_model(grown).stated == {
        "odometry_mount": mount,
        "max_speed": 1.2,
        "max_turn_rate": 2.0,
    }

    def predicted(*options):
        assert swmpo("predict", grown, log, "-o", tmp_path / "said.csv", *options) == 0
        return (tmp_path / "said.csv").read_text()

    assert predicted() == predicted("--odometry-mount", mount) != predicted("--odometry-mount", "")


def test_what_cannot_grow_is_refused(refused, model, labelling_model, log, make_log, tmp_path):
    def growing(earlier, added, *options):
        return refused("train", added, "--from", earlier, "-o", tmp_path / "grown", *options)

    save_model(tmp_path / "old", replace(load_model(labelling_model), excerpts=None))
    assert "keeps its 2 modes" in growing(model, log, "--modes", 1)
    assert "published form" in growing(model, log, "--mode-form", "paper")
    assert "too little" in growing(model, make_log(seconds=4))
    assert "needs cmd_v" in growing(model, make_log(without=("cmd_v", "cmd_w")))
    assert "without --from" in growing(tmp_path / "old", log)


def test_an_output_that_cannot_be_written_is_refused_before_training(refused, log, tmp_path):
    (tmp_path / "file").touch()
    assert "can be written to" in refused("train", log, "-o", tmp_path / "file" / "model")


def test_a_folder_of_something_else_is_kept(refused, log, tmp_path):
    (tmp_path / "thesis.tex").write_text("draft")
    assert "not a model folder" in refused("train", log, "-o", tmp_path)


def test_a_setting_out_of_range_is_refused(refused, log, tmp_path):
    assert "modes must be within" in refused("train", log, "-o", tmp_path / "m", "--modes", 99)


def test_too_little_driving_leaves_no_model(swmpo, make_log, tmp_path, capsys):
    assert swmpo("train", make_log(seconds=4), "-o", tmp_path / "m", "--modes", 1) == 1
    assert capsys.readouterr().err.splitlines()[-1].startswith("swmpo: too little")
    assert not any(tmp_path.iterdir())
