"""Where covbot runs: what the run is about, and how its result is published."""
