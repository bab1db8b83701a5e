"""meshio reads the frames of each kind of body, and finds in them what the history says."""

import csv
import importlib.util
import os
import site
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["PLIANT_BUILD"])
SCENES = Path(__file__).resolve().parents[2] / "scenes"
# tools/lint installs it there.
site.addsitedir(str(BUILD / f"venv/lib/python3.{sys.version_info.minor}/site-packages"))


@unittest.skipUnless(importlib.util.find_spec("meshio"), "meshio is not installed")
class Frames(unittest.TestCase):
    def last_frame(self, scene: str, *settings: str) -> tuple[list, dict[str, str]]:
        import meshio

        with tempfile.TemporaryDirectory() as folder:
            flags = [word for setting in ("time.frames=1", *settings) for word in ("--set", setting)]
            command = [BUILD / "pliant", "run", SCENES / scene, "--backend", "cpu", "--out", folder, *flags]
            subprocess.run(command, check=True, capture_output=True)
            with open(Path(folder) / "history.csv", newline="") as file:
                row = list(csv.DictReader(file))[-1]
            return [meshio.read(frame) for frame in sorted(Path(folder).glob("frames/*.0001.vtu"))], row

    def test_particles(self) -> None:
        (first, *_), row = self.last_frame("drop.json", "mpm.cell=0.008", "time.end=0.01")
        self.assertEqual(first.cells_dict["vertex"].ravel().tolist(), list(range(len(first.points))))
        height = next(float(value) for name, value in row.items() if name.endswith(".center.y"))
        self.assertAlmostEqual(first.points[:, 1].mean(), height)
        self.assertAlmostEqual(first.point_data["displacement"][:, 1].mean(), -9.81 * 0.01**2 / 2, delta=5e-5)

    def test_elements(self) -> None:
        (beam,), row = self.last_frame("sag.json", "bodies.beam.element_size=0.1", "time.end=0.1")
        self.assertEqual(beam.cells_dict["tetra10"].shape, (60, 10))
        rest = beam.points - beam.point_data["displacement"]
        tip = abs(rest - [1, 0.05, 0.05]).sum(axis=1).argmin()
        self.assertAlmostEqual(beam.point_data["displacement"][tip, 1], float(row["tip.displacement.y"]))

    def test_rigid_bodies(self) -> None:
        links, _ = self.last_frame("arm.json", "time.end=0.002")
        self.assertTrue(any("triangle" in link.cells_dict and "velocity" in link.point_data for link in links))


if __name__ == "__main__":
    unittest.main()
