"""The smooth map, which is the default for a source: its report, its file, and new rows."""

import math
import unittest

from program import ProgramTest, as_csv, energy_mmd, from_csv, mean_distance, normal_cloud

SOURCE, NEW = normal_cloud(1, 120, mean=5, deviation=2), normal_cloud(3, 120, mean=5, deviation=2)
TARGET = [[x, y / 2 + x * x] for x, y in normal_cloud(2, 120)]
FLOOR = mean_distance(TARGET, TARGET) * 2 / 120


def nearest(rows, i):
    return set(sorted(range(len(rows)), key=lambda j: math.dist(rows[i], rows[j]))[1:11])


class MapTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.clouds = self.write("x.csv", SOURCE), self.write("y.csv", TARGET)

    def test_the_default_arrives_and_keeps_more_neighbours_than_a_flow(self):
        moved = self.points(*self.clouds, "--trace=trace.csv")
        self.assertIn("a smooth map", self.said)
        self.assertLess(energy_mmd(moved, TARGET), FLOOR)
        header, rows = self.read("trace.csv").decode().split("\n", 1)
        self.assertEqual(header, "step,energy_distance")
        distances = [row[1] for row in from_csv(rows)]
        # The last comes after each column has been given the target's quantiles.
        self.assertEqual(distances[:-1], sorted(distances[:-1], reverse=True))
        self.assertAlmostEqual(distances[0], energy_mmd(SOURCE, TARGET), delta=1e-9)
        self.assertAlmostEqual(distances[-1], energy_mmd(moved, TARGET), delta=1e-9)
        self.assertEqual(self.points(*self.clouds, "--objective=sinkhorn"), moved)

        smooth, flow = (
            sum(len(nearest(SOURCE, i) & nearest(each, i)) for i in range(120))
            for each in (moved, self.points(*self.clouds, "--objective=mmd"))
        )
        self.assertGreater(smooth, flow)

    def test_a_saved_map_moves_old_and_new_rows(self):
        moved = self.points(*self.clouds, "--save-map=map")
        for ours, again in zip(moved, self.points("--apply=map", "x.csv"), strict=True):
            self.assertLess(math.dist(ours, again), 1e-12)
        new = self.points("--apply=map", self.write("new.csv", NEW))
        self.assertLess(energy_mmd(new, TARGET), 2.5 * FLOOR)

    def test_columns_are_found_by_name_and_labels_are_kept(self):
        self.write("x.csv", "u,v\n" + as_csv(SOURCE))
        self.succeed(*self.clouds, "--save-map=map")
        u, v = self.points("--apply=map", self.write("bare.csv", [[4.5, 6.0]]))[0]
        output = self.succeed("--apply=map", self.write("new.csv", "name,V,u\nfirst,6,4.5\n"))
        self.assertEqual(output, f"name,V,u\nfirst,{v!r},{u!r}\n")
        for content, words in [
            ("u,w\n1,2\n", 'the map has the column "v" and new.csv does not'),
            ("u,v,w\n1,2,3\n", 'new.csv has the column "w" and the map does not'),
        ]:
            self.refuse([words], "--apply=map", self.write("new.csv", content))

    def test_a_damaged_map_or_another_file_is_refused(self):
        self.succeed(*self.clouds, "--save-map=map", "--checkpoint=run")
        good = self.read("map")
        flipped = good[:500] + bytes([good[500] ^ 1]) + good[501:]
        for content, words in [
            (good[:-1], "header says"),
            (flipped, "checksum"),
            (self.read("run"), "not a liblmo map"),
        ]:
            self.refuse(["bad: ", words], "--apply", self.write("bad", content), "x.csv")
        self.refuse(["map"], "--apply=map", "x.csv", "-o", "map")
        self.assertEqual(self.read("map"), good)

    def test_a_finished_run_resumes_to_the_same_rows_and_map(self):
        moved = self.succeed(*self.clouds, "--checkpoint=run", "--save-map=first")
        self.assertEqual(self.succeed(*self.clouds, "--resume=run", "--save-map=second"), moved)
        self.assertEqual(self.read("first"), self.read("second"))

    def test_a_blur_is_kept_by_a_map_and_by_a_flow(self):
        self.succeed(*self.clouds, "--blur=0.5")
        self.assertIn("down to a blur of 0.5;", self.said)
        moved = self.points(*self.clouds, "--blur=0.2", "--step-size=1", "--tau=1", "--steps=10")
        self.assertIn("Objective: Sinkhorn divergence, blur 0.2", self.said)
        self.assertLess(energy_mmd(moved, TARGET), FLOOR / 10)

    def test_flags_that_contradict_are_refused(self):
        for flags, words in [
            ("--blur=1 --objective=mmd", "a blur belongs"),
            ("--objective=sinkhorn --kernel=imq", "has no kernel"),
            ("--apply=map", "one file"),
        ]:
            self.refuse([words], *self.clouds, *flags.split(), status=2)
        self.refuse(["--apply goes only"], "--apply=map", "x.csv", "--steps=3", status=2)
        self.refuse(["no map"], "-n3", "x.csv", "--save-map=map", status=2)
        self.refuse(["needs the smooth map"], *self.clouds, "--norm=l1", "--save-map=map")
        self.assertNotIn("map", self.files())


def batch(seed, left, right, shift):
    """Two far populations, of these sizes."""
    rows = normal_cloud(seed, left + right)
    return [[x + shift + 12 * (i >= left), y - shift] for i, (x, y) in enumerate(rows)]


class AlignTest(ProgramTest):
    def test_a_batch_keeps_its_populations_where_a_match_would_not(self):
        files = (
            self.write("x.csv", batch(1, 180, 120, 2)),
            self.write("y.csv", batch(2, 120, 180, 0)),
        )
        moved = self.points(*files, "--align", "--save-map=map")
        self.assertRegex(self.said, r"the source and the target: +60.0% +40.0%")
        self.assertLess(max(map(math.dist, moved, batch(1, 180, 120, 0))), 1)
        self.assertLess(max(map(math.dist, moved, self.points("--apply=map", "x.csv"))), 1e-5)
        self.succeed(*files)
        self.assertIn("use align", self.said)

    def test_a_column_tells_the_batches(self):
        sizes = [(100, 0, 2), (80, 80, 0), (0, 100, -2)]
        truth = [row for k, size in enumerate(sizes) for row in batch(k, *size[:2], 0)]
        for names, flags in [("abc", []), ("312", ["--columns=u,v"])]:
            rows = [f"{names[k]},{u},{v}\n" for k in range(3) for u, v in batch(k, *sizes[k])]
            self.write("all.csv", "run,u,v\n" + "".join(rows))
            lines = self.succeed("all.csv", "--batch-column=run", *flags).splitlines()[1:]
            self.assertEqual([line[0] for line in lines], [row[0] for row in rows])
            moved = from_csv("".join(line[2:] + "\n" for line in lines))
            self.assertLess(max(map(math.dist, moved, truth)), 1.5)
            self.assertIn("run (the batches)", self.said)
        self.refuse(['"day" is not one column'], "all.csv", "--batch-column=day")
        for flags, words in [
            ("--batch-column=run all.csv", "one file"),
            ("--batch-column=run --save-map=map", "--align two files"),
            ("--batch-column=run --form=flow", "an alignment has no"),
            ("--align -n3", "aligns nothing"),
        ]:
            self.refuse([words], "all.csv", *flags.split(), status=2)


if __name__ == "__main__":
    unittest.main()
