"""A map of the ground that has been driven: its cells, its file, and its forms for Nav2."""
