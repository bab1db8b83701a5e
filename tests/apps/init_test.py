"""pliant init writes a scene that runs, or says why it cannot, and never harms a file."""

import csv
import itertools
import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(os.environ["PLIANT_BUILD"]) / "pliant"
MESHES = Path(__file__).resolve().parents[2] / "scenes/meshes"
SHORT = ["--set", "time.frames=2"]
CORNER = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]


def block(low, cells, side=1.0):
    """The corners of the tetrahedra of a block of cubes, six in each."""
    for cell in itertools.product(*map(range, cells)):
        for axes in itertools.permutations(range(3)):
            yield [tuple(low[a] + side * (cell[a] + (a in axes[:n])) for a in range(3)) for n in range(4)]


def deck(*parts):
    """An Abaqus file. Elements share the nodes that coincide within a part, and no others."""
    numbers = {}
    elements = [
        [numbers.setdefault((p, point), len(numbers) + 1) for point in element]
        for p, part in enumerate(parts)
        for element in part
    ]
    lines = ["*NODE", *(f"{number},{x!r},{y!r},{z!r}" for (_, (x, y, z)), number in numbers.items())]
    lines.append(f"*ELEMENT,TYPE=C3D{len(elements[0])}")
    return "\n".join(lines + [",".join(map(str, [e + 1, *nodes])) for e, nodes in enumerate(elements)]) + "\n"


def boxes(*extents, sides=6):
    """An OBJ file with that many sides of each box, which is given by its ranges of x, y and z."""
    quads = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)][:sides]
    lines = [f"v {x} {y} {z}" for extent in extents for x, y, z in itertools.product(*extent)]
    lines += ["f " + " ".join(str(8 * b + v) for v in quad) for b in range(len(extents)) for quad in quads]
    return "\n".join(lines) + "\n"


