"""Uses pliant as a stranger would, away from the checkout: installed_test.py CMAKE COMPILER [NVCC]"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CMAKE, COMPILER, *NVCC = filter(None, sys.argv[1:])


class Outside(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def test_the_installed_program_runs_and_the_examples_build_against_the_package(self):
        prefix = self.folder / "prefix"
        self.call(CMAKE, "--install", os.environ["PLIANT_BUILD"], "--prefix", prefix)
        self.call(prefix / "bin/pliant", "run", prefix / "share/pliant/scenes/sag.json", "--set", "time.frames=1")
        self.assertTrue((self.folder / "results/sag/scene.pvd").exists())
        (library,) = prefix.rglob("libpliant.so")
        calls_out = re.findall(r"JUMP_SLOT +(_ZN(?:2pl|3cub)\w+)", self.call("objdump", "--dynamic-reloc", library))
        self.assertEqual(calls_out, [])

        examples = prefix / "share/pliant/examples"
        configure = [CMAKE, "-S", examples, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={COMPILER}"]
        self.call(*configure, "-B", "user")
        self.assertNotRegex(self.call(CMAKE, "--build", "user", "--verbose").lower(), r"vtk|eigen|nvcc|cudart")
        for source in examples.glob("*.c[pu]*"):
            self.call(f"user/{source.stem}")

        for nvcc in NVCC:
            self.call(
                *configure,
                "-B",
                "gpu",
                "-DWITH_NVCC=ON",
                f"-DCMAKE_CUDA_COMPILER={nvcc}",
                f"-DCMAKE_CUDA_HOST_COMPILER={COMPILER}",
            )
            self.call(CMAKE, "--build", "gpu", "--target", "hot_floor")
            self.call("gpu/hot_floor")

    def test_an_example_compiles_against_a_fetched_pliant(self):
        """The rest of that build takes minutes, and is left to tools/test-fetched."""
        repository = self.folder / "repository"
        for name in ("apps", "cmake", "src", "third_party"):
            shutil.copytree(ROOT / name, repository / name)
        shutil.copy(ROOT / "CMakeLists.txt", repository)
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=All"]):
            self.call(*git, *command)
        options = [f"-DPLIANT_GIT={repository.as_uri()}", f"-DCMAKE_CXX_COMPILER={COMPILER}", "-DPLIANT_CUDA=OFF"]
        self.call(CMAKE, "-S", ROOT / "examples", "-B", "user", "-G", "Unix Makefiles", *options)
        self.assertIn("pliant-src/src", self.call("make", "-C", "user", "VERBOSE=1", "hot_floor.cu.o"))

    @unittest.skipUnless(NVCC, "needs nvcc")
    def test_a_parent_projects_old_architectures_are_left_out(self):
        lines = ["cmake_minimum_required(VERSION 3.22)", "project(user CXX)", f'add_subdirectory("{ROOT}" pliant)']
        (self.folder / "CMakeLists.txt").write_text("\n".join(lines))
        unset = ["env", "--unset=PLIANT_CUDA_ARCHITECTURES"]
        configure = [*unset, CMAKE, "-B", "user", "-G", "Unix Makefiles"]
        compilers = [f"-DCMAKE_CXX_COMPILER={COMPILER}", f"-DCMAKE_CUDA_COMPILER={NVCC[0]}"]
        blackwell = {"100", "120"} if "sm_120" in self.call(NVCC[0], "--list-gpu-code") else set()
        for given, built in (("52", {"75", "80", "90", *blackwell}), ("70-real;86;120", {"86", "120"})):
            self.call(*configure, *compilers, f"-DCMAKE_CUDA_ARCHITECTURES={given}")
            flags = (self.folder / "user/pliant/src/CMakeFiles/pliant.dir/flags.make").read_text()
            self.assertEqual(set(re.findall(r"arch=compute_(\d+)", flags)), built)
            self.assertIn("-lineinfo", flags)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
