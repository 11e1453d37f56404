"""Progress through the steps of logs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

# Work that is over sooner shows nothing.
_PATIENCE_S = 2.0


@contextmanager
def steps_bar(doing: str, steps: int) -> Iterator[Callable[[int], object]]:
    """Yield what to call with each number of steps that is done."""
    with tqdm(
        total=steps, desc=doing, unit="step", leave=False, mininterval=1.0, delay=_PATIENCE_S
    ) as bar:
        yield bar.update
