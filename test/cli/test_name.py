import csv
import shutil
from pathlib import Path

import pytest

from swmpo_ros.learning.model_folder import load_model


@pytest.fixture
def copy(model, tmp_path):
    return Path(shutil.copytree(model, tmp_path / "model"))


def labelled(swmpo, model, log):
    assert swmpo("label", model, log, "-o", model.parent / "labels.csv") == 0
    with (model.parent / "labels.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_names_are_a_last_column_of_text_until_they_are_taken_away(swmpo, copy, log):
    before = labelled(swmpo, copy, log)
    assert swmpo("name", copy, '0=wet, "névé" = <b>') == 0
    assert {row[-1] for row in labelled(swmpo, copy, log)[1:]} == {'wet, "névé" = <b>', "mode 1"}
    assert swmpo("name", copy, "1==1+1") == 0
    after = labelled(swmpo, copy, log)
    assert [row[:-1] for row in after] == before
    assert {(row[3], row[-1]) for row in after} == {
        ("mode", "mode_name"),
        ("0", 'wet, "névé" = <b>'),
        ("1", "'=1+1"),
    }
    assert swmpo("name", copy, "0=", "1=") == 0
    assert labelled(swmpo, copy, log) == before


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (["0=ice", "2=mud"], "no mode '2'"),
        (["ice"], "not a number and a name"),
        (["0=a", "0=b"], "named twice"),
        (["0=a", "1=a"], "cannot both"),
        (["0=\x1b[2J"], "printable"),
        (["0=" + "x" * 41], "at most 40"),
    ],
)
def test_a_bad_name_changes_nothing(refused, copy, pairs, cause):
    assert cause in refused("name", copy, *pairs)


def test_a_format_1_model_can_be_named(swmpo, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "learning" / "format_1", tmp_path / "old")
    assert swmpo("name", folder, "1=ice") == 0
    assert [load_model(folder).mode_name(mode) for mode in (0, 1)] == ["mode 0", "ice"]
