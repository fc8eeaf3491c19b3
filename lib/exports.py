#!/usr/bin/env python3
"""Lists the functions that are marked LMO_API, for the linker of Windows or of macOS.

usage: exports.py ROOT OUTPUT, whose name ends in .def for Windows
"""

import re
import sys
from pathlib import Path

root, output = map(Path, sys.argv[1:])
headers = [path for path in root.glob("include/lmo/*.h") if path.name != "mpi.h"]
text = "".join(path.read_text("utf-8") for path in [*headers, root / "lib/base/collectives.h"])
names = sorted(re.findall(r"^LMO_API [^(]*?(\w+)\(", text, re.MULTILINE))
lines = ["EXPORTS", *names] if output.suffix == ".def" else [f"_{name}" for name in names]
output.write_text("\n".join(lines) + "\n")
