"""The benchmark's cantilever in FEniCSx: fenicsx_beam.py MESH [flags]. Prints one line of JSON.

Quadratic elements with four Gauss points, and whole Newton steps until the force is 1e-8 of the weight, as in pliant.
Only a few of the tangents are factored, and the latest factor preconditions GMRES. Starting Python, reading the mesh
and compiling the forms are not timed.
"""

import argparse
import json
import sys
import time

import numpy as np
import ufl
from dolfinx import fem, geometry
from dolfinx.fem import petsc
from dolfinx.io.gmsh import read_from_msh
from mpi4py import MPI
from petsc4py import PETSc

YOUNG, WEIGHT, TIP = 3.5e6, 1000 * 9.81, [1, 0.05, 0.05]
TUNED = {"cffi_extra_compile_args": ["-O3", "-march=native", "-fno-math-errno"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh")
    parser.add_argument("--solver", choices=["cholmod", "mumps"], default="cholmod")
    parser.add_argument("--poisson", type=float, default=0.3)
    parser.add_argument("--load-steps", type=int, default=1)
    parser.add_argument("--factored", type=int, nargs="+", default=[0, 1, 3], help="iterations of each load step")
    arguments = parser.parse_args()
    poisson = arguments.poisson

    mesh = read_from_msh(arguments.mesh, MPI.COMM_SELF).mesh
    space = fem.functionspace(mesh, ("Lagrange", 2, (3,)))
    u = fem.Function(space)
    weight = fem.Constant(mesh, WEIGHT)
    mu = YOUNG / (2 + 2 * poisson)
    stretch = ufl.Identity(3) + ufl.grad(u)
    swell = ufl.ln(ufl.det(stretch))
    density = mu * ((ufl.inner(stretch, stretch) - 3) / 2 - swell + poisson / (1 - 2 * poisson) * swell**2)
    slope = ufl.derivative((density + weight * u[2]) * ufl.dx(degree=2), u)
    gradient, hessian = fem.form(slope, jit_options=TUNED), fem.form(ufl.derivative(slope, u), jit_options=TUNED)

    start = time.perf_counter()
    root = fem.locate_dofs_geometrical(space, lambda x: x[0] < 1e-9)
    clamp = fem.dirichletbc(np.zeros(3), root, space)
    matrix = petsc.create_matrix(hessian)
    matrix.setOption(PETSc.Mat.Option.SYMMETRIC, True)
    change, force = matrix.createVecs()
    krylov = PETSc.KSP().create(MPI.COMM_SELF)
    krylov.setOperators(matrix)
    krylov.setType("gmres")
    krylov.setGMRESRestart(100)
    krylov.setTolerances(rtol=1e-4)
    krylov.pc.setType("cholesky")
    krylov.pc.setFactorSolverType(arguments.solver)
    iterations, scale = 0, 0.0
    for load_step in range(1, arguments.load_steps + 1):
        weight.value = WEIGHT * load_step / arguments.load_steps
        tolerance = 1e-8 if load_step == arguments.load_steps else 0.1
        for iteration in range(40):
            force.array[:] = -fem.assemble_vector(gradient).array
            force.array.reshape(-1, 3)[root] = 0
            scale = scale or force.norm() * arguments.load_steps
            if force.norm() < tolerance * scale and iteration > 0:
                break
            matrix.zeroEntries()
            petsc.assemble_matrix(matrix, hessian, bcs=[clamp])
            matrix.assemble()
            krylov.pc.setReusePreconditioner(iteration not in arguments.factored)
            krylov.solve(force, change)
            change.array.reshape(-1, 3)[root] = 0
            u.x.array[:] += change.array
            iterations += 1
        else:
            sys.exit("FEniCSx did not converge")
    seconds = time.perf_counter() - start

    near = geometry.compute_collisions_points(geometry.bb_tree(mesh, 3), np.array([TIP]))
    cell = geometry.compute_colliding_cells(mesh, near, np.array([TIP])).links(0)[:1]
    sag = -float(np.ravel(u.eval(np.array([TIP]), cell))[2])
    print(json.dumps({"seconds": seconds, "newton_iterations": iterations, "sag": sag}))


if __name__ == "__main__":
    main()
