"""Text tables as people save them, and as the program writes them."""

import csv
import io
import random
import re
import struct
import unittest

from program import ProgramTest, as_csv, from_csv

NUMBERS = "1.5,-2,30\n1234.25,0.5,6\n"
NAMED = "x,y,z\n" + NUMBERS

SAME_AS_NUMBERS = {
    "first row quoted by need": '"1,5",-2,"30"\n"1234,25","0,5",6\n',
    "no last newline": NUMBERS.strip(),
    "byte-order mark": "\ufeff" + NUMBERS,
    "CRLF": NUMBERS.replace("\n", "\r\n"),
    "CR": NUMBERS.replace("\n", "\r"),
    "tabs": NUMBERS.replace(",", "\t"),
    "bars": NUMBERS.replace(",", "|"),
    "aligned": "    1.5  -2  30\n1234.25 0.5   6  \n",
    "padded commas": "1.5, -2 ,\t30\n1234.25, 0.5 ,\t6\n",
    "semicolons with points": NUMBERS.replace(",", ";"),
    "semicolons with commas": "1,5;-2;30\n1234,25;0,5;6\n",
    "tabs with commas": "1,5\t-2\t30\n1234,25\t0,5\t6\n",
    "spaces with commas": "1,5 -2 30\n1234,25 0,5 6\n",
    "quoted commas": '"1,5",-2,30\n"1234,25","0,5",6\n',
    "English thousands": '1.5,-2,30\n"1,234.25",0.5,6\n',
    "German thousands": "1,5;-2;30\n1.234,25;0,5;6\n",
    "French thousands": "1,5;-2;30\n1\u202f234,25;0,5;6\n",
    "Unicode's minus": "1.5,\u22122,30\n1234.25,0.5,6\n",
    "blank rows": "\n1.5,-2,30\n,,\n \n1234.25,0.5,6\n\n",
    "margins": ",1.5,-2,30,\n,1234.25,0.5,6,\n",
    "comments": "# x, 1\n1.5,-2,30\n#0,0,0\n1234.25,0.5,6\n",
    "title": "Survey of 2024, north side\n" + NUMBERS,
    "padded title": "Survey,,\n" + NUMBERS,
    "title with quotes": '"Run 5" of the 3" pipe\n' + NUMBERS,
    "banners": "####\n#### a b ####\n1.5,-2,30\n########\n## 1 2\n1234.25,0.5,6\n",
    "title that starts with a year": "2024 survey of birds\n" + NUMBERS.replace(",", " "),
    "title above spaces": "The 2024 survey results\n" + NUMBERS.replace(",", " "),
}

SAME_AS_NAMED = {
    "quoted": '"x","y","z"\n"1.5","-2","30"\n"1234.25","0.5","6"\n',
    "spaces": NAMED.replace(",", " "),
    "titles": "Survey; all sites\nRows,2\n\n" + NAMED,
    "Excel in Germany": "\ufeffsep=;\r\nx;y;z\r\n1,5;-2;30\r\n;;\r\n1234,25;0,5;6\r\n",
}

