"""Compiles every file of lib/ for another processor, with the flags of a native build.

usage: cross.py BUILD_FOLDER COMPILER

Nothing is linked, so it needs no BLAS for that processor.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def compiles(entry: dict[str, str], compiler: str) -> bool:
    words = shlex.split(entry["command"].partition(" -MD ")[0])
    flags = [word for word in words if word.startswith("-") and not word.startswith("-g")]
    command = [compiler, *flags, "-S", "-o", os.devnull, entry["file"]]
    return subprocess.run(command, cwd=entry["directory"], check=False).returncode == 0


def main(folder: str, compiler: str) -> int:
    entries = json.loads(Path(folder, "compile_commands.json").read_text())
    ours = [
        each
        for each in entries
        if each["output"].startswith("lib/") and "avx" not in each["output"]
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        good = sum(pool.map(lambda entry: compiles(entry, compiler), ours))
    print(f"{good} of {len(ours)} files compile")
    return 0 if 0 < good == len(ours) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
