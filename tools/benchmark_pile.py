#!/usr/bin/env python3
"""Times a pile of soft balls in a bin at about 10,000 and 100,000 tetrahedra, and splits the time of a Newton iteration.

The larger pile has ten times the balls or, with --refine, the same balls with ten times the elements.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

PROGRAM = Path(__file__).resolve().parent.parent / "build/pliant"
RADIUS, LAYERS = 0.03, 3


class Timing(NamedTuple):
    """The times are milliseconds for each Newton iteration."""

    total: float
    collision: float
    work: str


def pile(across: int, deep: int, element_size: float) -> dict[str, Any]:
    """Each layer lies over the hollows of the one below, and almost touches it, so that nearly every step has contact."""
    pitch = 2.02 * RADIUS
    balls = [
        [(i + 0.5 + layer % 2 / 2) * pitch, (0.5 + layer / math.sqrt(2)) * pitch, (k + 0.5 + layer % 2 / 2) * pitch]
        for layer in range(LAYERS)
        for i in range(across - layer % 2)
        for k in range(deep - layer % 2)
    ]
    walls = {"type": "box", "min": [0, 0, 0], "max": [across * pitch, 1, deep * pitch]}
    return {
        "time": {"end": 0.1, "frames": 1, "step": 0.005},
        "gravity": [0, -9.81, 0],
        "materials": {"jelly": {"model": "neo_hookean", "density": 1000, "young": 3e4, "poisson": 0.4}},
        "bodies": [
            {
                "name": f"ball{number}",
                "method": "fem",
                "material": "jelly",
                "element_size": element_size,
                "shape": {"type": "sphere", "center": center, "radius": RADIUS},
            }
            for number, center in enumerate(balls)
        ],
        "colliders": [{"name": "bin", "shape": walls, "inside_out": True, "friction": 0.3}],
        "contact": {"friction": 0.3},
        "output": {"fields": []},
    }


def measure(scene: dict[str, Any], flags: list[str]) -> Timing:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "pile.json").write_text(json.dumps(scene))
        done = subprocess.run(
            [PROGRAM, "run", folder / "pile.json", "--out", folder / "out", *flags], capture_output=True, text=True
        )
        if done.returncode != 0:
            sys.exit(done.stderr)
        summary = json.loads((folder / "out/summary.json").read_text())
    seconds, iterations = summary["seconds"], summary["newton_iterations"]
    work = f"{len(scene['bodies'])} balls, {summary['elements']} tetrahedra, {summary['steps']} steps, "
    work += f"{iterations} Newton and {summary['linear_iterations']} linear iterations"
    return Timing(1e3 * seconds["simulate"] / iterations, 1e3 * seconds["contact"] / iterations, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", default="2")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--refine", action="store_true")
    arguments = parser.parse_args()

    scenes = [pile(2, 2, 0.01), pile(2, 2, 0.0045) if arguments.refine else pile(6, 6, 0.01)]
    flags = ["--backend", arguments.backend, "--threads", arguments.threads]
    rounds = [[measure(scene, flags) for scene in scenes] for _ in range(arguments.rounds)]
    for timings in zip(*rounds, strict=True):
        total = statistics.median(timing.total for timing in timings)
        collision = statistics.median(timing.collision for timing in timings)
        print(timings[0].work)
        print(f"  {total:.1f} ms a Newton iteration: {collision:.1f} for collisions, {total - collision:.1f} to solve")
    growths = [large.total / small.total for small, large in rounds]
    print(f"Growth: {statistics.median(growths):.1f} ({min(growths):.1f} to {max(growths):.1f})")


if __name__ == "__main__":
    main()