REFUSED = [
    ('a"b,c\n#d"e,\nu,v\nu,w\n', "line 1", "a quote is out of place"),
    ("1,2\n3\n5,6\n", "line 2", "1 cell where others have 2"),
    ("1\n3,4\n5,6\n", "line 1", "1 cell where others have 2"),
    ("x,y\n1,2\n\n3,4,5\n6,7\n", "line 4", "3 cells where the header has 2"),
    ("x,y\n1,5,2,5\n3,5,4,5\n", "line 2", "4 cells where the header has 2"),
    ("x,y,z\n1,2\n3,4\n", "line 2", "2 cells where the header has 3"),
    ("1.2.3\n4\n5\n", "line 1, column 1", '"1.2.3" is text'),
    ("mass\nabout 5\n4\n", "line 2", "2 cells where the header has 1"),
    ("x,y\n1,2\n3,rose\n", "line 3, column 2", '"rose" is text'),
    ("x,y\n1,rose\n3,4\n", "line 2, column 2", '"rose" is text'),
    ("x,y\n1,$2\n3,$4\n", "line 2, column 2", "sign or unit"),
    ("x;y\n1;2,5 %\n3;4 %\n", "line 2, column 2", "sign or unit"),
    ("a,b,x,c\nu,v,1,w\nu,v,,\nu,v,2,\nu\n", "line 5", "1 cell"),
    ("x,y\nm,kg\n1,2\n", "line 2, column 1", "--skip 1"),
    ("2\n0.5 1 2\n3 4 5\n", "line 1", "--skip"),
    ("1,2\n3\n", "line ", "cell"),
    ('"a\nb",y\n1,2\n3,0x10\n', "line 4, column 2", "is text"),
    ("0.5 7 # first\n1.5 8\n2.5 9\n", "line 1", "4 cells where others have 2"),
    ("0.5 7# the first row\n1.5 8\n2.5 9\n", "line 1", "5 cells where others have 2"),
    ("0.5 NA was not measured\n1.5 8\n2.5 9\n", "line 1", "5 cells where others have 2"),
    ("a 0.5 (the first)\nb 1.5\nc 2.5\n", "line 1", "4 cells where others have 2"),
    ("a b 0.5\nc d 1 2 3\ne f 4 5 6\n", "line 1", "3 cells where others have 5"),
    ("a\n1\n####\n3\n", "line 3", "--hash text"),
    ("a b\n1 5\n#### 9\n3 1\n", "line 3", "--hash text"),
    ("a,b\n1,5\n#GETTING_DATA,9\n3,1\n", "line 3", "--hash text"),
    ("1,2\n3,1e999\n", "line 2, column 2", "too large"),
    ("1,5;2\n3;4.5\n", "line 2, column 2", "another decimal mark"),
    ('1,2\n3,"4\n5,6\n', "line 2", "never closed"),
    ('1,2\n3,4"\n', "line 2", "out of place"),
    ("x,y\n", "in.dat", "no row of numbers"),
    ("", "in.dat", "no row of numbers"),
    (NAMED.encode("utf-16"), "UTF-16", "CSV UTF-8"),
]

