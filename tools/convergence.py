#!/usr/bin/env python3
"""Runs the particles' validation cases at two resolutions, and prints their table: tools/convergence.py [CASE]..."""

import csv
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

PLIANT = os.environ.get("PLIANT", Path(__file__).resolve().parents[1] / "build/pliant")
G = 9.81
DOWN = (0, -G, 0)

Json = dict[str, Any]
Point = tuple[float, float, float]
Row = dict[str, float]

SAND = {"model": "mohr_coulomb", "density": 1500, "young": 2e5, "poisson": 0.3, "friction_angle": 30}
WATER = {"model": "fluid", "density": 1000, "bulk": 1e5, "viscosity": 1e-3}
FLOOR = {"name": "floor", "shape": {"type": "plane", "point": (0, 0, 0), "normal": (0, 1, 0)}}


def rubber(young: float, poisson: float) -> Json:
    return {"model": "neo_hookean", "density": 1000, "young": young, "poisson": poisson}


def box(low: Point, high: Point) -> Json:
    return {"type": "box", "min": low, "max": high}


def vessel(low: Point, high: Point) -> Json:
    return {"name": "vessel", "shape": box(low, high), "inside_out": True}


def rising(time: float, value: Point, start: float = 0) -> Json:
    return {"keys": [[start, (0, 0, 0)], [time, value]]}


def tool(shape: Json, travel: Json, friction: float = 0) -> Json:
    return {"name": "tool", "shape": shape, "motion": {"translate": travel}, "friction": friction}


def body(shape: Json, name: str = "body", **more: object) -> Json:
    return {"name": name, "method": "mpm", "material": "stuff", "shape": shape, **more}


def history(
    cell: float, end: float, frames: int, material: Json, files: Json | None = None, **keys: object
) -> list[Row]:
    scene = {"time": {"end": end, "frames": frames}, "mpm": {"cell": cell}, "materials": {"stuff": material}} | keys
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in {"scene.json": json.dumps(scene), **(files or {})}.items():
            (folder / file).write_text(text)
        flags = ["--out", "out", "--threads", "1", "--backend", "cpu", "--no-checkpoints"]
        subprocess.run([PLIANT, "run", "scene.json", *flags], cwd=folder, check=True, capture_output=True)
        with (folder / "out/history.csv").open() as table:
            return [{column: float(value) for column, value in row.items()} for row in csv.DictReader(table)]


# Each case takes a number of cells, and returns its result over the reference.


def piston(cells: int) -> float:
    lid = tool(box((-1, 0.06, -1), (1, 1, 1)), rising(0.4, (0, -0.012, 0)))
    block = body(box((0.003, 0, 0.007), (0.043, 0.06, 0.047)))
    rows = history(0.06 / cells, 0.6, 6, rubber(1e5, 0), bodies=[block], colliders=[FLOOR, lid])
    return rows[-1]["tool.force.y"] / (5e4 * (0.8 - 1 / 0.8) * 0.04**2)


def support(cells: int) -> float:
    """An eighth of a cube, which is moved at one face."""
    planes = [{"type": "plane", "point": (0, 0, 0), "normal": [int(k == axis) for k in range(3)]} for axis in range(3)]
    keys: Json = {
        "bodies": [body(box((0, 0, 0), (1, 1, 1)))],
        "colliders": [
            {"name": name, "shape": plane, "symmetry": True} for name, plane in zip("xyz", planes, strict=True)
        ],
        "mpm": {"cell": 1 / cells, "damping": 100},
    }
    grip = {"name": "grip", "body": "body", "axes": "y", "select": {"shape": box((-1, 1, -1), (2, 1, 2))}}
    grip |= {"motion": {"translate": rising(0.8, (0, 1e-3, 0))}}
    return history(1 / cells, 1, 10, rubber(2e7, 0.3), supports=[grip], **keys)[-1]["grip.force.y"] / 2e4


