"""The choice between exact and fast sums."""

import math
import re
import unittest

from program import ProgramTest, energy_mmd, normal_cloud


class MethodTest(ProgramTest):
    def first_distance(self):
        return float(re.search(r"(\S+) at step 0", self.said)[1])

    def test_a_small_input_is_summed_exactly(self):
        for kernel in ["energy", "gaussian"]:
            arguments = *self.two_clouds(), "--steps=20", "--kernel", kernel
            result = self.succeed(*arguments)
            self.assertIn("Sums: exact", self.said)
            self.assertEqual(result, self.succeed(*arguments, "--exact"))

    def test_a_large_input_is_summed_fast_unless_the_user_objects(self):
        files = self.two_clouds(7200)
        for flags, method in [
            (["--objective=mmd"], "Sums: sliced, along 12 "),
            (["--kernel=gaussian", "--objective=mmd"], "Sums: on a grid, to a tolerance of 0.0001"),
        ]:
            self.succeed(*files, "--steps=0", *flags)
            self.assertIn(method, self.said)
            estimate = self.first_distance()
            self.succeed(*files, "--steps=0", *flags, "--exact")
            self.assertIn("Sums: exact", self.said)
            self.assertAlmostEqual(estimate / self.first_distance(), 1, delta=0.05)

    def test_a_large_target_is_factored_to_a_low_rank(self):
        self.succeed("-n5", self.write("data", normal_cloud(1, 2001)), "--lambda=1e-3", "--steps=4")
        self.assertRegex(self.said, r"factored to rank \d{1,3}, .*--exact")

    def test_a_few_points_of_a_large_target_take_exact_steps_and_an_estimated_distance(self):
        self.succeed("-n2", self.write("data", normal_cloud(1, 45000)), "--steps=2")
        self.assertIn("Sums: exact", self.said)
        self.assertIn("estimated by slices", self.said)

    def test_slices_on_request_reach_the_target_and_are_measured_exactly(self):
        result = self.points(*self.two_clouds(), "--slices=4")
        self.assertIn("Sums: sliced, along 4 ", self.said)
        before = energy_mmd(normal_cloud(1, 40, mean=5), normal_cloud(2, 40))
        self.assertTrue(math.isclose(self.first_distance(), before, rel_tol=1e-5))
        self.assertLess(energy_mmd(result, normal_cloud(2, 40)), 1e-3 * before)


if __name__ == "__main__":
    unittest.main()
