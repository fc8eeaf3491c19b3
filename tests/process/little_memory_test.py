"""Under a limit on its address space or its data, lmo-flow finishes or says why not."""

import os
import random
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path

LIMITS = [
    (kind, megabytes)
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)
    for megabytes in (100, 150, 220, 300, 450)
]


def run(kind, megabytes, *arguments):
    return subprocess.run(
        [os.environ["LMO_FLOW"], *arguments],
        capture_output=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(kind, (megabytes << 20, megabytes << 20)),
        text=True,
        timeout=60,
    )


class LittleMemory(unittest.TestCase):
    def setUp(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.files = [folder / "source.csv", folder / "target.csv"]
        numbers = random.Random(1)
        for file in self.files:
            file.write_text("".join(f"{numbers.random()},{numbers.random()}\n" for _ in range(150)))

    def test_the_version_needs_little(self):
        for limit in LIMITS:
            with self.subTest(limit):
                self.assertEqual(run(*limit, "--version").returncode, 0)

    def test_a_run_with_lapack_finishes_or_blames_memory(self):
        endings = set()
        for limit in LIMITS:
            with self.subTest(limit):
                done = run(*limit, *self.files, "--kernel", "gaussian", "--steps", "5")
                endings.add(done.returncode == 0)
                if done.returncode == 0:
                    self.assertEqual(len(done.stdout.splitlines()), 150)
                else:
                    self.assertGreater(done.returncode, 0)
                    self.assertRegex(done.stderr, "memory|could not allocate|could not start")
        self.assertIn(True, endings)


if __name__ == "__main__":
    unittest.main()
