"""Compiles the ```c and ```cpp blocks of README.md and docs/: snippets.py LIBRARY [PAGE...]

- A block after the line <!-- PATH --> must be an excerpt of that file, which the build compiles.
- A block with a main() is a program. It is linked and run, and must succeed.
- The other blocks of a page, in one language, continue each other. Their directives and static
  functions go to file scope, and the rest into a function. They may use the names of prelude.h.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BLOCK = re.compile(
    r"(?:^<!-- (?P<origin>\S+) -->\n+)?^(?P<indent> *)```(?P<language>c|cpp|c\+\+)\n"
    r"(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
FILE_SCOPE = re.compile(
    r"^#.*|^(?:static|typedef) (?:[^;{]*;|.*\}.*;$|(?s:.*?)^\}.*)", re.MULTILINE
)
WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-unused", "-Wno-unused-parameter"]
C = ("cc", "-xc", "-std=c11")
CPP = ("c++", "-xc++", "-std=c++17")


def placed(page, line, code):
    return f'#line {line} "{page}"\n{code}\n'


def join_fragments(page, fragments):
    outside, inside = "", ""
    for line, code in fragments:
        for match in FILE_SCOPE.finditer(code):
            outside += placed(page, line + code.count("\n", 0, match.start()), match[0])
        rest = FILE_SCOPE.sub(lambda match: "\n" * match[0].count("\n"), code)
        inside += "{\n" + placed(page, line, rest)
    closing = "}" * len(fragments)
    return f'#include "prelude.h"\n{outside}int page(void) {{\n{inside}{closing} return 0; }}\n'


def compiles(compiler, code, *options):
    command = [*compiler, *WARNINGS, "-I", ROOT / "include", "-I", HERE, "-", "-xnone", *options]
    return subprocess.run(command, input=code, text=True).returncode == 0


def runs(compiler, code, library):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program"
        linking = [library, f"-Wl,-rpath,{library.parent}", "-lm", "-o", program]
        return (
            compiles(compiler, code, *linking)
            and subprocess.run([program], cwd=folder).returncode == 0
        )


def is_excerpt(code, path):
    def lines(text):
        return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"

    return lines(code) in lines(path.read_text())


def checks(page, library):
    """Yields what was checked, and whether it is right."""
    text, fragments = page.read_text(), {}
    for block in BLOCK.finditer(text):
        code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
        line = text.count("\n", 0, block.start("code")) + 1
        compiler = C if block["language"] == "c" else CPP
        if origin := block["origin"]:
            yield f"{page}:{line}: an excerpt of {origin}", is_excerpt(code, ROOT / origin)
        elif "int main(" in code:
            yield f"{page}:{line}: a program", runs(compiler, placed(page, line, code), library)
        else:
            fragments.setdefault(compiler, []).append((line, code))
    for compiler, blocks in fragments.items():
        right = compiles(compiler, join_fragments(page, blocks), "-fsyntax-only")
        yield f"{page}: {len(blocks)} fragments for {compiler[0]}", right


def main(library, *pages):
    pages = pages or [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]
    results = [result for page in pages for result in checks(page, library.resolve())]
    for name, right in results:
        print("ok    " if right else "FAILED", name)
    return 0 if results and all(right for _, right in results) else 1


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
