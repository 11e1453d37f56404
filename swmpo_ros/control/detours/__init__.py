"""Ways round what stands on a route, and through what is narrow."""
