"""Steel parts, in mm and N, that pliant and CalculiX solve on one mesh: a bar that necks, and a bracket."""

import importlib.util
import itertools
import math
import shutil
import sys
from pathlib import Path
from typing import Any

from benchmarks.race import ONE_THREAD, ROOT, Bench, Record, Runner, column, execute, ratios, self_timed

SHOWN = ("unknowns", "newton_iterations", "linear_iterations")
EDGES = ((0, 1), (1, 2), (0, 2), (0, 3), (1, 3), (2, 3))
RADIUS, HALF_LENGTH, TAPER = 6.413, 26.667, 0.018
TRAVEL = 6.4


def bar_mesh(across: int, along: int) -> str:
    """An eighth of Simo's bar: a grid of cells of six quadratic tetrahedra, which are shortest at the neck."""
    sizes = (2 * across, 2 * across, 2 * along)
    numbers = {at: n for n, at in enumerate(itertools.product(*(range(size + 1) for size in sizes)), 1)}
    lines = ["*NODE"]
    for at, number in numbers.items():
        u, v, w = (index / size for index, size in zip(at, sizes, strict=True))
        height = 0.3 * w + 0.7 * w**3
        radius = RADIUS * (1 - TAPER * (1 - height))
        x, y = radius * u * math.sqrt(1 - v * v / 2), radius * v * math.sqrt(1 - u * u / 2)
        lines.append(f"{number}, {x:.12g}, {y:.12g}, {HALF_LENGTH * height:.12g}")
    lines.append("*ELEMENT, TYPE=C3D10, ELSET=part")
    cells = itertools.product(*(range(0, size, 2) for size in sizes))
    for number, (first, path) in enumerate(itertools.product(cells, itertools.permutations(range(3))), 1):
        corners = [tuple(first[axis] + 2 * (axis in path[:n]) for axis in range(3)) for n in range(4)]
        if (path[1] - path[0]) % 3 != 1:  # An odd permutation would be inside out.
            corners[:2] = corners[1::-1]
        midsides = [tuple((p + q) // 2 for p, q in zip(corners[a], corners[b], strict=True)) for a, b in EDGES]
        lines.append(", ".join(map(str, [number, *(numbers[at] for at in corners + midsides)])))
    for name, axis, index in (("x_min", 0, 0), ("y_min", 1, 0), ("middle", 2, 0), ("grip", 2, sizes[2])):
        lines += [f"*NSET, NSET={name}", *(str(number) for at, number in numbers.items() if at[axis] == index)]
    return "\n".join([*lines, "*NSET, NSET=neck", str(numbers[sizes[0], 0, 0]), ""])


def static_scene(mesh: Path, material: Record, probe: list[float], supports: dict[str, Record]) -> dict[str, Any]:
    return {
        "time": {"end": 1, "frames": 1},
        "materials": {"steel": {"density": 7.85e-9, **material}},
        "bodies": [
            {"name": "part", "method": "fem", "material": "steel", "shape": {"type": "mesh", "file": mesh.name}}
        ],
        "supports": [
            {"name": name, "body": "part", "select": {"set": name}, **more} for name, more in supports.items()
        ],
        "probes": [{"name": "probe", "body": "part", "point": probe}],
        "fem": {"integrator": "static"},
        "output": {"fields": []},
    }


def pliant(bench: Bench, name: str, scene: Record, **answers: tuple[str, float]) -> Runner:
    """Each answer is a column of the history, times a factor."""
    command = bench.command("run", bench.scene(name, scene))

    def run() -> Record:
        record = command()
        found = {key: factor * float(record["history"][heading]) for key, (heading, factor) in answers.items()}
        return record | found | {"unknowns": 3 * record["nodes"]}

    return run


def calculix(part: str, mesh: Path, *flags: object) -> Runner | None:
    ccx = shutil.which("ccx", path=Path(sys.executable).parent) or shutil.which("ccx")
    script = ROOT / "tools/peers/calculix_parts.py"
    return self_timed(sys.executable, script, part, mesh, "--ccx", ccx, *flags, environment=ONE_THREAD) if ccx else None


def necking(bench: Bench) -> None:
    metal = {"model": "von_mises", "young": 206900, "poisson": 0.29, "yield": 450, "hardening": 500}
    drawn = {"axes": "z", "motion": {"translate": {"keys": [[0, [0, 0, 0]], [1, [0, 0, TRAVEL]]]}}}
    supports: dict[str, Record] = {
        "x_min": {"axes": "x"},
        "y_min": {"axes": "y"},
        "middle": {"axes": "z"},
        "grip": drawn,
    }
    # The two integrate plastic flow by different rules, whose errors have opposite signs and shrink with the increment.
    for across, along, increments, within in ((2, 10, 20, 0.07), (2, 10, 80, 0.03), (4, 20, 20, 0.07)):
        mesh = bench.folder / f"bar-{across}.inp"
        mesh.write_text(bar_mesh(across, along))
        scene = static_scene(mesh, metal, [RADIUS * (1 - TAPER), 0, 0], supports)
        scene["time"]["step"] = 1 / increments
        runners = {
            "pliant": pliant(
                bench, mesh.stem, scene, narrowing=("probe.displacement.x", -1), force=("grip.force.z", 1)
            ),
            "CalculiX, SPOOLES": calculix("bar", mesh, "--increments", increments, "--travel", TRAVEL),
        }
        name = f"Necking bar, {6 * across * across * along:,} elements, {increments} increments"
        ours, theirs = bench.race(f"{name}, one thread", runners, *SHOWN, "narrowing", "force")
        bench.agree("narrowing", within * ours[0]["narrowing"], ours, theirs)
        bench.agree("force", within * ours[0]["force"], ours, theirs)
        bench.score(f"{name}: speed over CalculiX's", ratios(theirs, ours), at_least=2)


def bracket(bench: Bench) -> None:
    name = "Bracket, 100k unknowns"
    ours: list[Record] = []
    theirs: list[list[Record]] = []
    if importlib.util.find_spec("gmsh") is not None:
        mesh = bench.folder / "bracket.inp"
        execute(sys.executable, ROOT / "tools/peers/gmsh_bracket.py", mesh, 2.3)
        scene = static_scene(mesh, {"model": "linear", "young": 210000, "poisson": 0.3}, [80, 0, 0], {"bolts": {}})
        scene["loads"] = [{"body": "part", "select": {"set": "seat"}, "pressure": 1}]
        runners = {
            "pliant": pliant(bench, "bracket", scene, travel=("probe.displacement.y", 1)),
            "CalculiX, SPOOLES": calculix("bracket", mesh),
            "CalculiX, iterative": calculix("bracket", mesh, "--solver", "ITERATIVE CHOLESKY"),
        }
        ours, *theirs = bench.race(f"{name}, one thread", runners, *SHOWN, "travel")
        bench.agree("travel", 1e-3 * ours[0]["travel"], ours, *theirs)
    fastest = [min(records, key=lambda record: record["seconds"]) for records in zip(*theirs, strict=True)]
    bench.score(f"{name}: seconds", column(ours, "seconds"))
    bench.score(f"{name}: speed over CalculiX's", ratios(fastest, ours), at_least=5)
