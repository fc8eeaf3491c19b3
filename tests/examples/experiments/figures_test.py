"""The programs behind the figures, for a few steps, and the script that draws them."""

import cmath
import math
import operator
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ["LMO_BUILD"])


def tables(program, steps):
    """The rows of each table that the program prints, without its heading."""
    text = subprocess.check_output([BUILD / "examples/figures" / program, str(steps)]).decode()
    return [
        [[float(cell) for cell in line.split()] for line in table.splitlines()[1:]]
        for table in text.strip().split("\n\n\n")
    ]


def normals(seed):
    """The programs' random numbers: POSIX's drand48 through the Box-Muller transform."""
    state = seed << 16 | 0x330E
    while True:
        first = (0x5DEECE66D * state + 11) % 2**48
        state = (0x5DEECE66D * first + 11) % 2**48
        yield math.sqrt(-2 * math.log(1 - first / 2**48)) * math.cos(2 * math.pi * state / 2**48)


def uneven_student_loss(seed, steps):
    """Figure 4 with η = 1, τ = 1 and steps per particle. Points of the plane are complex."""
    draws = normals(seed)

    def point():
        return complex(next(draws), next(draws))

    def dot(a, b):
        return (a * b.conjugate()).real

    def errors():
        return [sum(math.tanh(dot(x, z)) for x in xs) / 3 - math.sin(dot(teacher, z)) for z in zs]

    teacher = point()
    zs = [point() for _ in range(500)]
    xs = [math.exp(next(draws)) * point() for _ in range(3)]
    sums = [1, 1, 1]
    for _ in range(steps):
        pulls = [(2 * error / 500, z) for error, z in zip(errors(), zs, strict=True)]
        for i, x in enumerate(xs):
            gradient = sum(pull * (1 - math.tanh(dot(x, z)) ** 2) * z for pull, z in pulls)
            sums[i] += abs(gradient) ** 2
            xs[i] -= gradient / math.sqrt(sums[i])
    return sum(error**2 for error in errors()) / 500


def kernel_student_error(lambda_, step_size):
    """MMD² on the first 1,000 inputs after one step. DrMMD's witness comes from its general
    formula, for one target point, and slopes from complex steps."""

    def dot(a, b):
        return sum(map(operator.mul, a, b))

    def output(u, hidden):
        return cmath.exp(
            -(sum(a * b for a, b in zip(u, hidden, strict=True) if b.real > 0) ** 2) / 4
        )

    def layers(x, z):
        return x[150:], [dot(x[k : k + 50], z) for k in (0, 50, 100)]

    def residual(z):
        return sum(output(*layers(x, z)).real for x in xs) / 100 - output(*layers(teacher, z)).real

    def slopes(function, at):
        return [function([*at[:k], at[k] + 1e-20j, *at[k + 1 :]]).imag * 1e20 for k in range(3)]

    def gradient(x, z):
        u, hidden = layers(x, z)
        inner = slopes(lambda moved: output(u, moved), hidden)
        return [s * c for s in inner for c in z] + slopes(lambda moved: output(moved, hidden), u)

    def vectors(draws, count, size):
        return [[next(draws) for _ in range(size)] for _ in range(count)]

    draws = normals(1)
    (teacher,) = vectors(draws, 1, 153)
    zs = [[c / math.hypot(*z) for c in z] for z in vectors(draws, 1000, 50)]
    xs = vectors(normals(2), 100, 153)
    batch = zs[:100]
    rs, ts = [residual(z) for z in batch], [output(*layers(teacher, z)).real for z in batch]
    alpha = dot(rs, ts) / 100 / (dot(ts, ts) / 100 + lambda_)
    pulls = [(1 + lambda_) / lambda_ * (r - alpha * t) / 100 for r, t in zip(rs, ts, strict=True)]
    for x in xs:
        for k, column in enumerate(zip(*[gradient(x, z) for z in batch], strict=True)):
            x[k] -= step_size * dot(pulls, column)
    return sum(residual(z) ** 2 for z in zs) / 1000


