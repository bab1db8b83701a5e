"""The benchmark's cube in NVIDIA Warp: MLS-MPM on a dense grid. Prints one line of JSON, as pliant-bench does.

Lengths are in cells and a particle's mass is 1, which leaves Warp the least arithmetic. The gather of one step and the
scatter of the next share a kernel, so velocities never go to memory. Compiling is not timed.
"""

import argparse
import json
import time

import numpy as np
import warp as wp

CELL, STEP, DENSITY, YOUNG, POISSON = 0.01, 2e-4, 1000.0, 1e5, 0.3
MU = YOUNG / (2 * (1 + POISSON)) / (DENSITY * CELL**2)
LAMBDA = 2 * MU * POISSON / (1 - 2 * POISSON)
FALL = 9.81 / CELL * STEP
FLOOR, MARGIN, WARM_UP_STEPS = 4, 10, 2


@wp.func
def splines(offset: wp.vec3) -> wp.mat33:
    """Row n holds, for each axis, the weight of the stencil's node n. `offset` is from its middle node."""
    below, above = wp.vec3(0.5) - offset, wp.vec3(0.5) + offset
    middle = wp.vec3(0.75) - wp.cw_mul(offset, offset)
    return wp.matrix_from_rows(wp.cw_mul(below, below) / 2.0, middle, wp.cw_mul(above, above) / 2.0)


@wp.func
def xyz(channels: wp.vec4) -> wp.vec3:
    return wp.vec3(channels[0], channels[1], channels[2])


@wp.func
def column(matrix: wp.mat33, index: int) -> wp.vec4:
    return wp.vec4(matrix[0, index], matrix[1, index], matrix[2, index], 0.0)


@wp.func
def nearest_node(position: wp.vec3) -> wp.vec3i:
    return wp.vec3i(position + wp.vec3(0.5))


@wp.func
def first_of_stencil(node: wp.vec3i, side: int) -> int:
    return int(((node[0] - 1) * side + node[1] - 1) * side + node[2] - 1)


@wp.kernel(enable_backward=False)
def transfer(
    positions: wp.array[wp.vec3],
    gradients: wp.array[wp.mat33],
    velocities: wp.array[wp.vec4],
    sums: wp.array[wp.vec4],
    side: int,
    step: float,
) -> None:
    particle = wp.tid()
    position = positions[particle]
    node = nearest_node(position)
    offset = position - wp.vec3(node)
    weights, first = splines(offset), first_of_stencil(node, side)
    total, along_x, along_y, along_z = wp.vec4(), wp.vec4(), wp.vec4(), wp.vec4()
    for a in range(3):
        for b in range(3):
            row = first + (a * side + b) * side
            low, high = weights[0, 2] * velocities[row], weights[2, 2] * velocities[row + 2]
            weight = weights[a, 0] * weights[b, 1]
            share = weight * (low + weights[1, 2] * velocities[row + 1] + high)
            total += share
            along_x += float(a - 1) * share
            along_y += float(b - 1) * share
            along_z += weight * (high - low)
    velocity = xyz(total)
    spin = 4.0 * (wp.matrix_from_cols(xyz(along_x), xyz(along_y), xyz(along_z)) - wp.outer(velocity, offset))

    position += step * velocity
    gradient = gradients[particle] + step * spin * gradients[particle]
    positions[particle] = position
    gradients[particle] = gradient
    stress = MU * gradient * wp.transpose(gradient) + wp.diag(wp.vec3(LAMBDA * wp.log(wp.determinant(gradient)) - MU))

    node = nearest_node(position)
    offset = position - wp.vec3(node)
    weights, first = splines(offset), first_of_stencil(node, side)
    slope = spin - 4.0 * STEP * stress
    corner = velocity - slope * (offset + wp.vec3(1.0))
    base = wp.vec4(corner[0], corner[1], corner[2], 1.0)
    along_x, along_y, along_z = column(slope, 0), column(slope, 1), column(slope, 2)
    for a in range(3):
        for b in range(3):
            row = first + (a * side + b) * side
            deposit = base + float(a) * along_x + float(b) * along_y
            for c in range(3):
                wp.atomic_add(sums, row + c, weights[a, 0] * weights[b, 1] * weights[c, 2] * deposit)
                deposit += along_z


@wp.kernel(enable_backward=False)
def settle(sums: wp.array[wp.vec4], velocities: wp.array[wp.vec4], side: int) -> None:
    """Turns momentum into velocity, keeps the mass beside it, and clears the sums for the next step."""
    node = wp.tid()
    total = sums[node]
    result = wp.vec4()
    if total[3] > 0.0:
        rise = total[1] / total[3] - FALL
        if node // side % side <= FLOOR:
            rise = wp.max(rise, 0.0)
        result = wp.vec4(total[0] / total[3], rise, total[2] / total[3], total[3])
        sums[node] = wp.vec4()
    velocities[node] = result


def measure(edge: int, steps: int) -> dict[str, float]:
    lattice = np.indices((2 * edge,) * 3).reshape(3, -1).T / 2 + 0.25
    positions = wp.array(lattice + np.array([MARGIN, FLOOR, MARGIN]), dtype=wp.vec3)
    gradients = wp.full(len(lattice), wp.mat33(np.eye(3)))
    side = edge + 2 * MARGIN
    velocities, sums = wp.full(side**3, wp.vec4(0, -1 / CELL, 0, 0)), wp.zeros(side**3, dtype=wp.vec4)

    def advance(lengths: list[float]) -> float:
        start = time.perf_counter()
        for length in lengths:
            wp.launch(transfer, len(lattice), [positions, gradients, velocities, sums, side, length])
            wp.launch(settle, side**3, [sums, velocities, side])
        wp.synchronize()
        return time.perf_counter() - start

    advance([0.0] + [STEP] * (WARM_UP_STEPS - 1))
    seconds = advance([STEP] * steps)
    nodes = velocities.numpy().astype(float)
    return {
        "particles": len(lattice),
        "seconds": seconds,
        "million_particle_steps_per_second": round(len(lattice) * steps / seconds / 1e6, 2),
        "mean_velocity": round(CELL * float(np.average(nodes[:, 1], weights=nodes[:, 3])), 4),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edge", type=int, default=50)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()
    with wp.ScopedDevice(arguments.backend):
        print(json.dumps(measure(arguments.edge, arguments.steps)))


if __name__ == "__main__":
    main()
