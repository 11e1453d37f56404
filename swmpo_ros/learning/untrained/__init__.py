"""Learning while driving, from no training at all and without torch."""
