"""Putting stored samples back into the order in which they happened."""

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.logs.correction import Correction
from swmpo_ros.support.arrays import Floats, Ints

_CLOCK_SET_BACK_S = 1.0
# Time that goes back in more than this share of the rows is disorder, and no clock's jumps.
_JUMBLED_SHARE = 0.2
# A column may differ between rows of one time in this share of its values, and a few more.
_CLASHING_SHARE, _FEW_CLASHES = 0.4, 5


def arrival_order(arrivals: list[Floats]) -> tuple[Ints, Ints]:
    """Given each topic's arrival times, return the topic and row of each message in turn."""
    # Where the recorder's clock was set back, sorting must not shuffle before and after together.
    eras = [np.cumsum(np.diff(times, prepend=times[0]) < -_CLOCK_SET_BACK_S) for times in arrivals]
    order = np.lexsort((np.concatenate(arrivals), np.concatenate(eras)))
    sources = np.repeat(np.arange(len(arrivals)), [len(times) for times in arrivals])
    return sources[order], np.concatenate([np.arange(len(times)) for times in arrivals])[order]


def in_time_order(samples: Floats) -> tuple[Floats, list[str]]:
    """Return (k, 21) rows sorted and with one row for each time, and notes on that.

    Rows keep their order where time goes back for a sensor now and then: that is a clock's jump.
    """
    notes: list[str] = []
    times = samples[:, 0]
    backward = np.count_nonzero(np.diff(times) < 0.0)
    jumbled = backward > _JUMBLED_SHARE * np.count_nonzero(np.diff(times))
    if backward and (jumbled or _each_sensor_is_sorted(samples)):
        samples = samples[np.argsort(times, kind="stable")]
        notes.append(Correction("the rows were not in order of time, and are sorted"))
    return _merged(samples), notes


def _each_sensor_is_sorted(samples: Floats) -> bool:
    times = samples[:, 0]
    return not any((np.diff(times[~np.isnan(column)]) < 0.0).any() for column in samples.T[1:])


def _merged(samples: Floats) -> Floats:
    """Join successive rows of one time; where both have a value, the later one counts."""
    first = np.diff(samples[:, 0], prepend=np.nan) != 0.0
    if first.all():
        return samples
    target = np.cumsum(first) - 1
    merged = np.full((target[-1] + 1, samples.shape[1]), np.nan)
    for values, column in zip(samples.T, merged.T, strict=True):
        given = ~np.isnan(values)
        rows, values_given = target[given], values[given]
        last = np.diff(rows, append=-1) != 0
        column[rows[last]] = values_given[last]
        if (
            np.count_nonzero(column[rows] != values_given)
            > _CLASHING_SHARE * len(rows) + _FEW_CLASHES
        ):
            raise InputError(
                "most rows share their time with a different row; save the time column with "
                "more digits"
            )
    return merged
