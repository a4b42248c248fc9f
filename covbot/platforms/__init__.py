"""Where covbot runs (a CI system, or a laptop) and the forges that it posts to. Start with `interface`."""
