"""Runs clang-tidy on every source of a build, once each: tidy.py BUILD [FILE]...

A .cu file is checked as the emulator compiles it, which covers its device code too.
Version 22 is the first that skips system headers, which makes it four times as fast.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The build's flags are GCC's, and Clang warns of a deprecated call within GCC 12's own std::stable_sort.
# It also takes Catch2's __COUNTER__ for an extension.
COMPILER_FLAGS = [
    f"--extra-arg=-Wno-{warning}"
    for warning in (
        "unknown-warning-option",
        "unused-command-line-argument",
        "deprecated-declarations",
        "c2y-extensions",
    )
]
# Clang cannot read GCC's precompiled headers. Without them, it also finds an #include that only they make up for.
PRECOMPILED_HEADER = re.compile(r'-Winvalid-pch .*cmake_pch\.hxx"?')


def host_commands(build: Path) -> dict[str, dict[str, str]]:
    """One compile command for each file. Of the instruction sets, AVX2 stands for all."""
    chosen: dict[str, dict[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, command = entry["file"], entry["command"]
        if "--extended-lambda" in command or "cmake_pch" in file:
            continue
        if file not in chosen or "=avx2" in command:
            chosen[file] = entry | {"command": PRECOMPILED_HEADER.sub("", command)}
    return chosen


def main() -> int:
    commands = host_commands(Path(sys.argv[1]))
    files = [str(Path(name).resolve()) for name in sys.argv[2:]] or sorted(commands)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        (Path(folder) / "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def passes(file: str) -> bool:
            command = ["clang-tidy-22", "-p", folder, "--quiet", *COMPILER_FLAGS, file]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            print(done.stdout, done.stderr if done.returncode else "", sep="", end="", flush=True)
            return done.returncode == 0

        faulty = list(pool.map(passes, files)).count(False)
    print(f"clang-tidy: {len(files)} files, {faulty} with faults")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())
