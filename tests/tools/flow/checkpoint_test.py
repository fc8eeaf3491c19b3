"""Saving on Ctrl-C, and resuming with the same bits."""

import re
import signal
import unittest

from program import ProgramTest, normal_cloud


class CheckpointTest(ProgramTest):
    def interrupt(self, *arguments):
        """Presses Ctrl-C when the bar appears. Returns the step saved, or None after the last."""
        process, screen = self.start_on_terminal(*arguments, "--checkpoint=saved")
        shown = b""
        for chunk in screen:
            if b"%" in chunk:
                process.send_signal(signal.SIGINT)
            shown += chunk
        self.assertIn(process.wait(), [0, -signal.SIGINT], shown)
        saved = re.search(rb"saved at step (\d+); to go on, add --resume saved", shown)
        return saved and int(saved[1])

    def test_a_run_broken_at_every_chance_gives_the_bits_of_an_unbroken_one(self):
        files = self.write("x", normal_cloud(1, 900, mean=3)), self.write("y", normal_cloud(2, 90))
        for flags in [
            "--precision=f32 --standardise",
            "--objective=mmd --precision=f32 --standardise",
            "--kernel=gaussian --tolerance=1e-3",
            "--kernel=imq --norm=linf --tau=1",
            "--step-size=0.1 --momentum=0.5 --slices=40 --seed=7",
        ]:
            with self.subTest(flags):
                arguments = *files, "--steps=8", *flags.split()
                # On a busy machine a run may end before the signal reaches it.
                self.assertTrue(any((self.interrupt(*arguments) or 8) < 8 for _ in range(100)))
                while self.interrupt(*arguments, "--resume=saved"):
                    pass
                resumed = self.succeed(*arguments, "--resume=saved", "--threads=3")
                self.assertIn("at step 8, ", self.said)
                self.assertEqual(resumed, self.succeed(*arguments))

    def test_an_interrupted_run_writes_only_its_checkpoint(self):
        files = self.two_clouds()
        self.assertGreater(self.interrupt(*files, "--objective=mmd", "--steps=1000000000000"), 0)
        self.assertEqual(self.files(), {*files, "saved"})

    def test_another_run_is_refused_with_the_difference(self):
        source, target = self.two_clouds()
        arguments = source, target, "--steps=3", "--kernel=imq"
        self.succeed(*arguments, "--checkpoint=saved")
        weights = self.write("weights", "1\n" * 39 + "2\n")
        for flag, words in [
            ("--kernel=laplace", "kernel is imq in the checkpoint and laplace here"),
            ("--bandwidth=2", "bandwidth is 0 in the checkpoint and 2 here"),
            ("--lambda=0.5", "lambda is 0 in the checkpoint and 0.5 here"),
            ("--steps=4", "steps is 3 in the checkpoint and 4 here"),
            ("--seed=1", "seed is 0 in the checkpoint and 1 here"),
            ("--tau=1", "tau is 0 in the checkpoint and 1 here"),
            ("--norm=l1", "differs in the norm"),
            ("--standardise", "units is automatic in the checkpoint and standard here"),
            (f"--target-weights={weights}", "differs in the target's weights"),
        ]:
            self.refuse(["saved: ", words], *arguments, flag, "--resume=saved")
        self.write(target, normal_cloud(3, 40))
        self.refuse(["differs in the target"], *arguments, "--resume=saved")

    def test_a_damaged_checkpoint_is_refused(self):
        arguments = *self.two_clouds(), "--steps=3"
        self.succeed(*arguments, "--checkpoint=saved")
        good = self.read("saved")
        damaged = [good[:size] for size in [0, 20, 40, len(good) - 1]]
        damaged += [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in [9, 99, -50]]
        for content in damaged:
            self.refuse(["bad: ", "checkpoint"], *arguments, "--resume", self.write("bad", content))


if __name__ == "__main__":
    unittest.main()
