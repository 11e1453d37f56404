"""Members with physics: the compiled rollout, the torch one and the trained one agree."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from swmpo_ros.dynamics.device import DeviceRollouts
from swmpo_ros.dynamics.fit.residual import SlipStep
from swmpo_ros.dynamics.rollout import roll_ensemble
from swmpo_ros.dynamics.states import VX
from swmpo_ros.robot import Robot
from swmpo_ros.slip.model import generic_model
from swmpo_ros.slip.parameters import GAIN_SPLIT
from swmpo_ros.slip.tyres import contact, substep
from swmpo_ros.slip.wheels import SUBSTEPS

SLIP = generic_model(Robot())
SLIP = replace(SLIP, kinds=SLIP.kinds[::2])
SLIP = replace(SLIP, chassis=replace(SLIP.chassis, tread_angle=0.4, odometry_ahead=0.1))


@pytest.mark.parametrize("seed", [0, 1])
def test_the_torch_rollout_agrees(random_case, seed):
    ensemble, start, commands = random_case(seed)
    ensemble, offsets = (
        replace(ensemble, slip=SLIP),
        np.random.default_rng(seed).normal(0, 0.1, (2, 8)),
    )
    on_device = DeviceRollouts(ensemble, 0.1, "cpu")
    observed = replace(start, wheels=np.float32([1, 0.5, 0.8, 1.1]), ground_offsets=offsets)
    for each in (start, observed, replace(observed, foresight=None)):
        expected = roll_ensemble(ensemble, each, commands, 0.1).states
        np.testing.assert_allclose(on_device(each, commands), expected, atol=1e-3)


def test_the_networks_have_no_say_once_a_side_is_weak(random_case):
    ensemble, start, commands = random_case(0)
    other = replace(ensemble.weights, head_biases=ensemble.weights.head_biases + 1.0)

    def differ(split):
        lame = replace(start, ground_offsets=np.tile(split * np.eye(8)[GAIN_SPLIT], (2, 1)))
        first, second = (
            roll_ensemble(replace(ensemble, slip=SLIP, weights=each), lame, commands, 0.1).states
            for each in (ensemble.weights, other)
        )
        return (first != second).any()

    assert differ(0.02)
    assert not differ(-0.2)


def test_a_network_far_from_its_data_cannot_outweigh_the_ice(random_case):
    ensemble, start, commands = random_case(0, steps=1)
    wild = replace(ensemble.weights, head_biases=ensemble.weights.head_biases + 100.0)
    start = replace(
        start, belief=np.eye(3)[2], foresight=None, velocity=np.zeros(3), tilt=np.zeros(2)
    )
    states = roll_ensemble(replace(ensemble, slip=SLIP, weights=wild), start, commands, 0.1).states
    assert np.abs(states[1, VX]).max() < 0.25


def test_the_slopes_used_in_training_are_those_of_the_equations():
    random = np.random.default_rng(0)
    _, chassis, kinds = SLIP.arrays
    ground = kinds[random.integers(3, size=(2, 50))]
    rims, tilt = (np.float32(random.normal(0, 0.5, (2, 50, *end))) for end in ((SUBSTEPS, 2), (2,)))
    velocity = torch.tensor(np.float32(random.normal(size=(2, 50, 3))), requires_grad=True)
    weights = torch.tensor([1.0, -2.0, 0.5])

    moving, met = velocity.unbind(2), contact(torch.tensor(ground).unbind(2))
    for turning in torch.tensor(rims).unbind(2):
        slope = torch.tensor(tilt).unbind(2)
        moving = substep(moving, turning.unbind(2), slope, met, torch.tensor(chassis), torch.sqrt)
    results = torch.stack(moving, 2), SlipStep.apply(velocity, (chassis, ground, rims, tilt))
    exact, found = (torch.autograd.grad((each * weights).sum(), velocity)[0] for each in results)
    np.testing.assert_allclose(results[1].detach(), results[0].detach(), atol=1e-4)
    assert (found - exact).abs().mean() < 0.02 * exact.abs().mean()
