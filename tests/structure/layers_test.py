"""Fails on an include that goes against the layers in docs/architecture.md."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
METHOD_BASIS = ["field", "sampling", "geometry", "material", "linalg"]

# Each layer may include these, and all that they may.
LAYERS = {
    "base": [],
    "math": ["base"],
    "exec": ["math"],
    "field": ["exec"],
    "sampling": ["exec"],
    "geometry": ["exec"],
    "material": ["math"],
    "linalg": ["exec"],
    "mpm": METHOD_BASIS,
    "dynamics": ["field", "geometry", "linalg"],
    "fem": ["dynamics", "material"],
    "rigid": ["dynamics"],
    "constraints": ["rigid"],
    "collision": ["dynamics"],
    "coupling": ["mpm", "fem"],
    "scene": ["geometry", "material"],
    "snapshot": ["math"],
    "sim": ["coupling", "constraints", "collision", "scene", "snapshot"],
    "io": ["scene", "field", "snapshot"],
    "render": ["io"],
    "run": ["sim", "render"],
    "study": ["run"],
    "all": ["study"],
}

# A public header belongs to the layer that implements it, or that its folder is named for.
PUBLIC = {
    "base": ["error.h", "ids.h", "integrator.h", "portable.h", "version.h"],
    "math": ["math.h", "keyed.h", "joint.h"],
    "exec": ["device.h"],
    "geometry": ["mesh.h", "motion.h", "shape.h", "tetrahedra.h"],
    "material": ["formula.h", "material.h", "materials"],
    "scene": ["scene.h", "study.h", "variation.h"],
    "snapshot": ["snapshot.h"],
    "sim": ["body_view.h", "simulation.h"],
    "io": ["files.h", "robot.h"],
    "render": ["render.h"],
    "run": ["run.h"],
    "study": ["run_study.h"],
    "all": ["pliant.h"],
}
KERNEL_BENCHMARK = "tools/bench/fields.cpp"  # It times single kernels, which the public API does not offer.
OWNERS = {name: layer for layer, names in PUBLIC.items() for name in names}


def layer_of(path):
    top, *rest = path.split("/")
    return top if top != "pliant" else OWNERS.get(rest[0], rest[0])


def reachable(layer):
    return {layer}.union(*(reachable(below) for below in LAYERS[layer]))


def faults(path, text):
    """The includes that the file at `path`, from the repository's root, may not have."""
    for name in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', text, re.MULTILINE):
        top = name.split("/")[0]
        ours = "/" in name and top in {*LAYERS, "pliant"}
        if top == "..":
            allowed = False
        elif not path.startswith("src/"):
            allowed = not ours or top == "pliant" or path == KERNEL_BENCHMARK
        elif path.startswith("src/pliant/") and top != "pliant":
            allowed = re.fullmatch("[a-z_]+", name) is not None  # The standard library alone.
            allowed = allowed or (path.endswith(".cuh") and name == "cuda_runtime.h")
        else:
            allowed = not ours or layer_of(name) in reachable(layer_of(path.removeprefix("src/")))
        if not allowed:
            yield f"{path} includes {name}"


class Layers(unittest.TestCase):
    def test_the_tree_keeps_to_its_layers(self):
        files = [f for top in ("src", "apps", "tools") for f in (ROOT / top).rglob("*")]
        sources = [f for f in files if f.suffix in (".h", ".cpp", ".cu", ".cuh")]
        self.assertGreater(len(sources), 50)
        self.assertEqual([fault for f in sources for fault in faults(str(f.relative_to(ROOT)), f.read_text())], [])

    def test_each_kind_of_fault_is_seen(self):
        for path, include in [
            ("src/math/a.h", '"exec/executor.h"'),
            ("src/material/a.h", '"field/view.h"'),
            ("src/mpm/a.h", '"fem/cinv.h"'),
            ("src/mpm/a.h", '"../fem/cinv.h"'),
            ("src/mpm/a.cu", '"pliant/scene.h"'),
            ("src/io/a.cpp", '"pliant/simulation.h"'),
            ("src/pliant/scene.h", '"base/text.h"'),
            ("src/pliant/scene.h", "<nlohmann/json.hpp>"),
            ("src/pliant/scene.h", "<vtkPoints.h>"),
            ("apps/main.cpp", "<io/disk.h>"),
        ]:
            with self.subTest(path=path, include=include):
                self.assertEqual(len(list(faults(path, f"#include {include}\n"))), 1)


if __name__ == "__main__":
    unittest.main()
