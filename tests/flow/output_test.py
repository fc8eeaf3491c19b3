"""Output files: whole or untouched, and the plot."""

import os
import resource
import shutil
import signal
import unittest
from xml.etree import ElementTree

from program import ProgramTest, normal_cloud

needs_gnuplot = unittest.skipUnless(shutil.which("gnuplot"), "gnuplot is not installed")
ENDLESS = "--steps=1000000000000"


class OutputTest(ProgramTest):
    def test_outputs_are_checked_before_the_run(self):
        files = self.two_clouds()
        (self.folder / "folder.png").mkdir()
        for flag in ["--output", "--trace", "--plot", "--checkpoint"]:
            for path in ["missing/out.png", "folder.png", "source.csv/out.png"]:
                self.refuse([f"{path}: cannot write"], *files, ENDLESS, flag, path)
        self.refuse(["also an input"], *files, ENDLESS, "-o", "./target.csv")
        self.refuse(["also another output"], *files, ENDLESS, "-o", "out", "--trace", "./out")
        self.refuse(["also another output"], *files, ENDLESS, "--trace=-")
        self.refuse(["also an input"], *files, ENDLESS, "-o", "saved", "--resume=saved")
        self.refuse([".png, .svg or .pdf"], *files, ENDLESS, "--plot=plot.doc")
        without_gnuplot = {**os.environ, "PATH": str(self.folder)}
        self.refuse(["cannot run gnuplot"], *files, ENDLESS, "--plot=plot.png", env=without_gnuplot)
        self.assertEqual(self.files(), {*files, "folder.png"})

    def test_a_failed_write_leaves_the_old_file(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

        data, old = self.write("data", normal_cloud(1, 2, dimension=600)), self.write("out", "old")
        arguments = "-n100", data, "--steps=0", "-o", old
        self.refuse(["out: cannot write"], *arguments, preexec_fn=limit_file_size)
        self.assertEqual((self.read(old), self.files()), (b"old", {data, old}))

    def test_a_full_standard_output_is_an_error(self):
        with open("/dev/full", "w") as full:
            self.refuse(["standard output: cannot write"], *self.two_clouds(), stdout=full)

    def test_a_signal_leaves_no_damage_and_no_litter(self):
        files, old = self.two_clouds(), self.write("out", "old")
        for number in [signal.SIGINT, signal.SIGTERM]:
            process = self.start(*files, ENDLESS, "-o", old, "--trace=trace.csv")
            process.stderr.readline()
            process.send_signal(number)
            self.finish(process, -number)
            self.assertEqual((self.read(old), self.files()), (b"old", {*files, old}))

    def test_a_signal_while_a_file_is_being_written_removes_the_temporary(self):
        files, old = self.two_clouds(), self.write("plot.png", "old")
        # This gnuplot passes the check, and interrupts the program when it is asked to draw.
        script = "#!/bin/sh\nif grep -q multiplot; then kill -INT $PPID; fi\n"
        (self.folder / self.write("gnuplot", script)).chmod(0o755)
        with_mock = {**os.environ, "PATH": f"{self.folder}:{os.environ['PATH']}"}
        self.finish(self.start(*files, "--plot", old, env=with_mock), -signal.SIGINT)
        self.assertEqual((self.read(old), self.files()), (b"old", {*files, old, "gnuplot"}))

    def test_a_link_and_permissions_survive(self):
        real = self.folder / self.write("real", "old")
        real.chmod(0o640)
        (self.folder / "link").symlink_to("real")
        self.copy("1,2\n", "-o", "link")
        self.assertEqual((real.read_text(), real.stat().st_mode & 0o777), ("1,2\n", 0o640))

    def test_a_pipe_is_written_and_not_replaced(self):
        os.mkfifo(self.folder / "pipe")
        process = self.start("-n1", self.write("data", "1,2\n"), "-o", "pipe")
        self.assertEqual(self.read("pipe"), b"1,2\n")
        self.finish(process, 0)
        self.assertTrue((self.folder / "pipe").is_fifo())

    @needs_gnuplot
    def test_a_plot_in_each_format_and_dimension(self):
        for name, start, dimension in [("a.png", b"\x89PNG", 1), ("b.pdf", b"%PDF", 5)]:
            self.succeed("-n5", self.write("data", normal_cloud(1, 20, dimension)), "--plot", name)
            self.assertTrue(self.read(name).startswith(start))

    @needs_gnuplot
    def test_names_stay_text_in_a_plot(self):
        names = ["`touch a` x_1 @b \\", 'it\'s "µ"; print 1 <&>']
        header = "\t".join('"' + name.replace('"', '""') + '"' for name in names)
        data, plot = self.write("data", header + "\n1\t2\n3\t5\n"), "|touch b' `c`.svg"
        self.succeed("-n2", data, "--plot", plot)
        shown = [text.strip() for text in ElementTree.fromstring(self.read(plot)).itertext()]
        self.assertLessEqual(set(names), set(shown))
        self.assertEqual(self.files(), {data, plot})


if __name__ == "__main__":
    unittest.main()
