"""Times liblmo beside its peers on two threads, and prints the table of docs/performance.md."""

import argparse
import importlib
import os
import subprocess
from pathlib import Path

TOPICS = ["flows", "network", "spectral", "steps", "sweep", "grid", "slices", "ranks"]
THREADS = 2


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"of {', '.join(TOPICS)}; all by default")
    parser.add_argument(
        "--isa",
        choices=["portable", "avx2", "avx512"],
        default="avx512",
        help="the widest instruction set for liblmo; the peers keep their own",
    )
    parser.add_argument("--photographs", nargs=2, metavar="IMAGE", help="adds the colour transfer")
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="draws the plots there too")
    arguments = parser.parse_args()
    for topic in set(arguments.topics) - set(TOPICS):
        parser.error(f"there is no topic {topic}")
    return arguments


def measure_peak(build, isa):
    """f32 multiply-adds a second, with both cores at work."""
    program = build / "tests" / "bench" / f"peak_{isa}"
    runs = [subprocess.Popen(program, stdout=subprocess.PIPE) for _ in range(THREADS)]
    return sum(float(run.communicate()[0]) for run in runs)


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def cells(row, peak):
    misses = row.required and row.ratio < row.required
    bytes_each = row.dtype and row.dtype().itemsize
    return [
        row.work.replace("float", "f"),
        duration(row.seconds),
        f"{row.peer}, {duration(row.peer_seconds)}",
        f"{float(f'{row.ratio:.3g}'):g}×",
        f"{row.required:g}×{', **missed**' if misses else ''}" if row.required else "",
        f"{row.multiply_adds / row.seconds / peak * bytes_each / 4:.0%}" if bytes_each else "",
        f"{max(row.megabytes, 0):.1f}" if row.megabytes is not None else "",
        row.note,
    ]


def print_row(texts):
    print("|", " | ".join(texts), "|", flush=True)


def main():
    arguments = parse_arguments()
    # Before any peer loads, so that each sizes its own threads to these cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    import liblmo

    context = liblmo.Context(THREADS, arguments.isa)
    peak = measure_peak(liblmo.BUILD, context.isa)
    print(f"{context.isa}, at a peak of {peak / 1e9:.0f} G multiply-adds a second in f32\n")
    print_row(["work", "liblmo", "peer", "ratio", "goal", "of peak", "MB", "note"])
    print_row(["---"] * 8)
    for topic in arguments.topics or TOPICS:
        module = importlib.import_module(topic)
        for row in module.rows(context):
            print_row(cells(row, peak))
        if topic == "slices" and arguments.photographs:
            for row in module.photograph_rows(context, *arguments.photographs):
                print_row(cells(row, peak))
        if arguments.plots and topic in ("sweep", "grid"):
            module.plot(
                context, arguments.plots / ("methods.png" if topic == "grid" else "sweep.png")
            )


if __name__ == "__main__":
    main()
