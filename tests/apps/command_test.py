"""The pliant command, as a user meets it."""

import csv
import json
import os
import pty
import re
import signal
import subprocess
import tempfile
import time
import unittest
import xml.etree.ElementTree as ET
import zlib
from pathlib import Path

BUILD = Path(os.environ["PLIANT_BUILD"])
SCENES = Path(__file__).resolve().parents[2] / "scenes"
DROP = SCENES / "drop.json"
BAR = SCENES.parent / "tests/study/version1/bar.json"
COARSE = ["--set", "mpm.cell=0.016", "--set", "time.end=0.24", "--set", "time.frames=3"]
ENDLESS = ["--set", "mpm.cell=0.016", "--set", "time.end=1000", "--set", "time.frames=20000"]


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.out = self.folder / "results/drop"

    def call(self, *arguments, status=0, program="pliant", **environment):
        done = subprocess.run(
            [BUILD / program, *arguments],
            capture_output=True,
            text=True,
            cwd=self.folder,
            env=os.environ | environment,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def listed_files(self):
        return [self.out / entry.get("file") for entry in ET.parse(self.out / "scene.pvd").iter("DataSet")]

    def history(self):
        with open(self.out / "history.csv", newline="") as file:
            return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]

    def study(self, name):
        return ["study", BAR, "--out", name, "--backend", "cpu"]

    def test_a_study_is_the_same_on_three_ranks_and_a_run_of_it_can_be_repeated(self):
        self.assertIn("stretch: mean", self.call(*self.study("alone")).stdout)
        leaks = ["-x", "ASAN_OPTIONS=detect_leaks=0"]  # Open MPI's plugins do not free all that they take.
        launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", *leaks, "-np", "3", BUILD / "pliant"]
        done = subprocess.run(
            [*launcher, *self.study("ranks")], capture_output=True, text=True, cwd=self.folder, check=True
        )
        self.assertEqual(done.stdout.count("on 3 ranks"), 1)
        for name in ("samples.csv", "study.json", "report.html"):
            self.assertEqual((self.folder / "alone" / name).read_bytes(), (self.folder / "ranks" / name).read_bytes())

        self.call("run", BAR, "--sample", "5", "--out", self.out, "--backend", "cpu")
        with open(self.folder / "alone/samples.csv", newline="") as file:
            self.assertEqual(self.history()[-1]["tip.displacement.x"], float(list(csv.DictReader(file))[5]["stretch"]))

    def test_an_animation_is_a_sound_png_with_each_frame(self):
        self.call("run", DROP, *COARSE)
        self.call("render", self.out, "--animate", "--width", "200", "--height", "150", "--from", "-1", "1", "1")
        data, images = (self.out / "picture.png").read_bytes()[8:], []
        while data:
            end = 8 + int.from_bytes(data[:4], "big")
            self.assertEqual(zlib.crc32(data[4:end]), int.from_bytes(data[end : end + 4], "big"))
            if start := {b"IDAT": 8, b"fdAT": 12}.get(data[4:8]):
                images.append(zlib.decompress(data[start:end]))
            data = data[end + 4 :]
        self.assertEqual([len(image) for image in set(images)], [150 * (1 + 3 * 200)] * 4)

    def test_a_run_keeps_to_its_threads(self):
        for limit in (1, 2):
            command = [BUILD / "pliant", "run", DROP, *COARSE[:4], "--backend", "cpu", "--threads", str(limit)]
            with subprocess.Popen(
                command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as process:
                counts = []
                while process.poll() is None:
                    counts.append(len(os.listdir(f"/proc/{process.pid}/task")))
                    time.sleep(0.001)
            self.assertEqual((process.returncode, max(counts)), (0, limit))

    def test_a_run_that_is_killed_resumes_to_the_same_bytes(self):
        flags = ["run", DROP, "--set", "mpm.cell=0.016", "--set", "time.frames=40"]
        self.call(*flags, "--out", "whole")
        for count, how in ((5, signal.SIGKILL), (12, signal.SIGTERM), (20, signal.SIGKILL)):
            with subprocess.Popen(
                [BUILD / "pliant", *flags, "--resume"],
                cwd=self.folder,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            ) as process:
                while process.poll() is None and len(list(self.out.glob("frames/*.vtu"))) < count:
                    time.sleep(0.001)
                process.send_signal(how)
        self.assertIn("Resuming from time", self.call(*flags, "--resume").stdout)
        for file in (self.out / "history.csv", self.out / "scene.pvd", *self.listed_files()):
            self.assertEqual(file.read_bytes(), (self.folder / "whole" / file.relative_to(self.out)).read_bytes())

    def test_the_launcher_of_another_mpi_is_refused(self):
        said = self.call(*self.study("out"), status=2, PMI_SIZE="4", PMI_RANK="3", ASAN_OPTIONS="detect_leaks=0").stderr
        self.assertIn("4 processes", said)
        self.assertFalse((self.folder / "out").exists())

    def test_a_second_run_says_how_to_resume_the_first(self):
        self.call("run", DROP, *COARSE)
        self.assertIn("--out results/drop/previous --resume", self.call("run", DROP, *COARSE).stdout)
        self.assertIn("Resuming", self.call("run", DROP, *COARSE, "--out", self.out / "previous", "--resume").stdout)
        self.assertNotIn("previous", self.call("run", DROP, *COARSE, "--overwrite").stdout)
        self.assertIn("not a picture", self.call("render", self.out, "--out", self.out / "scene.pvd", status=2).stderr)

    def test_a_hangup_saves_the_run_unless_it_is_under_nohup(self):
        for prefix, status in (([], 129), (["nohup"], 143)):
            out = self.folder / str(status)
            command = [*prefix, BUILD / "pliant", "run", DROP, *ENDLESS, "--out", out]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
                for frames, how in ((2, signal.SIGHUP), (2, signal.SIGHUP), (6, signal.SIGTERM)):
                    while run.poll() is None and len(list(out.glob("frames/*.vtu"))) < frames:
                        time.sleep(0.001)
                    run.send_signal(how)
            self.assertEqual(run.returncode, status)
            self.assertEqual(json.loads((out / "summary.json").read_text())["status"], "interrupted")

    def test_all_that_a_checkpoint_or_a_journal_needs_is_flushed_before_it(self):
        """Follows the system calls, with the files and folders that a loss of power could still change."""
        calls = "trace=write,writev,fsync,syncfs,rename,renameat,renameat2,mkdir,mkdirat"
        for last, arguments in (("checkpoint.pliant", ["run", DROP, *COARSE]), ("study.journal", ["study", BAR])):
            log, top = self.folder / "trace", self.folder.resolve() / last
            command = ["strace", "-fy", "-e", calls, "-o", log, BUILD / "pliant", *arguments, "--out", top / "out"]
            subprocess.run(
                command, capture_output=True, check=True, env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
            )
            unsafe, saved = set(), 0
            for call, rest in re.findall(r"^\d+ +(\w+)\((.*)", log.read_text(), re.MULTILINE):
                paths = [
                    Path(path) for path in re.findall(rf'[<"]({re.escape(str(self.folder.resolve()))}[^">]*)', rest)
                ]
                if not paths or paths[0].name.startswith(("summary", "report", "samples", "study.json")):
                    continue
                if call.startswith("write"):
                    unsafe.add(paths[0])
                elif call == "fsync":
                    unsafe.discard(paths[0])
                elif call == "syncfs":
                    unsafe.clear()
                elif call.startswith("mkdir"):
                    unsafe.add(paths[0].parent)
                else:
                    source, target = paths
                    if target.name == last:
                        self.assertEqual(unsafe, set())
                        saved += 1
                    self.assertFalse(saved and source in unsafe and target.suffix != ".vtu", target)
                    unsafe = {target if path == source else path for path in unsafe} | {target.parent}
            self.assertEqual(unsafe, set())
            self.assertGreater(saved, 0)

    def test_help_has_examples(self):
        self.assertIn("pliant run scenes/drop.json", self.call("--help").stdout)
        self.assertIn("--set materials", self.call("run", "--help").stdout)

    def test_every_gallery_scene_passes_its_check_and_nothing_is_written(self):
        for scene in SCENES.glob("*.json"):
            done = self.call("check", scene)
            size = r"([1-9]\d* (particles|nodes|rigid bod(y|ies))|poured), about \d+ MB"
            self.assertRegex(done.stdout, size + r".*\n(loads.*\n)*About \d+ steps")
            self.assertEqual(done.stderr, "")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_run_prints_plain_lines_and_says_what_to_open(self):
        said = self.call("run", DROP, *COARSE).stdout
        self.assertIn("Open results/drop/scene.pvd", said)
        self.assertIn("left\n", said)
        self.assertNotIn("\x1b", said)
        self.assertEqual([row["time"] for row in self.history()], [0, 0.08, 0.16, 0.24])

    def test_wrong_input_gives_status_2(self):
        self.assertIn("drop.json: mpm.cell", self.call("run", DROP, "--set", "mpm.cell=1e-6", status=2).stderr)
        self.assertIn("gone.json", self.call("check", "gone.json", status=2).stderr)
        self.call("run", DROP, "--threads", "0", status=2)
        self.call("run", DROP, "--backend", "cuda", status=2, CUDA_VISIBLE_DEVICES="")
        self.call("simulate", status=2)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_failure_gives_status_1(self):
        said = self.call("run", DROP, *COARSE, "--set", "gravity=[0,-1e9,0]", status=1).stderr
        self.assertRegex(said, r'at time \S+, body "\w+" was')
        self.assertEqual(json.loads((self.out / "summary.json").read_text())["status"], "failed")

    def test_a_solid_gives_its_reactions_and_the_same_sag_on_the_gpu_path(self):
        sag = [SCENES / "sag.json", "--out", self.out, "--set", "bodies.beam.element_size=0.1"]
        self.call("run", *sag, "--backend", "cpu")
        rows = self.history()
        for row in rows:
            self.assertAlmostEqual(row["wall.force.y"], row["time"] * 9.81 * 10, delta=1e-4)
        summary = json.loads((self.out / "summary.json").read_text())
        self.assertEqual((summary["elements"], summary["nodes"]), (60, 21 * 3 * 3))
        self.call("run", *sag, "--backend", "cuda", program="pliant-emulated")
        self.assertAlmostEqual(self.history()[-1]["tip.displacement.y"] / rows[-1]["tip.displacement.y"], 1, delta=1e-6)
        self.assertIn("will lock", self.call("check", *sag, "--set", "bodies.beam.order=1").stderr)
        self.assertIn("sag.json: ", self.call("run", *sag, "--set", "supports=[]", status=2).stderr)
        self.assertEqual(len(self.history()), len(rows))

    def test_info_and_devices(self):
        facts = json.loads(self.call("info", SCENES / "meshes/knot.obj", "--json").stdout)
        self.assertTrue(facts["closed"])
        self.assertEqual(facts["triangles"], 2 * facts["vertices"])  # Euler's formula for a torus
        self.assertRegex(self.call("devices").stdout, r"cpu +\d+ cores.*\ncuda ")

    def test_info_on_tetrahedra(self):
        mesh = self.folder / "corner.inp"
        nodes = b"*NODE\n1,0,0,0\n2,3,0,0\n3,0,3,0\n4,0,0,3\n9,7,7,7\n"
        mesh.write_bytes(nodes + b"*ELEMENT,TYPE=C3D4,ELSET=K\xf6rper\n1,1,2,3,4\n")  # The name is not UTF-8.
        facts = json.loads(self.call("info", mesh, "--json").stdout)
        self.assertAlmostEqual(facts.pop("quality")["worst"], 4 / 3 * 0.5 ** (2 / 3))
        counts = {"kind": "tets", "vertices": 4, "tets": 1, "order": 1, "closed": True, "volume": 4.5}
        lists = {"sets": ["K\ufffdrper"], "ties": [], "warnings": []}
        self.assertEqual(facts, {**counts, "min": [0, 0, 0], "max": [3, 3, 3], **lists})
        mesh.write_bytes(nodes + b"*ELEMENT,TYPE=C3D4,ELSET=body\n1,1,2,3,4\n*NSET,NSET=body\n1,2\n")
        self.assertIn("body: 2 nodes, 1 element\n", self.call("info", mesh).stdout)

    def test_a_terminal_gets_a_bar_and_a_signal_leaves_whole_files(self):
        for how, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
            ours, theirs = pty.openpty()
            with subprocess.Popen(
                [BUILD / "pliant", "run", DROP, *ENDLESS], stdout=theirs, stderr=theirs, cwd=self.folder
            ) as run:
                os.close(theirs)
                shown = b""
                while b"frame 2/" not in shown and shown.count(b"left") < 8:
                    shown += os.read(ours, 4096)
                time.sleep(0.05)
                run.send_signal(how)
            os.close(ours)
            self.assertEqual(run.returncode, status)
            self.assertRegex(shown, rb"\r\[ +\] +0% .* particle-steps/s .* left")
            self.assertTrue(all(ET.parse(file).getroot().tag == "VTKFile" for file in self.listed_files()))
            self.assertEqual((self.out / "summary.json").exists(), how == signal.SIGINT)

    def test_the_gpu_path_agrees_with_the_cpu_and_ignores_thread_order(self):
        self.call("run", DROP, *COARSE, "--backend", "cpu")
        expected, results = self.history()[-1], []
        for order in ("forward", "reverse"):
            self.call("run", DROP, *COARSE, "--backend", "cuda", program="pliant-emulated", PLIANT_EMULATOR_ORDER=order)
            results.append([file.read_bytes() for file in [*self.listed_files(), self.out / "history.csv"]])
        self.assertTrue(results[0] == results[1])
        self.assertGreater(expected["floor.force.y"], 1)
        for column in ("floor.force.y", "knot.center.y", "knot.strain_energy"):
            self.assertAlmostEqual(self.history()[-1][column] / expected[column], 1, delta=1e-4)


if __name__ == "__main__":
    unittest.main()
