"""Real rows, and numbers that a match does not move, come back as the file's own cells."""

import ast
import gzip
import itertools
import random
import struct
import unittest

from npy_test import CODES, npy
from program import ProgramTest

SPELLINGS = [
    lambda draws: f"{draws.randint(0, 999):05}",
    lambda draws: str(1326231184319989001 + draws.randint(0, 10**9)),
    lambda draws: f"{draws.randint(0, 99)}.{draws.randint(0, 9)}0",
    lambda draws: f"{draws.gauss(0, 1):+.3E}",
    lambda draws: f"{draws.gauss(0, 1):.40f}",
    lambda draws: draws.choice([".5", "6.", "-0", "-0.0", "1e3"]),
]


def random_rows(draws, width):
    """Each has numbers in many spellings, and somewhere an id of its own."""
    spellings, place = draws.choices(SPELLINGS, k=width), draws.randint(0, width)
    spellings[-1] = draws.choice(SPELLINGS[2:])  # codes alone would leave nothing to count
    rows = [[spell(draws) for spell in spellings] for _ in range(30)]
    return [[*row[:place], f"{'-@+r'[i % 4]}x{i}", *row[place:]] for i, row in enumerate(rows)]


def as_text(rows, separator=","):
    names = [f"c{k}" for k in range(len(rows[0]))]
    return "".join(separator.join(row) + "\n" for row in [names, *rows])


class CellsTest(ProgramTest):
    def cells(self, *arguments):
        return [line.split(",") for line in self.succeed(*arguments).splitlines()[1:]]

    def test_real_rows_are_the_files_own(self):
        for seed, separator in enumerate([",", "\t", " ", ", ", " | "] * 3):
            with self.subTest(seed):
                draws = random.Random(seed)
                rows = random_rows(draws, draws.choice([1, 3, 8, 400]))
                content = draws.choice([bytes, gzip.compress])(as_text(rows, separator).encode())
                chosen = self.cells("-n7", "--rows", self.write("in", content))
                self.assertEqual(len(chosen), 7)
                self.assertEqual([row for row in rows if row in chosen], chosen)

    def test_a_table_of_numbers_alone(self):
        text = "00501,1326231184319989001,0.5\n"
        self.assertEqual(self.succeed("-n1", "--rows", self.write("in", text)), text)
        self.assertEqual(self.succeed("-n1", "--rows", "--weighted", "in"), text[:-1] + ",1\n")

    def test_rows_that_are_left_out_take_their_cells_along(self):
        text = "x,kind,y\n01,a,\n02,b,1.50\n03,c,NA\n04,d,2.50\n06,Total,4.00\n"
        written = self.succeed("-n2", "--rows", "--drop-incomplete", self.write("in", text))
        self.assertEqual(written, "x,kind,y\n02,b,1.50\n04,d,2.50\n")

    def test_other_marks_keep_their_digits(self):
        text = "x;y\n1,50;1.326.231.184.319.989.001\n007;1.234\n2,50;1\n"
        written = self.succeed("-n3", "--rows", self.write("in", text))
        self.assertEqual(written, "x,y\n1.50,1326231184319989001\n007,1234\n2.50,1\n")

    def test_a_match_rewrites_only_what_it_moves(self):
        def table(name, start):
            rows = [["1.50", f"{start + i * i}.00", "1326231184319989001"] for i in range(20)]
            return self.write(name, as_text(rows))

        source, target = table("source", 0), table("target", 1000)
        for arguments in [
            (source, target, "--save-map=map"),
            (source, target, "--objective=mmd"),
            ("--apply=map", source),
        ]:
            for first, moved, last in self.cells(*arguments):
                self.assertEqual((first, last), ("1.50", "1326231184319989001"))
                self.assertGreaterEqual(float(moved), 1000)
        rows = random_rows(random.Random(1), 12)
        self.assertEqual(self.cells(self.write("in", as_text(rows)), "in"), rows)

    def test_integers_of_npy_keep_their_digits_and_type(self):
        types = [name for name in CODES if name[0] != "f"]
        for name, order, ignored in itertools.product(types, "<>", [0, 1]):
            with self.subTest(name=name, order=order, ignored=ignored):
                least = -(2 ** (8 * int(name[1]) - 1)) if name[0] == "i" else 0
                rows = [[least + 1, least + 2 ** (8 * int(name[1])) - 1], [100, least + 3]]
                data = struct.pack(f"{order}4{CODES[name]}", *rows[0], *rows[1])
                arguments = ["-n2", "--rows", self.write("in", npy(order + name, (2, 2), data))]
                arguments += ["--ignore=1"] * ignored
                self.assertEqual(self.succeed(*arguments), "".join(f"{a},{b}\n" for a, b in rows))
                self.succeed(*arguments, "-o", "out.npy")
                written, kept = self.read("out.npy"), rows[0][ignored:] + rows[1][ignored:]
                header = ast.literal_eval(written[10:128].decode())
                self.assertEqual((header["descr"][1:], header["shape"]), (name, (2, 2 - ignored)))
                self.assertEqual(written[128:], struct.pack(f"={len(kept)}{CODES[name]}", *kept))


if __name__ == "__main__":
    unittest.main()
