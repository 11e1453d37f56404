"""`format_1/` is a model as release 0.1.0 stored it. Never regenerate it: migrate instead.

`format_1_outputs/` holds a simulated drive on which a motor weakens, a model without modes from
that release, and what its `swmpo label` and `swmpo predict --intervals` wrote for both models.
"""

import gzip
from pathlib import Path

import numpy as np
import pytest

from swmpo_ros.cli.main import main
from swmpo_ros.dynamics.prediction import predict
from swmpo_ros.learning.model_folder import load_model, save_model
from swmpo_ros.logs.steps import Steps


def test_a_format_1_model_opens_whole_and_still_knows_its_robot():
    model = load_model(Path(__file__).parent / "format_1")
    assert (model.step, model.identification.modes, model.ensemble.members) == (0.1, 4, 5)
    assert len(model.identification.library.symbols) == 4
    time, first = np.arange(60) / 10, np.arange(60) == 0
    pose, twist, imu = np.zeros((60, 6)), np.zeros((60, 6)), np.zeros((60, 10, 6))
    pose[:, 0], twist[:, 0], imu[..., 5] = time, 1.0, 9.81
    cruising = Steps(time, np.tile([1.0, 0.0], (60, 1)), pose, twist, imu, ~first, first)
    assert predict(model, cruising, 20).motion[-1, -1] == pytest.approx([2, 0, 0], abs=0.1)


def test_a_format_1_model_grows_and_keeps_its_modes(tmp_path):
    here = Path(__file__).parent
    drive, grown = tmp_path / "healthy.csv", tmp_path / "grown"
    lines = gzip.decompress((here / "format_1_outputs" / "drive.csv.gz").read_bytes()).splitlines()
    drive.write_bytes(b"\n".join(lines[: len(lines) // 2]))
    quick = ["--modes", "4", "--max-epochs", "1", "--members", "2"]
    grow = ["train", str(drive), "--from", str(here / "format_1"), "-o", str(grown), *quick]
    assert main(grow) == 0
    # The drive never leaves firm ground, and that release's mode 2 is the simulator's ice.
    grips = [kind.grip for kind in load_model(grown).ensemble.slip.kinds]
    assert grips[2] == pytest.approx(0.7, abs=0.3)
    assert min(grips[:2] + grips[3:]) > 3.0


@pytest.mark.parametrize("verb", ["label", "predict"])
@pytest.mark.parametrize("name", ["format_1", "format_1_outputs/unaware"])
def test_it_gives_what_it_gave_even_once_saved_again(tmp_path, name, verb):
    folder, outputs = (Path(__file__).parent / each for each in (name, "format_1_outputs"))
    expected = np.genfromtxt(outputs / f"{folder.name}_{verb}.csv.gz", delimiter=",", names=True)
    save_model(tmp_path / "saved", load_model(folder))
    for model in (folder, tmp_path / "saved"):
        words = [verb, model, outputs / "drive.csv.gz", "-o", tmp_path / "out.csv"]
        assert main([*map(str, words), *["--intervals"] * (verb == "predict")]) == 0
        found = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
        for column in expected.dtype.names:
            np.testing.assert_allclose(found[column], expected[column], atol=2e-3, err_msg=column)
