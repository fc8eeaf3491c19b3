"""Where the points end up."""

import itertools
import math
import os
import random
import re
import statistics
import subprocess
import unittest

from program import ProgramTest, energy_mmd, from_csv, mean_distance, normal_cloud


class FlowTest(ProgramTest):
    def reported(self):
        return [float(value) for value in re.findall(r"([-+.e\d]+) at step", self.said)]

    def test_a_flow_needs_no_other_flag_and_its_report_is_true(self):
        source, target = normal_cloud(1, 50, mean=5), normal_cloud(2, 50)
        files = self.write("source", source), self.write("target", target)
        result = self.points(*files, "--objective=mmd")
        before, after = energy_mmd(source, target), energy_mmd(result, target)
        self.assertLess(after, 1e-4 * before)
        for printed, true in zip(self.reported(), [before, after], strict=True):
            self.assertAlmostEqual(printed / true, 1, delta=1e-5)

    def test_no_setting_needs_tuning_from_one_far_point_at_any_scale(self):
        settings = [f"--kernel={name}" for name in "gaussian imq laplace matern32 matern52".split()]
        settings += ["--precision=f32", "--kernel=gaussian --objective=mmd"]
        settings += [
            f"--norm={norm} --tau={tau} --kernel={kernel}"
            for norm, tau, kernel in itertools.product(
                ["l1", "2", "l3", "linf"], [0, 1], ["energy", "gaussian"]
            )
        ]
        for flags, scale in zip(settings, itertools.cycle([1e-6, 1, 1e6])):
            with self.subTest(flags):
                target = normal_cloud(2, 30, deviation=scale)
                files = self.write("source", [[20 * scale] * 2] * 30), self.write("target", target)
                # A random sample of the target is this far from it, on average.
                sample = mean_distance(target, target) / 30
                result = self.points(*files, *flags.split())
                self.assertLess(energy_mmd(result, target), sample / 2)

    def test_the_default_has_the_bits_of_the_library_call(self):
        for sources, targets, count in [(30, 40, 30), (0, 300, 9), (0, 9000, 30)]:
            source = normal_cloud(1, sources, mean=3)
            target = [[x, 1000 * y] for x, y in normal_cloud(2, targets)]
            first = self.write("source", source) if source else f"--count={count}"
            printed = subprocess.run(
                [os.environ["LIBRARY_CALL"], *map(str, [2, sources, targets, count])],
                input=" ".join(repr(x) for row in source + target for x in row),
                text=True,
                capture_output=True,
                check=True,
            ).stdout
            result = self.points(first, self.write("target", target))
            self.assertEqual([x for row in result for x in row], list(map(float, printed.split())))

    def test_the_report_tells_the_displacement_an_early_end_and_a_stall(self):
        source = normal_cloud(1, 40, mean=5)
        result = self.points(*self.two_clouds(), "--objective=mmd")
        moved = statistics.mean(math.dist(x, y) ** 2 for x, y in zip(source, result, strict=True))
        printed = re.search(r"Mean squared displacement: (\S+)", self.said)
        self.assertAlmostEqual(float(printed[1]) / moved, 1, delta=1e-5)
        self.assertIn("no longer paid", self.said)
        self.assertNotIn("stalled", self.said)
        self.succeed(*self.two_clouds(), "--step-size=1e-4", "--steps=3")
        self.assertIn("stalled", self.said)
        self.succeed(*self.two_clouds(), "--step-size=1e4", "--steps=3")
        self.assertIn("lower --step-size", self.said)

    def test_naming_the_default_norm_changes_nothing(self):
        arguments = *self.two_clouds(), "--objective=mmd", "--steps=100"
        self.assertEqual(self.succeed(*arguments), self.succeed(*arguments, "--norm=l2"))

    def test_any_number_of_steps_will_do(self):
        files = self.two_clouds(5)
        for steps, flag in itertools.product(range(4), ["--seed=0", "--tau=1"]):
            self.succeed(*files, "--kernel=imq", f"--steps={steps}", flag)
            self.assertRegex(self.said, rf"at step 0, \S+ at step {steps}\b")

    def test_other_kernels_default_to_the_median_bandwidth_and_drmmd(self):
        source, target = self.write("source", "9\n0\n"), self.write("target", "1\n0\n3\n")
        chosen = self.succeed(source, target, "--kernel=imq", "--steps=20")
        spelled_out = "--kernel=imq --objective=drmmd --bandwidth=2 --lambda=1e-3 --steps=20"
        self.assertEqual(chosen, self.succeed(source, target, *spelled_out.split()))
        self.assertIn("DrMMD, imq kernel, bandwidth 2, lambda 0.001", self.said)
        self.refuse(
            ["target are equal", "bandwidth"], source, self.write("one", "1\n1\n"), "--kernel=imq"
        )

    def test_a_given_step_size_is_plain_descent(self):
        files = self.write("source", "3,4\n"), self.write("target", "0,0\n")
        # The energy kernel's gradient is (0.6, 0.8).
        for flags, expected in [
            ("", [2.7, 3.6]),
            ("--norm=linf", [2.5, 3.5]),
            ("--norm=linf --tau=1", [2.3, 3.3]),
            ("--norm=l1", [3, 3.5]),
            ("--tau=1 --momentum=0.5", [2.85, 3.8]),
        ]:
            [point] = self.points(*files, "--step-size=0.5", "--steps=1", *flags.split())
            self.assertLess(math.dist(point, expected), 1e-14, flags)

    def test_a_summary_beats_the_best_of_100_random_subsets(self):
        draws = random.Random(3)
        centres = normal_cloud(4, 5, dimension=16, deviation=3)
        data = [[round(draws.gauss(mean, 1)) for mean in draws.choice(centres)] for _ in range(200)]
        summary = self.points("-n20", self.write("data", data))

        def score(points):
            return 2 * mean_distance(points, data) - mean_distance(points, points)

        self.assertEqual(len(summary), 20)
        self.assertLess(score(summary), min(score(draws.sample(data, 20)) for _ in range(100)))

    def test_a_summary_follows_weights_and_duplicates_past_the_number_of_rows(self):
        weighted = [self.write("rows", "0,0\n10,10\n5,90\n"), "--target-weights"]
        weighted.append(self.write("weights", "share\n1,5\n0,5\n0\n"))
        for arguments in [weighted, [self.write("repeated", "0,0\n10,10\n0,0\n0,0\n")]]:
            summary = self.points("-n8", *arguments)
            rounded = sorted([round(x, 1), round(y, 1)] for x, y in summary)
            self.assertEqual(rounded, [[0, 0]] * 6 + [[10, 10]] * 2)

    def test_the_sources_weights_count(self):
        source, target = normal_cloud(1, 3), normal_cloud(2, 4)
        files = self.write("source", source), self.write("target", target)
        self.succeed(*files, "--steps=0", "--source-weights", self.write("weights", "1 3 0\n"))
        expected = energy_mmd([source[0]] + [source[1]] * 3, target)
        self.assertAlmostEqual(self.reported()[0] / expected, 1, delta=1e-5)

    def test_a_first_weight_of_zero_is_no_header(self):
        files = self.write("rows", "5,5\n1,2\n"), "--target-weights", self.write("w", "0\n1\n")
        self.assertEqual(self.points("-n1", "--steps=0", *files), [[1, 2]])

    def test_bad_weights_are_refused(self):
        data = self.write("data", "1\n2\n")
        for text, cause in [
            ("1\n-1e-5\n", "weight 2"),
            ("0\n0\n", "positive"),
            ("1\n", "2 points"),
        ]:
            self.refuse(["w: ", cause], "-n1", data, "--target-weights", self.write("w", text))

    def test_standardising_gives_each_column_a_say_and_restores_its_units(self):
        def in_units(rows, last):
            return [[1e9 + 1e6 * x, 1e-6 * y, 0.1, last] for x, y in rows]

        target = normal_cloud(2, 40)
        source = self.write("source", in_units(normal_cloud(1, 40, mean=3), 5e4))
        files = source, self.write("target", in_units(target, 7))
        result = self.points(*files, "--standardise", "--objective=mmd")
        self.assertLess(
            energy_mmd([[(x - 1e9) / 1e6, y / 1e-6] for x, y, *_ in result], target), 1e-3
        )
        self.assertEqual({row[2] for row in result}, {0.1})
        self.assertAlmostEqual(statistics.mean(row[3] for row in result), 7, delta=50)

    def test_a_target_of_one_point_is_its_own_summary(self):
        for flag in ["--seed=0", "--standardise", "--tau=1"]:
            self.assertEqual(
                self.succeed("-n2", self.write("data", "0.1,7\n"), flag), "0.1,7\n" * 2
            )

    def test_f32_refuses_what_it_would_round_away(self):
        for text in ["1700000000\n1700000060\n", "1\n1e39\n"]:
            self.refuse(
                ["of data runs from", "f64"],
                "-n1",
                self.write("data", text),
                "--precision=f32",
            )

    def test_the_seed_alone_decides_the_bits(self):
        arguments = "-n9", self.write("data", normal_cloud(1, 300)), "--steps=30"
        first = self.succeed(*arguments, "--threads=1")
        self.assertEqual(first, self.succeed(*arguments, "--threads=3", "--trace=trace.csv"))
        self.assertNotEqual(first, self.succeed(*arguments, "--seed=1"))

    def test_the_trace_holds_the_distance_after_each_step(self):
        files = self.write("source", "3,4\n"), self.write("target", "0,0\n")
        self.succeed(*files, "--step-size=1", "--steps=3", "--trace=trace.csv")
        header, rows = self.read("trace.csv").decode().split("\n", 1)
        self.assertEqual(header, "step,mmd_squared")
        rounded = [[step, round(value, 12)] for step, value in from_csv(rows)]
        self.assertEqual(rounded, [[0, 10], [1, 8], [2, 6], [3, 4]])


if __name__ == "__main__":
    unittest.main()