def cantilever(cells: int, poisson: float = 0.3) -> float:
    def sag(method: str, **keys: Any) -> float:
        size: Json = {"element_size": 0.007} if method == "fem" else {}
        beam = body(box((0.003, 0, 0), (0.163, 0.04, 0.04)), method=method, **size)
        root = {"name": "root", "body": "body", "select": {"shape": box((0.003, -1, -1), (0.003, 1, 1))}}
        rows = history(
            0.04 / cells, 0.08, 1, rubber(1e7, poisson), bodies=[beam], supports=[root], gravity=DOWN, **keys
        )
        return rows[0]["body.center.y"] - rows[1]["body.center.y"]

    return sag("mpm", mpm={"cell": 0.04 / cells, "damping": 280}) / sag("fem", fem={"integrator": "static"})


def pulled_ends(duration: float, ratio: float) -> list[Json]:
    """The supports of a bar that is 0.06 long."""
    ends: list[Json] = [
        {"name": name, "body": "body", "axes": "x", "select": {"shape": box((x, -1, -1), (x, 1, 1))}}
        for name, x in (("root", 0), ("grip", 0.06))
    ]
    ends[1]["motion"] = {"translate": rising(duration, (0.06 * (ratio - 1), 0, 0))}
    return ends


def stretch(cells: int, ratio: float) -> float:
    """A bar is pulled to `ratio` times its length."""
    section = 1.0  # Over that at rest. The stress across the bar is zero, and lambda is 9 mu.
    for _ in range(50):
        section = math.exp((1 - section) / 9) / ratio
    ends = pulled_ends(0.15, ratio)
    keys: Json = {"bodies": [body(box((0, 0, 0), (0.06, 0.04, 0.04)))], "mpm": {"cell": 0.04 / cells, "damping": 200}}
    last = history(0.04 / cells, 0.25, 5, rubber(1e6, 0.45), supports=ends, **keys)[-1]
    return last["grip.force.x"] / (1e6 / 2.9 * (ratio - section / ratio) * 0.04**2)


def drawn(cells: int) -> float:
    """A metal bar that hardens too fast to neck is drawn to 1.8 times its length."""
    ends = pulled_ends(0.2, 1.8)
    metal = {"model": "von_mises", "density": 1000, "young": 1e7, "poisson": 0.3, "yield": 1e4, "hardening": 2e5}
    bar = body(box((0, 0, 0), (0.06, 0.04, 0.04)))
    last = history(0.04 / cells, 0.2, 50, metal, supports=ends, bodies=[bar])[-1]
    ratio = 1.792  # In the middle of the last frame.
    return last["grip.force.x"] / ((1e4 + 2e5 * math.log(ratio)) / (1 + 2e5 / 1e7) / ratio * 0.04**2)


def spin(cells: int) -> float:
    bar = body(box((0, 0, 0), (0.12, 0.04, 0.04)), angular_velocity=(0, 0, 5 * math.tau))
    first, last = history(0.04 / cells, 2, 1, rubber(1e5, 0.3), bodies=[bar])
    return last["body.angular_momentum.z"] / first["body.angular_momentum.z"]


def ball(cells: int) -> float:
    along, across = G * math.sin(0.2), G * math.cos(0.2)
    sphere = body({"type": "sphere", "center": (0, 0.05, 0), "radius": 0.05})
    slope = FLOOR | {"friction": 0.5}
    last = history(
        0.1 / cells, 0.3, 1, rubber(1e6, 0.3), bodies=[sphere], colliders=[slope], gravity=(along, -across, 0)
    )[-1]
    return last["body.momentum.x"] / last["body.mass"] / (5 / 7 * along * 0.3)


def rebound(cells: int) -> float:
    sphere = body({"type": "sphere", "center": (0, 0.05, 0), "radius": 0.05}, velocity=(0, -0.3, 0))
    last = history(0.1 / cells, 0.08, 1, rubber(1e5, 0.3), bodies=[sphere], colliders=[FLOOR])[-1]
    return last["body.momentum.y"] / last["body.mass"] / 0.3


