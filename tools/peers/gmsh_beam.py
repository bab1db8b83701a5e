"""Meshes the benchmark's cantilever: gmsh_beam.py FILE SIZE."""

import sys

import gmsh


def main() -> None:
    gmsh.initialize()
    gmsh.option.setNumber("General.Terminal", 0)
    volume = gmsh.model.occ.addBox(0, 0, 0, 1, 0.1, 0.1)
    gmsh.model.occ.synchronize()
    gmsh.model.addPhysicalGroup(3, [volume], name="beam")
    gmsh.option.setNumber("Mesh.MeshSizeMax", float(sys.argv[2]))
    gmsh.model.mesh.generate(3)
    gmsh.write(sys.argv[1])
    gmsh.finalize()


if __name__ == "__main__":
    main()