AMBIGUOUS = [
    ("1.234;5\n", {"--decimal point": "1.234,5\n", "--decimal comma": "1234,5\n"}),
    ("1,234\t5\n", {"--decimal point": "1234,5\n", "--decimal comma": "1.234,5\n"}),
    ("1,5;2.345\n", {"--decimal comma": "1.5,2345\n"}),
    ("w\n1,5\n2,5\n", {"--decimal point": "1,5\n2,5\n", "--decimal comma": "w\n1.5\n2.5\n"}),
    ("1,05\n2,5\n", {"--decimal point": "1,05\n2,5\n", "--decimal comma": "1.05\n2.5\n"}),
    ("x,2020\n1,2\n", {"--header": '"x","2020"\n1,2\n'}),
    (
        "site,2023,2024\na,1,2\n",
        {"--header": '"site","2023","2024"\na,1,2\n', "--no-header": "site,2023,2024\na,1,2\n"},
    ),
    ("mass\n7 1.5\n3 2.5\n", {"--skip 1": "7,1.5\n3,2.5\n", "--header": ",mass\n7,1.5\n3,2.5\n"}),
    (
        "colour,x\n#f00,1\nred,2\n",
        {"--hash comment": "colour,x\nred,2\n", "--hash text": 'colour,x\n"#f00",1\nred,2\n'},
    ),
]
# Wavelengths above a few bands, and times above counts of their own size.
AMBIGUOUS += [
    (
        f"{names}\n{rows}",
        {
            "--header": '"' + names.replace(",", '","') + f'"\n{rows}',
            "--no-header": f"{names}\n{rows}",
        },
    )
    for names, rows in [
        ("400,450,500", "0.1,0.2,0.3\n0.5,0.25,0.75\n"),
        ("10,20,30,40,50,60,70,80", "31,4,15,92,65,35,89,79\n32,38,46,26,43,38,32,79\n"),
    ]
]
# As data frames save columns that have no names.
AMBIGUOUS += [
    (text, {"--header": re.sub(r"\d", r'"\g<0>"', text, count=names), "--no-header": text})
    for text, names in [("0,1\n0.5,2.5\n", 2), ("0,1,2\n255,16,3\n", 3), ("0\n7\n", 1)]
]
# Each file with a missing cell, what comes back from it, and the column that the report names.
MISSING = [
    ("1,2,3\r\n4,,6\r\n", "1,2,3\n4,,6\n", "column 2"),
    ("1,2,3\n4,5,\n", "1,2,3\n4,5,\n", "column 3"),
    (",2\n3,4\n", ",2\n3,4\n", "column 1"),
    ("a,NA\nb,1\n", "a,NA\nb,1\n", "column 2"),
    ("a,,b\nc,1,d\n", "a,,b\nc,1,d\n", "column 2"),
    ("x,y\na,\nb,1\n", "x,y\na,\nb,1\n", "y"),
    ('x\n1.5\n""\n2.5\n', 'x\n1.5\n""\n2.5\n', "x"),
    ('x,y\n1,2\n"",""\n', 'x,y\n1,2\n"",\n', "x, y"),
    ("x\n1.5\nNA\n2.5\n", "x\n1.5\nNA\n2.5\n", "x"),
    ("NA,NA\n1,2\n", "NA,NA\n1,2\n", "column 1, column 2"),
    ("1,2\n#N/A,3\n", '1,2\n"#N/A",3\n', "column 1"),
    ("a,b\n1,5\n####,9\n3,1\n", 'a,b\n1,5\n"####",9\n3,1\n', "a"),
    ("a\tb\n" + "#" * 40 + "\t9\n3\t1\n", 'a,b\n"' + "#" * 40 + '",9\n3,1\n', "a"),
    ("a,b\n1,5\n9,####\n", 'a,b\n1,5\n9,"####"\n', "b"),
    ("a;b\n1;5\n#WERT!;9\n", 'a,b\n1,5\n"#WERT!",9\n', "a"),
    ("a\n1\n#SPILL!\n3\n", 'a\n1\n"#SPILL!"\n3\n', "a"),
]


