import pytest

from swmpo_ros.control.hazard import Hazard


def learned(grips):
    hazard = Hazard()
    for grip in grips:
        hazard.update(grip, 1.0)
    return hazard.per_metre(25.0)


def test_the_chance_of_ice_starts_as_set_and_follows_the_site():
    assert learned([]) == 1 / 25
    assert learned([4.0] * 500) < 1 / 250
    assert learned(([4.0] * 10 + [0.7] * 5) * 100) == pytest.approx(1 / 11, rel=0.1)


def test_a_wavering_belief_counts_as_one_patch():
    assert learned([4.0] + [1.7, 2.0] * 20) == pytest.approx(2 / 27, rel=0.01)
