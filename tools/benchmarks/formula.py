"""Gallery scenes with their neo-Hookean material as it is, and written out as a formula."""

import json

from benchmarks.race import ALL_CORES, ROOT, Bench

ENERGY = "mu/2 * (I1 - 3) - mu * log(J) + lambda/2 * log(J)^2"


def formula(bench: Bench) -> None:
    for name, material, young, poisson in (("drop", "jelly", 4e5, 0.3), ("sag", "rubber", 3.5e6, 0.45)):
        lame = {"mu": young / (2 + 2 * poisson), "lambda": young * poisson / ((1 + poisson) * (1 - 2 * poisson))}
        own = {"model": "hyperelastic", "density": 1000, "energy": ENERGY, "parameters": lame}
        run = ("run", ROOT / f"scenes/{name}.json", "--set", "output.fields=[]")
        runners = {
            "built in": bench.command(*run, threads=ALL_CORES),
            "formula": bench.command(*run, "--set", f"materials.{material}={json.dumps(own)}", threads=ALL_CORES),
        }
        built_in, written = bench.race(f"scenes/{name}.json, all cores", runners, "steps", "linear_iterations")
        times = [b["parts"]["simulate"] / a["parts"]["simulate"] for a, b in zip(built_in, written, strict=True)]
        bench.score(f"A formula in {name}.json: time over the built-in model's", times, at_most=2.5)
