"""Two MPI ranks of one thread against one, through the program in ranks.c."""

import subprocess

from report import BUILD, Row

CASES = {
    "mmd": ("exact Gaussian MMD step on two ranks, N = M = 20,000, d = 3, float32", 1.6),
    "network": ("tanh network step on two ranks, N = 8,192, M = 4,096, d = 100, float32", 1.8),
}


def seconds(ranks, case):
    program = BUILD / "tests" / "benchmarks" / "ranks"
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks), program, case]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def rows(_context):
    for case, (work, required) in CASES.items():
        times = [(seconds(2, case), seconds(1, case)) for _ in range(8)]
        two, one = (min(column) for column in zip(*times, strict=True))
        yield Row(work, two, "one rank", one, required)
