"""What writing costs: one large frame beside plain writes, and scenes of the gallery with and without arrays."""

from benchmarks.race import ALL_CORES, ROOT, Bench, ratios


def frames(bench: Bench) -> None:
    runners = {"1M particles": bench.library("frame", "--folder", bench.folder / "frame")}
    (large,) = bench.race("Writing a frame", runners, "bytes", "plain_seconds", "bare_seconds", "snapshot_seconds")
    over_plain = [record["seconds"] / record["plain_seconds"] for record in large]
    bench.score("Writing a frame of 1M particles: time over a plain write of its bytes", over_plain, at_most=2)
    over_bare = [record["seconds"] / record["bare_seconds"] for record in large]
    bench.score("Writing that frame: time over a plain write of its numbers, without base64 or cells", over_bare)
    for name in ("drop", "dam"):
        scene = ROOT / f"scenes/{name}.json"
        runners = {
            "every frame": bench.command("run", scene, threads=ALL_CORES),
            "no arrays": bench.command("run", scene, "--set", "output.fields=[]", threads=ALL_CORES),
        }
        full, bare = bench.race(f"scenes/{name}.json, all cores", runners, "particles", "steps", "frames")
        shares = [1 - ratio for ratio in ratios(bare, full)]
        bench.score(f"Writing the frames of {name}.json: share of the run", shares, at_most=0.1)
