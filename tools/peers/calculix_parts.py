"""The benchmark's necking bar or bracket in CalculiX: calculix_parts.py PART MESH.inp [flags]. Prints one line of JSON.

The whole run of ccx is timed, as pliant's is. It has its default tolerances, and writes only what is compared.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

FACES = ((0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0))  # The corners of a tetrahedron's faces P1 to P4.

BAR = """*MATERIAL, NAME=metal
*ELASTIC
206900, 0.29
*PLASTIC
450, 0
5450, 10
*SOLID SECTION, ELSET=part, MATERIAL=metal
*BOUNDARY
x_min, 1, 1
y_min, 2, 2
middle, 3, 3
*STEP, NLGEOM, INC=10000
*STATIC, SOLVER={solver}
{increment}, 1, 1e-6, {increment}
*BOUNDARY
grip, 3, 3, {travel}
*NODE PRINT, NSET=neck, FREQUENCY=10000
U
*NODE PRINT, NSET=grip, TOTALS=ONLY, FREQUENCY=10000
RF
*END STEP
"""

BRACKET = """*MATERIAL, NAME=steel
*ELASTIC
210000, 0.3
*SOLID SECTION, ELSET=part, MATERIAL=steel
*BOUNDARY
bolts, 1, 3
*STEP
*STATIC, SOLVER={solver}
*DLOAD
{faces}
*NODE PRINT, NSET=tip
U
*END STEP
"""


def rows_under(keyword: str, mesh: str) -> list[list[int]]:
    block = mesh.split(keyword)[1].split("*")[0]
    return [[int(word) for word in line.split(",")] for line in block.splitlines()[1:]]


def pressed_faces(mesh: str) -> str:
    seat = {node for row in rows_under("NSET=seat", mesh) for node in row}
    return "\n".join(
        f"{number}, P{face}, 1"
        for number, *nodes in rows_under("*ELEMENT", mesh)
        for face, corners in enumerate(FACES, 1)
        if all(nodes[corner] in seat for corner in corners)
    )


def last_vector(title: str, results: str) -> list[float]:
    return [float(word) for word in results.split(title)[-1].splitlines()[2].split()[-3:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["bar", "bracket"])
    parser.add_argument("mesh", type=Path)
    parser.add_argument("--ccx", default="ccx")
    parser.add_argument(
        "--solver", default="SPOOLES", help="or ITERATIVE CHOLESKY, or any other that ccx was built with"
    )
    parser.add_argument("--increments", type=int, default=20)
    parser.add_argument("--travel", type=float, default=6.4)
    arguments = parser.parse_args()

    mesh = arguments.mesh.read_text()
    if arguments.part == "bar":
        deck = BAR.format(solver=arguments.solver, increment=1 / arguments.increments, travel=arguments.travel)
    else:
        deck = BRACKET.format(solver=arguments.solver, faces=pressed_faces(mesh))
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder) / "job"
        job.with_suffix(".inp").write_text(mesh + deck)
        start = time.perf_counter()
        log = subprocess.run([arguments.ccx, job.name], cwd=folder, check=True, capture_output=True, text=True).stdout
        record = {"seconds": time.perf_counter() - start}
        results = job.with_suffix(".dat").read_text()

    moved = last_vector("displacements", results)
    if arguments.part == "bar":
        record["newton_iterations"] = len(re.findall(r"^ iteration \d", log, re.MULTILINE))
        record |= {"narrowing": -moved[0], "force": last_vector("total force", results)[2]}
    else:
        record["travel"] = moved[1]
    print(json.dumps(record))


if __name__ == "__main__":
    main()
