"""Running lmo-flow in a scratch folder, and references to judge its results by."""

import contextlib
import math
import os
import pty
import random
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.path.abspath(os.environ["LMO_FLOW"])

# A background job ignores Ctrl-C, and the program would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def as_csv(rows):
    return "".join(",".join(map(repr, row)) + "\n" for row in rows)


def from_csv(text):
    return [[float(cell) for cell in line.split(",")] for line in text.splitlines()]


def normal_cloud(seed, count, dimension=2, mean=0.0, deviation=1.0):
    draws = random.Random(seed)
    return [[draws.gauss(mean, deviation) for _ in range(dimension)] for _ in range(count)]


def mean_distance(first, second):
    return math.fsum(math.dist(x, y) for x in first for y in second) / (len(first) * len(second))


def energy_mmd(first, second):
    """MMD² under the energy kernel, with equal weights."""
    within = mean_distance(first, first) + mean_distance(second, second)
    return 2 * mean_distance(first, second) - within


class ProgramTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        """Saves bytes, text or rows of numbers, and returns the name."""
        if isinstance(content, list):
            content = as_csv(content)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def files(self):
        return {path.name for path in self.folder.iterdir()}

    def two_clouds(self, count=40):
        source = self.write("source.csv", normal_cloud(1, count, mean=5))
        return source, self.write("target.csv", normal_cloud(2, count))

    def start(self, *arguments, **how):
        how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **how}
        command = [PROGRAM, *map(str, arguments)]
        process = subprocess.Popen(
            command, cwd=self.folder, encoding="utf-8", errors="replace", **how
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start_on_terminal(self, *arguments):
        """The process, and an iterator over what it shows. The points go to out.csv."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = self.start(*arguments, "-o", "out.csv", stderr=terminal)
        os.close(terminal)

        def chunks():
            with contextlib.suppress(OSError):  # how a terminal ends
                while chunk := os.read(screen, 4096):
                    yield chunk

        return process, chunks()

    def finish(self, process, status):
        output, self.said = process.communicate()
        self.assertEqual(process.returncode, status, self.said)
        # A sanitizer exits with the same status as a refusal.
        self.assertNotIn("Sanitizer", self.said or "")
        return output

    def succeed(self, *arguments, **how):
        """Returns standard output, and keeps standard error as `said`."""
        return self.finish(self.start(*arguments, **how), 0)

    def refuse(self, words, *arguments, status=1, **how):
        self.assertFalse(self.finish(self.start(*arguments, **how), status))
        for phrase in words:
            self.assertIn(phrase, self.said)

    def points(self, *arguments):
        return from_csv(self.succeed(*arguments))

    def copy(self, content, *flags):
        """What the program makes of a file when it takes no step."""
        name = self.write("in.dat", content)
        return self.succeed(name, name, "--steps=0", *flags)
