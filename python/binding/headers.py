"""Reads the declarations of the public headers, through the C preprocessor and pycparser."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pycparser import c_ast, c_parser  # type: ignore[import-untyped]


@dataclass(frozen=True)
class Variable:
    """A parameter, a member of a struct, or a result."""

    name: str
    base: str
    stars: int
    is_const: bool
    spelling: str  # of the whole type, as in C


@dataclass(frozen=True)
class Function:
    name: str
    result: Variable
    parameters: list[Variable]


@dataclass
class Interface:
    headers: list[str]
    enums: dict[str, list[str]] = field(default_factory=dict)
    handles: list[str] = field(default_factory=list)
    structs: dict[str, list[Variable]] = field(default_factory=dict)
    callbacks: dict[str, Function] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)


def read_variable(name: str, node: Any) -> Variable:
    pointers = []
    while isinstance(node, c_ast.PtrDecl):
        pointers.append("*const " if "const" in node.quals else "*")
        node = node.type
    base, is_const = " ".join(node.type.names), "const" in node.quals
    spelling = f"{'const ' * is_const}{base} {''.join(reversed(pointers))}"
    return Variable(name, base, len(pointers), is_const, spelling)


def read_function(name: str, node: Any) -> Function:
    parameters = [read_variable(each.name, each.type) for each in node.args.params if each.name]
    return Function(name, read_variable("", node.type), parameters)


def read_typedef(interface: Interface, name: str, node: Any) -> None:
    if isinstance(node, c_ast.Enum):
        values = [each.name for each in node.values.enumerators]
        interface.enums[name] = [value for value in values if not value.endswith("_MAX_ENUM")]
    elif isinstance(node, c_ast.FuncDecl):
        interface.callbacks[name] = read_function(name, node)
    elif node.decls:
        interface.structs[name] = [read_variable(each.name, each.type) for each in node.decls]
    else:
        interface.handles.append(name)


def read_interface(include: Path, compiler: list[str]) -> Interface:
    """Everything in include/lmo/ but mpi.h, whose functions are in another library."""
    names = sorted(path.name for path in include.glob("lmo/*.h") if path.name != "mpi.h")
    interface = Interface([f"lmo/{name}" for name in names])
    source = subprocess.run(
        [*compiler, "-E", "-std=c11", "-D__attribute__(x)=", f"-I{include}"] + ["-xc", "-"],
        input="".join(f"#include <{header}>\n" for header in interface.headers),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
    # The system's headers are in each compiler's own dialect, and only their integers are used.
    parts = re.split(r'^# \d+ "(.*)".*$', source, flags=re.MULTILINE)
    source = "typedef int int32_t, int64_t, uint64_t;" + "".join(
        text
        for path, text in zip(parts[1::2], parts[2::2], strict=True)
        if Path(path).parent.name == "lmo"
    )
    for node in c_parser.CParser().parse(source).ext:
        if isinstance(node, c_ast.Typedef) and node.name.startswith("lmo_"):
            read_typedef(interface, node.name, node.type.type)
        elif isinstance(node, c_ast.Decl) and isinstance(node.type, c_ast.FuncDecl):
            interface.functions[node.name] = read_function(node.name, node.type)
    return interface
