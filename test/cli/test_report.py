import base64
import json
import shutil
from dataclasses import replace
from xml.etree.ElementTree import fromstring

import pytest

from swmpo_ros.learning.model_folder import load_model, save_model

SCORES, PATH, GROUND, MACHINE, SIGNALS, SITUATIONS, ERROR, ATTRIBUTION = HEADINGS = (
    "Errors by mode",
    "Path and modes",
    "Ground",
    "State machine",
    "Signals and changepoints",
    "Situations",
    "Error against horizon",
    "Input attribution",
)
MARKUP = '<img src=x onerror="f()">&{{7*7}}'


def parsed(text):
    """Parse the body strictly, so that a stray bracket or tag is an error."""
    body = text[text.index("<body>") : text.index("</html>")].replace("<details open>", "<details>")
    lines = (line[:-1] + "/>" if line.startswith("<img") else line for line in body.splitlines())
    return fromstring("\n".join(lines))


def sections(text):
    return {section.findtext("h2"): section for section in parsed(text).iter("section")}


def banner(text):
    """It must come straight after the title."""
    return "".join(parsed(text)[1].itertext())


def omissions(text):
    found = {name: each.findtext("p[@class='omission']") for name, each in sections(text).items()}
    return {name: reason for name, reason in found.items() if reason}


@pytest.fixture(scope="module")
def report(swmpo, tmp_path_factory):
    def run(model, log, *options):
        output = tmp_path_factory.mktemp("report") / "page.html"
        assert swmpo("report", model, log, "-o", output, *options) == 0
        return output.read_text(encoding="utf-8")

    return run


@pytest.fixture(scope="module")
def page(report, model, log, tmp_path_factory):
    """Of a model and a log with markup in their names."""
    folder, loaded = tmp_path_factory.mktemp("named"), load_model(model)
    save_model(
        folder / MARKUP,
        replace(loaded, provenance={MARKUP: MARKUP}, mode_names=(MARKUP, r"$\frac$ 氷")),
    )
    return report(folder / MARKUP, shutil.copy(log, folder / f"{MARKUP}.csv"), "--at", 20)


def test_every_part_is_drawn_and_nothing_is_fetched(page):
    assert not omissions(page)
    found = sections(page)
    assert [len(found[name].findall(".//img")) for name in HEADINGS] == [0, 1, 0, 1, 2, 1, 1, 1]
    assert "Grip (m/s²)" in "".join(found[GROUND].itertext())
    for image in parsed(page).iter("img"):
        data = image.get("src").removeprefix("data:image/png;base64,")
        assert base64.b64decode(data, validate=True).startswith(b"\x89PNG")
    assert all(link.get("href").startswith("#") for link in parsed(page).iter("a"))
    assert not any(text in page for text in ("://", "<script", "<link", "url(", "@import"))
    assert len(page) < 1_500_000


def test_names_stay_text(page):
    assert "<img src=x" not in page
    assert parsed(page).findtext("h1").count(MARKUP) == 2
    assert f"{MARKUP}: {MARKUP}" in [each.text for each in parsed(page).iter("dd")]
    for name in (SCORES, PATH, GROUND, MACHINE, SITUATIONS):
        assert MARKUP in "".join(sections(page)[name].itertext())


def test_every_rule_is_listed(page, model):
    rules = load_model(model).identification.machine.rules()
    listed = {item.text for item in sections(page)[MACHINE].iter("li")}
    assert listed == {clause for rule in rules for clause in rule.clauses} != set()


def test_it_opens_with_what_evaluate_finds(page, swmpo, model, log, capsys):
    assert swmpo("evaluate", model, log, "--json") == 0
    error = f"{json.loads(capsys.readouterr().out)['all']['position_m']:.3f} m"
    assert banner(page).startswith("Verdict: fit")
    assert error in banner(page)
    assert error in "".join(sections(page)[SCORES].itertext())


def test_a_model_that_loses_to_a_unicycle_is_called_unfit(report, model, make_log, tmp_path):
    biased = load_model(model)
    biased.ensemble.weights.head_biases[:, 0] += 0.5
    save_model(tmp_path, biased)
    said = banner(report(tmp_path, make_log(seconds=20)))
    assert said.startswith("Verdict: unfit")
    assert "a unicycle with fitted gains" in said


def test_without_pose_or_commands_it_says_what_is_left_out(report, labelling_model, make_log):
    log = make_log(seconds=10, without=("cmd_v", "cmd_w", "x", "y", "yaw"))
    reasons = omissions(report(labelling_model, log))
    assert set(reasons) == {SCORES, PATH, GROUND, MACHINE, ERROR, ATTRIBUTION}
    assert "no pose" in reasons[PATH]
    assert "no commands" in reasons[ERROR]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_predictions_that_diverge_are_counted(report, model, make_log, tmp_path):
    broken = load_model(model)
    broken.ensemble.weights.biases[:] = broken.ensemble.weights.heads[:] = 1e38
    save_model(tmp_path, broken)
    text = report(tmp_path, make_log(seconds=5))
    assert "diverges" in omissions(text)[ERROR]
    assert "30 of its forecasts diverge" in banner(text)


def test_a_robot_that_never_moves_gets_a_page(report, model, make_log):
    still = dict.fromkeys(("cmd_v", "cmd_w", "x", "y", "yaw", "vx", "wz"), 0.0)
    reasons = omissions(report(model, make_log(seconds=5, **still)))
    assert set(reasons) == {SCORES, SITUATIONS, ERROR, ATTRIBUTION}


def test_a_moment_of_log_gets_a_page_and_the_same_one_twice(report, model, make_log):
    log = make_log(rows=9)
    text = report(model, log)
    assert "unbroken driving" in omissions(text)[ERROR]
    assert report(model, log) == text


@pytest.mark.parametrize("time", ["-1", "46", "nan"])
def test_a_close_up_outside_the_log_is_refused(refused, model, log, tmp_path, time):
    assert "0 to 45.1 s" in refused("report", model, log, "-o", tmp_path / "o.html", "--at", time)
