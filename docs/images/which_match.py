"""Draws the guide's picture of the two kinds of match."""

from pathlib import Path

import liblmo
import numpy as np
from matplotlib.figure import Figure

random = np.random.default_rng(0)
source = random.normal(size=(500, 2))
along, across = random.normal(size=(2, 500))
target = np.column_stack([1.4 * along, 0.5 * along**2 + 0.45 * across - 1])
colours = np.floor(source[:, 0] / 0.7) % 2
lines = [np.column_stack([np.full(99, 0.7 * k), np.linspace(-2, 2, 99)]) for k in range(-3, 4)]

smooth = liblmo.match(source, target)
panels = {
    "source, and seven lines of new rows": (source, lines),
    "the smooth map": (smooth.points, [smooth.transform(line) for line in lines]),
    "the flow of MMD": (liblmo.match(source, target, objective="mmd").points, []),
}
figure = Figure(figsize=(10, 2.7), layout="constrained")
for axes, (title, (points, curves)) in zip(figure.subplots(1, 3), panels.items(), strict=True):
    if points is not source:
        axes.scatter(*target.T, s=34, c="0.85", linewidths=0)
    axes.scatter(*points.T, s=8, c=np.where(colours, "C0", "C1"), linewidths=0)
    for curve in curves:
        axes.plot(*curve.T, c="0.2", linewidth=0.8)
    axes.set(title=title, xlim=(-4.6, 4.6), ylim=(-2.9, 3.6), aspect="equal")
    axes.set_axis_off()
figure.savefig(Path(__file__).with_name("which-match.png"), dpi=100)
