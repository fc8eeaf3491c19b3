"""The Langevin example, against its posterior by quadrature."""

import math
import os
import re
import subprocess
import unittest

PARTICLES = 2000
RESPONSES = {-1: 0, -0.5: 1, 0: 1, 1: 3, 2: 4}  # of four subjects, by dose


def run(*arguments):
    return subprocess.run(
        [os.environ["LMO_EXAMPLE"], *arguments], capture_output=True, encoding="utf-8", check=False
    )


def density(intercept, slope):
    result = math.exp(-(intercept**2 + slope**2) / 8)
    for dose, count in RESPONSES.items():
        chance = 1 / (1 + math.exp(-intercept - slope * dose))
        result *= chance**count * (1 - chance) ** (4 - count)
    return result


def posterior_moments(axis):
    grid = [(a / 8, b / 8) for a in range(-64, 65) for b in range(-40, 89)]
    masses = [(point[axis], density(*point)) for point in grid]
    total, first, second = (sum(x**k * mass for x, mass in masses) for k in range(3))
    return first / total, math.sqrt(second / total - (first / total) ** 2)


class BayesianLogistic(unittest.TestCase):
    def test_it_samples_the_posterior(self):
        result = run(str(PARTICLES))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertLess(float(result.stdout.splitlines()[0].split()[-1]), 1e-8)
        for axis, name in enumerate(["intercept", "slope"]):
            mean, deviation = posterior_moments(axis)
            found = re.search(rf"^{name} +(\S+) ± (\S+)$", result.stdout, re.MULTILINE)
            error = 4 * deviation / math.sqrt(PARTICLES)  # four standard errors of the mean
            self.assertAlmostEqual(float(found[1]), mean, delta=error)
            self.assertAlmostEqual(float(found[2]), deviation, delta=error / math.sqrt(2))

    def test_it_refuses_a_bad_count(self):
        for count in ["0", "-3", "many", "5x"]:
            result = run(count)
            self.assertEqual(result.returncode, 1)
            self.assertIn("usage", result.stderr)


if __name__ == "__main__":
    unittest.main()
