import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from swmpo_ros.robot import Robot
from swmpo_ros.slip.model import generic_model
from swmpo_ros.slip.observer import Observer
from swmpo_ros.slip.parameters import Ground


def ground_at(model, observed, row):
    return Ground.decoded(observed.belief[row] @ model.arrays[2] + observed.offsets[row])


def changed(count, at, before, after):
    return np.where(np.arange(count)[:, None] < at, before, after)


def test_its_velocity_is_better_than_a_noisy_twist(slipping, true_model):
    steps, true = slipping(400, 3.0, noise=0.15)
    error = Observer(true_model(3.0)).update(steps).velocity - true
    assert (error[20:].std(axis=0) < 0.4 * 0.15).all()


def test_chunks_do_not_matter(slipping, true_model):
    steps, model = slipping(120, changed(120, 60, 8.0, 1.0))[0], true_model(8.0, 1.0)
    steps.linked[40] = False
    whole, observer = Observer(model).update(steps), Observer(model)
    parts = [observer.update(steps[a:b]) for a, b in ((0, 1), (1, 2), (2, 41), (41, 120))]
    for expected, *found in zip(whole, *parts, strict=True):
        np.testing.assert_array_equal(np.concatenate(found), expected)


def test_it_finds_a_grip_between_its_kinds(slipping, true_model):
    model = true_model(8.0, 0.7)
    observed = Observer(model).update(slipping(400, 1.5)[0])
    grips = [ground_at(model, observed, row).grip for row in range(200, 400)]
    assert np.median(grips) == pytest.approx(1.5, rel=0.2)


@pytest.mark.parametrize("gains", [(0.55, 1.0), (1.0, 0.7)])
def test_a_weak_motor_is_not_taken_for_ice(slipping, true_model, gains):
    model = true_model(8.0, 0.7)
    observed = Observer(model).update(slipping(200, 8.0, changed(200, 100, 1.0, gains))[0])
    assert ground_at(model, observed, 99).gains == pytest.approx((1, 1), abs=0.03)
    assert ground_at(model, observed, 125).gains == pytest.approx(gains, abs=0.07)
    assert observed.belief[125:, 0].mean() > 0.9


def test_an_icy_edge_is_seen_on_its_side_and_then_forgotten(slipping, true_model):
    model, grips = true_model(8.0, 2.5, 0.7), np.full((400, 2), 8.0)
    grips[100:250, 0] = 0.7
    observed = Observer(model).update(slipping(400, grips)[0])
    on_edge, after = ground_at(model, observed, 240), ground_at(model, observed, 399)
    assert on_edge.grips[1] > 3.0 * on_edge.grips[0]
    assert on_edge.gains == pytest.approx((1, 1), abs=0.15)
    assert min(after.grips) > 4.0


def test_without_adaptation_the_ground_stays_as_trained(slipping, true_model):
    steps = slipping(100, 8.0, (0.5, 1.0))[0]
    assert not Observer(true_model(8.0), adapts=False).update(steps).offsets.any()


@pytest.mark.parametrize(("grip", "kind"), [(8.0, 0), (0.7, 4)])
def test_the_untrained_model_tells_ice_from_firm_ground(slipping, grip, kind):
    robot = Robot(max_acceleration=4.0, max_turn_acceleration=6.0)
    belief = Observer(generic_model(robot)).update(slipping(200, grip)[0]).belief
    assert belief[50:].mean(axis=0).argmax() == kind


def test_it_stays_finite_whatever_the_sensors_say(slipping, true_model):
    steps, random = slipping(300, 3.0)[0], np.random.default_rng(0)

    def wild(values, size):
        noisy = random.uniform(-size, size, values.shape)
        return np.where(random.random(values.shape) < 0.1, np.nan, noisy)

    steps = replace(
        steps,
        command=wild(steps.command, 30),
        pose=wild(steps.pose, 50),
        twist=wild(steps.twist, 35),
        imu=wild(steps.imu, 150),
    )
    observed = Observer(true_model(8.0, 1.0)).update(steps)
    for values in (observed.velocity, observed.offsets, observed.spreads, observed.belief):
        assert np.isfinite(values).all()


def test_neither_observing_nor_fitting_imports_torch():
    code = "import sys, swmpo_ros.slip.observer, swmpo_ros.modes.fit.kinds; "
    subprocess.run([sys.executable, "-c", code + "sys.exit('torch' in sys.modules)"], check=True)
