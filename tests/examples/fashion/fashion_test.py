"""Runs the Fashion-MNIST example on small files in that format, which it writes."""

import gzip
import os
import random
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.path.abspath(os.environ["FASHION"])
IMAGES = "train-images-idx3-ubyte.gz"
LABELS = "train-labels-idx1-ubyte.gz"


def idx(shape, data):
    header = struct.pack(f">{1 + len(shape)}I", 0x800 + len(shape), *shape)
    return gzip.compress(header + bytes(data))


def noisy_stripes(label, draws):
    """Each class lights every tenth pixel."""
    return [draws.randrange(156) + 100 * (k % 10 == label) for k in range(28 * 28)]


class FashionTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        draws = random.Random(1)
        for name, count in (("train", 150), ("t10k", 50)):
            labels = [draws.randrange(10) for _ in range(count)]
            pixels = [pixel for label in labels for pixel in noisy_stripes(label, draws)]
            if name == "t10k":  # a fifth are wrong, so a perfect classifier scores 80%
                labels[:10] = [(label + 1) % 10 for label in labels[:10]]
            self.write(f"{name}-images-idx3-ubyte.gz", idx((count, 28, 28), pixels))
            self.write(f"{name}-labels-idx1-ubyte.gz", idx((count,), labels))

    def write(self, name, content):
        (self.folder / name).write_bytes(content)

    def run_example(self, steps="12"):
        command = [PROGRAM, self.folder, steps]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_every_method_learns(self):
        result = self.run_example()
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(re.findall(r"([\d.]+)%", result.stdout), ["80.0"] * 5)

    def test_bad_files_are_refused(self):
        good = idx((150,), bytes(150))
        for name, content, words in [
            (LABELS, idx((150,), [0] * 149 + [10]), "10 in row 149"),
            (LABELS, idx((149,), bytes(149)), "number of entries"),
            (LABELS, idx((150,), bytes(151)), "too long"),
            (LABELS, good[:-8] + bytes(4) + good[-4:], "damaged"),
            (IMAGES, idx((150, 28, 28), bytes(1000)), "cut short"),
            (IMAGES, idx((150, 28, 27), b""), "28 x 28"),
            (IMAGES, idx((2**32 - 1, 28, 28), b""), "1,000,000"),
            (IMAGES, good, "not an IDX file of images"),
            (IMAGES, b"", "not an IDX file of images"),
        ]:
            with self.subTest(words):
                self.write(name, content)
                result = self.run_example()
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(words, result.stderr)

    def test_a_missing_file_is_named(self):
        (self.folder / LABELS).unlink()
        result = self.run_example()
        self.assertEqual(result.returncode, 1)
        self.assertIn(LABELS, result.stderr)

    def test_bad_steps_get_the_usage(self):
        for steps in ("1", "-5", "12x", "9" * 30):
            result = self.run_example(steps)
            self.assertEqual(result.returncode, 2)
            self.assertIn("usage", result.stderr)


if __name__ == "__main__":
    unittest.main()
