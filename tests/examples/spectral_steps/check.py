"""The example of spectral steps learns all of its target, the smallest singular value too."""

import math
import subprocess
import sys

TARGET = [0.01 ** (k / 7) for k in range(8)]

output = subprocess.run([sys.argv[1]], capture_output=True, text=True, check=True).stdout
first, *_, last = (float(line.split()[-1]) for line in output.splitlines())
if not math.isclose(first, sum(value**2 for value in TARGET) / 2, rel_tol=0.01):
    sys.exit(f"a network whose second layer is zero cannot have a loss of {first}")
if not last < (0.1 * min(TARGET)) ** 2 / 2:
    sys.exit(f"a loss of {last} leaves more than a tenth of the smallest singular value")
