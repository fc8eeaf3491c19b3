"""The manual's site. `./dev docs` builds it, with the package of the build folder."""

import subprocess
from pathlib import Path

import liblmo
from docutils import nodes
from liblmo._result import Result
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

ROOT = Path(__file__).parents[1]

project = "liblmo"
release = liblmo.__version__
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc", "sphinx_copybutton"]
default_role = "py:obj"
myst_heading_anchors = 4

html_theme = "furo"
html_title = f"liblmo {release}"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_show_copyright = False
html_show_sourcelink = False
html_copy_source = False

autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_mock_imports = ["jax", "numpyro", "sklearn", "torch"]  # the site needs none installed
autodoc_typehints = "none"  # the docstrings say it in words

breathe_default_project = "liblmo"
breathe_domain_by_extension = {"h": "c"}
breathe_show_include = False
toc_object_entries_show_parents = "hide"


def run_doxygen(app: Sphinx) -> None:
    folder = Path(app.doctreedir) / "doxygen"
    folder.mkdir(parents=True, exist_ok=True)
    settings = f'@INCLUDE = docs/Doxyfile\nOUTPUT_DIRECTORY = "{folder}"\n'
    subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=ROOT, check=True)
    app.config.breathe_projects = {"liblmo": str(folder / "xml")}


def list_headers(app: Sphinx, page: str, source: list[str]) -> None:
    if page == "reference-c":
        for header in sorted(ROOT.glob("include/lmo/*"), key=lambda h: (h.stem != "task", h)):
            app.env.note_dependency(header)
            if header.name not in ("linkage.h", "lmo.h"):
                source[0] += f"\n## {header.name}\n\n```{{doxygenfile}} {header.name}\n```\n"


def unlink_sources(app: Sphinx, tree: nodes.document) -> None:
    """The pages are also read in the source tree, and link to parts of it that the site lacks."""
    for link in list(tree.findall(pending_xref)):
        target = link["reftarget"].removeprefix("../")
        if link["reftype"] == "myst" and "/" in target and (ROOT / target).exists():
            link.replace_self(link.children)


def hide_constructor(app: Sphinx, what: str, name: str, item: object, *_: object) -> object:
    """Of the classes that only the package makes."""
    is_made = isinstance(item, type) and issubclass(item, (Result, liblmo.Norm, liblmo.Objective))
    return ("", None) if is_made else None


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", run_doxygen, priority=100)
    app.connect("source-read", list_headers)
    app.connect("doctree-read", unlink_sources)
    app.connect("autodoc-process-signature", hide_constructor)
