"""Meshes the benchmark's bracket, in mm, as an Abaqus file: gmsh_bracket.py FILE SIZE.

It is an angle with a fillet and a rib. Its node sets are two holes for "bolts", the "seat" and its corner, "tip".
"""

import sys
from pathlib import Path

import gmsh

WALL, WIDTH, FILLET = 8, 40, 4


def draw() -> None:
    shapes = gmsh.model.occ
    rib = shapes.addWedge(WALL, WALL, WIDTH / 2 - 3, 35, 35, 6)
    parts = [shapes.addBox(0, 0, 0, *size, WIDTH) for size in ((80, WALL), (WALL, 60), (WALL + FILLET, WALL + FILLET))]
    round_part = shapes.addCylinder(WALL + FILLET, WALL + FILLET, 0, 0, 0, WIDTH, FILLET)
    holes = [shapes.addCylinder(0, 48, z, WALL, 0, 0, 4) for z in (10, WIDTH - 10)]
    angle, _ = shapes.fuse([(3, parts[0])], [(3, part) for part in parts[1:]])
    angle, _ = shapes.cut(angle, [(3, tag) for tag in (round_part, *holes)])
    shapes.fuse(angle, [(3, rib)])
    shapes.synchronize()


def nodes_within(dimension: int, low: list[float], high: list[float]) -> list[int]:
    entities = gmsh.model.getEntitiesInBoundingBox(*(x - 0.1 for x in low), *(x + 0.1 for x in high), dimension)
    return sorted({node for entity in entities for node in gmsh.model.mesh.getNodes(*entity, includeBoundary=True)[0]})


def main() -> None:
    gmsh.initialize()
    gmsh.option.setNumber("General.Terminal", 0)
    draw()
    gmsh.option.setNumber("Mesh.MeshSizeMax", float(sys.argv[2]))
    gmsh.model.mesh.generate(3)
    gmsh.model.mesh.setOrder(2)
    tags, places, _ = gmsh.model.mesh.getNodes()
    lines = [
        "*NODE",
        *(f"{tag}, {x:.12g}, {y:.12g}, {z:.12g}" for tag, (x, y, z) in zip(tags, places.reshape(-1, 3), strict=True)),
    ]
    lines.append("*ELEMENT, TYPE=C3D10, ELSET=part")
    elements = gmsh.model.mesh.getElementsByType(11)[1].reshape(-1, 10)[:, [0, 1, 2, 3, 4, 5, 6, 7, 9, 8]]
    lines += (", ".join(map(str, [number, *nodes])) for number, nodes in enumerate(elements.tolist(), 1))
    sets = {
        "bolts": nodes_within(2, [0, 44, 6], [WALL, 52, WIDTH - 6]),
        "seat": nodes_within(2, [0, 0, 0], [80, 0, WIDTH]),
        "tip": nodes_within(0, [80, 0, 0], [80, 0, 0]),
    }
    for name, nodes in sets.items():
        lines += [f"*NSET, NSET={name}", *map(str, nodes)]
    Path(sys.argv[1]).write_text("\n".join(lines) + "\n")
    gmsh.finalize()


if __name__ == "__main__":
    main()