def slit(cells: int) -> float:
    """An arm sags from a yoke whose other arm is held. The slit between them is one cell wide, and then five."""
    cell = 0.03 / cells

    def sag(gap: float) -> float:
        outline = [
            (-0.02, -0.03),
            (0.12, -0.03),
            (0.12, 0),
            (0, 0),
            (0, gap),
            (0.12, gap),
            (0.12, gap + 0.03),
            (-0.02, gap + 0.03),
        ]
        lines = [f"v {x} {y} {z}" for z in (0, 0.03) for x, y in outline]
        for cap in ((1, 2, 3, 4), (1, 4, 5, 8), (5, 6, 7, 8)):
            lines += ["f " + " ".join(str(k) for k in reversed(cap)), "f " + " ".join(str(k + 8) for k in cap)]
        lines += [f"f {k + 1} {(k + 1) % 8 + 1} {(k + 1) % 8 + 9} {k + 9}" for k in range(8)]
        clamp = vessel((0, -1, -1), (1, 1, 1)) | {"stick": True}
        roof = tool(box((-1, gap + 0.03, -1), (1, 1, 1)), rising(1, (0, 0, 0))) | {"stick": True}
        keys: Json = {
            "bodies": [body({"type": "mesh", "file": "fork.obj"})],
            "colliders": [clamp, roof],
            "gravity": DOWN,
        }
        keys |= {
            "probes": [{"name": "tip", "body": "body", "point": (0.11, -0.015, 0.015)}],
            "mpm": {"cell": cell, "damping": 400},
        }
        return history(cell, 0.05, 1, rubber(1e7, 0.3), {"fork.obj": "\n".join(lines)}, **keys)[-1][
            "tip.displacement.y"
        ]

    return sag(cell) / sag(5 * cell)


def still(cells: int) -> float:
    cell, turn = 0.1 / cells, {"rotate": {"axis": (0, 0, 1), "degrees": 25}}
    x, y = -math.sin(math.radians(25)), math.cos(math.radians(25))
    tank = vessel((0, 0, 0), (0.1, 1, cell))
    keys: Json = {
        "bodies": [body(box((0, 0, 0), (0.1, 0.1, cell)) | turn)],
        "gravity": rising(0.3, (-G * x, -G * y, 0)),
    }
    last = history(cell, 1, 1, WATER, colliders=[tank | {"shape": tank["shape"] | turn}], **keys)[-1]
    return 2 * (x * last["body.center.x"] + y * last["body.center.y"]) / (0.1 * (1 - 2 * 1000 * G * 0.1 / 3e5))


def bars(cells: int) -> float:
    moving = body(box((-0.305, 0, 0), (-0.005, 0.04, 0.04)), "first", velocity=(0.5, 0, 0))
    last = history(0.3 / cells, 0.05, 1, rubber(1e6, 0), bodies=[moving, body(box((0, 0, 0), (0.3, 0.04, 0.04)))])[-1]
    return last["body.momentum.x"] / last["body.mass"] / 0.5


def drained(cell: float, material: Json, fill: Point, floor: Json, files: Json | None = None) -> list[float]:
    """The volume that has left a silo, every 0.05."""
    walls = vessel((0, -1, 0), (fill[0], 1, fill[2]))
    base = {"name": "floor", "shape": floor, "friction": 0.6 if material is SAND else 0}
    sink = {"name": "below", "shape": box((-1, -1, -1), (1, -0.025, 1))}
    rows = history(
        cell,
        0.3,
        6,
        material,
        files,
        bodies=[body(box((0, 0, 0), fill))],
        colliders=[walls, base],
        sinks=[sink],
        gravity=DOWN,
    )
    return [row["below.mass"] / material["density"] for row in rows]


