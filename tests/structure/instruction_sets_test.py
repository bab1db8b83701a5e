"""Code compiled for one instruction set must share no symbol with other code.

The linker would keep one copy of it, perhaps the AVX-512 one, and the program would die on an older processor.
"""

import os
import subprocess
import unittest
from pathlib import Path

BUILD = Path(os.environ["PLIANT_BUILD"])


class InstructionSets(unittest.TestCase):
    def test_every_exported_symbol_carries_the_name_of_its_set(self):
        objects = {
            name: list(BUILD.glob(f"src/*/pliant_{name}.dir/**/*.o")) for name in ("scalar", "sse2", "avx2", "avx512")
        }
        self.assertTrue(objects["scalar"])
        for name, files in objects.items():
            for file in files:
                listing = subprocess.check_output(["nm", "-C", "--defined-only", "--extern-only", file], text=True)
                symbols = [line.split(" ", 2)[2] for line in listing.splitlines()]
                plain = ("DW.ref.", "__clang_call_terminate")  # These hold no vector code.
                self.assertIn(f"pl::{name}::{file.parents[1].name}_{file.name.split('.')[0]}", symbols)
                self.assertEqual([s for s in symbols if f"{name}::" not in s and not s.startswith(plain)], [])


if __name__ == "__main__":
    unittest.main()
