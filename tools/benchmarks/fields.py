"""The Cinv kernel and compaction in each layout, beside a plain copy. tools/bench/fields.cpp has them."""

import math

from benchmarks.race import ALL_CORES, Bench, column


def fields(bench: Bench) -> None:
    layouts = {"AoSoA": 32, "AoS": 1, "SoA": 0}
    for kernel in ("Cinv", "Compaction"):
        runners = {
            name: bench.library(kernel.lower(), "--tile", tile, threads=ALL_CORES) for name, tile in layouts.items()
        }
        results = bench.race(f"{kernel}, all cores", runners, "gigabytes_per_second", "copy_gigabytes_per_second")
        for name, records in zip(layouts, results, strict=True):
            target = 0.7 if name == "AoSoA" else -math.inf
            bench.score(f"{kernel}, {name}: share of copy bandwidth", column(records, "share_of_bandwidth"), target)