def slot(cells: int) -> float:
    cell = 0.04 / cells
    out = drained(cell, SAND, (0.06, 0.15, cell), box((0.02, -0.01, -1), (1, 0, 1)))
    return 2 * (out[6] - out[3]) / 0.15 / cell / (1.03 * math.sqrt(G * 0.04**3))


def orifice(cells: int) -> float:
    cell = 0.04 / cells
    out = drained(cell, WATER | {"bulk": 3e5}, (0.16, 0.2, cell), box((0.02, -1e-4, -1), (1, 0, 1)))
    head = 0.2 - (out[4] + out[6]) / 2 / (0.16 * cell)
    return 2 * (out[6] - out[4]) / 0.1 / cell / (math.pi / (math.pi + 2) * 0.04 * math.sqrt(2 * G * head))


def hole(cells: int) -> float:
    turns = [k * math.tau / 40 for k in range(40)]
    points = [f"v {r * math.cos(turn)} 0 {r * math.sin(turn)}" for turn in turns for r in (0.02, 0.1)]
    faces = ["f " + " ".join(str((2 * k + corner) % 80 + 1) for corner in (0, 2, 3, 1)) for k in range(40)]
    out = drained(
        0.04 / cells,
        SAND,
        (0.045, 0.1, 0.045),
        {"type": "mesh", "file": "ring.obj"},
        {"ring.obj": "\n".join(points + faces)},
    )
    return 4 * (out[6] - out[3]) / 0.15 / (0.58 * math.sqrt(G * 0.04**5))


def thrust(cells: int, travel: float, coefficient: float) -> float:
    cell = 0.1 / cells
    wall = tool(box((-1, -1, -1), (0, 1, 1)), rising(0.35, (travel, 0, 0)))
    ground = body(box((0, 0, 0), (0.1, 0.1, cell)), initial_stress={"k0": 0.5})
    colliders = [wall, vessel((-1, 0, 0), (0.1, 1, cell))]
    last = history(
        cell, 0.35, 7, SAND | {"young": 1e6, "dilation_angle": 30}, bodies=[ground], colliders=colliders, gravity=DOWN
    )[-1]
    width = 0.1 - travel * 13 / 14  # In the middle of the last frame.
    return last["tool.force.x"] / (coefficient * G * last["body.mass"] * last["body.center.y"] / width)


def footing(cells: int) -> float:
    cell = 0.5 / cells
    clay = SAND | {"density": 1000, "young": 1e6, "poisson": 0.49, "friction_angle": 0, "cohesion": 1e3}
    foot = tool(box((-1, 0.8, -1), (0.5, 2, 1)), rising(0.8, (0, -0.024, 0)))
    colliders = [foot, vessel((0, -1, 0), (1.8, 2, cell)), FLOOR | {"stick": True}]
    last = history(cell, 0.8, 8, clay, bodies=[body(box((0, 0, 0), (1.8, 0.8, cell)))], colliders=colliders)[-1]
    return -last["tool.force.y"] / (0.5 * cell) / ((2 + math.pi) * 1e3)


def blade(cells: int) -> float:
    cell = 0.036 / cells
    pose = {"rotate": {"axis": (0, 0, 1), "degrees": 35}, "translate": (-0.001, 0.012, 0)}
    edge = tool(box((-4e-5, 0, -1), (0, 0.13, 1)) | pose, rising(0.15, (0.06, 0, 0)), friction=0.4)
    colliders = [edge, vessel((-1, -1, 0), (0.18, 1, cell)), FLOOR | {"friction": 0.6}]
    soil = body(box((0, 0, 0), (0.18, 0.048, cell)))
    last = history(cell, 0.15, 3, SAND | {"cohesion": 300}, bodies=[soil], colliders=colliders, gravity=DOWN)[-1]
    return math.atan2(last["tool.force.x"], last["tool.force.y"]) / (math.radians(55) + math.atan(0.4))


