#!/usr/bin/env python3
"""Does the same work on the GPU and on the CPU, and compares times and results. pliant must be on the PATH.

The bundle's check runs this, and repeats in its summary the lines that start with "result:".
"""

import argparse
import csv
import filecmp
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCENES = Path(__file__).resolve().parents[1] / "scenes"

# The end time and the frames of each scene: enough for its contact to start, too little for rounding errors to grow.
SPANS = {
    "drop": (0.2, 4),
    "seal": (0.2, 4),
    "wheel": (0.06, 3),
    "hourglass": (0.1, 4),
    "finger": (0.25, 2),
    "arm": (0.25, 5),
    "rover": (0.09, 3),
}
TOLERANCE = 0.01
# The columns of one kind are measured against the largest of them, since one that should be zero is only noise.
KINDS = {"force": ".force.", "energy": "_energy", "position": ".center.", "displacement": ".displacement."}
EDGES = (11, 22, 30, 50)  # Cubes of 10k, 85k, 216k and 1M particles: on both sides of where auto takes the GPU.


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)} ended with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def simulate(scene: str, backend: str, out: Path, settings: list[str]) -> float:
    """Returns the seconds of the time steps alone."""
    flags = [word for setting in settings for word in ("--set", setting)]
    print(output_of("pliant", "run", SCENES / f"{scene}.json", "--backend", backend, "--out", out, *flags), end="")
    return float(json.loads((out / "summary.json").read_text())["seconds"]["simulate"])


def history_in(folder: Path) -> dict[str, list[float]]:
    names, *rows = csv.reader((folder / "history.csv").read_text().splitlines())
    return {name: [float(row[i] or 0) for row in rows] for i, name in enumerate(names)}


def largest_difference(cpu: Path, gpu: Path) -> tuple[float, str]:
    """Relative, with its column."""
    expected, found = history_in(cpu), history_in(gpu)
    if expected.keys() != found.keys() or len(expected["time"]) != len(found["time"]):
        return math.inf, "the rows or the columns"
    differences = []
    for mark in KINDS.values():
        names = [name for name in expected if mark in name]
        scale = max((abs(value) for name in names for value in expected[name]), default=0) or 1
        for name in names:
            gaps = (abs(value - found[name][row]) / scale for row, value in enumerate(expected[name]))
            differences += [(math.inf if math.isnan(gap) else gap, name) for gap in gaps]
    return max(differences)


def same_results(first: Path, second: Path) -> bool:
    files = [file for pattern in ("*.csv", "frames/*") for file in first.glob(pattern)]
    return all(filecmp.cmp(file, second / file.relative_to(first), shallow=False) for file in files)


def compare_scene(scene: str, folder: Path, changes: list[str]) -> bool:
    end, frames = SPANS[scene]
    settings = [f"time.end={end}", f"time.frames={frames}", *changes]
    gpu = simulate(scene, "cuda", folder / "gpu", settings)
    cpu = simulate(scene, "cpu", folder / "cpu", settings)
    difference, column = largest_difference(folder / "cpu", folder / "gpu")
    print(f"result: {scene}: {gpu:.3g} s on the GPU and {cpu:.3g} s on the CPU; {column} differs by {difference:.2g}")
    simulate(scene, "cuda", folder / "again", settings)
    repeats = same_results(folder / "gpu", folder / "again")
    print(f"result: {scene}: a second run on the GPU gives {'the same' if repeats else 'OTHER'} bytes")
    return difference <= TOLERANCE and repeats


def compare_rates() -> bool:
    agree = True
    for edge in EDGES:
        gpu, cpu = (
            json.loads(output_of("pliant-bench", "cube", "--edge", edge, "--backend", backend, "--threads", 0))
            for backend in ("cuda", "cpu")
        )
        rate = "million_particle_steps_per_second"
        same = abs(gpu["mean_velocity"] - cpu["mean_velocity"]) <= TOLERANCE  # The cube is thrown at a speed of 1.
        agree = agree and same
        print(
            f"result: {cpu['particles']} particles: {gpu[rate]:.0f} million particle-steps a second on the GPU and "
            f"{cpu[rate]:.0f} on the CPU{'' if same else '; their velocities DIFFER'}"
        )
    return agree


def check_auto(folder: Path) -> bool:
    """With an empty cache, so that the self-check is run."""
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    said = output_of("pliant", "check", SCENES / "drop.json", "--set", "mpm.cell=0.0035", "--out", folder / "out")
    print(said, end="")
    chosen = "Using the GPU" in said
    print(f"result: --backend auto {'takes' if chosen else 'does NOT take'} the GPU for a large scene")
    return chosen


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["auto", "rates", *SPANS])
    parser.add_argument("--set", action="append", default=[], metavar="PATH=JSON", help="changes a value of the scene")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if arguments.part in SPANS:
            passed = compare_scene(arguments.part, Path(name), arguments.set)
        else:
            passed = compare_rates() if arguments.part == "rates" else check_auto(Path(name))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
