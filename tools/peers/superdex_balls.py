"""The twelve balls in SuperDex, on one thread: superdex_balls.py CELLS. Its last line is a record in JSON.

Its contact is a penalty, which lets surfaces cross. With its default width of 5 mm, or its default of 4 iterations, the
balls end at another height.
"""

import json
import sys
import time
from typing import Any

import balls
import numpy as np
from superdex import physics


def main() -> None:
    problem = balls.Balls(int(sys.argv[1]))
    physics.initialize(num_worker_threads=0)
    scene = physics.create_scene("balls")
    scene.set_gravity([0, -balls.GRAVITY, 0])
    settings = scene.get_solver_params()
    settings.non_linear_solver.max_iter = 10
    settings.integration_method = physics.IntegrationMethod.BACKWARD_EULER
    scene.set_solver_params(settings)

    surface = physics.ContactParams()
    surface.penalty_smoothing_half_distance = 5e-4
    surface.coulomb_friction_coefficient = balls.FRICTION
    for normal, distance in balls.WALLS:
        wall = physics.create_plane_shape(list(normal), -distance)
        scene.create_rigid_actor(shape=wall, contact=surface, is_static=True)

    def add_ball(nodes: balls.Floats) -> Any:
        ball = physics.SoftActorParams()
        ball.contact = surface
        ball.shape = physics.create_tet_mesh_shape(nodes.ravel().tolist(), problem.tetrahedra.ravel().tolist())
        ball.material.density = balls.DENSITY
        ball.material.neo_hookean.poisson_ratio = balls.POISSON
        ball.material.neo_hookean.youngs_modulus = balls.YOUNG
        collider = physics.experimental.ExperimentalSoftActorParams()
        collider.use_recentering = False
        collider.collider_type = physics.ColliderType.SDF
        return physics.experimental.create_soft_actor(scene, ball, collider)

    actors = [add_ball(nodes) for nodes in problem.rest]
    start, iterations = time.perf_counter(), 0
    for _ in range(balls.STEPS):
        scene.step(balls.STEP)
        iterations += scene.get_solver_stats().max_non_linear_iters
    seconds = time.perf_counter() - start
    moved = np.array([actor.get_displacements() for actor in actors]).reshape(problem.rest.shape)
    physics.shutdown()
    print(
        json.dumps(
            {"seconds": seconds, "newton_iterations": iterations, "height": problem.height(problem.rest + moved)}
        )
    )


if __name__ == "__main__":
    main()
