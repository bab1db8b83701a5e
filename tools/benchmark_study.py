#!/usr/bin/env python3
"""Times a study of a sagging beam on one thread and on two, and finds what a study costs beyond its simulations."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def seconds_for(folder: Path, threads: int, samples: int, *changes: str) -> float:
    """The whole command, with 8 replicates."""
    study = {
        "samples": samples,
        "inputs": {"gravity.1": {"normal": [-9.81, 0.5]}},
        "outputs": {"energy": {"column": "beam.strain_energy"}},
    }
    command = [str(ROOT / "build/pliant"), "study", str(ROOT / "scenes/sag.json"), "--out", str(folder)]
    command += ["--backend", "cpu", "--threads", str(threads)]
    for change in (f"study={json.dumps(study)}", "time.frames=1", "gravity=[0, -9.81, 0]", *changes):
        command += ["--set", change]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def summarise(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = range(parser.parse_args().rounds)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        times = [[seconds_for(folder, n, 8, "bodies.beam.element_size=0.05") for n in (1, 2)] for _ in rounds]
        print(f"64 runs: {summarise([one for one, _ in times])} s on one thread")
        print(f"Two threads are {summarise([one / two for one, two in times])} times as fast")

        # Six linear elements leave almost nothing but the overhead.
        least = ("bodies.beam.element_size=9", "bodies.beam.order=1", 'materials.rubber.model="linear"')
        each = [1e3 * seconds_for(folder, 1, 512, *least) / 4096 for _ in rounds]
        print(f"A run of six elements, with its set-up, journal and share of the report: {summarise(each)} ms")


if __name__ == "__main__":
    main()
