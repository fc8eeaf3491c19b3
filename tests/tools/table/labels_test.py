"""Labels, the choice of columns, incomplete rows, and two files with the same columns."""

import resource
import unittest

from program import ProgramTest

INDEXED = ",x,y\n0,0.5,7\n1,1.5,8\n"
BIRDS = "kind,bill,wing,mass,sex\nowl,3.5,20,400,f\ntit,1,6.5,18,\nowl,4,22,450,m\n"

# Each file, what comes back from it, and the coordinates that the report names.
FORMS = {
    "R's write.table": ('"x" "y"\n"1" 0.5 7\n"2" 1.5 8\n', ",x,y\n1,0.5,7\n2,1.5,8\n", "x, y"),
    "the same, one column": ('"x"\n"1" 0.5\n"2" 1.5\n', ",x\n1,0.5\n2,1.5\n", "x"),
    "the same, unquoted": ("x,y\na,0.5,7\nb,1.5,8\n", ",x,y\na,0.5,7\nb,1.5,8\n", "x, y"),
    "R's write.csv": ('"","x","y"\n"0",0.5,7\n"1",1.5,8\n', INDEXED, "x, y"),
    "R's write.csv2": ('"";"x";"y"\n"0";0,5;7\n"1";1,5;8\n', INDEXED, "x, y"),
    "R's matrix": ("     [,1] [,2]\n[1,]  0.5    7\n[2,]  1.5    8\n", None, "[,1], [,2]"),
    "pandas": (INDEXED, INDEXED, "x, y"),
    "pandas, read again": ("Unnamed: 0,x\n4,0.5\n2,1\n", '"Unnamed: 0",x\n4,0.5\n2,1\n', "x"),
    "pandas, two levels": (",,x\n1,1,0.5\n1,2,3\n", "same", "x"),
    "pandas, no names": (",0,1\n0,0.5,7\n1,1.5,8\n", '"","0","1"\n0,0.5,7\n1,1.5,8\n', "0, 1"),
    "pandas, years": (",2023\n0,0.5\n1,1.5\n", '"","2023"\n0,0.5\n1,1.5\n', "2023"),
    "pandas, printed": ("     x  y\n0  0.5  7\n1  1.5  8\n", INDEXED, "x, y"),
    "printed, no names": ("     0  1\n7  0.5  7\n3  1.5  8\n", None, "0, 1"),
    "a named index": ("id,x\n7,0.5\n3,1.5\n", "same", "x"),
    "an index of refraction": ("index,x\n1.33,0.5\n1.5,1.5\n", "same", "index, x"),
    "quoted years": ('"2023","2024"\n5.1,3.5\n4.9,3\n', "same", "2023, 2024"),
    "numpy.savetxt": ("# notes\n# x y\n0.5 7\n1.5 8\n", "# x,y\n0.5,7\n1.5,8\n", "x, y"),
    "Stan": ("# a = 1\nx,y\n# 0.5, 0.7\n0.5,7\n#\n", "x,y\n0.5,7\n", "x, y"),
    "Markdown": ("```\n| x | y |\n|---|--:|\n| 0.5 | 7 |\n```\n", "x,y\n0.5,7\n", "x, y"),
    "quotes in a label": ('"say ""1""",1\nb,2\n', "same", "column 2"),
    "dates": ("day,at,x\n2024-01-02,10:30,1\n02.01.2024,9:00,2\n", "same", "x"),
    "text with separators": ("tags,x\na|b;c,1\nd|e;f,2\n", 'tags,x\n"a|b;c",1\n"d|e;f",2\n', "x"),
    "text with numbers": (
        "Apollo 11\t5\nApollo 12\t6\n",
        '"Apollo 11",5\n"Apollo 12",6\n',
        "column 2",
    ),
    "text like an amount": ("band,x\n3 Doors,1\nYes,2\n", 'band,x\n"3 Doors",1\nYes,2\n', "x"),
    "a rare last label": ("x,note\n1,\n2,late\n", "same", "x"),
    "a trailing comma": ("x,y\n1,2,\n3,4,\n", "x,y\n1,2\n3,4\n", "x, y"),
    "a title with a comma": ("Birds, north\n\nx,y\n1,2\n", "x,y\n1,2\n", "x, y"),
    "totals": ("kind,x\na,1\nb,2\nTotal,3\n", "kind,x\na,1\nb,2\n", "x"),
    "a firm called Total": ("firm,x\na,1\nb,2\nTotal,7\n", "same", "x"),
}


