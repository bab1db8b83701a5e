#!/usr/bin/env python3
"""Runs pliant and its peers alternately on the same problems, checks that their answers agree, and prints a table.

The peers are those that this Python can import: Warp, Taichi, FEniCSx with Gmsh, IPC Toolkit with scikit-sparse,
and SuperDex; and CalculiX, if its ccx is found. See docs/performance.md.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

from benchmarks import contact, fields, formula, frames, meshing, particles, parts, pile, report, rigid, solids, study  # noqa: E402
from benchmarks.race import ROOT, Bench  # noqa: E402

PARTS = {
    part.__name__: part
    for part in (
        particles.rubber,
        particles.flow,
        particles.sizes,
        particles.seeding,
        solids.cantilever,
        solids.incompressible,
        parts.necking,
        parts.bracket,
        meshing.meshing,
        frames.frames,
        fields.fields,
        formula.formula,
        contact.balls,
        contact.impacts,
        pile.pile,
        rigid.rigid,
        study.study,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"all by default: {', '.join(PARTS)}")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--programs", type=Path, help="a folder with pliant and pliant-bench; else they are built")
    parser.add_argument("--bare-kernel", type=Path, metavar="FILE.cpp", help="a hand-written step to compare with")
    parser.add_argument("--chart", type=Path, metavar="FILE.png", help="needs matplotlib")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()}; use {', '.join(PARTS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")

    if arguments.programs is None:
        subprocess.run([ROOT / "tools/setup"], check=True)
        for target in ("pliant_program", "pliant-bench"):
            subprocess.run([ROOT / "tools/build", target], check=True, stdout=subprocess.DEVNULL)
    programs = (arguments.programs or ROOT / "build").resolve()
    subprocess.run([programs / "pliant", "devices"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(programs, Path(folder), arguments.backend, arguments.rounds, arguments.bare_kernel)
        for name in arguments.parts or PARTS:
            PARTS[name](bench)
    print("\n" + report.table(bench.scores))
    if arguments.chart:
        report.draw(bench.scores, arguments.chart)
    return 1 if bench.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
