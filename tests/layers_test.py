"""A folder of lib/ includes only from those before it."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[1]
ORDER = (
    "base simd linalg particles norm kernel device reduce objective stepper data select task mpi"
).split()


def includes(folder):
    """Each source file under a folder, with each header that it includes."""
    for source in sorted((ROOT / folder).rglob("*.[ch]")):
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', source.read_text(), re.M):
            yield source.relative_to(ROOT), header


class Layers(unittest.TestCase):
    def test_every_folder_has_a_place(self):
        folders = [path.name for path in (ROOT / "lib").iterdir() if path.is_dir()]
        self.assertCountEqual(folders, ORDER)

    def test_no_folder_includes_from_a_later_one(self):
        faults = [
            f"{source} includes {header}"
            for source, header in includes("lib")
            if header.split("/")[0] in ["..", *ORDER[ORDER.index(source.parts[1]) + 1 :]]
        ]
        self.assertEqual(faults, [])

    def test_no_task_includes_a_sibling(self):
        tasks = [path.name for path in (ROOT / "lib/task").iterdir() if path.is_dir()]
        faults = [
            f"{source} includes {header}"
            for source, header in includes("lib/task")
            for task in tasks
            if header.startswith(f"task/{task}/") and source.parts[2] != task
        ]
        self.assertEqual(faults, [])

    def test_each_dependency_has_one_folder(self):
        for name, home in {"cblas.h": "linalg", "lapacke.h": "linalg", "lmo/mpi.h": "mpi"}.items():
            users = {source.parts[1] for source, header in includes("lib") if header == name}
            self.assertEqual(users, {home}, name)

    def test_only_the_systems_layer_knows_the_system(self):
        """Memory is among the differences: on Windows, free() would corrupt the heap."""
        layer = r"system\w*|quota|replacement|transfer"
        marks = (
            r"\b(_WIN32|_WIN64|__APPLE__|__linux__|__GLIBC__|__MINGW\w+)\b"
            r"|<(sys/\w+|unistd|fcntl|dlfcn|endian|signal|windows)\.h>"
            r"|\b(malloc|calloc|realloc|aligned_alloc|strn?dup|pthread_create)\(|(?<![\w.>])free[(,}]"
        )
        faults = [
            f"{source.relative_to(ROOT)} has {found[0]}"
            for source in sorted((ROOT / "lib").rglob("*.[ch]"))
            if not (source.parent.name == "base" and re.fullmatch(layer, source.stem))
            for found in re.finditer(
                marks, re.sub(r"/\*.*?\*/", "", source.read_text(), flags=re.S)
            )
        ]
        self.assertEqual(faults, [])


if __name__ == "__main__":
    unittest.main()
