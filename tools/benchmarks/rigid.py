"""Piles of 100, 1,000 and 10,000 rigid bodies."""

import itertools
import random
from typing import Any

from benchmarks.race import ALL_CORES, Bench

PITCH, LAYERS = 0.075, 5


def shape(center: list[float], turns: random.Random) -> dict[str, Any]:
    if turns.randrange(2) == 0:
        return {"type": "sphere", "center": center, "radius": 0.025}
    rotate = {"axis": [turns.gauss(0, 1) for _ in range(3)], "degrees": turns.uniform(0, 90)}
    return {"type": "box", "min": [-0.02] * 3, "max": [0.02] * 3, "rotate": rotate, "translate": center}


def scene(across: int, along: int) -> dict[str, Any]:
    """Layers of balls and of cubes, each turned its own way, fall into a bin. A wider bin is as deep."""
    turns = random.Random(1)
    places = itertools.product(range(LAYERS), range(across), range(along))
    centers = [[(i + 0.5) * PITCH, (layer + 0.5) * PITCH, (k + 0.5) * PITCH] for layer, i, k in places]
    walls = {"type": "box", "min": [0, 0, 0], "max": [across * PITCH, 1, along * PITCH]}
    return {
        "time": {"end": 0.2, "frames": 1, "step": 0.004},
        "gravity": [0, -9.81, 0],
        "materials": {"wood": {"model": "rigid", "density": 700}},
        "bodies": [
            {
                "name": f"body{number}",
                "method": "rigid",
                "material": "wood",
                "shape": shape([x + turns.uniform(-0.002, 0.002) for x in center], turns),
            }
            for number, center in enumerate(centers)
        ],
        "colliders": [{"name": "bin", "shape": walls, "inside_out": True, "friction": 0.4}],
        "contact": {"friction": 0.4},
        "output": {"fields": []},
    }


def rigid(bench: Bench) -> None:
    sizes = {"100": (4, 5), "1,000": (10, 20), "10,000": (40, 50)}
    runners = {
        name: bench.command("run", bench.scene(f"rigid{across}", scene(across, along)), threads=ALL_CORES)
        for name, (across, along) in sizes.items()
    }
    results = bench.race(
        "A pile of rigid bodies, all cores", runners, "steps", "newton_iterations", "linear_iterations"
    )
    seconds = {name: [r["parts"]["simulate"] for r in records] for name, records in zip(sizes, results, strict=True)}
    bench.score("Pile of 1,000 rigid bodies: seconds", seconds["1,000"])
    for fewer, more in itertools.pairwise(sizes):
        growth = [b / a for a, b in zip(seconds[fewer], seconds[more], strict=True)]
        bench.score(f"Pile of {more} rigid bodies: its time over that of {fewer}", growth, at_most=13)
