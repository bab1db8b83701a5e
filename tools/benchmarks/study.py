"""A study of a sagging beam, with 8 replicates."""

import json

from benchmarks.race import ROOT, Bench, Runner, ratios


def beams(bench: Bench, threads: int, samples: int, *changes: str) -> Runner:
    plan = {
        "samples": samples,
        "inputs": {"gravity.1": {"normal": [-9.81, 0.5]}},
        "outputs": {"energy": {"column": "beam.strain_energy"}},
    }
    settings = (f"study={json.dumps(plan)}", "time.frames=1", "gravity=[0, -9.81, 0]", *changes)
    flags = (word for setting in settings for word in ("--set", setting))
    return bench.command("study", ROOT / "scenes/sag.json", *flags, threads=threads)


def study(bench: Bench) -> None:
    coarse = "bodies.beam.element_size=0.05"
    # Six linear elements leave almost nothing but the overhead.
    least = ("bodies.beam.element_size=9", "bodies.beam.order=1", 'materials.rubber.model="linear"')
    runners = {
        "64 runs, one thread": beams(bench, 1, 8, coarse),
        "64 runs, two threads": beams(bench, 2, 8, coarse) if bench.on_cpu() else None,
        "4,096 runs of six elements": beams(bench, 1, 512, *least),
    }
    one, two, tiny = bench.race("Studies", runners)
    if bench.on_cpu():
        bench.score("Study: two threads over one", ratios(one, two), at_least=1.8)
    bench.score("Study: milliseconds of overhead for each run", [1e3 * record["seconds"] / 4096 for record in tiny])
