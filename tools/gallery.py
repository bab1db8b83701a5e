#!/usr/bin/env python3
"""Runs the scenes that results/ lacks, and draws the manual's pictures: tools/gallery.py [NAME]..."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLIANT = ROOT / "build/pliant"

# The arguments of `pliant render` for each scene.
PICTURES = {
    "drop": "--animate --width 520 --height 360 --from 0.2 0.3 1 --top 60000",
    "sag": "--from 0.25 0.3 1",
    "twist": "--from 0.5 0.4 1",
    "finger": "--from 0.2 0.25 1",
    "hourglass": "--frame 14 --color velocity --from 0 0.15 1",
    "blade": "--frame 24 --color plastic_strain --top 3 --from 0.4 0.6 1",
    "snowball": "--frame 16 --color velocity --from -0.2 1 0.45",
    "dam": "--frame 17 --color velocity --from 0.25 0.55 1",
    "forge": "--frame 20 --color plastic_strain --from 0 0.12 1",
    "tap": "--frame 52 --color velocity --from 0 0.2 1",
    "gripper": "--frame 24 --from 0.3 0.25 1",
    "seal": "--frame 20 --from 0.2 0.15 1",
    "pile": "--frame 30 --from 0.2 0.35 1",
    "wheel": "--frame 33 --top 4000 --from -0.3 0.55 1",
    "arm": "--frame 32 --up 0 0 1 --from 0.15 -1 0.35",
    "rover": "--frame 34 --top 4000 --from -0.3 0.55 1",
}


def copy_chart(report: Path, column: str, picture: Path) -> None:
    html = report.read_text()
    (style,) = re.findall(r"<style>.*</style>", html, re.DOTALL)
    (chart,) = re.findall(rf'<svg ([^>]*aria-label="{column}:[^>]*)>(.*?)</svg>', html)
    looks = 'xmlns="http://www.w3.org/2000/svg" width="480" style="background: #fff; font-family: sans-serif"'
    picture.write_text(f"<svg {looks} {chart[0]}>{style}{chart[1]}</svg>\n")


def main() -> None:
    for name in sys.argv[1:] or PICTURES:
        results = ROOT / "results" / name
        subprocess.run([PLIANT, "run", ROOT / f"scenes/{name}.json", "--out", results, "--resume"], check=True)
        size = [] if "--width" in PICTURES[name] else ["--width", "560", "--height", "420"]
        picture = ROOT / f"docs/{name}.png"
        subprocess.run([PLIANT, "render", results, "--out", picture, *size, *PICTURES[name].split()], check=True)
        if name == "seal":
            copy_chart(results / "report.html", "lid.force", ROOT / "docs/seal_force.svg")


if __name__ == "__main__":
    main()
