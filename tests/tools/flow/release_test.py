"""Checkpoints that each release's lmo-flow wrote in mid-run. They must always resume."""

import re
import shutil
import struct
import unittest
from pathlib import Path

from program import ProgramTest, energy_mmd, from_csv, mean_distance

STORED = Path(__file__).parents[2] / "checkpoints" / "flow-1"
MATCHES = {
    "default": ("", 300),
    "norm": ("--norm linf", 300),
    "tau": ("--tau 1 --steps 600", 40),
    "drmmd-early": ("--objective drmmd", 200),
    "drmmd-late": ("--objective drmmd", 700),
    "norm-late": ("--kernel gaussian --norm l2 --precision f32", 700),
}


class ReleaseTest(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(STORED, self.folder, dirs_exist_ok=True)

    def table(self, name):
        return from_csv(self.read(name).decode())

    def stored_points(self, name, count, columns, letter="d"):
        """By the layout in docs/formats.md."""
        inner = self.read(name).split(b"\n", 21)[21]
        numbers = struct.unpack_from(f"<{count * columns}{letter}", inner, 480)
        return [numbers[i : i + columns] for i in range(0, len(numbers), columns)]

    def test_a_match_goes_on_from_its_stored_points_to_a_good_end(self):
        target = self.table("target.csv")
        for name, (flags, step) in MATCHES.items():
            with self.subTest(name):
                arguments = "source.csv", "target.csv", *flags.split()
                result = self.points(*arguments, f"--resume={name}.lmo", "--checkpoint=new")
                first = re.search(rf"(\S+) at step {step}, \S+ at step (600|1000)\b", self.said)
                self.assertTrue(first, self.said)
                if "MMD²" in self.said:
                    stored = energy_mmd(self.stored_points(f"{name}.lmo", 24, 2), target)
                    self.assertAlmostEqual(float(first[1]) / stored, 1, delta=1e-5)
                self.assertLess(energy_mmd(result, target), mean_distance(target, target) / 24 / 50)
                self.assertEqual(self.points(*arguments, "--resume=new"), result)

    def test_a_given_step_size_keeps_its_path(self):
        arguments = "source.csv target.csv --step-size 0.02 --momentum 0.5 --resume step-size.lmo"
        result, target = self.points(*arguments.split()), self.table("target.csv")
        unbroken = self.table("step-size-end.csv")
        # Normalized steps hop about the end, and magnify the last bits in which releases differ.
        for ours, theirs in zip(result, unbroken, strict=True):
            self.assertLess(mean_distance([ours], [theirs]), 4 * 0.02)
        self.assertLess(energy_mmd(result, target), 2 * energy_mmd(unbroken, target))

    def test_a_summary_keeps_its_units_and_objective(self):
        data = self.table("mixed.csv")
        result = self.points("--count=6", "mixed.csv", "--resume=summary.lmo")
        self.assertNotIn("standardised", self.said)
        self.assertLess(energy_mmd(result, data), mean_distance(data, data) / 6 / 3)

        flags = "--standardise --target-weights weights.csv --kernel imq --seed 3"
        result = self.points("-n6", "mixed.csv", *flags.split(), "--resume=summary-standard.lmo")
        self.assertIn("DrMMD, imq kernel, bandwidth 1.70117", self.said)
        first, last = map(float, re.findall(r"(\S+) at step", self.said))
        self.assertLessEqual(last, first)
        self.assertTrue(all(3000 < x < 7000 and 2.5 < y < 3.5 and z == 7 for x, y, z in result))

    def test_format_2_goes_on_to_the_end_of_an_unbroken_run(self):
        files = "source.csv target.csv"
        for name, arguments, step in [
            ("map", files, 2),
            ("mmd", f"{files} --objective mmd", 60),
            ("drmmd", f"{files} --objective drmmd --norm linf", 30),
            ("sinkhorn", f"{files} --objective sinkhorn --step-size 0.5 --tau 1 --steps 20", 5),
            ("summary", "-n 6 mixed.csv --weighted", 36),
        ]:
            with self.subTest(name):
                self.succeed(*arguments.split())
                first, last = map(float, re.findall(r"(\S+) at step", self.said))
                self.succeed(*arguments.split(), "--resume", STORED.parent / f"flow-2/{name}.lmo")
                resumed = re.search(rf"at step {step}, (\S+) at step", self.said)
                self.assertTrue(resumed, self.said)
                self.assertLess(float(resumed[1]), 1.1 * last + 1e-4 * first)

    def test_another_run_or_a_damaged_file_is_refused(self):
        files = "source.csv", "target.csv"
        for arguments, words in [
            ((*files, "--seed=1"), '"--seed 0"'),
            ((*files, "--steps=7"), '"--steps 1000"'),
            ((*files, "--kernel=imq"), '"--kernel energy"'),
            (("target.csv", "target.csv"), '"a source of 24 x 2'),
        ]:
            self.refuse(["another run", words], *arguments, "--resume=default.lmo")
        good = self.read("default.lmo")
        flipped = good[:-50] + bytes([good[-50] ^ 1]) + good[-49:]
        for content in [good[:100], good[:-1], flipped, good.replace(b"step 300", b"step -30")]:
            self.refuse(["bad: ", "checkpoint"], *files, "--resume", self.write("bad", content))


if __name__ == "__main__":
    unittest.main()
