"""Draws docs/performance.png from the first table of docs/performance.md."""

import re
from pathlib import Path

from matplotlib.figure import Figure

PAGE = Path(__file__).parents[2] / "docs/performance.md"
# work | ours | peer | its figure | ratio | target
ROW = re.compile(r"^\| (.+?) \|.+?\| (.+?) \|.+?\| ([\d.]+)x \| ([\d.]+)x.* \|$", re.MULTILINE)

if __name__ == "__main__":
    first_table = PAGE.read_text(encoding="utf-8").split("\n## ")[1]
    rows = ROW.findall(first_table.replace("`", ""))[::-1]
    labels = [f"{work}\nagainst {peer}" for work, peer, _, _ in rows]
    ratios, targets = ([float(row[column]) for row in rows] for column in (2, 3))

    figure = Figure(figsize=(8.5, 0.46 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    colours = ["#2a78b5" if r >= t else "#e08a2e" for r, t in zip(ratios, targets, strict=True)]
    axes.barh(labels, [ratio - 1 for ratio in ratios], left=1, height=0.6, color=colours)
    axes.scatter(targets, labels, marker="|", s=330, color="black", zorder=3)
    for label, ratio, target in zip(labels, ratios, targets, strict=True):
        axes.text(max(ratio, target) * 1.07, label, f"{ratio:g}x", va="center", fontsize=9)
    ticks = [1, 2, 5, 10, 20, 50, 100]
    axes.set(xscale="log", xlim=(1, 1.6 * max(ratios)), ymargin=0.01)
    axes.set_xticks([t for t in ticks if t < 1.6 * max(ratios)], minor=False)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.tick_params(axis="y", labelsize=8.5, length=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title("Times the peer's speed. A black mark is the target; orange misses it.", size=10)
    figure.savefig(PAGE.with_suffix(".png"), dpi=100)
