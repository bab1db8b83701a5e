"""Twelve soft balls over a box: the problem that pliant, IPC Toolkit and SuperDex all get.

As a command, `balls.py FOLDER CELLS` writes pliant's scene and its meshes there.
"""

import json
import sys
from itertools import permutations, product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

COUNT, RADIUS, HALF_WIDTH = 12, 0.03, 0.078
DENSITY, YOUNG, POISSON = 1000.0, 4e4, 0.4
FRICTION, GAP, GRAVITY = 0.3, 3e-4, 9.81
STEPS, STEP = 40, 0.01
# The inward normal of each, and its distance from the origin.
WALLS = [((0.0, 1.0, 0.0), 0.0)] + [((x, 0.0, z), HALF_WIDTH) for x, z in ((1, 0), (-1, 0), (0, 1), (0, -1))]


def unit_ball(cells: int) -> tuple[Floats, Indices]:
    """Each cell of a cube is cut into six about its outward diagonal, and each shell of nodes is made round."""
    shape = (cells + 1,) * 3
    lattice = np.indices(shape).reshape(3, -1).T - cells / 2
    tetrahedra = []
    for cell in product(range(cells), repeat=3):
        outward = np.where(np.array(cell) < cells / 2, -1, 1)
        innermost = np.array(cell) + (outward < 0)
        for axes in permutations(range(3)):
            corners = innermost + np.tri(4, 3, -1, dtype=int)[:, axes] * outward
            if np.linalg.det(corners[1:] - corners[0]) < 0:
                corners = corners[[0, 1, 3, 2]]
            tetrahedra.append(np.ravel_multi_index(tuple(corners.T), shape))
    shell = np.abs(lattice).max(axis=1, keepdims=True) / (cells / 2)
    return lattice * shell / np.linalg.norm(lattice, axis=1, keepdims=True).clip(1e-9), np.array(tetrahedra)


class Balls:
    """Three rings of four, each over the hollows of the one below. Each ball is turned and shifted at random."""

    def __init__(self, cells: int) -> None:
        nodes, self.tetrahedra = unit_ball(cells)
        random = np.random.default_rng(0)
        placed = []
        for number in range(COUNT):
            ring = number // 4
            bearing = np.radians(45 + 45 * ring + 90 * number)
            center = [0.0455 * np.cos(bearing), 0.04 + 0.062 * ring, 0.0455 * np.sin(bearing)]
            turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
            placed.append(RADIUS * nodes @ (turn * np.linalg.det(turn)) + center + random.uniform(-1e-3, 1e-3, 3))
        self.rest = np.array(placed)  # By ball, node and axis.
        corners = self.rest[0][self.tetrahedra]
        self.volumes = np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6

    def height(self, positions: Floats) -> float:
        """Of the centre of mass."""
        heights = positions.reshape(self.rest.shape)[:, self.tetrahedra, 1].mean(axis=(0, 2))
        return float(np.average(heights, weights=self.volumes))

    def surface(self) -> Indices:
        """The triangles of all the balls."""
        faces = np.concatenate([np.sort(np.delete(self.tetrahedra, k, axis=1)) for k in range(4)])
        distinct, uses = np.unique(faces, axis=0, return_counts=True)
        return np.concatenate([distinct[uses == 1] + number * self.rest.shape[1] for number in range(COUNT)])

    def write(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for number, nodes in enumerate(self.rest):
            lines = ["*NODE", *(f"{n + 1}, {x:.17g}, {y:.17g}, {z:.17g}" for n, (x, y, z) in enumerate(nodes))]
            lines += ["*ELEMENT, TYPE=C3D4"]
            lines += [", ".join(str(n + 1) for n in (e, *corners)) for e, corners in enumerate(self.tetrahedra)]
            (folder / f"ball{number}.inp").write_text("\n".join(lines) + "\n")
        solid = {"method": "fem", "material": "jelly", "order": 1}
        box = {"type": "box", "min": [-HALF_WIDTH, 0, -HALF_WIDTH], "max": [HALF_WIDTH, 1, HALF_WIDTH]}
        jelly = {"model": "stable_neo_hookean", "density": DENSITY, "young": YOUNG, "poisson": POISSON}
        scene = {
            "time": {"end": STEPS * STEP, "frames": STEPS, "step": STEP},
            "gravity": [0, -GRAVITY, 0],
            "materials": {"jelly": jelly},
            "bodies": [
                solid | {"name": f"ball{n}", "shape": {"type": "mesh", "file": f"ball{n}.inp"}} for n in range(COUNT)
            ],
            "colliders": [{"name": "box", "shape": box, "inside_out": True, "friction": FRICTION}],
            "contact": {"friction": FRICTION, "gap": GAP},
            "fem": {"integrator": "backward_euler"},
            "output": {"fields": []},
        }
        (folder / "balls.json").write_text(json.dumps(scene))


if __name__ == "__main__":
    Balls(int(sys.argv[2])).write(Path(sys.argv[1]))
