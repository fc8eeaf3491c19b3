"""Draws each picture that follows a block of Python in the manual, by running the page's code."""

import re
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

HERE = Path(__file__).parent
BLOCK = r"(?ms)^```python\n(.*?)^```\n(?:\n```text\n.*?^```\n)?(?:\n!\[[^\n]*\((images/\S+)\))?"

plt.switch_backend("agg")
plt.rcParams |= {"figure.figsize": (7, 4), "figure.constrained_layout.use": True}
for page in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(HERE.parent.glob("*.md")):
    blocks = re.findall(BLOCK, page.read_text())
    names: dict[str, Any] = {}
    while any(picture for _, picture in blocks):
        code, picture = blocks.pop(0)
        exec(code, names)
        if picture:
            plt.savefig(HERE.parent / picture, dpi=100)
        plt.close("all")
    if page.stem == "tutorial":  # and the README's, from the same results
        panels = plt.subplots(1, 2, figsize=(10, 3.6))[1]
        for result, axes in zip(("summary", "moved"), panels, strict=True):
            names[result].plot(axes).set_aspect("equal", adjustable="datalim")
            axes.set_axis_off()
        plt.savefig(HERE / "tasks.png", dpi=100)
        plt.close("all")
