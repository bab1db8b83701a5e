"""Cubes of particles, thrown at a floor. tools/bench/particles.cpp and the peers have the scenes."""

import subprocess

from benchmarks.race import ALL_CORES, Bench, Record, Records, Runner, column, execute, peer, ratios

RATE = "million_particle_steps_per_second"
SHOWN = (RATE, "sorts", "mean_velocity")
MILLION, TEN_MILLION, TEN_THOUSAND = 50, 108, 11  # Cells on an edge.


def taichi(bench: Bench, *work: object) -> dict[str, Runner | None]:
    """Taichi's manual and its own solvers scatter with atomics. On a CPU, a grid for each thread is faster."""
    ways = ("atomic", "private") if bench.on_cpu() else ("atomic",)
    flags = ("--backend", bench.backend, *work)
    return {f"Taichi, {way} scatter": peer("Taichi", "taichi_cube.py", *flags, "--scatter", way) for way in ways}


def fastest(rivals: list[Records]) -> Records:
    return [max(records, key=lambda record: record[RATE]) for records in zip(*rivals, strict=True)]


def bare_kernel(bench: Bench) -> Runner | None:
    if bench.bare_kernel is None:
        return None
    program = bench.folder / "bare"
    flags = ["-O3", "-march=native", "-std=c++20", "-fno-strict-aliasing"]
    subprocess.run(["g++", *flags, bench.bare_kernel, "-o", program], check=True)

    def run() -> Record:
        output, record = execute(program, MILLION, 100)
        *_, velocity, rate = output.split()
        return record | {RATE: float(rate), "mean_velocity": float(velocity)}

    return run


def rubber_on_gpu(bench: Bench) -> None:
    for name, edge in (("1M", MILLION), ("10M", TEN_MILLION)):
        work = ("--edge", edge, "--steps", 300)
        warp = peer("Warp", "warp_cube.py", "--backend", "cuda", *work)
        runners = {"pliant": bench.library("cube", *work), "Warp": warp, **taichi(bench, *work)}
        ours, *others = bench.race(f"Rubber, {name} particles", runners, *SHOWN)
        bench.agree("mean_velocity", 0.02, ours, *others)
        bench.score(f"Rubber, {name}: million particle-steps a second", column(ours, RATE), at_least=2000)
        bench.score(f"Rubber, {name}: share of copy bandwidth", column(ours, "share_of_bandwidth"))
        for rival, records in zip(("Warp", "Taichi"), others, strict=True):
            bench.score(f"Rubber, {name}: rate over {rival}'s", ratios(ours, records, RATE), at_least=3)


def rubber(bench: Bench) -> None:
    if not bench.on_cpu():
        rubber_on_gpu(bench)
        return
    runners = {
        "pliant, one thread": bench.library("cube"),
        "bare kernel": bare_kernel(bench),
        "Warp": peer("Warp", "warp_cube.py"),
        "pliant, two threads": bench.library("cube", threads=2),
        "pliant, all cores": bench.library("cube", threads=ALL_CORES),
        **taichi(bench),
    }
    one, bare, warp, two, every, *taichis = bench.race("Rubber, 1M particles", runners, *SHOWN)
    bench.agree("mean_velocity", 0.02, one, bare, warp, two, every, *taichis)
    bench.score("Rubber, one thread: million particle-steps a second", column(one, RATE))
    bench.score("Rubber, one thread: rate over Warp's", ratios(one, warp, RATE), at_least=4.5)
    bench.score("Rubber, one thread: rate over a bare kernel's", ratios(one, bare, RATE), at_least=0.7)
    bench.score("Rubber: two threads over one", ratios(two, one, RATE), at_least=1.7)
    bench.score("Rubber, all cores: rate over Taichi's", ratios(every, fastest(taichis), RATE), at_least=3)


def flow(bench: Bench) -> None:
    for material, target in (("sand", 8 if bench.on_cpu() else 3), ("water", 3)):
        work = ("--material", material, "--flowing", "--steps", 60)
        runners = {"pliant": bench.library("cube", *work, threads=ALL_CORES), **taichi(bench, *work)}
        ours, *taichis = bench.race(f"Flowing {material}, 1M particles, all cores", runners, *SHOWN)
        bench.agree("mean_velocity", 0.06, ours, *taichis)
        bench.score(f"Flowing {material}: million particle-steps a second", column(ours, RATE))
        bench.score(f"Flowing {material}: rate over Taichi's", ratios(ours, fastest(taichis), RATE), at_least=target)


def sizes(bench: Bench) -> None:
    edges = {"10k": TEN_THOUSAND, "1M": MILLION, "10M": TEN_MILLION}
    runners = {name: bench.library("cube", "--edge", edge, threads=ALL_CORES) for name, edge in edges.items()}
    small, usual, large = bench.race("Rubber at three sizes, all cores", runners, "particles", *SHOWN)
    bench.score("10M particles: time over that of 1M", ratios(large, usual), at_most=12)
    if bench.on_cpu():
        bench.score("10M particles: bytes each", [1e6 * r["megabytes"] / r["particles"] for r in large], at_most=240)
    bench.score("10k particles: rate over that of 1M", ratios(small, usual, RATE), at_least=0.5)

    cube = {"type": "box", "min": [0, 0, 0], "max": [0.11, 0.11, 0.11]}
    scene = {
        "time": {"end": 1e-4, "frames": 1},
        "materials": {"rubber": {"model": "neo_hookean", "density": 1000, "young": 1e5, "poisson": 0.3}},
        "bodies": [{"name": "cube", "method": "mpm", "material": "rubber", "shape": cube}],
        "mpm": {"cell": 0.01},
    }
    run = ("run", bench.scene("cube", scene))
    runners = {
        "no arrays": bench.command(*run, "--set", "output.fields=[]", threads=ALL_CORES),
        "two frames and pictures": bench.command(*run, threads=ALL_CORES),
    }
    bare, whole = bench.race("A run of one step", runners, "particles", "steps")
    bench.score("10k particles: seconds to start, take a step and end", column(bare, "seconds"), at_most=0.1)
    bench.score("10k particles: the same, with frames and the report's pictures", column(whole, "seconds"))


def seeding(bench: Bench) -> None:
    runners = {"pliant": bench.library("seeding", threads=ALL_CORES)}
    (ours,) = bench.race("Seeding a mesh, all cores", runners, "triangles", "particles", "seconds_for_50_steps")
    steps = [50 * record["seconds"] / record["seconds_for_50_steps"] for record in ours]
    bench.score("Seeding 10M particles in 1M triangles: time, in steps", steps, at_most=50)
