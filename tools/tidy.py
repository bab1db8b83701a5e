"""Runs clang-tidy on every source of a build, once each: tidy.py BUILD [FILE]...

The sources of a folder are checked together, as they are built. A FILE is checked alone.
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
GCC_SCHEDULING = re.compile(r"-fschedule-insns -fsched-pressure")
JOINED_PART = re.compile(r'^#include "(/.*)" // NOLINT$', re.MULTILINE)
CONFIGURATION = Path(__file__).resolve().parents[1] / ".clang-tidy"


def host_commands(build: Path) -> dict[str, dict[str, str]]:
    """One compile command for each file. Of the instruction sets, AVX2 stands for all."""
    chosen: dict[str, dict[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, command = entry["file"], entry["command"]
        if "--extended-lambda" in command or "cmake_pch" in file:
            continue
        if file not in chosen or "=avx2" in command:
            chosen[file] = entry | {"command": PRECOMPILED_HEADER.sub("", GCC_SCHEDULING.sub("", command))}
    return chosen


def commands_of_parts(commands: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """For each source that the build joins to others."""
    return {
        part: entry | {"file": part, "command": entry["command"].replace(file, part)}
        for file, entry in commands.items()
        for part in JOINED_PART.findall(Path(file).read_text())
    }


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    commands = host_commands(build)
    files = [str(Path(name).resolve()) for name in sys.argv[2:]] or sorted(commands)
    commands |= commands_of_parts(commands)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        (Path(folder) / "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def passes(file: str) -> bool:
            # A build may lie outside the tree, where no configuration would be found.
            configuration = [f"--config-file={CONFIGURATION}"] if Path(file).resolve().is_relative_to(build) else []
            command = ["clang-tidy-22", "-p", folder, "--quiet", *configuration, *COMPILER_FLAGS, file]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            print(done.stdout, done.stderr if done.returncode else "", sep="", end="", flush=True)
            return done.returncode == 0

        faulty = list(pool.map(passes, files)).count(False)
    print(f"clang-tidy: {len(files)} units, {faulty} with faults")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())
