"""Draws the pictures of the tutorial and the README, from the tutorial's own code."""

import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

HERE = Path(__file__).parent
PICTURES = {
    "tutorial-summary": (["summary"], (7, 3.2)),
    "tutorial-match": (["moved"], (7, 5)),
    "tasks": (["summary", "moved"], (10, 3.6)),
}

names: dict[str, Any] = {}
for block in re.findall(r"(?ms)^```python\n(.*?)^```$", (HERE.parent / "tutorial.md").read_text()):
    exec(block, names)

for name, (results, size) in PICTURES.items():
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(results), squeeze=False)[0]
    for result, axes in zip(results, panels, strict=True):
        names[result].plot(axes).set_aspect("equal", adjustable="datalim")
        if name == "tasks":
            axes.set_axis_off()
    figure.savefig(HERE / f"{name}.png", dpi=100)
