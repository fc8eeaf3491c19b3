"""The colour-transfer example, on small images made here."""

import os
import random
import struct
import subprocess
import tempfile
import unittest
import zlib
from itertools import pairwise
from pathlib import Path
from statistics import fmean

PROGRAM = os.path.abspath(os.environ["COLOUR_TRANSFER"])
WIDTH = 16
PNG_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels


def encode(pixels, height=None):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = [pixels[first : first + WIDTH] for first in range(0, len(pixels), WIDTH)]
    header = struct.pack(">IIBB3x", WIDTH, height or len(rows), 8, PNG_TYPES[len(pixels[0])])
    data = zlib.compress(b"".join(b"\0" + b"".join(map(bytes, row)) for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + data) + chunk(b"IEND")


def decode(png):
    """The pixels of an RGBA image with one data chunk."""
    data = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])
    pixels, above = [], [0] * (4 * WIDTH + 4)
    for first in range(0, len(data), 4 * WIDTH + 1):
        row = [0] * 4
        for i, byte in enumerate(data[first + 1 : first + 4 * WIDTH + 1]):
            left, up, corner = row[i], above[i + 4], above[i]
            paeth = min(
                (abs(left + up - corner - x), k, x) for k, x in enumerate((left, up, corner))
            )
            row.append((byte + (0, left, up, (left + up) // 2, paeth[2])[data[first]]) % 256)
        pixels += [tuple(row[i : i + 4]) for i in range(4, len(row), 4)]
        above = row
    return pixels


def scattered(centre, count=256):
    draws = random.Random(sum(centre))
    return [tuple(level + draws.randint(-20, 20) for level in centre) for _ in range(count)]


def luma(pixel):
    return 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2]


BLUES, ORANGES = scattered((60, 90, 160)), scattered((200, 130, 95), 160)


class TransferTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("photo.png", BLUES)
        self.write("model.png", ORANGES)

    def write(self, name, pixels, height=None):
        (self.folder / name).write_bytes(encode(pixels, height))

    def run_program(self, *arguments, status=0):
        command = [PROGRAM, *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def transfer(self, lightness="1", photo="photo.png", model="model.png"):
        self.run_program(photo, model, "out.png", lightness)
        return decode((self.folder / "out.png").read_bytes())

    def assert_same_mean(self, first, second, delta=3):
        for k in range(3):
            means = (fmean(pixel[k] for pixel in pixels) for pixels in (first, second))
            self.assertAlmostEqual(*means, delta=delta)

    def test_the_photo_takes_the_colours_of_the_model(self):
        result = self.transfer()
        self.assertEqual(len(result), len(BLUES))
        self.assert_same_mean(result, ORANGES)

    def test_a_photo_keeps_its_own_colours(self):
        self.assertEqual([pixel[:3] for pixel in self.transfer(model="photo.png")], BLUES)

    def test_lightness_can_stay(self):
        for before, after in zip(BLUES, self.transfer("0"), strict=True):
            self.assertAlmostEqual(luma(before), luma(after), delta=0.51)
            self.assertGreater(after[0], after[2])

    def test_a_grey_ramp_gains_colour_and_stays_smooth(self):
        self.write("photo.png", [(level,) for level in range(256)])
        self.write("model.png", scattered((30, 90, 90)) + scattered((220, 150, 80)))
        result = self.transfer()
        self.assertLess(result[0][0], result[0][2])
        self.assertGreater(result[-1][0], result[-1][2] + 50)
        jumps = [abs(a[k] - b[k]) for a, b in pairwise(result) for k in range(3)]
        self.assertLessEqual(max(jumps), 5)

    def test_alpha_is_kept_and_hidden_pixels_do_not_count(self):
        self.write("photo.png", [(100 + i % 16, i) for i in range(256)])
        self.write("model.png", [(*pixel, 255) for pixel in ORANGES] + [(0, 255, 0, 0)] * 320)
        result = self.transfer()
        self.assertEqual([pixel[3] for pixel in result], list(range(256)))
        self.assert_same_mean(result, ORANGES)
        self.assertIn("transparency", self.run_program("photo.png", "model.png", "x.jpg", status=1))

    def test_jpeg_is_written_and_read(self):
        self.run_program("photo.png", "model.png", "out.JPG", "1")
        self.assertEqual((self.folder / "out.JPG").read_bytes()[:2], b"\xff\xd8")
        self.assert_same_mean(self.transfer(photo="out.JPG", model="out.JPG"), ORANGES)

    def test_the_output_is_replaced_whole_and_keeps_its_permissions(self):
        output = self.folder / "out.png"
        os.link(self.folder / "photo.png", output)
        output.chmod(0o600)
        self.assert_same_mean(self.transfer(photo="out.png"), ORANGES)
        self.assertEqual(output.stat().st_mode & 0o777, 0o600)
        self.assertEqual((self.folder / "photo.png").read_bytes(), encode(BLUES))

    def test_a_failure_says_why_and_leaves_nothing(self):
        (self.folder / "cut.png").write_bytes(encode(BLUES)[:100])
        (self.folder / "folder.png").mkdir()
        self.write("clear.png", [(9, 0)] * WIDTH)
        self.write("huge.png", [(9,)] * WIDTH, height=13_000_000)
        before = sorted(self.folder.iterdir())
        for photo, output, words in (
            ("missing.png", "out.png", "missing.png: No such file"),
            ("cut.png", "out.png", "cut.png: it cannot be read"),
            ("clear.png", "out.png", "transparent"),
            ("huge.png", "out.png", "200 million"),
            ("photo.png", "out.gif", "must end in"),
            ("photo.png", "nowhere/out.png", "No such file"),
            ("photo.png", "folder.png", "Is a directory"),
        ):
            self.assertIn(words, self.run_program(photo, "model.png", output, status=1))
        for rest in ([], ["out.png", "2"], ["out.png", "nan"], ["out.png", ""]):
            self.assertIn("usage", self.run_program("photo.png", "model.png", *rest, status=2))
        self.assertEqual(sorted(self.folder.iterdir()), before)


if __name__ == "__main__":
    unittest.main()