class Init(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *arguments, status=0):
        done = subprocess.run(
            [PROGRAM, *arguments], capture_output=True, text=True, errors="replace", cwd=self.folder, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def init(self, name, text, *flags):
        (self.folder / name).write_text(text)
        return self.call("init", name, *flags).stdout

    def refusal(self, name, text, *flags):
        (self.folder / name).write_text(text)
        before = {file: file.read_bytes() for file in self.folder.iterdir()}
        said = self.call("init", name, *flags, status=2).stderr
        self.assertEqual({file: file.read_bytes() for file in self.folder.iterdir()}, before)
        return said

    def run_scene(self, name, *flags):
        """The first and last rows of the history."""
        self.call("run", f"{name}.json", "--backend", "cpu", *flags)
        self.assertTrue((self.folder / "results" / name / "report.html").exists())
        with open(self.folder / "results" / name / "history.csv", newline="") as file:
            rows = [{key: float(value or 0) for key, value in row.items()} for row in csv.DictReader(file)]
        return rows[0], rows[-1]

    def check_sag(self, name, supports, gravity=9.81):
        first, last = self.run_scene(name)
        forces = [value for key, value in last.items() if key.startswith("base") and key.endswith(".force.y")]
        self.assertEqual(len(forces), supports)
        self.assertAlmostEqual(sum(forces) / (gravity * last["part.mass"]), 1, delta=1e-4)
        self.assertLess(last["part.center.y"], first["part.center.y"])

    def test_each_method_has_a_scene_that_runs_without_warnings(self):
        for mesh, method, units in (("knot.obj", "mpm", "metres"), ("finger.msh", "fem", "millimetres")):
            said = self.call("init", MESHES / mesh, "--out", f"{method}.json")
            self.assertIn(f"taken to be {units}", said.stdout)
            self.assertEqual(said.stderr, "")
            self.assertIn(f'"method": "{method}"', (self.folder / f"{method}.json").read_text())
            first, last = self.run_scene(method, *SHORT)
            self.assertLess(last["part.center.y"], first["part.center.y"])
            self.assertEqual(
                json.loads((self.folder / "results" / method / "summary.json").read_text())["warnings"], []
            )
        self.assertEqual((self.folder / "scene.schema.json").read_text(), self.call("schema").stdout)

    def test_a_thin_upright_plate_has_few_elements_and_sags(self):
        self.assertIn("millimetres", self.init("plate.obj", boxes([(0, 60), (0, 200), (0, 1)])))
        self.assertLess(self.run_scene("plate")[1]["part.center.z"], -0.5)
        self.assertLess(json.loads((self.folder / "results/plate/summary.json").read_text())["elements"], 20_000)

    def test_each_piece_of_an_assembly_is_supported(self):
        bar = list(block((0, 0, 0), (4, 1, 1)))
        for name, parts in {
            "apart": [bar, block((5, 0, 0), (4, 1, 1))],
            "touching": [bar, block((4, 0, 0), (4, 1, 1))],
            "overlapping": [bar, block((3.5, 0.3, 0.3), (4, 1, 1))],
            "on_an_edge": [[*bar, *block((4, 1, 0), (4, 1, 1))]],
            "on_a_node": [[*bar, *block((4, 1, 1), (4, 1, 1))]],
            "with_a_speck": [bar, block((7, 0, 0), (2, 1, 1), 1e-3)],
        }.items():
            with self.subTest(name):
                self.assertIn("2 pieces", self.init(f"{name}.inp", deck(*parts)))
                self.check_sag(name, 2)

    def test_cubes_that_share_nodes_but_no_face_are_one_piece(self):
        mirrored = [[(x, 1 - y, z) for x, y, z in element] for element in block((2, 0, 0), (2, 1, 1))]
        self.init("crossed.inp", deck([*block((0, 0, 0), (2, 1, 1)), *mirrored]))
        self.check_sag("crossed", 1)

    def test_each_part_of_a_surface_is_supported(self):
        parts = boxes([(0, 4), (0, 1), (0, 1)], [(3, 5), (0.5, 2), (0, 1)], [(6, 9), (0, 1), (0, 1)])
        self.assertIn("2 pieces", self.init("parts.obj", parts, "--method", "fem"))
        self.check_sag("parts", 2)

    def test_a_pointed_end_is_fixed_by_a_whole_face(self):
        spike = [(-4.0, 0.5, 0.5), (0.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 1.0, 1.0)]
        self.init("spike.inp", deck([spike, *block((0, 0, 0), (4, 1, 1))]))
        self.check_sag("spike", 1)

    def test_a_heavy_head_on_a_thin_neck_sags_only_a_little(self):
        self.init(
            "club.inp", deck([*block((0, 0, 0), (30, 1, 1), 0.125), *block((3.75, -0.5, -0.5), (8, 8, 8), 0.125)])
        )
        first, last = self.run_scene("club")
        self.assertTrue(0.02 < (first["part.center.y"] - last["part.center.y"]) / 4.75 < 0.06)

    def test_size_and_distance_from_the_origin_do_not_matter(self):
        for name, low, side in (("tiny", 0, 1e-8), ("huge", 0, 1e8), ("far", 1e9, 1)):
            with self.subTest(name):
                self.init(f"{name}.inp", deck(block((low,) * 3, (4, 1, 1), side)))
                self.check_sag(name, 1, 9810 if side > 1 else 9.81)
                self.call("init", f"{name}.inp", "--method", "mpm", "--out", f"{name}_falls.json")
                self.call("check", f"{name}_falls.json")

    def test_a_curved_element_that_folds_is_made_straight(self):
        middles = [(0.99, 0, 0), (0.5, 0.5, 0), (0, 0.5, 0), (0, 0, 0.5), (0.5, 0, 0.5), (0, 0.5, 0.5)]
        self.assertIn("order 1", self.init("folded.inp", deck([CORNER + middles])))
        self.run_scene("folded")

    def test_what_cannot_be_a_solid_becomes_particles_unless_elements_were_asked_for(self):
        flat = [(0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (1.0, 1.0, 0.0), (0.5, -1.0, 0.0)]
        for name, text, cause in (
            ("flat.inp", deck([flat, *block((0, 0, 0), (2, 1, 1))]), "has no volume"),
            ("unmerged.inp", deck(*([element] for element in block((0, 0, 0), (4, 3, 3)))), "216 separate pieces"),
            ("open.obj", boxes([(0, 0.02), (0, 4), (0, 4)], sides=5), "not closed"),
        ):
            with self.subTest(name):
                said = self.refusal(name, text, "--method", "fem")
                self.assertRegex(said, f"{name}: .*{cause}.*--method mpm")
                self.assertRegex(self.init(name, text), f"made of particles.*{cause}")
                self.call("check", Path(name).with_suffix(".json"))

    def test_a_sheet_or_a_foil_is_refused(self):
        self.assertIn(
            "thicken them", self.refusal("foil.obj", boxes([(0, 200), (0, 0.01), (0, 60)]), "--method", "fem")
        )
        self.assertIn("use it as a collider", self.refusal("sheet.obj", boxes([(0, 1)] * 3, sides=1)))

    def test_no_file_is_replaced(self):
        cube = boxes([(0, 1)] * 3)
        (self.folder / "cube.json").write_text("mine")
        self.assertIn("there already", self.refusal("cube.obj", cube))
        self.assertIn("there already", self.refusal("cube.obj", cube, "--out", "cube.obj"))
        self.assertIn("schema", self.refusal("cube.obj", cube, "--out", "scene.schema.json"))
        self.assertIn("no such folder", self.refusal("cube.obj", cube, "--out", "gone/cube.json"))
        (self.folder / "scene.schema.json").symlink_to("elsewhere")
        self.call("init", "cube.obj", "--out", "other.json")
        names = {file.name for file in self.folder.iterdir()}
        self.assertEqual(names, {"cube.obj", "cube.json", "other.json", "scene.schema.json"})

    def test_any_file_name_works_in_the_command_that_is_suggested(self):
        for stem in ('a "b" {0}', "it's $HOME", "Träger (2)", "-dash", "a.b"):
            with self.subTest(stem):
                said = self.init(f"./{stem}.inp", deck([CORNER]))
                self.call("check", *shlex.split(said.split("pliant run ")[1]))
        for name in (os.fsdecode(b"Tr\xe4ger.inp"), "back\\slash.inp"):
            self.assertIn("rename it", self.refusal(name, deck([CORNER])))


if __name__ == "__main__":
    unittest.main()
