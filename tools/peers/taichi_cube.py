"""The benchmark's cubes in Taichi: MLS-MPM on a dense grid. Prints one line of JSON, as pliant-bench does.

Lengths are in cells and a particle's mass is 1, which leaves Taichi the least arithmetic. The gather of one step and
the scatter of the next share a kernel, so velocities never go to memory. Compiling is not timed.
"""

import argparse
import json
import math
import os
import time

import numpy as np
import taichi as ti
from taichi.math import ivec3, mat3, vec3, vec4

CELL, STEP, POISSON, FRICTION_ANGLE = 0.01, 2e-4, 0.3, math.radians(31)
MODULUS = 100 / CELL**2  # Young's, or water's bulk modulus, over the density. It is the same for all three.
MU = MODULUS / (2 * (1 + POISSON))
LAMBDA = 2 * MU * POISSON / (1 - 2 * POISSON)
VISCOSITY = 1e-6 / CELL**2
SLOPE = 6 * math.sin(FRICTION_ANGLE) / (3 - math.sin(FRICTION_ANGLE))
FALL = 9.81 / CELL * STEP
FLOOR = 4


@ti.func
def splines(fraction: vec3) -> mat3:
    """Row n holds, for each axis, the weight of the stencil's node n."""
    return ti.Matrix.rows([0.5 * (1.5 - fraction) ** 2, 0.75 - (fraction - 1) ** 2, 0.5 * (fraction - 0.5) ** 2])


@ti.func
def diagonal(values: vec3) -> mat3:
    return mat3(values.x, 0, 0, 0, values.y, 0, 0, 0, values.z)


