"""What writing costs: a scene of the gallery as it is, and with no arrays to write."""

from benchmarks.race import ALL_CORES, ROOT, Bench, ratios


def frames(bench: Bench) -> None:
    for name in ("drop", "dam"):
        scene = ROOT / f"scenes/{name}.json"
        runners = {
            "every frame": bench.command("run", scene, threads=ALL_CORES),
            "no arrays": bench.command("run", scene, "--set", "output.fields=[]", threads=ALL_CORES),
        }
        full, bare = bench.race(f"scenes/{name}.json, all cores", runners, "particles", "steps", "frames")
        shares = [1 - ratio for ratio in ratios(bare, full)]
        bench.score(f"Writing the frames of {name}.json: share of the run", shares, at_most=0.1)
