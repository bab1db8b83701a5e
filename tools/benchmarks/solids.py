"""A neo-Hookean cantilever of quadratic tetrahedra, which sags by a third of its length under its weight."""

import importlib.util
import sys
from pathlib import Path

from benchmarks.race import ONE_THREAD, ROOT, Bench, Record, Runner, column, execute, peer, ratios

SHOWN = ("unknowns", "newton_iterations", "linear_iterations", "sag")
USUAL, LARGE = 0.0133, 0.0059  # Sizes of an element.


def meshed(bench: Bench, size: float) -> Path | None:
    if importlib.util.find_spec("gmsh") is None:
        return None
    path = bench.folder / f"beam-{size}.msh"
    if not path.exists():
        execute(sys.executable, ROOT / "tools/peers/gmsh_beam.py", path, size)
    return path


def pliant(bench: Bench, size: float, poisson: float = 0.3, threads: int = 1) -> Runner:
    """Without Gmsh there is no peer either, and pliant meshes the box itself."""
    body = {"name": "beam", "method": "fem", "material": "rubber", "order": 2}
    mesh = meshed(bench, size)
    box = {"shape": {"type": "box", "min": [0, 0, 0], "max": [1, 0.1, 0.1]}, "element_size": 1.08 * size}
    wall = {"type": "plane", "point": [0, 0, 0], "normal": [1, 0, 0]}
    scene = {
        "time": {"end": 1, "frames": 1},
        "gravity": [0, 0, -9.81],
        "materials": {"rubber": {"model": "neo_hookean", "density": 1000, "young": 3.5e6, "poisson": poisson}},
        "bodies": [body | ({"shape": {"type": "mesh", "file": mesh.name}} if mesh else box)],
        "supports": [{"name": "wall", "body": "beam", "select": {"shape": wall}}],
        "probes": [{"name": "tip", "body": "beam", "point": [1, 0.05, 0.05]}],
        "fem": {"integrator": "static"},
        "output": {"fields": []},
    }
    command = bench.command("run", bench.scene(f"beam-{size}-{poisson}", scene), threads=threads)

    def run() -> Record:
        record = command()
        return record | {"unknowns": 3 * record["nodes"], "sag": -float(record["history"]["tip.displacement.z"])}

    return run


def fenicsx(bench: Bench, *flags: object) -> Runner | None:
    mesh = meshed(bench, USUAL)
    return peer("FEniCSx", "fenicsx_beam.py", mesh, *flags, environment=ONE_THREAD) if mesh else None


def cantilever(bench: Bench) -> None:
    runners = {
        "pliant": pliant(bench, USUAL),
        "pliant, two threads": pliant(bench, USUAL, threads=2) if bench.on_cpu() else None,
        "FEniCSx, CHOLMOD": fenicsx(bench),
        "pliant, 1M unknowns": pliant(bench, LARGE),
    }
    one, two, theirs, large = bench.race("Cantilever, one thread unless it says two", runners, *SHOWN)
    bench.agree("sag", 1e-6, one, two, theirs)
    bench.score("Cantilever, 100k unknowns: seconds", column(one, "seconds"))
    bench.score("Cantilever: speed over FEniCSx's", ratios(theirs, one), at_least=8)
    if bench.on_cpu():
        bench.score("Cantilever: memory over FEniCSx's", ratios(one, theirs, "megabytes"), at_most=0.5)
        bench.score("Cantilever: two threads over one", ratios(one, two), at_least=1.6)
    bench.score("Cantilever, 1M unknowns: time over that of 100k", ratios(large, one), at_most=14)


def incompressible(bench: Bench) -> None:
    mumps = fenicsx(bench, "--solver", "mumps", "--poisson", 0.49, "--load-steps", 3)  # With fewer, it diverges.
    runners = {"pliant": pliant(bench, USUAL, 0.49), "FEniCSx, MUMPS": mumps}
    ours, theirs = bench.race("Cantilever at Poisson's ratio 0.49, one thread", runners, *SHOWN)
    bench.agree("sag", 1e-6, ours, theirs)
    bench.score("Cantilever, Poisson's ratio 0.49: speed over FEniCSx's", ratios(theirs, ours), at_least=1)
