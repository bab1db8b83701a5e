"""A pile of soft balls in a bin, at about 10,000 and 100,000 tetrahedra."""

from typing import Any

from benchmarks.race import ALL_CORES, Bench

RADIUS, LAYERS = 0.03, 3


def scene(across: int) -> dict[str, Any]:
    """Each layer lies over the hollows of the one below, and almost touches it.

    The lowest starts on the floor. Until something touches, each ball would be solved alone, and counted apart.
    """
    pitch = 2.02 * RADIUS
    balls = [
        [(i + 0.5 + layer % 2 / 2) * pitch, RADIUS + layer * pitch / 2**0.5, (k + 0.5 + layer % 2 / 2) * pitch]
        for layer in range(LAYERS)
        for i in range(across - layer % 2)
        for k in range(across - layer % 2)
    ]
    walls = {"type": "box", "min": [0, 0, 0], "max": [across * pitch, 1, across * pitch]}
    return {
        "time": {"end": 0.025, "frames": 1, "step": 0.005},
        "gravity": [0, -9.81, 0],
        "materials": {"jelly": {"model": "neo_hookean", "density": 1000, "young": 3e4, "poisson": 0.4}},
        "bodies": [
            {
                "name": f"ball{number}",
                "method": "fem",
                "material": "jelly",
                "order": 1,
                "element_size": 0.01,
                "shape": {"type": "sphere", "center": center, "radius": RADIUS},
            }
            for number, center in enumerate(balls)
        ],
        "colliders": [{"name": "bin", "shape": walls, "inside_out": True, "friction": 0.3}],
        "contact": {"friction": 0.3},
        "output": {"fields": []},
    }


def pile(bench: Bench) -> None:
    sizes = {"10k": 2, "100k": 6}
    runners = {name: bench.command("run", bench.scene(name, scene(n)), threads=ALL_CORES) for name, n in sizes.items()}
    results = bench.race("A pile, all cores", runners, "elements", "steps", "newton_iterations", "linear_iterations")
    small, large = ([1e3 * r["parts"]["simulate"] / r["newton_iterations"] for r in records] for records in results)
    for name, each, records in zip(sizes, (small, large), results, strict=True):
        bench.score(f"Pile, {name} tetrahedra: milliseconds for a Newton iteration", each)
        shares = [record["parts"]["contact"] / record["parts"]["simulate"] for record in records]
        bench.score(f"Pile, {name} tetrahedra: share of collisions; the rest is solving", shares)
    growth = [b / a for a, b in zip(small, large, strict=True)]
    bench.score("Pile, 100k tetrahedra: an iteration's time over that of 10k", growth, at_most=13)
