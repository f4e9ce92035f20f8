"""Timings of the helper beside plain Bambi and rstanarm. Run ``python -m benchmarks``."""
