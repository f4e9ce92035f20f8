"""Timings of the helper beside PyMC, Bambi and rstanarm. Run ``python -m benchmarks``."""
