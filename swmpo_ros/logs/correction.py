"""Notes on a log that ask nothing of the user."""


class Correction(str):
    """A note on something that was put right with no loss. Any other note is a problem."""