class Figures(unittest.TestCase):
    def test_arrival_follows_the_closed_forms(self):
        (rows,) = tables("arrival", 100)
        self.assertEqual(len(rows), 101)
        for k, (t, normalized, plain, signs, _, bound) in enumerate(rows):
            self.assertAlmostEqual(bound, max(3 - t, 0) ** 2 / 2, delta=1e-9)
            self.assertAlmostEqual(normalized, bound, delta=1e-9 + (t > 3) * 0.05**2 / 2)
            self.assertAlmostEqual(plain, 4.5 * 0.95 ** (2 * k), delta=1e-9)
            self.assertLessEqual(signs, bound + 1e-9 + 3 * 0.05**2 / 2)

    def test_the_student_learns_as_plain_python_does(self):
        panels = tables("teacher_student", 5)
        self.assertEqual([panel[-1][0] for panel in panels], [5] * 8)
        expected = sum(uneven_student_loss(seed, 5) for seed in (1, 2, 3)) / 3
        self.assertAlmostEqual(panels[7][-1][4], expected, delta=1e-10)
        for panel in panels[1::2]:
            self.assertLess(max(panel[-1][1:]), panel[0][1])

    def test_every_flow_approaches_the_rings(self):
        target, *rest = tables("rings", 7)
        self.assertEqual(len(rest), 20)
        # From a single point, every matching costs the same.
        start = math.sqrt(sum(math.dist(y, (0, -0.3)) ** 2 for y in target) / 300)
        for distances, cloud in zip(rest[::2], rest[1::2], strict=True):
            self.assertEqual([row[0] for row in distances], [1, 2, 3, 5, 7])
            # Matching the heights alone, in their order, costs less than any matching of points.
            heights = [sorted(y for _, y in points) for points in (cloud, target)]
            self.assertGreater(distances[-1][1], math.dist(*heights) / math.sqrt(300))
            self.assertLess(distances[-1][1], min(distances[0][1], start))

    def test_the_kernel_student_steps_as_plain_python_does(self):
        flows = tables("kernel_student", 2)
        self.assertAlmostEqual(flows[3][0][1], kernel_student_error(0.1, 10), delta=1e-12)
        for rows in flows:
            self.assertEqual([row[0] for row in rows], [1, 2])

    def test_each_drift_settles_at_its_law_in_a_bowl(self):
        densities, settled, _, _ = tables("drift", 3000)
        for x, *_, gibbs in densities:
            mass = (math.erf((x + 0.05) / 2**0.5) - math.erf((x - 0.05) / 2**0.5)) / 2
            self.assertAlmostEqual(gibbs, mass / 0.1, delta=1e-8)
        # Steps by the sign alone settle at Laplace's law, exp(−|x|)/2.
        for (variance, _), expected in zip(settled, [1, 2, 1, 1], strict=True):
            self.assertAlmostEqual(variance, expected, delta=0.1 * expected)

    def test_annealing_leaves_the_shallow_well_and_a_cold_run_does_not(self):
        hot, cold, _, *annealed = (rows[-1] for rows in tables("annealing", 2000))
        error = 4 * math.sqrt(0.25 / 500)  # four standard errors of a share
        self.assertAlmostEqual(hot[1], hot[3], delta=error)
        self.assertLess(cold[1], 0.026 + error)  # Kramers' rate of 6.4e-4, for a time of 40
        for _, share, height, _ in annealed:
            self.assertGreater(share, hot[3] + error)
            self.assertLess(height, min(hot[2], cold[2]))

    def test_a_bad_count_is_refused(self):
        for steps in ["1", "-5", "ten", "9" * 30]:
            program = [BUILD / "examples/figures/arrival", steps]
            result = subprocess.run(program, capture_output=True, check=False)
            self.assertEqual(result.returncode, 1)
            self.assertIn(b"usage", result.stderr)

    @unittest.skipUnless(shutil.which("gnuplot"), "gnuplot is not installed")
    def test_the_script_draws_every_picture_of_the_page(self):
        page = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
        with tempfile.TemporaryDirectory(suffix=" it's `a` $name") as folder:
            script = [ROOT / "examples/figures/run", BUILD, folder, "3"]
            subprocess.run(script, stdout=subprocess.DEVNULL, check=True)
            drawn = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        self.assertEqual(set(drawn), set(re.findall(r"\(images/(.*?)\)", page)))
        for picture in drawn.values():
            self.assertTrue(picture.startswith(b"\x89PNG") and len(picture) > 5000)


if __name__ == "__main__":
    unittest.main()
