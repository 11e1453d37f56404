"""How a planning step's rollouts are shared between command sequences and members."""

from dataclasses import fields, replace

from swmpo_ros.dynamics.ensemble import Ensemble, Weights
from swmpo_ros.dynamics.states import Start

_WITH_PHYSICS, _WITHOUT = 256, 1000
_FEWEST_SEQUENCES = 32
# Members that share their physics differ little, so sequences come first, up to this many.
_SEQUENCES_FIRST = 200


def shared_out(ensemble: Ensemble | None, rollouts: int) -> tuple[Ensemble | None, int]:
    """Return the members to plan on, and how many sequences each tries."""
    physical = bool(ensemble and ensemble.slip)
    rollouts = rollouts or (_WITH_PHYSICS if physical else _WITHOUT)
    if ensemble and physical:
        used = slice(max(rollouts // _SEQUENCES_FIRST, 1))
        arrays = (getattr(ensemble.weights, each.name)[used] for each in fields(Weights))
        scale = ensemble.feature_scale[used]
        ensemble = replace(ensemble, weights=Weights(*arrays), feature_scale=scale)
    return ensemble, max(rollouts // (ensemble.members if ensemble else 1), _FEWEST_SEQUENCES)


def for_members(start: Start, members: int) -> Start:
    """Keep the first members' guesses at the ground, centred on the mean of all."""
    if start.ground_offsets is None or len(start.ground_offsets) == members:
        return start
    offsets = start.ground_offsets
    kept = offsets[:members] + (offsets.sum(0) / len(offsets) - offsets[:members].sum(0) / members)
    return replace(start, ground_offsets=kept)