def triaxial(cells: int) -> float:
    sample = body(box((0, 0, 0), (0.04, 0.08, 0.04)), initial_stress={"pressure": 1e5})
    sides = [box((0.04, 0, 0), (0.04, 1, 1)), box((0, 0, 0.04), (1, 1, 0.04))]
    loads = [{"body": "body", "select": {"shape": side}, "pressure": 1e5} for side in sides]
    colliders = [tool(box((-1, 0.08, -1), (1, 1, 1)), rising(0.08, (0, -0.0016, 0))), vessel((0, 0, 0), (1, 1, 1))]
    dense = SAND | {"young": 2e7, "dilation_angle": 10}
    last = history(0.04 / cells, 0.08, 4, dense, bodies=[sample], loads=loads, colliders=colliders)[-1]
    return -last["tool.force.y"] / (last["body.volume"] / 0.0784) / 3e5


def tumbled(cells: int) -> float:
    cell = 0.06 / cells
    turns = [[0.15 * k, (G * math.sin(k * math.pi / 2), -G * math.cos(k * math.pi / 2), 0)] for k in range(9)]
    pool, tank = body(box((0, 0, 0), (0.12, 0.06, cell))), vessel((0, 0, 0), (0.12, 0.15, cell))
    rows = history(cell, 2.8, 140, WATER | {"viscosity": 0.5}, bodies=[pool], colliders=[tank], gravity={"keys": turns})
    flat = min(row["body.center.y"] for row in rows[-15:])  # It still sloshes a little.
    return 2 * flat / (0.06 * (1 - 2 * 1000 * G * 0.06 / 3e5))


def raft(cells: int) -> float:
    cell = 0.08 / cells
    plank = body(
        box((0.04, 0.05, 1e-5), (0.12, 0.08, cell - 1e-5)), "raft", method="fem", material="wood", element_size=0.03
    )
    materials = {"stuff": WATER | {"viscosity": 2}, "wood": rubber(1e5, 0.3) | {"density": 400}}
    bodies, tank = [body(box((0, 0, 0), (0.16, 0.05, cell))), plank], vessel((0, 0, 0), (0.16, 1, cell))
    last = history(
        cell, 1.5, 1, WATER, materials=materials, bodies=bodies, colliders=[tank], gravity=rising(0.3, DOWN)
    )[-1]
    level = 0.056 * (1 - 1000 * G * 0.056 / 2e5)
    return (level - (last["raft.center.y"] - 0.015)) / 0.012


CASES: dict[str, tuple[Callable[[int], float], int, int]] = {
    "footing": (footing, 6, 12),
    "hole": (hole, 6, 12),
    "raft": (raft, 6, 12),
    "orifice": (orifice, 4, 8),
    "slot": (slot, 4, 8),
    "blade": (blade, 6, 12),
    "triaxial": (triaxial, 4, 8),
    "tumbled": (tumbled, 6, 12),
    "active": (lambda cells: thrust(cells, -0.002, 1 / 3), 6, 12),
    "passive": (lambda cells: thrust(cells, 0.004, 3), 6, 12),
    "piston": (piston, 6, 12),
    "support": (support, 4, 8),
    "cantilever": (cantilever, 4, 8),
    "incompressible": (lambda cells: cantilever(cells, 0.499), 6, 12),
    "stretch": (lambda cells: stretch(cells, 1.5), 4, 8),
    "lagrangian": (lambda cells: stretch(cells, 4), 3, 6),
    "drawn": (drawn, 4, 8),
    "spin": (spin, 4, 8),
    "ball": (ball, 8, 16),
    "rebound": (rebound, 8, 16),
    "slit": (slit, 3, 6),
    "still": (still, 8, 16),
    "bars": (bars, 30, 60),
}


def line(name: str) -> str:
    case, coarse, fine = CASES[name]
    return f"| {name} | {coarse} and {fine} | {case(coarse) - 1:+.2%} | {case(fine) - 1:+.2%} |"


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for text in pool.map(line, sys.argv[1:] or CASES):
            print(text, flush=True)
