"""Reads ptxas's account of the hot kernels for sm_90: registers_test.py NVCC [FLAG]..."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
FLAGS = ["-std=c++20", "-O3", "--extended-lambda", "--expt-relaxed-constexpr", "-arch=sm_90"]
FLAGS += ["-DPLIANT_CUDA=1", "-DPLIANT_BATCHED_LOOPS"]

# For each kernel, by a pattern in its mangled name: the most bytes of local memory that it may have, and may spill.
# A batched kernel reads its arguments into registers, where a plain one has them in constant memory.
BUDGETS = {
    "mpm/cuda/stepper.cu": {
        "particle_passILb0E": (64, 64),  # The price of a fourth block on each multiprocessor.
        "grid_pass": (0, 0),
        "particle_passILb1E": (2560, 512),  # Walls and formulas: lists of faces, of boxes and of registers.
    },
    "fem/elements/elements.cu": {
        "for_each_kernel.*ForcePassI.*ELb0E": (0, 0),
        "batched_kernel.*ForcePassI.*ELb0E": (96, 96),
        "ProductPassI": (0, 0),
        "SumSharesILj32E": (0, 0),
        # Its 81 doubles do not fit. It runs once for 40 products or so.
        "for_each_kernel.*TangentPassILb0E": (1536, 1024),
        "batched_kernel.*TangentPassILb0E": (1664, 1280),
    },
    "fem/cinv.cu": {"CinvOfItem": (0, 0)},
    "linalg/block_matrix.cu": {"MultiplyRow": (0, 0)},
    "linalg/smoother.cu": {"ChebyshevStep": (0, 0)},
}


def usage_in(source):
    with tempfile.TemporaryDirectory() as folder:
        command = [*sys.argv[1:], *FLAGS, f"-I{SOURCES}", "-Xptxas=-v", "-cubin", "-o", f"{folder}/out"]
        log = subprocess.run([*command, SOURCES / source], capture_output=True, text=True, check=True).stderr
    found = re.findall(r"Function properties for (\S+)\s+(\d+) bytes stack frame, (\d+) bytes spill stores", log)
    return {name: (int(stack), int(spilled)) for name, stack, spilled in found}


class Registers(unittest.TestCase):
    def test_hot_kernels_keep_to_their_budgets(self):
        for source, budgets in BUDGETS.items():
            usage = usage_in(source)
            for kernel, (most_stack, most_spilled) in budgets.items():
                with self.subTest(kernel):
                    found = [used for name, used in usage.items() if re.search(kernel, name)]
                    stacks, spills = zip(*found, strict=True)
                    self.assertLessEqual(max(stacks), most_stack)
                    self.assertLessEqual(max(spills), most_spilled)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