@ti.data_oriented
class Cube:
    def __init__(self, edge: int, material: str, velocity: list[float], threads: int) -> None:
        """With `threads`, each has a run of the particles and a grid of its own. With none, they share one grid."""
        self.material, self.threads, self.grids = material, threads, max(threads, 1)
        margin = 24 if velocity[0] else 10  # Room to spread.
        lattice = np.indices((edge, edge, edge, 2, 2, 2)).reshape(2, 3, -1)
        places = (lattice[0] + lattice[1] / 2 + 0.25).T + np.array([margin, FLOOR, margin])
        self.count, shape = len(places), (edge + 2 * margin, edge + 2 * FLOOR, edge + 2 * margin)
        self.position, self.gradient = vec3.field(shape=self.count), mat3.field(shape=self.count)
        self.volume = ti.field(ti.f32, self.count)  # Water's J - 1, and the logarithm of sand's gaps.
        self.velocity, self.sums = vec4.field(shape=shape), vec4.field(shape=(self.grids, *shape))
        self.position.from_numpy(places.astype(np.float32))
        self.gradient.fill(mat3(np.eye(3)))
        self.velocity.fill(vec4(*(speed / CELL for speed in velocity), 0))

    @ti.func
    def sand_stress(self, p: ti.i32, trial: mat3) -> mat3:
        axes, stretches, _ = ti.svd(trial)
        strain = ti.log(vec3(stretches[0, 0], stretches[1, 1], stretches[2, 2]))
        swell = strain.sum()
        opened = ti.max(swell, 0) - ti.min(self.volume[p], ti.max(-swell, 0))
        shear = strain - swell / 3
        size = ti.sqrt(2 / 3 * shear.norm_sqr() + 1e-36)
        limit = ti.max(SLOPE * (LAMBDA + 2 * MU / 3) / (3 * MU) * (opened - swell), 0)
        strain -= ti.max(size - limit, 0) / size * shear + opened / 3
        self.volume[p] = self.volume[p] + opened
        self.gradient[p] = axes @ diagonal(ti.exp(strain))
        return axes @ diagonal(2 * MU * strain + LAMBDA * strain.sum()) @ axes.transpose()

    @ti.func
    def stress(self, p: ti.i32, spin: mat3, step: ti.f32) -> mat3:
        stress = mat3(0)
        if ti.static(self.material == "water"):
            growth = self.volume[p] + step * spin.trace() * (self.volume[p] + 1)
            self.volume[p] = growth
            squeeze = ti.min(growth, 0)
            shear = spin + spin.transpose() - diagonal(vec3(2 / 3 * spin.trace()))
            stress = VISCOSITY * (1 + squeeze) * shear + diagonal(vec3(MODULUS * squeeze))
        else:
            trial = self.gradient[p] + step * spin @ self.gradient[p]
            if ti.static(self.material == "sand"):
                stress = self.sand_stress(p, trial)
            else:
                self.gradient[p] = trial
                stress = MU * trial @ trial.transpose() + diagonal(vec3(LAMBDA * ti.log(trial.determinant()) - MU))
        return stress

    @ti.func
    def transfer(self, p: ti.i32, grid: ti.i32, step: ti.f32):  # type: ignore[no-untyped-def]
        position = self.position[p]
        first = ti.cast(position - 0.5, ti.i32)
        weights = splines(position - first)
        total, along_x, along_y, along_z = vec4(0), vec4(0), vec4(0), vec4(0)
        for a, b in ti.static(ti.ndrange(3, 3)):
            high = weights[2, 2] * self.velocity[first + ivec3(a, b, 2)]
            upper = weights[1, 2] * self.velocity[first + ivec3(a, b, 1)] + high
            weight = weights[a, 0] * weights[b, 1]
            share = weight * (weights[0, 2] * self.velocity[first + ivec3(a, b, 0)] + upper)
            total += share
            along_x += a * share
            along_y += b * share
            along_z += weight * (upper + high)
        velocity = total.xyz
        spin = 4 * (ti.Matrix.cols([along_x.xyz, along_y.xyz, along_z.xyz]) - velocity.outer_product(position - first))

        position += step * velocity
        self.position[p] = position
        slope = spin - 4 * STEP * self.stress(p, spin, step)
        first = ti.cast(position - 0.5, ti.i32)
        weights = splines(position - first)
        base = vec4(velocity - slope @ (position - first), 1)
        along_x, along_y, along_z = vec4(slope[:, 0], 0), vec4(slope[:, 1], 0), vec4(slope[:, 2], 0)
        for a, b, c in ti.static(ti.ndrange(3, 3, 3)):
            node = ti.Vector([grid, first.x + a, first.y + b, first.z + c])
            share = weights[a, 0] * weights[b, 1] * weights[c, 2] * (base + a * along_x + b * along_y + c * along_z)
            if ti.static(self.threads):
                self.sums[node] = self.sums[node] + share  # Unlike +=, this is not atomic.
            else:
                self.sums[node] += share

    @ti.kernel
    def advance(self, step: ti.f32):  # type: ignore[no-untyped-def]  # Taichi refuses "-> None".
        if ti.static(self.threads):
            ti.loop_config(block_dim=1)
            for thread in range(self.threads):
                each = (self.count + self.threads - 1) // self.threads
                for p in range(thread * each, ti.min((thread + 1) * each, self.count)):
                    self.transfer(p, thread, step)
        else:
            for p in range(self.count):
                self.transfer(p, 0, step)
        for i, j, k in self.velocity:
            total = vec4(0)
            for grid in ti.static(range(self.grids)):
                total += self.sums[grid, i, j, k]
                self.sums[grid, i, j, k] = vec4(0)
            if total.w > 0:
                total = vec4(total.xyz / total.w - vec3(0, FALL, 0), total.w)
                if j <= FLOOR:
                    total.y = ti.max(total.y, 0)
            self.velocity[i, j, k] = total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edge", type=int, default=50)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--material", choices=["rubber", "sand", "water"], default="rubber")
    parser.add_argument("--flowing", action="store_true")
    parser.add_argument("--scatter", choices=["atomic", "private"], default="atomic")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()

    threads = len(os.sched_getaffinity(0)) if arguments.scatter == "private" else 0
    # Left to itself, Taichi gives all of a short loop to one thread.
    ti.init(arch=getattr(ti, arguments.backend), enable_fallback=False, make_cpu_multithreading_loop=threads == 0)
    velocity, warm_up_steps = ([2.0, -2.0, 0.0], 40) if arguments.flowing else ([0.0, -1.0, 0.0], 2)
    cube = Cube(arguments.edge, arguments.material, velocity, threads)

    def advance(lengths: list[float]) -> float:
        start = time.perf_counter()
        for length in lengths:
            cube.advance(length)
        ti.sync()
        return time.perf_counter() - start

    advance([0.0] + [STEP] * (warm_up_steps - 1))
    seconds = advance([STEP] * arguments.steps)
    nodes = cube.velocity.to_numpy().reshape(-1, 4).astype(float)
    record = {
        "seconds": seconds,
        "million_particle_steps_per_second": round(cube.count * arguments.steps / seconds / 1e6, 2),
        "mean_velocity": round(CELL * float(np.average(nodes[:, 1], weights=nodes[:, 3])), 4),
    }
    print(json.dumps(record))


if __name__ == "__main__":
    main()
