"""Runs clang-tidy on the files of a build, the longest first: tidy.py BUILD FILE..."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# clang-tidy reads a file once for each way that it is compiled. The variants of lib/simd/ differ
# only in their headers, which one file includes; the others are read at the two extremes.
EVERY_VARIANT = "lib/simd/lp.c"
EXTREMES = ("-DLMO_SUFFIX=avx512_f32", "-DLMO_SUFFIX=portable_f64")
# Each assertion doubles the paths through a test, so the analyser always uses up its budget there.
SHORT_SEARCH = ("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=20000")


def write_database(build: Path) -> Path:
    """A compilation database without the commands that would show nothing new."""
    kept: dict[tuple[str, str | None], object] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        variant = next((word for word in entry["command"].split() if "LMO_SUFFIX" in word), None)
        if variant in (None, *EXTREMES) or entry["file"].endswith(EVERY_VARIANT):
            kept[entry["file"], variant] = entry
    folder = build / "tidy"
    folder.mkdir(exist_ok=True)
    (folder / "compile_commands.json").write_text(json.dumps(list(kept.values())))
    return folder


def is_clean(database: Path, file: str) -> bool:
    command = ["clang-tidy", "--quiet", "-p", str(database), file]
    if file.startswith("tests/"):
        command += [f"--extra-arg={word}" for word in SHORT_SEARCH]
    done = subprocess.run(command, capture_output=True, check=False, text=True)
    if done.returncode != 0:
        print(done.stdout, done.stderr, end="", flush=True)
    return done.returncode == 0


def main(build: Path, files: list[str]) -> int:
    database = write_database(build)
    files.sort(key=os.path.getsize, reverse=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return int(not all(list(pool.map(lambda file: is_clean(database, file), files))))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
