"""How a drive went, from its bag."""
