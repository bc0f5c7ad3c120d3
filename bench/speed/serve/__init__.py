"""Times `greenwise serve`: python -m bench.speed.serve."""
