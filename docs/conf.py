"""The manual's site. `./dev docs` builds it, with the package of the build folder."""

import re
import subprocess
from pathlib import Path

import liblmo
from docutils import nodes
from liblmo._result import Result
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx_gallery.sorting import ExplicitOrder

ROOT = Path(__file__).parents[1]
MADE = (Result, tuple, liblmo.Call, liblmo.Map, liblmo.Norm, liblmo.Objective, liblmo.Report)
FIRST_SCRIPTS = "drift split label batches colours train numpyro_model pymc_model".split()

project = "liblmo"
release = liblmo.__version__
extensions = [
    "breathe",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["gallery/scripts"]
default_role = "py:obj"
myst_heading_anchors = 4

html_theme = "furo"
html_title = f"liblmo {release}"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_show_copyright = False
html_show_sourcelink = False
html_copy_source = False
copybutton_prompt_text = r">>> |\.\.\. "
copybutton_prompt_is_regexp = True

autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
autodoc_typehints = "none"  # the docstrings say it in words
napoleon_google_docstring = False
napoleon_use_param = False  # it would repeat the text of parameters that share one

# The pages are written beside the scripts' folder, since Sphinx reads nothing outside docs/.
sphinx_gallery_conf = {
    "examples_dirs": "gallery/scripts",
    "gallery_dirs": "gallery",
    "filename_pattern": "",
    "run_stale_examples": True,  # the library may have changed
    "within_subsection_order": ExplicitOrder([*(f"{name}.py" for name in FIRST_SCRIPTS), "*"]),
    "capture_repr": (),
    "download_all_examples": False,
    "write_computation_times": False,
    "min_reported_time": float("inf"),
    "show_signature": False,
}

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


def link_gallery(app: Sphinx, page: str, source: list[str]) -> None:
    """A link to a script of the gallery, or to their folder, leads to its page."""
    source[0] = re.sub(
        r"gallery/scripts/(?:(\w+)\.py)?\)", lambda m: f"gallery/{m[1] or 'index'}.rst)", source[0]
    )


def unlink_sources(app: Sphinx, tree: nodes.document) -> None:
    """The pages are also read in the source tree, and link to parts of it that the site lacks."""
    for link in list(tree.findall(pending_xref)):
        target = link["reftarget"].removeprefix("../")
        if target.startswith("gallery/scripts"):  # in the README, which is read as an include
            link["reftarget"] = "gallery/index"
        elif link["reftype"] == "myst" and "/" in target and (ROOT / target).exists():
            link.replace_self(link.children)


def hide_constructor(app: Sphinx, what: str, name: str, item: object, *_: object) -> object:
    """Of the classes that only the package makes."""
    is_made = isinstance(item, type) and issubclass(item, MADE)
    return ("", None) if is_made else None


def hide_members(app: Sphinx, what: str, name: str, item: object, *_: object) -> bool | None:
    """Those that other packages' classes add, and a tuple's fields, which its docstring lists."""
    package = str(getattr(item, "__module__", "")).partition(".")[0]
    is_added = package in ("collections", "sklearn", "torch") or item in (tuple.count, tuple.index)
    return is_added or str(item.__doc__).startswith("Alias for field") or None


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", run_doxygen, priority=100)
    app.connect("source-read", list_headers)
    app.connect("source-read", link_gallery)
    app.connect("include-read", lambda app, _, page, source: link_gallery(app, page, source))
    app.connect("doctree-read", unlink_sources)
    app.connect("autodoc-process-signature", hide_constructor)
    app.connect("autodoc-skip-member", hide_members)
