"""Runs the Python examples of the README and docs/. The blocks of a page continue each other."""

import os
import re
import subprocess
import sys
from pathlib import Path

import liblmo
import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [p for p in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if BLOCK.search(p.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    """In a process of its own, since JAX's threads would not survive the other tests' forks."""
    text, code = page.read_text(), ""
    for block in BLOCK.finditer(text):  # padded, so that errors name the page's line
        code += "\n" * (text.count("\n", 0, block.start(1)) - code.count("\n")) + block[1]
    environment = os.environ | {"PYTHONPATH": str(Path(liblmo.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
