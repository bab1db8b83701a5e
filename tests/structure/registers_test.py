"""Reads ptxas's account of the hot kernels for sm_90: registers_test.py NVCC [FLAG]..."""

import functools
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
        # The price of a fourth block on each multiprocessor.
        "13blocks_kernel.*ParticlePassILb0E": (64, 64),
        "batched_blocks_kernel.*ParticlePassILb0E": (160, 160),
        "GridPass": (0, 0),
        # Walls and formulas: lists of faces, of boxes and of registers.
        "13blocks_kernel.*ParticlePassILb1E": (2560, 512),
        "batched_blocks_kernel.*ParticlePassILb1E": (2560, 1024),
    },
    "fem/elements/elements.cu": {
        "for_each_kernel.*ForcePassI.*ELb0E": (0, 0),
        "batched_kernel.*ForcePassI.*ELb0E": (96, 96),
        "ProductPassI": (0, 0),
        "9SumShares": (0, 0),
        # Its 81 doubles do not fit. It runs once for 40 products or so.
        "for_each_kernel.*TangentPassILb0E": (1536, 1024),
        "batched_kernel.*TangentPassILb0E": (1664, 1280),
    },
    "fem/cinv.cu": {"CinvOfItem": (0, 0)},
    "linalg/block_matrix.cu": {"WarpPerRow": (0, 0)},
    "linalg/multigrid.cu": {"PassesInBlock": (0, 0)},
}


# A kernel with a number of passes through the scatter's inner loop, each for the momentum and forces of one particle.
SCATTER_LOOP = """
#include "mpm/cuda/scatter.cuh"
using namespace pl::mpm;
template <int Particles>
__global__ void scatter_loop(const Cell* roles, Node* out) {
    extern __shared__ StagedDeposits staged[];
    Node sums[2];
#pragma unroll
    for (int p = 0; p < Particles; ++p) {
        staged[p / StagedDeposits::most].add_to(p % StagedDeposits::most, roles[threadIdx.x], sums);
    }
    out[2 * threadIdx.x] = sums[0];
    out[2 * threadIdx.x + 1] = sums[1];
}
template __global__ void scatter_loop<8>(const Cell*, Node*);
template __global__ void scatter_loop<40>(const Cell*, Node*);
"""
INSTRUCTION_BYTES = 16


@functools.cache
def compiled(source):
    """What ptxas says, and the sections of the machine code."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*sys.argv[1:], *FLAGS, f"-I{SOURCES}", "-Xptxas=-v", "-cubin", "-o", f"{folder}/out"]
        log = subprocess.run([*command, SOURCES / source], capture_output=True, text=True, check=True).stderr
        sections = subprocess.run(["readelf", "-SW", f"{folder}/out"], capture_output=True, text=True, check=True)
    return log, sections.stdout


def usage_in(source):
    log, _ = compiled(source)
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

    def test_three_blocks_of_particles_fit_in_100_kib_of_shared_memory(self):
        log, _ = compiled("mpm/cuda/stepper.cu")
        sizes = re.findall(r"Function properties for \S+ParticlePass.*\n.*\n.* (\d+) bytes smem", log)
        self.assertEqual(len(sizes), 4)
        self.assertLessEqual(max(map(int, sizes)), 32768)

    def test_the_scatter_takes_few_instructions_for_each_particle(self):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "loop.cu")
            source.write_text(SCATTER_LOOP)
            _, sections = compiled(source)
        found = re.findall(r"\] \.text\.\S*scatter_loopILi(\d+)E\S* +PROGBITS +\w+ \w+ (\w+)", sections)
        instructions = {int(particles): int(size, 16) / INSTRUCTION_BYTES for particles, size in found}
        self.assertLessEqual((instructions[40] - instructions[8]) / 32, 28)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
