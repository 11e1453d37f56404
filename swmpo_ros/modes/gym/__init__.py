"""Modes of Gymnasium environments that show in the observation."""
