"""Filling surfaces of long, thin facets with tetrahedra, as CAD programs export them."""

import math
import struct
from pathlib import Path

from benchmarks.race import Bench, Record, Runner, ratios

RADIUS, WALL, LENGTH, ELEMENT_SIZE = 30.0, 0.3, 40.0, 3.0


def write_tube(path: Path, sides: int, tilt: float) -> None:
    """A binary STL. Each side's facets run the whole length, and the axis is turned by `tilt` about x and then y."""
    outline = [(RADIUS, 0.0), (RADIUS, LENGTH), (RADIUS - WALL, LENGTH), (RADIUS - WALL, 0.0)]
    cosine, sine = math.cos(tilt), math.sin(tilt)

    def point(side: int, corner: int) -> tuple[float, float, float]:
        radius, z = outline[corner % 4]
        angle = 2 * math.pi * (side % sides) / sides
        x, y = radius * math.cos(angle), radius * math.sin(angle)
        y, z = cosine * y - sine * z, sine * y + cosine * z
        return cosine * x + sine * z, y, cosine * z - sine * x

    with path.open("wb") as file:
        file.write(struct.pack("<80xI", 8 * sides))
        for side in range(sides):
            for k in range(4):
                a, b, c, d = point(side, k), point(side + 1, k), point(side + 1, k + 1), point(side, k + 1)
                file.write(struct.pack("<12x9f2x", *a, *b, *c) + struct.pack("<12x9f2x", *a, *c, *d))


def tube(bench: Bench, sides: int, tilt: float = 0) -> Runner:
    path = bench.folder / f"tube-{sides}-{tilt}.stl"
    write_tube(path, sides, tilt)
    shape = {"type": "mesh", "file": path.name}
    body = {"name": "tube", "method": "fem", "material": "soft", "shape": shape, "element_size": ELEMENT_SIZE}
    # Linear elements, and one explicit step without contact, leave little but the meshing.
    scene = {
        "time": {"end": 1e-6, "frames": 1},
        "fem": {"integrator": "explicit"},
        "contact": {"enabled": False},
        "output": {"fields": []},
        "materials": {"soft": {"model": "linear", "density": 1, "young": 1, "poisson": 0.3}},
        "bodies": [body | {"order": 1}],
    }
    command = bench.command("run", bench.scene(path.stem, scene))

    def run() -> Record:
        record = command()
        return record | {"volume": float(record["history"]["tube.volume"])}

    return run


def meshing(bench: Bench) -> None:
    runners = {
        "1,500 sides": tube(bench, 1500),
        "1,500 sides, aslant": tube(bench, 1500, 0.7),
        "15,000 sides": tube(bench, 15000),
    }
    plain, aslant, fine = bench.race("Meshing a tube of radius 30 and wall 0.3", runners, "elements", "volume")
    volume = math.pi * (RADIUS**2 - (RADIUS - WALL) ** 2) * LENGTH
    bench.agree("volume", 5e-3 * volume, [{"volume": volume}], plain, aslant, fine)
    bench.score("Meshing a tube of 1,500 sides: seconds", [record["seconds"] for record in plain])
    bench.score("Meshing that tube aslant: time over that along an axis", ratios(aslant, plain), at_most=1.5)
    bench.score("Meshing a tube of 15,000 sides: time over that of 1,500", ratios(fine, plain), at_most=2)
