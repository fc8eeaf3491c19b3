"""Output files: whole or untouched, and the plot."""

import os
import resource
import shutil
import signal
import unittest
from pathlib import Path
from xml.etree import ElementTree

from program import PROGRAM, ProgramTest, normal_cloud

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

    def test_a_mode_outlasts_the_umask_and_a_link_its_missing_file(self):
        files = *self.two_clouds(), "--steps=1"
        (self.folder / "sub").mkdir()
        (self.folder / "link").symlink_to("sub/link")
        (self.folder / "sub/link").symlink_to("../later")
        (self.folder / "loop").symlink_to("loop")
        for flag in ["--output", "--trace", "--checkpoint"]:
            shared = self.folder / self.write("s" * 255, "old")
            shared.chmod(0o664)
            self.succeed(*files, flag, shared.name, umask=0o022)
            self.assertEqual(shared.stat().st_mode & 0o777, 0o664)
            self.succeed(*files, flag, "link", umask=0o027)
            self.assertTrue((self.folder / "link").is_symlink())
            self.assertEqual(self.read("later"), shared.read_bytes())
            self.assertEqual((self.folder / "later").stat().st_mode & 0o777, 0o640)
            (self.folder / "later").unlink()
            self.refuse(["loop: cannot write"], *files, flag, "loop")

    def test_a_stream_by_its_name_keeps_what_it_held(self):
        data = self.write("data", "1,2\n")
        (self.folder / "link").symlink_to("/dev/stdout")
        for name in ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"]:
            # The second is `{ echo earlier; lmo-flow; echo later; } > log`.
            for mode in ["a", "w"]:
                with open(self.folder / self.write("log", ""), mode) as log:
                    print("earlier", file=log, flush=True)
                    self.succeed("-n1", data, "-o", name, stdout=log)
                    print("later", file=log)
                self.assertEqual(self.read("log"), b"earlier\n1,2\nlater\n")
        with open(self.folder / self.write("log", "earlier\n"), "a") as log:
            self.succeed("-n1", data, "--steps=0", "--trace=/dev/stderr", "-q", stderr=log)
        self.assertTrue(self.read("log").startswith(b"earlier\nstep,"))
        self.refuse(["/dev/fd/99: cannot write"], "-n1", data, "-o", "/dev/fd/99")

    def test_one_file_cannot_take_two_outputs_under_any_names(self):
        files = *self.two_clouds(), ENDLESS
        os.link(self.folder / self.write("f", ""), self.folder / "twin")
        for flags in ["--trace=/dev/stdout", "--trace=f", "--checkpoint=twin", "-o f --trace=twin"]:
            with open(self.folder / "f", "w") as output:
                self.refuse(["also another output"], *files, *flags.split(), stdout=output)
        self.refuse(["also another output"], *files, "--trace=/dev/stdout")
        with open(self.folder / files[0], "a+") as source:
            self.refuse(["also an input"], *files, stdout=source)
            self.refuse(["also an input"], "-n1", "-", ENDLESS, "-o", files[0], stdin=source)
        self.succeed(*files[:2], "--steps=1", "-o", "/dev/null", "--trace=/dev/null")

    def test_a_failed_output_costs_no_other(self):
        files = *self.two_clouds(), "--steps=3"
        expected = self.succeed(*files)

        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(expected),) * 2)

        self.succeed(*files, "--checkpoint=good")
        if "libgcov" not in Path(PROGRAM).read_text(errors="ignore"):  # which writes larger files
            flags = "-o", "out", "--checkpoint=saved"
            self.refuse(["saved: ", "too large"], *files, *flags, preexec_fn=limit_file_size)
            self.assertEqual(self.read("out").decode(), expected)
        flags = "-o", "/dev/full", "--checkpoint=saved", "--trace=trace"
        self.refuse(["/dev/full: cannot write"], *files, *flags)
        self.assertEqual(self.read("saved"), self.read("good"))
        self.assertIn(b"\n3,", self.read("trace"))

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
    def test_a_plot_shows_components_moves_and_the_trace_despite_a_wild_row(self):
        source = self.write("source", normal_cloud(1, 60, 5, mean=2))
        target = self.write("target", [*normal_cloud(2, 60, 5), [1e9] * 5])
        self.succeed(source, target, "--steps=5", "--plot=p.svg")
        shown = " ".join(ElementTree.fromstring(self.read("p.svg")).itertext())
        for words in ["principal component 2", "Where the rows went", "not shown", "The distance"]:
            self.assertIn(words, shown)

    @needs_gnuplot
    def test_a_plot_of_next_to_nothing(self):
        for text in ["0\n", "1,2\n", "1,2,3\n1,2,3\n"]:
            self.copy(text, "--plot=p.svg", "--quiet")
            self.assertEqual(self.said, "")

    @needs_gnuplot
    def test_bytes_that_are_not_text_leave_a_valid_picture(self):
        header = "température".encode("cp1252") + b",\x01\xef\xbf\xbf\xed\xa0\x80y\xc3"
        self.copy(header + b"\n1,2\n3,5\n", "--plot=p.svg")
        self.assertIn("temp?rature", "".join(ElementTree.fromstring(self.read("p.svg")).itertext()))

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
