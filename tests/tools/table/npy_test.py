"""NumPy's files, made and read here from the format's description."""

import ast
import itertools
import math
import os
import struct
import unittest
from pathlib import Path

from program import ProgramTest, from_csv, normal_cloud

CODES = dict(zip("f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split(), "efdbhiqBHIQ", strict=True))


def npy(descr, shape, data, fortran=False, version=1):
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    header += b" " * (-(len(header) + (10 if version == 1 else 12)) % 64)
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + data


def extremes(name):
    bits = 8 * int(name[1])
    if name[0] == "f":
        return [[-1.5, 2.0**-24, 65504.0], [0.0, 2.0**-14, -3.0]]
    least = -(2 ** (bits - 1)) if name[0] == "i" else 0
    return [[least, least + 2**bits - 1, least // 2], [0, 1, -1 if least else 2]]


class NpyTest(ProgramTest):
    def test_every_type_byte_order_and_layout(self):
        ways = [("<", False, 1), (">", True, 2)]
        for name, (order, fortran, version) in itertools.product(CODES, ways):
            with self.subTest(name=name, order=order):
                rows = extremes(name)
                flat = itertools.chain(*(zip(*rows, strict=True) if fortran else rows))
                data = struct.pack(f"{order}6{CODES[name]}", *flat)
                read = from_csv(
                    self.copy(npy(order + name, (2, 3), data, fortran, version), "--columns=1-")
                )
                self.assertEqual(read, [[float(value) for value in row] for row in rows])

    def test_a_vector_is_one_column(self):
        self.assertEqual(self.copy(npy("|u1", (3,), b"\1\2\3", version=3)), "1\n2\n3\n")

    def test_output_has_the_precision_of_the_run(self):
        for precision, descr, code in [("f64", "<f8", "d"), ("f32", "<f4", "f")]:
            self.copy("x,y\n0.1,2\n3,4\n5,6\n", "-o", "out.npy", "--precision", precision)
            written = self.read("out.npy")
            start = 10 + struct.unpack_from("<H", written, 8)[0]
            self.assertEqual((written[:8], start % 64), (b"\x93NUMPY\1\0", 0))
            self.assertEqual(
                ast.literal_eval(written[10:start].decode()),
                {"descr": descr, "fortran_order": False, "shape": (3, 2)},
            )
            self.assertEqual(written[start:], struct.pack(f"<6{code}", 0.1, 2, 3, 4, 5, 6))

    def test_columns_and_incomplete_rows(self):
        data = npy("<f8", (3, 3), struct.pack("<9d", 1, 2, 0.1, 4, math.nan, 6, 7, 8, math.nan))
        self.assertEqual(self.copy(data, "--drop-incomplete"), "1,2,0.1\n")
        self.assertEqual(self.copy(data, "--drop-incomplete", "--ignore=3"), "1,2,0.1\n7,8,\n")
        large = npy("<i8", (1, 2), struct.pack("<2q", -(2**62) - 1, 5))
        self.assertEqual(self.copy(large, "--columns=2"), f"{-(2**62) - 1},5\n")

    def test_a_file_in_this_machines_layout_is_mapped(self):
        self.copy(normal_cloud(1, 50), "-o", "own.npy")
        target = self.write("target", normal_cloud(2, 50))
        os.mkfifo(self.folder / "pipe")
        # The source has been read once the program opens the pipe.
        process = self.start("own.npy", "pipe", "--steps=1")
        with open(self.folder / "pipe", "wb") as pipe:
            self.assertIn("own.npy", Path(f"/proc/{process.pid}/maps").read_text())
            pipe.write(self.read(target))
        self.assertEqual(self.finish(process, 0), self.succeed("in.dat", target, "--steps=1"))

    def test_an_infinity_is_not_taken_for_a_missing_value(self):
        for content in [npy("<f2", (2, 1), b"\0\0\0\x7c"), "1.5\n-inf\n"]:
            self.refuse(["of in", "inf in row 1 (from 0)"], "-n1", self.write("in", content))
            self.succeed("-n1", "in", "--drop-incomplete")
            self.assertIn("dropped 1 incomplete row", self.said)

    def test_faults_are_named(self):
        good = npy("<f8", (1, 2), bytes(16))
        for content, cause in [
            (good[:-1], "claims 1 x 2"),
            (good + bytes(8), "claims 1 x 2"),
            (npy("<f8", (10**9, 10**3), bytes(16)), "holds 16 bytes"),
            (npy("<f8", (2**61, 8), b""), "holds 0 bytes"),
            (npy("<f8", (10**30, 10**30), bytes(8)), "holds 8 bytes"),
            (good[:7], "cut short"),
            (good[:30], "cut short"),
            (b"\x93NUMPY\2\0\xff\xff\xff\xff{}", "cut short"),
            (npy("<f8", (1,), bytes(8), version=4), "version is 4"),
            (good.replace(b"shape", b"shapy"), "no shape"),
            (good.replace(b"False", b"Maybe"), "no order"),
            (npy("<c16", (1,), bytes(16)), '"<c16"'),
            (npy("|O", (1,), bytes(8)), '"|O"'),
            (npy([("x", "<f8")], (1,), bytes(8)), '"record"'),
            (npy("<f8", (), bytes(8)), "not a matrix"),
            (npy("<f8", (1, 1, 1), bytes(8)), "not a matrix"),
            (npy("<f8", (-1, -1), bytes(8)), "not a matrix"),
            (npy("<f8", (0, 2), b""), "empty"),
            (npy("<f2", (2, 1), b"\0\0\1\x7e")[:-1], "claims 2 x 1"),
        ]:
            with self.subTest(cause):
                self.refuse(["in.npy: ", cause], "-n1", self.write("in.npy", content))


if __name__ == "__main__":
    unittest.main()
