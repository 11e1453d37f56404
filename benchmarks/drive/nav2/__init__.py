"""Nav2's own `controller_server` with MPPI, as an entrant."""
