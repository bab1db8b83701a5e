"""Soft bodies that fall and collide: twelve balls beside two peers, the gallery's pile, and a helical spring."""

import importlib.util
import math
import sys

from benchmarks.race import ONE_THREAD, ROOT, Bench, Record, Runner, column, execute, peer, ratios

SHOWN = ("elements", "steps", "newton_iterations", "height")


def with_height(command: Runner) -> Runner:
    """Adds the mean height of the bodies' centres at the end."""

    def run() -> Record:
        record = command()
        heights = [float(value) for name, value in record["history"].items() if name.endswith(".center.y")]
        return record | {"height": sum(heights) / len(heights)}

    return run


def pliant(bench: Bench, cells: int, steps: int = 40) -> Runner | None:
    if importlib.util.find_spec("numpy") is None:
        return None
    folder = bench.folder / f"balls-{cells}"
    execute(sys.executable, "-B", ROOT / "tools/peers/balls.py", folder, cells)
    length = ("--set", f"time.end={steps / 100}", "--set", f"time.frames={steps}")
    return with_height(bench.command("run", folder / "balls.json", *length))


def balls(bench: Bench) -> None:
    environment = ONE_THREAD | {"PYTHONDONTWRITEBYTECODE": "1"}
    for cells in (4, 6):
        runners = {
            "pliant": pliant(bench, cells),
            "IPC Toolkit, CHOLMOD": peer("IPC Toolkit", "ipc_balls.py", cells, environment=environment),
            "SuperDex": peer("SuperDex", "superdex_balls.py", cells, environment=environment),
        }
        ours, barrier, penalty = bench.race(f"Twelve balls, {cells} cells across, one thread", runners, *SHOWN)
        bench.agree("height", 6e-4, ours, barrier)  # Twice the gap, since the two leave different shares of it.
        bench.agree("height", 1.5e-3, ours, penalty)  # Its surfaces cross by up to a millimetre.
        name = f"Twelve balls, {cells} cells across"
        bench.score(f"{name}: seconds", column(ours, "seconds"))
        bench.score(f"{name}: speed over IPC Toolkit's", ratios(barrier, ours), at_least=4)
        bench.score(f"{name}: speed over SuperDex's", ratios(penalty, ours))
    runners = {f"{steps} steps": pliant(bench, 4, steps) for steps in (40, 80)}
    settled, later = (column(records, "newton_iterations") for records in bench.race("Then at rest", runners, *SHOWN))
    each = [(b - a) / 40 for a, b in zip(settled, later, strict=True)]
    bench.score("Twelve balls at rest: Newton iterations a step", each, at_most=2)


def helix(turns: int = 4, along: int = 14, around: int = 6) -> str:
    """The surface of a spring 46 mm wide, of 6 mm wire, as OBJ."""
    rings, lines = turns * along + 1, []
    for ring in range(rings):
        bearing = math.tau * ring / along
        for corner in range(around):
            angle = math.tau * corner / around
            radius, height = 0.02 + 0.003 * math.cos(angle), 0.014 * ring / along + 0.003 * math.sin(angle)
            lines.append(f"v {radius * math.cos(bearing)} {height} {radius * math.sin(bearing)}")
    for first in range(1, (rings - 1) * around, around):
        for a, b in ((first + corner, first + (corner + 1) % around) for corner in range(around)):
            lines += [f"f {a} {b} {b + around}", f"f {a} {b + around} {a + around}"]
    last = (rings - 1) * around + 1
    for corner in range(1, around - 1):
        lines += [f"f 1 {corner + 2} {corner + 1}", f"f {last} {last + corner} {last + corner + 1}"]
    return "\n".join(lines) + "\n"


def impacts(bench: Bench) -> None:
    (bench.folder / "helix.obj").write_text(helix())
    tilted = {"rotate": {"axis": [0.3, 0, 1], "degrees": 20}, "translate": [0, 0.015, 0]}
    shape = {"type": "mesh", "file": "helix.obj", **tilted}
    body = {"name": "spring", "method": "fem", "material": "plastic", "shape": shape, "element_size": 0.008}
    floor = {"type": "plane", "point": [0, 0, 0], "normal": [0, 1, 0]}
    spring = {
        "time": {"end": 0.12, "frames": 12, "step": 0.002},
        "gravity": [0, -9.81, 0],
        "materials": {"plastic": {"model": "neo_hookean", "density": 1200, "young": 1e8, "poisson": 0.35}},
        "bodies": [body | {"velocity": [0, -1, 0]}],
        "colliders": [{"name": "floor", "shape": floor, "friction": 0.4}],
    }
    scenes = {"pile.json": ROOT / "scenes/pile.json", "A spring on a floor": bench.scene("spring", spring)}
    runners = {
        name: with_height(bench.command("run", scene, "--set", "output.fields=[]")) for name, scene in scenes.items()
    }
    for name, records in zip(scenes, bench.race("Impacts, one thread", runners, *SHOWN), strict=True):
        bench.score(f"{name}: seconds", column(records, "seconds"))
