"""The twelve balls by incremental potential contact (Li and others 2020), on one thread: ipc_balls.py CELLS.

IPC Toolkit gives the barrier, the friction and the collision detection, and CHOLMOD solves. Only the time in those two
counts: the elasticity here, which is in NumPy, is taken as free. The last line is a record in JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import balls
import ipctk
import numpy as np
from balls import FRICTION, GAP, STEP, Floats
from scipy import sparse
from sksparse import cholmod

BARRIER_STIFFNESS = 1e10
STICKING_SPEED = 1e-3
TOLERANCE = 3e-3  # The speed of a Newton step that ends a solve: 1% of the scene's diagonal a second, as in the paper.
FRICTION_UPDATES = 2  # With one, the pile does not settle where pliant's does.

SHEAR = balls.YOUNG / (2 * (1 + balls.POISSON))
BULK = SHEAR / (1 - 2 * balls.POISSON)
LEVI_CIVITA = np.cross(np.eye(3)[:, None], np.eye(3)[None])


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = 0.0

    def __call__(self, function: Callable[..., Any], *arguments: object) -> Any:
        start = time.perf_counter()
        try:
            return function(*arguments)
        finally:
            self.seconds += time.perf_counter() - start


class Solids:
    """The stable neo-Hookean energy, with the consistent mass. Positions are flat arrays."""

    def __init__(self, problem: balls.Balls) -> None:
        count = problem.rest.shape[1]
        corners = np.concatenate([problem.tetrahedra + number * count for number in range(balls.COUNT)])
        self.volumes = np.tile(problem.volumes, balls.COUNT)
        self.unknowns = (3 * corners[..., None] + np.arange(3)).reshape(-1, 12)
        self.size = problem.rest.size
        homogeneous = np.insert(problem.rest.reshape(-1, 3)[corners], 3, 1, axis=2)
        gradients = np.linalg.inv(homogeneous)[:, :3]
        self.to_deformation = np.einsum("ik,eJa->eiJak", np.eye(3), gradients).reshape(-1, 9, 12)
        pair_mass = np.kron(np.eye(4) + 1, np.eye(3)) * balls.DENSITY / 20
        self.mass = self.matrix(np.broadcast_to(pair_mass, (len(corners), 12, 12)))

    def matrix(self, densities: Floats) -> Any:
        places = np.repeat(self.unknowns, 12, axis=1).ravel(), np.tile(self.unknowns, 12).ravel()
        values = (self.volumes[:, None, None] * densities).ravel()
        return sparse.csc_array((values, places), (self.size, self.size))

    def deformation(self, x: Floats) -> Floats:
        return np.asarray(self.to_deformation @ x[self.unknowns][..., None]).reshape(-1, 3, 3)

    def energy(self, x: Floats) -> float:
        f = self.deformation(x)
        dilation = np.linalg.det(f) - 1
        return float(
            self.volumes @ (SHEAR * (np.square(f).sum(axis=(1, 2)) / 2 - 1.5 - dilation) + BULK * dilation**2 / 2)
        )

    def linearise(self, x: Floats, definite: bool) -> tuple[Floats, Any]:
        f = self.deformation(x)
        curvature = np.einsum("ikm,JLN,emN->eiJkL", LEVI_CIVITA, LEVI_CIVITA, f, optimize=True).reshape(-1, 9, 9)
        slope = curvature @ f.reshape(-1, 9, 1) / 2  # These are the derivatives of det F.
        pressure = (BULK * (np.linalg.det(f) - 1) - SHEAR)[:, None, None]
        stress = SHEAR * f.reshape(-1, 9, 1) + pressure * slope
        moduli = SHEAR * np.eye(9) + pressure * curvature + BULK * slope @ slope.swapaxes(1, 2)
        if definite:
            eigenvalues, modes = np.linalg.eigh(moduli)
            moduli = modes * eigenvalues.clip(0)[:, None] @ modes.swapaxes(1, 2)
        to_nodes = self.to_deformation.swapaxes(1, 2)
        gradient = np.zeros(self.size)
        np.add.at(gradient, self.unknowns, self.volumes[:, None] * (to_nodes @ stress)[..., 0])
        return gradient, self.matrix(to_nodes @ moduli @ self.to_deformation)


class Solver:
    def __init__(self, problem: balls.Balls) -> None:
        self.solids, self.timed, self.iterations = Solids(problem), Stopwatch(), 0
        self.x = self.start = self.predicted = problem.rest.ravel()
        nodes, faces = np.unique(problem.surface(), return_inverse=True)
        faces = faces.reshape(-1, 3).astype(np.int32)
        self.to_surface = sparse.csr_array(sparse.identity(self.x.size))[(3 * nodes[:, None] + np.arange(3)).ravel()]
        self.mesh = ipctk.CollisionMesh(self.vertices(self.x), ipctk.edges(faces), faces)
        self.mesh.planes = [ipctk.Hyperplane(np.array(n, float), -d * np.array(n, float)) for n, d in balls.WALLS]
        self.barrier = ipctk.BarrierPotential(GAP, BARRIER_STIFFNESS)
        self.friction = ipctk.FrictionPotential(STICKING_SPEED * STEP)
        self.contacts, self.sliding = ipctk.NormalCollisions(), ipctk.TangentialCollisions()

    def vertices(self, x: Floats) -> Floats:
        return np.asfortranarray((self.to_surface @ x).reshape(-1, 3))

    def potentials(self, x: Floats) -> list[tuple[Any, tuple[Any, ...]]]:
        return [
            (self.barrier, (self.contacts, self.mesh, self.vertices(x))),
            (self.friction, (self.sliding, self.mesh, self.vertices(x - self.start))),
        ]

    def energy(self, x: Floats) -> float:
        inertial = (x - self.predicted) @ self.solids.mass @ (x - self.predicted) / (2 * STEP**2)
        contact = sum(self.timed(potential, *state) for potential, state in self.potentials(x))
        return float(inertial + contact + self.solids.energy(x))

    def direction(self) -> Floats:
        self.iterations += 1
        tangent = self.solids.mass / STEP**2
        residual = tangent @ (self.x - self.predicted)
        for potential, state in self.potentials(self.x):
            residual += self.to_surface.T @ self.timed(potential.gradient, *state)
            hessian = self.timed(potential.hessian, *state, ipctk.PSDProjectionMethod.CLAMP)
            tangent = tangent + self.to_surface.T @ sparse.csc_array(hessian) @ self.to_surface

        def solve(matrix: Any, right: Floats) -> Any:
            factor = cholmod.CholeskyFactor(matrix, order="amd", supernodal_mode="supernodal")
            factor.factorize(matrix, ldl=False)
            return factor.solve(right)

        def attempt(definite: bool) -> Floats:
            gradient, stiffness = self.solids.linearise(self.x, definite)
            return np.asarray(
                self.timed(solve, sparse.csc_array(tangent + stiffness).sorted_indices(), -residual - gradient)
            )

        try:
            return attempt(False)
        except cholmod.CholmodNotPositiveDefiniteError:
            return attempt(True)

    def search(self, step: Floats, energy: float) -> float:
        """Moves as far as collisions allow, or less until the energy falls. Returns the new energy."""
        ends, near = (self.vertices(self.x), self.vertices(self.x + step)), ipctk.Candidates()
        self.timed(near.build, self.mesh, *ends, GAP, ipctk.LBVH())
        share = self.timed(near.compute_collision_free_stepsize, self.mesh, *ends, 0.0, ipctk.AdditiveCCD())
        while True:
            trial, self.contacts = self.x + share * step, ipctk.NormalCollisions()
            self.timed(self.contacts.build, near, self.mesh, self.vertices(trial), GAP)
            if (found := self.energy(trial)) <= energy or share < 1e-12:
                self.x = trial
                return found
            share /= 2

    def advance(self) -> None:
        fall = np.resize([0, -balls.GRAVITY * STEP**2, 0], self.x.size)
        self.predicted, self.start = 2 * self.x - self.start + fall, self.x
        for _ in range(FRICTION_UPDATES):
            self.sliding = ipctk.TangentialCollisions()
            self.timed(self.sliding.build, self.mesh, self.vertices(self.x), self.contacts, self.barrier, FRICTION)
            energy = self.search(self.direction(), self.energy(self.x))
            while np.abs(step := self.direction()).max() > TOLERANCE * STEP:
                energy = self.search(step, energy)


def main() -> None:
    ipctk.set_num_threads(1)
    ipctk.set_logger_level(ipctk.LoggerLevel.error)
    problem = balls.Balls(int(sys.argv[1]))
    solver = Solver(problem)
    for _ in range(balls.STEPS):
        solver.advance()
    record = {"seconds": solver.timed.seconds, "newton_iterations": solver.iterations}
    print(json.dumps(record | {"height": problem.height(solver.x)}))


if __name__ == "__main__":
    main()
