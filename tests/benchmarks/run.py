"""Times liblmo beside its peers on two threads, and prints the table of docs/performance.md.

A topic is a file here with a function rows(context), or several functions PART_rows(context), which
yield rows of the table. It may also have plot(context, folder).
"""

import argparse
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

THREADS = 2


def find_parts():
    """For each TOPIC or TOPIC.PART, its module and function. Importing them all would be slow."""
    parts = {}
    for path in sorted(Path(__file__).parent.glob("*.py")):
        for function, part in re.findall(r"(?m)^def ((?:(\w+)_)?rows)\(_?\w*\)", path.read_text()):
            parts[f"{path.stem}.{part}" if part else path.stem] = path.stem, function
    return parts


def parse_arguments(parts):
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__.partition("\n")[0])
    parser.add_argument("topics", nargs="*", help=f"of {', '.join(parts)}; all by default")
    parser.add_argument(
        "--isa",
        choices=["portable", "avx2", "avx512"],
        default="avx512",
        help="the widest instruction set for liblmo; the peers keep their own",
    )
    parser.add_argument("--photographs", nargs=2, metavar="IMAGE", help="adds the colour transfer")
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="draws the plots there too")
    arguments = parser.parse_args()
    for topic in set(arguments.topics) - set(parts) - {topic for topic, _ in parts.values()}:
        parser.error(f"there is no topic {topic}")
    return arguments


def measure_peak(build, isa):
    """f32 multiply-adds a second, with both cores at work."""
    program = build / "tests" / "benchmarks" / f"peak_{isa}"
    runs = [subprocess.Popen(program, stdout=subprocess.PIPE) for _ in range(THREADS)]
    return sum(float(run.communicate()[0]) for run in runs)


def duration(seconds):
    if seconds != seconds:
        return ""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def cells(row, peak):
    misses = row.required and row.ratio < row.required
    bytes_each = row.dtype and row.dtype().itemsize
    return [
        row.work.replace("float", "f"),
        duration(row.seconds),
        f"{row.peer}, {duration(row.peer_seconds)}" if row.peer else "",
        f"{float(f'{row.ratio:.3g}'):g}×" if row.peer else "",
        f"{row.required:g}×{', **missed**' if misses else ''}" if row.required else "",
        f"{row.multiply_adds / row.seconds / peak * bytes_each / 4:.0%}" if bytes_each else "",
        f"{max(row.megabytes, 0):.1f}" if row.megabytes is not None else "",
        row.note,
    ]


def print_row(texts):
    print("|", " | ".join(texts), "|", flush=True)


def main():
    parts = find_parts()
    arguments = parse_arguments(parts)
    # Before any peer loads, so that each sizes its own threads to these cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    build = Path(os.environ.setdefault("LMO_BUILD", str(Path(__file__).parents[2] / "build")))
    sys.path.insert(0, str(build / "python"))
    os.environ["PYTHONPATH"] = sys.path[0]  # for the topics' own processes
    importlib.import_module("numpy")  # before liblmo, so that the peers' BLAS keeps its defaults
    import liblmo
    import report

    context = report.context = liblmo.Context(THREADS, arguments.isa)
    peak = measure_peak(build, context.isa)
    print(f"{context.isa}, at a peak of {peak / 1e9:.0f} G multiply-adds a second in f32\n")
    print_row(["work", "liblmo", "peer", "ratio", "goal", "of peak", "MB", "note"])
    print_row(["---"] * 8)
    modules = set()
    for name, (topic, function) in parts.items():
        if not arguments.topics or {name, topic} & set(arguments.topics):
            modules.add(module := importlib.import_module(topic))
            for row in getattr(module, function)(context):
                print_row(cells(row, peak))
    for module in modules:
        if arguments.photographs and hasattr(module, "photograph_rows"):
            for row in module.photograph_rows(context, *arguments.photographs):
                print_row(cells(row, peak))
        if arguments.plots and hasattr(module, "plot"):
            module.plot(context, arguments.plots)


if __name__ == "__main__":
    main()
