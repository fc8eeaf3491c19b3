"""Summaries from the shell: units, real rows with their labels, and weights."""

import unittest

from program import ProgramTest, from_csv, normal_cloud

LABELLED = "name,x,kind\n" + "".join(f"r{x},{x},k{x % 2}\n" for x in [0, 1, 2, 10, 11, 12])


class SummaryTest(ProgramTest):
    def test_rows_come_out_whole(self):
        chosen = self.succeed("-n2", "--rows", "--columns=x", self.write("data", LABELLED))
        self.assertEqual(chosen, "name,x,kind\nr1,1,k1\nr11,11,k1\n")
        # E = 2/9 and E|y - y'| = 49/9, so 1/k = 2/49 + 1/6.
        self.assertIn("0.222222", self.said)
        self.assertIn("about 5 random rows", self.said)

    def test_weights_are_a_last_column(self):
        data = self.write("data", "x\n" + "0\n" * 9 + "10\n")
        for flags in [[], ["--rows"]]:
            header, rows = self.succeed("-n2", "--weighted", data, *flags).split("\n", 1)
            self.assertEqual(header, "x,weight")
            rounded = sorted([round(x, 2), round(weight, 3)] for x, weight in from_csv(rows))
            self.assertEqual(rounded, [[0, 0.9], [10, 0.1]])

    def test_mixed_units_are_standardised_with_a_line_that_says_so(self):
        data = self.write("data", [[1.7e9 + 86400 * i, 10 + 7 * i % 11] for i in range(365)])
        temperatures = [row[1] for row in self.points("-n20", data)]
        self.assertIn("--no-standardise", self.said)
        self.assertTrue(10 <= min(temperatures) < 11.5 and 18.5 < max(temperatures) <= 20)
        for flag in ["--no-standardise", "--bandwidth=1e6", "--step-size=1"]:
            self.succeed("-n20", data, flag, "--steps=3")
            self.assertNotIn("standardised", self.said)

    def test_a_large_target_is_streamed_with_any_kernel(self):
        data = self.write("data", normal_cloud(1, 46000))
        self.succeed("-n80", data, "--kernel=gaussian", "--steps=20", "--trace=trace.csv")
        self.assertIn("minibatches", self.said)
        self.assertIn("Energy distance, estimated", self.said)
        self.assertTrue(self.read("trace.csv").startswith(b"step,energy_distance\n"))

    def test_a_budget_grows_from_the_rows_that_were_labelled(self):
        points = normal_cloud(1, 300)
        rows = [f"{k:04},{x:.3f},{y:.2f}0,{'=abc'[k % 4]}(1)" for k, (x, y) in enumerate(points)]
        data = self.write("data", "\n".join(["id,x,y,kind", *rows, ""]))
        header, *first = self.succeed("-n10", "--rows", data).splitlines()
        labelled = [f"label,{header}"] + [f"yes,{row}" for row in reversed(first)]
        ids = ["ID"] + [row.split(",")[0] for row in first]
        for lines in ([header, *first], labelled, ids):
            kept = self.write("kept", "\n".join([*lines, ""]))
            more = self.succeed("-n25", "--seed=5", "--keep", kept, data).splitlines()[1:]
            self.assertEqual(len(set(more)), 25)
            self.assertLessEqual(set(first), set(more))
        self.refuse(["count is 9", "10 kept rows"], "-n9", "--keep", kept, data)

    def test_kept_rows_that_cannot_be_found_are_named(self):
        data = self.write("data", LABELLED)
        for text, words in [
            ("name,x,kind\nr1,1,k1\nr2,3,k0\n", "row 2 is not in"),
            ("name,x,kind\nr1,1,k1\nr1,1,k1\n", "more often"),
            ("kind\nk1\n", "too few columns"),
            ("4\n5\n", "shares no column"),
        ]:
            self.refuse([words], "-n3", "--keep", self.write("kept", text), data)

    def test_impossible_requests_are_refused(self):
        data = self.write("data", LABELLED)
        self.refuse(["count is 7", "only 6 rows"], "-n7", "--rows", data)
        self.refuse(["--count"], "-n0", "--rows", data, status=2)
        self.refuse(["belong to a summary"], "--rows", data, data, status=2)
        self.refuse(["contradicts"], "-n1", "--standardise", "--no-standardise", data, status=2)


if __name__ == "__main__":
    unittest.main()
