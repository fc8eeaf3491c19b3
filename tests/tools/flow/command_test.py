"""The command line, and what the program says."""

import re
import unittest

from program import ProgramTest


class CommandTest(ProgramTest):
    def test_every_flag_in_the_help_exists(self):
        flags = set(re.findall(r"--[a-z-]+", self.succeed("--help")))
        self.assertGreater(len(flags), 25)
        # A flag that takes a value swallows the first --version, and then may refuse it.
        for flag in flags:
            said = self.start(flag, "--version", "--version").communicate()[1]
            self.assertNotIn("is not an option", said)

    def test_version(self):
        self.assertRegex(self.succeed("--version"), r"^lmo-flow \d+\.\d+\.\d+\n$")

    def test_wrong_usage_is_refused_before_any_file_is_read(self):
        for arguments, words in [
            ("", "give a source file"),
            ("a b c", "give a source file"),
            ("-n3 a b", "--count takes one file"),
            ("-n0 a", "--count takes a whole number from 1"),
            ("a b --steps=1.5", 'not "1.5"'),
            ("a b --steps", "--steps needs a value"),
            ("a b --colour", "--colour is not an option"),
            ("a b -x", "-x is not an option"),
            ("a b --kernel=box", "matern32 or matern52"),
            ("a b --lambda=nan", "a positive number"),
            ("a b --norm=l0.5", "--norm takes"),
            ("a b --tau=2", "from 0 to 1"),
            ("a b --momentum=1", "under 1"),
            ("a b --kernel=energy --objective=drmmd", "DrMMD needs a kernel"),
            ("a b --objective=mmd --lambda=1", "lambda belongs"),
            ("a b --exact --slices=4", "no slices"),
            ("a b --tolerance=0.1", "a tolerance to the others"),
            ("a b --form=map --kernel=imq", "belong to a flow"),
            ("a b --header --no-header", "contradicts"),
            ("-n3 a --source-weights=w", "needs a source"),
        ]:
            with self.subTest(arguments):
                self.refuse([words], *arguments.split(), status=2)

    def test_an_unreadable_file_is_named_as_text(self):
        self.refuse(["no [2Jfile: cannot read"], "-n1", "no\033[2Jfile")
        self.refuse([".: cannot read"], "-n1", ".")

    def test_standard_input(self):
        with open(self.folder / self.write("in.csv", "1,2\n")) as source:
            self.assertEqual(self.succeed("-n1", "-", stdin=source), "1,2\n")

    def test_the_progress_bar_shows_only_on_a_terminal(self):
        self.succeed(*self.two_clouds())
        self.assertNotRegex(self.said, "[%\033]")

        process, screen = self.start_on_terminal(*self.two_clouds(), "--objective=mmd")
        shown = b"".join(screen)
        self.finish(process, 0)
        self.assertRegex(shown, rb"\r  0% \[ +\]")
        self.assertIn(b"\r\033[KMMD", shown)


if __name__ == "__main__":
    unittest.main()
