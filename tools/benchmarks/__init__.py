"""The parts of tools/benchmark.py. Each has a function that races its programs and scores the outcome."""
