"""Compression, the formats that names ask for, and the formats that are refused."""

import bz2
import gzip
import io
import lzma
import pickle
import unittest
import zipfile

from program import ProgramTest

TEXT = "kind,x\na b,1.5\nc,2\n"
VERTICES = "0 0 0 1\n1 0 0 1\n0 1 0 1\n"


def zipped(name):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr(name, "1,2\n")
    return archive.getvalue()


FOREIGN = [
    ("ply\nformat ascii 1.0\nelement vertex 3\nend_header\n" + VERTICES + "3 0 1 2\n", "PLY"),
    (b"ply\r\nformat binary_little_endian 1.0\r\nend_header\r\n\0\0\x80?", "PLY"),
    ("# a mesh\nOFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n", "OFF"),
    ("# a mesh\no thing\nv 0 0 0\nv 1 0 0.5\nv 0 1 0\nf 1 2 3\n", "OBJ"),
    ("solid thing\n  facet normal 0 0 1\n", "STL"),
    ("# vtk DataFile Version 3.0\nPOINTS 3 float\n" + VERTICES, "VTK"),
    ("# .PCD v0.7\nVERSION 0.7\nFIELDS x y z i\nSIZE 4 4 4 4\nDATA ascii\n" + VERTICES, "PCD"),
    ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 0.5\n", "Matrix Market"),
    (zipped("arr_0.npy"), ".npz"),
    (zipped("[Content_Types].xml"), ".xlsx"),
    (b"PAR1\x15\x04\0", "Parquet"),
    (b"ARROW1\0\0", "Feather"),
    (b"\x89HDF\r\n\x1a\n\0", "HDF5"),
    (gzip.compress(b"X\n\0\0\0\3"), "R data"),
    (pickle.dumps([[1, 2]]), "pickle"),
    (bz2.compress(b"1,2\n"), "bzip2"),
    (lzma.compress(b"1,2\n"), "xz"),
    ("[[1, 2, 3],\n [4, 5, 6]]\n", "JSON"),
    ('{"x": 1, "y": 2}\n', "JSON"),
    (b"1,2\n\0\1", "neither UTF-8 text nor .npy"),
]


class FormatTest(ProgramTest):
    def test_another_format_is_named(self):
        for content, name in FOREIGN:
            with self.subTest(name):
                self.refuse(["in.dat: ", name], "-n1", self.write("in.dat", content))

    def test_a_header_may_begin_as_another_format_does(self):
        for name in ["PAR1", "ARROW1", "LASF", "OFF", "plywood", "[m]"]:
            self.assertEqual(self.copy(f"{name} x\n1 2\n"), f"{name},x\n1,2\n")

    def test_an_output_is_what_its_name_says(self):
        commas, tabs = b'kind,x\n"a b",1.5\nc,2\n', b'kind\tx\n"a b"\t1.5\nc\t2\n'
        self.copy(TEXT, "-o", "out.npy")
        for name, content in [("a.csv", commas), ("b.TSV", tabs), ("c.npy", self.read("out.npy"))]:
            for suffix, unpack in [("", bytes), (".gz", gzip.decompress)]:
                self.copy(TEXT, "-o", name + suffix)
                self.assertEqual(unpack(self.read(name + suffix)), content)
                self.assertEqual(self.copy(self.read(name + suffix)), self.copy(content))

    def test_a_name_that_promises_another_format_is_refused_before_any_file_is_read(self):
        for name in ["out.parquet", "out.xlsx", "out.npz", "out.csv.bz2", "out.json.gz"]:
            for flag in ["--output", "--trace"]:
                self.refuse([f"{name}: cannot write ."], "-n1", "absent", flag, name)
        self.assertEqual(self.files(), set())

    def test_long_and_joined_gzip_streams(self):
        text = "".join(f"{i * 7919 % 100003},{i}\n" for i in range(60000)).encode()
        joined = gzip.compress(text[:1000]) + gzip.compress(text[1000:])
        with open(self.folder / self.write("in", joined)) as source:
            self.succeed("-", self.write("one", "1,2\n"), "--steps=0", "-o", "o.gz", stdin=source)
        self.assertEqual(gzip.decompress(self.read("o.gz")), text)
        for damaged in [joined[:20], joined[:-9], joined[:-5] + b"wrong"]:
            self.refuse(["in: ", "gzip data is damaged"], "-n1", self.write("in", damaged))

    def test_nothing_after_a_gzip_member_is_lost(self):
        first, second = gzip.compress(b"1,2\n3,5\n"), gzip.compress(b"6,7\n")
        for zeros in [bytes(1), bytes(512), bytes(300000)]:
            self.assertEqual(self.copy(first + zeros + second + zeros), "1,2\n3,5\n6,7\n")
        for rest in [b"6,7\n", b"\x1f", b"\x1e" + second[1:], b"\x1f\x8c" + second[2:], b"\0\0x"]:
            self.refuse(["in: ", "gzip data is damaged"], "-n1", self.write("in", first + rest))


if __name__ == "__main__":
    unittest.main()
