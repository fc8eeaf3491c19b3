"""The sampling example, against its posterior by quadrature."""

import math
import os
import re
import subprocess
import unittest

RESPONSES = {100: 0, 150: 1, 200: 1, 300: 3, 400: 4}  # of four subjects, by dose


def run(*arguments):
    return subprocess.run(
        [os.environ["LMO_EXAMPLE"], *arguments], capture_output=True, encoding="utf-8", check=False
    )


def density(intercept, slope):
    result = math.exp(-(intercept**2 + slope**2) / 50)
    for dose, count in RESPONSES.items():
        chance = 1 / (1 + math.exp(-intercept - slope * dose))
        result *= chance**count * (1 - chance) ** (4 - count)
    return result


def posterior_moments(axis):
    grid = [(a / 5, b / 1000) for a in range(-100, 26) for b in range(-15, 91)]
    masses = [(point[axis], density(*point)) for point in grid]
    total, first, second = (sum(x**k * mass for x, mass in masses) for k in range(3))
    return first / total, math.sqrt(second / total - (first / total) ** 2)


class BayesianLogistic(unittest.TestCase):
    def test_it_samples_the_posterior(self):
        result = run()
        self.assertEqual(result.returncode, 0, result.stderr)
        for axis, name in enumerate(["intercept", "slope"]):
            mean, deviation = posterior_moments(axis)
            found = re.search(rf"^{name} +(\S+) ± (\S+) .* (\d+)$", result.stdout, re.MULTILINE)
            self.assertGreater(int(found[3]), 5000)
            error = 4 * deviation / math.sqrt(int(found[3]))  # four standard errors of the mean
            self.assertAlmostEqual(float(found[1]), mean, delta=error)
            self.assertAlmostEqual(float(found[2]), deviation, delta=error)

    def test_it_shows_no_draws_that_have_not_converged(self):
        result = run("4")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("more draws", result.stderr)

    def test_it_refuses_a_bad_count(self):
        for count in ["0", "-3", "many", "5x"]:
            result = run(count)
            self.assertEqual(result.returncode, 1)
            self.assertIn("usage", result.stderr)


if __name__ == "__main__":
    unittest.main()
