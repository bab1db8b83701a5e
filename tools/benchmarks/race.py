"""Runs programs in turns, so that a busy machine slows all of them alike, and records the results."""

import importlib.util
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
ALL_CORES = 0
MODULES = {"Warp": "warp", "Taichi": "taichi", "FEniCSx": "dolfinx", "IPC Toolkit": "ipctk", "SuperDex": "superdex"}

# What one run measured. It always has "seconds", of the timed part, and "megabytes", of the process at its peak.
Record = dict[str, Any]
Runner = Callable[[], Record]
Records = list[Record]


@dataclass
class Score:
    """A figure, once for each round. It has no values if a program that it needs is missing."""

    name: str
    values: list[float]
    at_least: float = -math.inf
    at_most: float = math.inf

    def verdict(self) -> str:
        if not self.values:
            return "missing"
        if (self.at_least, self.at_most) == (-math.inf, math.inf):
            return ""
        return "met" if self.at_least <= statistics.median(self.values) <= self.at_most else "missed"


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.3g} ({min(values):.3g} to {max(values):.3g})" if values else ""


def column(records: Records, key: str) -> list[float]:
    return [float(record[key]) for record in records]


def ratios(above: Records, below: Records, key: str = "seconds") -> list[float]:
    """Round by round. There are none if either program is missing."""
    return [a[key] / b[key] for a, b in zip(above, below, strict=False)]


def execute(*command: object, environment: Mapping[str, str] | None = None) -> tuple[str, Record]:
    """A command's output, and its time and memory. A child's peak starts from ours, so this process must stay small."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdout=output, stderr=errors, env={**os.environ, **(environment or {})})
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode != 0:
            sys.exit(f"{' '.join(words)} ended with status {child.returncode}:\n{errors.read()}")
        return output.read(), {"seconds": seconds, "megabytes": usage.ru_maxrss * 1024 / 1e6}


def self_timed(*command: object, environment: Mapping[str, str] | None = None) -> Runner:
    """For a program whose last line is a record in JSON."""

    def run() -> Record:
        output, record = execute(*command, environment=environment)
        return record | dict(json.loads(output.splitlines()[-1]))

    return run


def peer(name: str, script: str, *flags: object, environment: Mapping[str, str] | None = None) -> Runner | None:
    if importlib.util.find_spec(MODULES[name]) is None:
        return None
    return self_timed(sys.executable, ROOT / "tools/peers" / script, *flags, environment=environment)


@dataclass
class Bench:
    programs: Path
    folder: Path
    backend: str
    rounds: int
    bare_kernel: Path | None
    scores: list[Score] = field(default_factory=list)
    disagreements: int = 0

    def on_cpu(self) -> bool:
        return self.backend == "cpu"

    def library(self, work: str, *flags: object, threads: int = 1) -> Runner:
        return self_timed(self.programs / "pliant-bench", work, "--backend", self.backend, "--threads", threads, *flags)

    def command(self, verb: str, scene: Path, *flags: object, threads: int = 1) -> Runner:
        """The whole of a pliant command, from the start of its process to the end. A run adds its summary."""
        out = self.folder / "out"
        device = ["--backend", self.backend, *(["--threads", threads] if threads != ALL_CORES else [])]

        def run() -> Record:
            _, record = execute(self.programs / "pliant", verb, scene, "--out", out, *device, *flags)
            if verb != "run":
                return record
            summary = json.loads((out / "summary.json").read_text())
            names, *_, last = (line.split(",") for line in (out / "history.csv").read_text().splitlines())
            return {**summary, **record, "parts": summary["seconds"], "history": dict(zip(names, last, strict=True))}

        return run

    def scene(self, name: str, scene: Mapping[str, Any]) -> Path:
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps(scene))
        return path

    def race(self, title: str, runners: Mapping[str, Runner | None], *shown: str) -> list[Records]:
        """Each runner's records, in the order given. `shown` are more of their keys to print."""
        print(f"\n{title}", flush=True)
        rounds = [{name: run() for name, run in runners.items() if run} for _ in range(self.rounds)]
        results = {name: [found[name] for found in rounds if name in found] for name in runners}
        for name, records in results.items():
            line = "missing"
            if records:
                more = "".join(f", {key.replace('_', ' ')} {records[0][key]}" for key in shown if key in records[0])
                line = f"{spread(column(records, 'seconds'))} s, {max(column(records, 'megabytes')):.0f} MB{more}"
            print(f"  {name:<28} {line}", flush=True)
        return list(results.values())

    def agree(self, key: str, within: float, ours: Records, *others: Records) -> None:
        for record in (record for records in others for record in records):
            if not abs(record[key] - ours[0][key]) <= within:
                print(f"  The work was not the same: {key} is {ours[0][key]} and {record[key]}.", file=sys.stderr)
                self.disagreements += 1

    def score(self, name: str, values: list[float], at_least: float = -math.inf, at_most: float = math.inf) -> None:
        self.scores.append(Score(name, values, at_least, at_most))