class TableTest(ProgramTest):
    def test_every_form_gives_the_clean_result(self):
        for clean, forms in [(NUMBERS, SAME_AS_NUMBERS), (NAMED, SAME_AS_NAMED)]:
            for form, text in forms.items():
                with self.subTest(form):
                    self.assertEqual(self.copy(text), clean)
                    self.assertEqual(
                        "skipped the title" in self.said, "title" in form or "sep=" in text
                    )

    def test_a_missing_cell_keeps_its_row_and_is_reported(self):
        for content, expected, names in MISSING:
            with self.subTest(content):
                self.assertEqual(self.copy(content), expected)
                self.assertRegex(self.said, f"missing values in {names}[;\n]")

    def test_a_fault_is_named_with_its_file_and_line(self):
        for content, place, cause in REFUSED:
            with self.subTest(content):
                self.refuse(["in.dat: ", place, cause], "-n1", self.write("in.dat", content))

    def test_an_ambiguous_file_asks_for_the_flag_that_settles_it(self):
        for text, readings in AMBIGUOUS:
            with self.subTest(text):
                self.refuse(["in.dat: line ", *readings], "-n1", self.write("in.dat", text))
                for flags, expected in readings.items():
                    self.assertEqual(self.copy(text, *flags.split()), expected)

    def test_a_cell_that_a_spreadsheet_could_not_show_is_missing(self):
        for text, flags in [
            ("a,b\n1,5\n####,9\n3,1\n", []),
            ("a b\n1 5\n#### 9\n3 1\n", ["--hash=text"]),
        ]:
            self.assertEqual(self.copy(text, "--drop-incomplete", *flags), "a,b\n1,5\n3,1\n")
            self.assertIn("dropped 1 incomplete row of 3", self.said)

    def test_empty_rows_are_counted(self):
        for text, count in [
            ("a,b\n1,5\n,\n3,1\n", "1 empty row"),
            ("a\tb\n\t\n1\t5\n\n3\t1\n \t\n", "2 empty rows"),
            ("a\n1\n\n# note\n#\n3\n", "1 empty row"),
        ]:
            with self.subTest(text):
                self.assertEqual(len(self.copy(text).splitlines()), 3)
                self.assertIn(f"in.dat: skipped {count}\n", self.said)
        self.copy("Title,\n,\na,b\n1,5\n\n3,1\n\n")
        self.assertNotIn("empty", self.said)

    def test_a_spectrums_axis_is_a_header(self):
        draws = random.Random(3)
        rows = [[draws.random() for _ in range(200)] for _ in range(20)]
        for axis, marks in [(range(428, 828, 2), ",."), (range(4000, 1000, -15), ";,")]:
            text = as_csv([[float(each) for each in axis], *rows])
            text = text.translate(str.maketrans(",.", marks))
            self.assertEqual(from_csv(self.copy(text).partition("\n")[2]), rows)
            self.copy(text, "--no-header")
            self.assertIn("Moving 21 x 200", self.said)
        rising = [sorted(row) for row in rows]
        self.assertEqual(from_csv(self.copy(rising)), rising)

    def test_signs_and_exponents_in_any_spelling(self):
        self.copy("+1.5,\u22122,3D1\n1.23425E+03,.5,6.\n", "-o", "out.npy")
        self.assertEqual(self.copy(self.read("out.npy")), NUMBERS)

    def test_the_header_flags_decide_whether_the_first_row_is_a_point(self):
        for flag, rows in [("--header", 1), ("--no-header", 2)]:
            self.copy("0,1\n0.5,2.5\n", flag)
            self.assertIn(f"Moving {rows} x 2", self.said)

    def test_the_header_of_one_file_does_not_cost_the_other_a_point(self):
        plain = self.write("plain.csv", "3,4\n5,6\n")
        for header in ["0,1", "x,y"]:
            named = self.write("named.csv", header + "\n7,8\n")
            for files in [(plain, named), (named, plain)]:
                self.refuse(["has the column", "plain.csv"], *files, "--header")

    def test_numbers_come_back_exactly(self):
        draws = random.Random(1)
        rows = [[draws.uniform(-1, 1) * 10.0 ** draws.randint(-300, 100)] for _ in range(500)]
        rows += [[5e-324], [0.1], [1 / 3], [2.0**53 + 2]]
        self.assertEqual(from_csv(self.copy(rows)), rows)

    def test_floats_come_back_exactly(self):
        draws = random.Random(2)
        values = [draws.uniform(-1, 1) * 10.0 ** draws.randint(-10, 10) for _ in range(500)]
        written = from_csv(self.copy([[value] for value in values], "--precision=f32"))
        floats = struct.Struct("500f")
        self.assertEqual(floats.pack(*(row[0] for row in written)), floats.pack(*values))

    def test_names_stay_text(self):
        names = ["a,b", 'say "x"', "two\nlines", "größe; m", "=SUM(A:A)", "@x()", "-y", "#"]
        text = io.StringIO()
        csv.writer(text).writerows([names, range(len(names))])
        written = self.copy(text.getvalue())
        expected = ["'" + name if name[0] in "=@" else name for name in names]
        self.assertEqual(next(csv.reader(io.StringIO(written))), expected)
        self.assertEqual(self.copy(written), written)

    def test_a_lone_name_reads_back_whatever_it_holds(self):
        for name in ["|5", "5 6", "5;6", "\ufeff"]:
            written = self.copy(f'"{name}"\n7.5\n', "--header")
            self.assertEqual(written, f'"{name}"\n7.5\n')

    def test_the_targets_header_serves_when_the_source_has_none(self):
        files = self.write("source", NUMBERS), self.write("target", NAMED)
        self.assertEqual(self.succeed(*files, "--steps=0"), NAMED)

    def test_the_clouds_must_have_the_same_columns(self):
        source = self.write("source", NAMED)
        self.refuse(["source has 3 columns", "target has 2"], source, self.write("target", "1,2\n"))


if __name__ == "__main__":
    unittest.main()
