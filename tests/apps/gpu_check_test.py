"""The GPU bundle's check, with the emulated program and stand-ins for the slow commands."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BUILD = Path(os.environ["PLIANT_BUILD"])
ROOT = Path(__file__).resolve().parents[2]
PARTS = "auto rates drop seal wheel hourglass finger arm rover tests bench memcheck initcheck racecheck synccheck"


class Bundle(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "bin").mkdir()
        shutil.copy(ROOT / "tools/gpu-check", self.folder / "check")
        self.stand_in("pliant", f'exec "{BUILD}/pliant-emulated" "$@"')
        self.command = [self.folder / "check", "--logs", self.folder / "logs"]

    def stand_in(self, name, script):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def check(self, *arguments, status):
        done = subprocess.run([*self.command, *arguments], capture_output=True, text=True, timeout=100, check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def verdicts(self):
        return dict(re.findall(r"^(\w+) +([A-Za-z ]+?) +\d+ s$", self.log("summary.txt"), re.MULTILINE))

    def log(self, name):
        return (self.folder / "logs" / name).read_text()

    def compare(self, *arguments, status):
        done = subprocess.run(
            [ROOT / "tools/gpu_compare.py", *arguments],
            capture_output=True,
            text=True,
            env=os.environ | {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"},
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def test_comparisons_come_first_and_a_failure_ends_no_other_part(self):
        self.stand_in("python3", 'echo "result: $2 was timed"; test "$2" != seal')
        self.stand_in("pliant-tests", "kill -SEGV $$")
        self.stand_in("compute-sanitizer", 'echo "$@"')
        self.check(status=1)
        expected = [(part, "FAILED" if part in ("seal", "tests") else "passed") for part in PARTS.split()]
        self.assertEqual(list(self.verdicts().items()), expected)
        self.assertIn("wheel was timed", self.log("summary.txt"))
        self.assertIn("--tool initcheck", self.log("initcheck.log"))

    def test_a_part_that_hangs_is_stopped_and_keeps_its_log(self):
        self.stand_in("pliant-tests", "echo begun; trap '' TERM; sleep 1000")
        self.stand_in("compute-sanitizer", 'test "$4" = synccheck || { echo "=========     at f()"; sleep 1000; }')
        self.check("--seconds", "20", "synccheck", "memcheck", "tests", status=1)
        self.assertEqual(self.verdicts(), {"tests": "out of time", "memcheck": "FAILED", "synccheck": "passed"})
        self.assertIn("begun", self.log("tests.log"))

    def test_a_test_that_is_stopped_has_not_failed(self):
        stopped = "echo 'a.cpp:2: FAILED:'; echo '  SIGTERM - Termination request signal'; sleep 1000"
        self.stand_in("pliant-tests", stopped)
        self.stand_in("compute-sanitizer", f"echo 'a.cpp:1: FAILED:'; {stopped}")
        self.check("--seconds", "8", "tests", "memcheck", status=1)
        self.assertEqual(self.verdicts(), {"tests": "out of time", "memcheck": "FAILED"})

    def test_an_interrupt_still_gives_the_summary(self):
        self.stand_in("pliant-tests", f'touch "{self.folder}/begun"; sleep 1000')
        with subprocess.Popen([*self.command, "tests", "memcheck"], stdout=subprocess.DEVNULL) as check:
            while check.poll() is None and not (self.folder / "begun").exists():
                time.sleep(0.05)
            check.send_signal(signal.SIGTERM)
            self.assertEqual(check.wait(timeout=100), 1)
        self.assertEqual(self.verdicts(), {"tests": "interrupted", "memcheck": "not run"})

    def test_it_refuses_an_unknown_part_old_logs_and_a_machine_with_no_gpu(self):
        self.stand_in("pliant-tests", "true")
        self.assertIn("no part is named test;", self.check("test", status=2).stderr)
        self.check("tests", status=0)
        self.assertIn("new folder", self.check("tests", status=2).stderr)
        self.stand_in("pliant", "echo 'cuda  none: there is no NVIDIA driver'")
        self.assertIn("no GPU", self.check(status=1).stderr)

    def test_the_comparison_passes_the_emulator_and_fails_other_physics(self):
        coarse = ["drop", "--set", "mpm.cell=0.02", "--set", "bodies.knot.velocity=[0,-4,0]", "--set", "time.end=0.05"]
        self.assertIn("the same bytes", self.compare(*coarse, status=0))
        softer = 'case "$*" in *cuda*) set -- "$@" --set materials.jelly.young=3.6e5;; esac'
        self.stand_in("pliant", f'{softer}; exec "{BUILD}/pliant-emulated" "$@"')
        self.assertIn("differs by 0.", self.compare(*coarse, status=1))

    def test_auto_takes_the_emulator_unless_it_fails(self):
        self.assertIn("auto takes the GPU", self.compare("auto", status=0))
        self.stand_in("pliant", f'PLIANT_EMULATOR_LAUNCHES=100 exec "{BUILD}/pliant-emulated" "$@"')
        self.assertRegex(self.compare("auto", status=1), "Using the CPU, since .* failed its self-check")


if __name__ == "__main__":
    unittest.main()
