"""Gaps that are little wider than the robot."""

import pytest

from benchmarks.faults.scenery import Box

JACKAL, HUSKY = "", "[[0.49, 0.335], [0.49, -0.335], [-0.49, -0.335], [-0.49, 0.335]]"


def wall(width, middle=0.0, depth=0.2):
    return [
        Box(complex(3.0, middle + side * (width / 2 + 5)), complex(depth, 10)) for side in (1, -1)
    ]


@pytest.mark.parametrize("speed", [0.5, 1.5])
@pytest.mark.parametrize(
    ("footprint", "width", "middle", "depth"),
    [
        (JACKAL, 0.67, 0.0, 0.2),
        (JACKAL, 0.67, 0.2, 0.2),
        (HUSKY, 1.0, 0.0, 0.2),
        (HUSKY, 0.91, 0.1, 1.5),
    ],
)
def test_a_path_through_a_door_is_followed(yard, speed, footprint, width, middle, depth):
    drive = yard(wall(width, middle, depth), speed=speed, footprint=footprint).follow(0, 6)
    assert drive.reached, drive.reasons
    assert drive.gap > 0.05


@pytest.mark.parametrize(("footprint", "width"), [(JACKAL, 0.7), (HUSKY, 1.0)])
def test_a_door_beside_the_straight_way_to_a_goal_is_found(yard, footprint, width):
    drive = yard(wall(width, middle=0.9), footprint=footprint).go_to(6, seconds=40)
    assert drive.reached, drive.reasons
    assert drive.gap > 0.05


@pytest.mark.parametrize("rogue", [None, (0.25, 0.0), (1.0, 0.0)])
def test_a_door_with_too_little_to_spare_is_not_entered(yard, rogue):
    drive = yard(wall(0.5), speed=1.0, rogue=rogue).follow(0, 6, seconds=15)
    assert drive.pose.place.real < 2.7
    assert drive.gap > 0.04