class LabelsTest(ProgramTest):
    def assert_uses(self, names):
        self.assertEqual(self.said.partition(": using ")[2].split("\n")[0].split(";")[0], names)

    def test_labels_come_back_beside_their_rows(self):
        for form, (text, expected, names) in FORMS.items():
            with self.subTest(form):
                written = self.copy(text)
                self.assert_uses(names)
                if expected:
                    self.assertEqual(written, text if expected == "same" else expected)
                self.assertEqual(self.copy(written), written)
                self.assert_uses(names)

    def test_a_line_that_could_be_a_header_is_not_skipped(self):
        for text in [
            "x y\n0 0.5 7\n1 1.5 8\n",
            "x,y\n7,0.5,7\n3,1.5,8\n",
            ",a,b\n,0,1\n0,0.5,7\n1,1.5,8\n",
            "  bill length  wing length\n0  0.5  7\n1  1.5  8\n",
            "      x  y\nid\n0  0.5  7\n1  1.5  8\n",
        ]:
            with self.subTest(text):
                self.refuse(["in.dat: line ", "--skip"], "-n1", self.write("in.dat", text))

    def test_skip_passes_over_lines_whatever_they_hold(self):
        self.assertEqual(self.copy('3\n"a\n1,2\nx,y\n5,6\n', "--skip=3"), "x,y\n5,6\n")

    def test_labels_stay_as_rows_move_and_new_points_have_levels(self):
        source, target = self.write("s", "x,kind\n9,a\n7,b\n"), self.write("t", "kind,x\nc,1\n")
        rows = [line.split(",") for line in self.succeed(source, target).splitlines()]
        self.assertEqual([row[1] for row in rows], ["kind", "a", "b"])
        self.assertLess(max(abs(float(row[0]) - 1) for row in rows[1:]), 0.1)
        self.assertEqual(self.succeed("-n1", target), "kind,x\nc,1\n")

    def test_labels_stay_text(self):
        written = self.copy("a,b,x\n=1+1,-65.5,1\n@f(x),-inf,2\n-a|b!c,+x,3\n", "--ignore=b")
        self.assertEqual(written, "a,b,x\n'=1+1,-65.5,1\n'@f(x),-inf,2\n\"'-a|b!c\",+x,3\n")

    def test_columns_are_chosen_by_name_number_range_and_pattern(self):
        for flags, names in [
            ("", "bill, wing, mass"),
            ("--columns=mass,bill", "bill, mass"),
            ("--columns=2,4", "bill, mass"),
            ("--columns=3-4", "wing, mass"),
            ("--columns=?i[ln][lg]", "bill, wing"),
            ("--ignore=3-", "bill"),
            ("--ignore=MASS,sex", "bill, wing"),
            ("--columns=2-4 --ignore=w*", "bill, mass"),
        ]:
            with self.subTest(flags):
                self.assertEqual(self.copy(BIRDS, *flags.split()), BIRDS)
                self.assert_uses(names)
        self.copy('id,2,"a,b"\n1,5,6\n', "--header", "--columns=id,2")
        self.assert_uses("id, 2")
        self.copy('x,"a,b"\n5,6\n', "--ignore=a,b")
        self.assert_uses("x")

    def test_a_column_that_is_ignored_may_hold_anything(self):
        text = "ticket,x\n007,1\nA5,2\n,3\n$4,4\n"
        self.assertEqual(self.copy(text, "--ignore=ticket"), text)
        text = 'ticket,x\n"1,5",2.5\n'
        self.assertEqual(self.copy(text, "--ignore=ticket"), text)

    def test_a_wrong_choice_is_refused(self):
        birds = self.write("birds", BIRDS)
        for flag, cause in [
            ("--columns=bill,tail", 'no column "tail"'),
            ("--columns=2-6", 'no column "2-6"'),
            ("--columns=0", 'no column "0"'),
            ("--ignore=*__", 'no column "*__"'),
            ("--ignore=1-", "no column of numbers or categories"),
            ("--weight-column=w", 'no column "w"'),
            ("--weight-column=2-3", "several columns"),
            ("--weight-column=kind", '"owl" is text'),
        ]:
            self.refuse([cause], "-n1", birds, flag)
        self.refuse(["given twice"], "-n1", birds, "--ignore=2", "--ignore=3", status=2)

    def test_weights_may_be_a_column(self):
        data = self.write("data", "x,w\n5,0\n1,2.5\n9,0\n")
        self.assertEqual(self.succeed("-n1", data, "--weight-column=w"), "x\n1\n")
        self.assertIn("using x; left out: w (the weights)", self.said)
        moved = self.succeed(data, self.write("plain", "x\n3\n"), "--weight-column=w", "--steps=0")
        self.assertEqual(moved, "x,w\n5,0\n1,2.5\n9,0\n")
        weights = "--target-weights", self.write("w", "1\n1\n1\n")
        self.refuse(["one or the other"], "-n1", data, "--weight-column=w", *weights)
        self.refuse(["negative"], "-n1", self.write("data", "x,w\n5,-1\n"), "--weight-column=w")

    def test_incomplete_rows_are_dropped_and_counted(self):
        text = 'kind,x,y\na,1,\nb,2,NA\n,3,4\nd,"",5\ne,nan,inf\nf,6,7\n'
        self.assertEqual(self.copy(text, "--drop-incomplete"), "kind,x,y\n,3,4\nf,6,7\n")
        self.assertIn("dropped 4 incomplete rows of 6", self.said)
        weights = "--target-weights", self.write("w", "9\n9\n0\n9\n9\n1\n")
        summary = self.succeed("-n1", self.write("data", text), "--drop-incomplete", *weights)
        self.assertEqual(summary, "kind,x,y\nf,6,7\n")
        for text, cause in [("x,y\n1,\n,2\n", "every row"), ("x\n1\nNA\none\n", '"one" is text')]:
            self.refuse([cause], "-n1", self.write("data", text), "--drop-incomplete")

    def test_a_columns_kind_is_judged_by_all_its_rows(self):
        late = self.write("late", "x,y\n" + "1,\n" * 50000 + "2,3\n")
        self.assertEqual(self.succeed("-n1", "--rows", late), "x,y\n1,\n")
        self.assertIn("using x, y; missing values in y", self.said)
        empty = self.write("empty", "x,note\n1,\n2,\n")
        self.refuse(['the column "note" of empty has no value'], "-n1", empty)
        self.assertEqual(self.succeed("-n1", late, "--drop-incomplete"), "x,y\n2,3\n")
        self.assertEqual(self.copy("x\nNA\n1\n2\n3\n", "--drop-incomplete"), "x\n1\n2\n3\n")
        late = self.write("late", "x,y\n" + "1,3\n" * 50000 + "2,a\n")
        self.refuse(["line 50002, column 2", '"a" is text'], "-n1", late)
        late = self.write("late", "1;2\n" * 50000 + "2.5;3\n")
        self.assertIn("2.5,3", self.succeed(late, self.write("one", "1,2\n"), "--steps=0"))

    def test_two_files_are_matched_by_name(self):
        source = self.write("source", "x,y,z\n0,0,0\n")
        target = self.write("target", "Z,kind,X,Y\n3,a,1,2\n")
        header, row = self.succeed(source, target).splitlines()
        self.assertEqual((header, [round(float(x)) for x in row.split(",")]), ("x,y,z", [1, 2, 3]))
        for text, cause in [
            ("y,b,c\n1,2,3\n", 'source has the column "x" and target does not'),
            ("x,y,z\n1,a,3\n", 'the column "y" of target holds text'),
            ("a,b,c\n1,2,3\n", "by position"),
        ]:
            self.refuse([cause], source, self.write("target", text))
        self.assertEqual(self.succeed(source, "target", "--by-position"), "x,y,z\n1,2,3\n")

    def test_many_columns_take_linear_time(self):
        def seconds(count):
            row = "\n" + "1," * (count - 1) + "2\n"
            for name in "ab":
                self.write(name, ",".join(f"c{i}" for i in range(count)) + row)
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            self.succeed("a", "b", "--steps=0", "--threads=1")
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

        # Processor time, with room for noise: a quadratic cost would grow 256 times.
        self.assertLess(seconds(40000), 64 * seconds(2500))

    def test_quiet_says_nothing_but_what_fails(self):
        self.copy("Title\n\n" + BIRDS, "--quiet")
        self.assertEqual(self.said, "")
        self.refuse(["cannot read"], "-q", "-n1", "absent")


if __name__ == "__main__":
    unittest.main()
