"""The parts of tools/benchmark.py. Each times its programs, and compares the results with their targets."""
