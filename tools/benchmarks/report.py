"""The scores as a Markdown table, and as a chart."""

import math
import statistics
from pathlib import Path

from benchmarks.race import Score, spread


def target(score: Score) -> str:
    if score.at_least > -math.inf:
        return f"at least {score.at_least:g}"
    return f"at most {score.at_most:g}" if score.at_most < math.inf else ""


def table(scores: list[Score]) -> str:
    rows = [("figure", "median (range)", "target", ""), ("---",) * 4]
    rows += [(score.name, spread(score.values), target(score), score.verdict()) for score in scores]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def draw(scores: list[Score], file: Path) -> None:
    """Each figure that has a target, as the factor by which it is better than that."""
    from matplotlib.figure import Figure

    shown = [score for score in scores if score.verdict() in ("met", "missed")]
    figure = Figure(figsize=(9, 0.9 + 0.27 * len(shown)), layout="constrained")
    axes = figure.subplots()
    for row, score in enumerate(shown):
        # A difference of two times may be zero or less, within the noise.
        margins = [v / score.at_least if score.at_least > 0 else score.at_most / max(v, 1e-9) for v in score.values]
        color = "#2a7f62" if score.verdict() == "met" else "#c2452d"
        axes.plot([min(margins), max(margins)], [row, row], color=color, alpha=0.4, linewidth=4)
        axes.plot(min(statistics.median(margins), 8), row, "o", color=color, clip_on=False)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.set_xticks([0.5, 1, 2, 4, 8], ["half", "the target", "twice", "4 times", "8 or more"])
    axes.set_yticks(range(len(shown)), [score.name for score in shown], fontsize=9)
    axes.set(xlim=(0.35, 8), ylim=(len(shown) - 0.5, -0.5), xlabel="how good, beside its target: median and range")
    axes.grid(color="#e5e5e5")
    figure.savefig(file, dpi=100)
