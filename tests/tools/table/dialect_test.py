"""Random tables, written in each dialect, give back their numbers and labels."""

import csv
import gzip
import io
import itertools
import random
import struct
import unittest

from program import ProgramTest

WORDS = ["owl", "a,b", "x;y", "p|q", 'say "hi"', "two words", "größe", "A 12", "2024-01-02", "l\nm"]
NAMES = ["x", "mass (g)", "b,c", "höhe", "t_0", "β.1", "y", "z"]


def random_number(draws):
    return draws.choice(
        [
            float(draws.randint(-99, 9999)),
            round(draws.uniform(-50, 50), draws.choice([1, 2, 4])),
            draws.gauss(0, 1),
            draws.uniform(-1, 1) * 10.0 ** draws.randint(-40, 40),
        ]
    )


def random_table(draws):
    """Rows of floats and strings, with at least one column of floats."""
    kinds = [True] + [draws.random() < 0.6 for _ in range(draws.randint(1, 5))]
    draws.shuffle(kinds)
    count = draws.choice([2, 3, 10, 60])
    return [
        [random_number(draws) if k else draws.choice(WORDS) for k in kinds] for _ in range(count)
    ]


class Spelled(float):
    """A number that the csv module writes with a decimal comma."""

    def __str__(self):
        return float.__repr__(self).replace(".", ",")

    __repr__ = __str__


def as_text(draws, names, rows, separator, quoting, has_index):
    ending = draws.choice(["\n", "\r\n", "\r"])
    if separator in ";\t" and draws.random() < 0.5:
        rows = [[Spelled(c) if isinstance(c, float) else c for c in row] for row in rows]
    if has_index:
        rows = [[i, *row] for i, row in enumerate(rows)]
        names = names if has_index == "short" else ["", *names]
    lines = [draws.choice(["", "", "# made by a script\n", "Survey\n\n"]).replace("\n", ending)]
    for row in [names] * bool(names) + rows:
        line = io.StringIO()
        csv.writer(line, delimiter=separator, quoting=quoting, lineterminator="\n").writerow(row)
        lines.append(line.getvalue()[:-1] + ending + draws.choice([""] * 9 + [ending]))
    text = draws.choice(["", "\ufeff"]) + "".join(lines)
    return draws.choice([bytes, gzip.compress])(text.encode())


class DialectTest(ProgramTest):
    def test_random_tables_come_back(self):
        quotings = [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]
        headers = [None, "plain", "index", "short"]
        dialects = itertools.product(range(2), ",;\t| ", quotings, headers)
        for seed, (_, separator, quoting, header) in enumerate(dialects):
            draws = random.Random(seed)
            rows = random_table(draws)
            names = draws.sample(NAMES, len(rows[0])) if header else []
            has_index = header in ["index", "short"] and header
            if separator == " " and has_index and quoting == csv.QUOTE_MINIMAL:
                continue  # bare words above one more column could be a title
            content = as_text(draws, names, rows, separator, quoting, has_index)
            with self.subTest(seed=seed, separator=separator, quoting=quoting, header=header):
                read = list(csv.reader(io.StringIO(self.copy(content, "-o", "-"))))
                if header:
                    self.assertEqual(read.pop(0), [""] * bool(has_index) + names)
                if has_index:
                    self.assertEqual([int(row.pop(0)) for row in read], list(range(len(rows))))
                kinds = [type(cell) for cell in rows[0]]
                typed = [[kind(c) for kind, c in zip(kinds, row, strict=True)] for row in read]
                self.assertEqual(typed, rows)
                # The coordinates are what .npy holds.
                numbers = [cell for row in rows for cell in row if isinstance(cell, float)]
                self.copy(content, "-o", "out.npy")
                self.assertEqual(
                    self.read("out.npy")[128:], struct.pack(f"{len(numbers)}d", *numbers)
                )

    def test_lines_and_cells_may_cross_the_readers_blocks(self):
        draws = random.Random(1)
        rows = [[draws.choice(WORDS) * draws.choice([1, 40]), float(i)] for i in range(5000)]
        rows[2500][0] = "long\n" * 60000 + "cell"
        text = io.StringIO()
        csv.writer(text).writerows([["label", "x"], *rows])
        files = self.write("in", text.getvalue()), self.write("one", "1\n")
        csv.field_size_limit(10**6)
        read = list(csv.reader(io.StringIO(self.succeed(*files, "--steps=0"))))[1:]
        self.assertEqual([[label, float(x)] for label, x in read], rows)
        self.write("in", text.getvalue() + "a,b\r\n")
        self.refuse([f"line {text.getvalue().count(chr(10)) + 1}, column 2"], *files)


if __name__ == "__main__":
    unittest.main()
