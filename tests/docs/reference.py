"""Builds the API reference, and fails on a warning or an undocumented name."""

import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]


def undocumented(folder):
    """Doxygen itself does not warn of an enum's values, nor of a header with no @file."""
    for path in Path(folder).glob("*_8h*.xml"):
        for item in ElementTree.parse(path).iter():
            if item.tag in ("compounddef", "enumvalue"):
                parts = [item.find("briefdescription"), item.find("detaileddescription")]
                if not any(text.strip() for part in parts for text in part.itertext()):
                    yield item.findtext("name") or item.findtext("compoundname")


def main():
    with tempfile.TemporaryDirectory() as folder:
        settings = f'@INCLUDE = docs/Doxyfile\nOUTPUT_DIRECTORY = "{folder}"\n'
        subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=ROOT, check=True)
        xml = Path(folder) / "xml"
        assert "lmo_stepper_run" in (xml / "stepper_8h.xml").read_text()
        if names := list(undocumented(xml)):
            sys.exit("undocumented: " + ", ".join(names))


if __name__ == "__main__":
    main()
