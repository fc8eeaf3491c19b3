"""Provides what a wheel carries beside the library.

usage: bundle.py blas FOLDER [PLATFORM]  installs SciPy's OpenBLAS, with .pc files in FOLDER
       bundle.py notices FOLDER WHEEL    adds the licences of all that the wheel will hold

That OpenBLAS knows newer processors than a distribution's does, and is built for every system.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

REQUIREMENTS = Path(__file__).parents[1] / "requirements"


def run(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *arguments], check=True, stdout=subprocess.DEVNULL)


def blas(folder: Path, *platforms: str) -> None:
    options = ["--quiet", "--upgrade", *(f"--platform={name}" for name in platforms)]
    run("pip", "install", *options, "--no-deps", "-t", folder, "-r", REQUIREMENTS / "openblas.txt")
    package = folder / "scipy_openblas32"
    # In the package for Windows, this header's declarations lack their semicolons.
    header = package / "include/lapacke.h"
    header.write_text(re.sub(r"^([ \t]*\w.*\))$", r"\1;", header.read_text(), flags=re.MULTILINE))
    # It puts scipy_ before each name, so that it can share a process with another BLAS.
    text = "".join((package / "include" / name).read_text() for name in ("cblas.h", "lapacke.h"))
    names = sorted(set(re.findall(r"\bscipy_(\w+)", text)))
    (folder / "prefix.h").write_text("".join(f"#define {name} scipy_{name}\n" for name in names))
    for name in ("openblas", "lapacke"):
        (folder / f"{name}.pc").write_text(
            f"Name: {name}\nDescription: SciPy's OpenBLAS, under the usual names\nVersion: 0\n"
            f'Cflags: -I"{package.as_posix()}/include" -include "{folder.as_posix()}/prefix.h"\n'
            f'Libs: -L"{package.as_posix()}/lib" -lscipy_openblas\n'
        )


def notices(folder: Path, wheel: str) -> None:
    """Random123's is in the header that the compiler finds. FOLDER/*.txt are any others."""
    compiler = os.environ.get("CC", "cc").split()
    source = "#include <Random123/philox.h>"
    text = subprocess.check_output(
        [*compiler, "-E", "-C", "-xc", "-"], input=source, encoding="latin-1"
    )
    (openblas,) = folder.glob("scipy_openblas32-*/licenses/LICENSE.txt")
    texts = {
        "Random123": re.findall(r"/\*\s*(Copyright[^*]*D\. E\. Shaw.*?)\*/", text, re.DOTALL)[0],
        "OpenBLAS": openblas.read_text("utf-8"),
    }
    texts |= {path.stem: path.read_text("utf-8") for path in folder.glob("*.txt")}
    with tempfile.TemporaryDirectory() as unpacked:
        run("wheel", "unpack", "--dest", unpacked, wheel)
        (information,) = Path(unpacked).glob("*/*.dist-info")
        (information / "licenses").mkdir(exist_ok=True)
        for name, notice in texts.items():
            (information / "licenses" / f"{name}.txt").write_text(notice, "utf-8")
        run("wheel", "pack", "--dest-dir", Path(wheel).parent, information.parent)


if __name__ == "__main__":
    command = blas if sys.argv[1] == "blas" else notices
    command(Path(sys.argv[2]).resolve(), *sys.argv[3:])
