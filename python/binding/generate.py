"""Writes liblmo._core from the headers, as Cython source and a stub for type checkers.

usage: generate.py INCLUDE_FOLDER OUT.pyx OUT.pyi OUT.d COMPILER...

lmo_NAME becomes _core.NAME, and the C types alone decide how it is called:

    a handle                    an object that destroys it; None is NULL
    lmo_view, lmo_span          an array of f32 or f64, with one axis or two; or None
    an enum                     a string: LMO_KERNEL_GAUSSIAN is "gaussian"
    pointers, then an int64_t   arrays or sequences of one length, which is filled in
    a callback, and its `user`  a callable, which gets copies of arrays; or None
    a pointer to a result       the return value; NAME=False leaves a number out
    lmo_status                  an exception

What a constructor, a setter, a *_wrap_* or an *_add_* function is given lives as long as its
handle, if the library may borrow it.
"""

import keyword
import os.path
import sys
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent

from headers import Function, Interface, Variable, read_interface

NUMBERS = {"double": "float", "int": "int", "int32_t": "int", "int64_t": "int", "uint64_t": "int"}
BUFFER_FORMATS = {"void": "B", "double": "d", "int64_t": "lq"}
MATRICES = ("lmo_view", "lmo_span")
STUB_PREAMBLE = """\
from collections.abc import Callable, Sequence
from threading import RLock
from typing import Any

from numpy.typing import NDArray

choices: dict[str, dict[str, int]]

class Guard:
    lock: RLock | None

class Handle:
    guard: Guard
"""


def class_name(handle: str) -> str:
    return handle.removeprefix("lmo_").title().replace("_", "")


def python_name(variable: Variable) -> str:
    return variable.name + "_" * keyword.iskeyword(variable.name)


def declaration(function: Function, name: str) -> str:
    parameters = ", ".join(each.spelling + python_name(each) for each in function.parameters)
    return f"{function.result.spelling}{name}({parameters})"


def block(head: str, lines: list[str]) -> str:
    return head + ":\n" + indent("\n".join(lines or ["pass"]), "    ")


@dataclass
class Wrapper:
    """The Python function for one C function, built up a parameter at a time."""

    interface: Interface
    function: Function
    parameters: list[tuple[str, str]] = field(default_factory=list)  # in Cython, and in the stub
    options: list[tuple[str, str]] = field(default_factory=list)  # the same, with defaults
    before: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    results: list[tuple[str, str]] = field(default_factory=list)  # an expression, and its type
    arrays: list[str] = field(default_factory=list)  # those that wait for their length
    callbacks: list[str] = field(default_factory=list)
    trampolines: list[str] = field(default_factory=list)
    borrowed: list[str] = field(default_factory=list)
    made: str = ""  # the class of a constructor's result

    def __post_init__(self) -> None:
        parameters = self.function.parameters
        for i, parameter in enumerate(parameters):
            following = next((each for each in parameters[i + 1 :] if not each.stars), None)
            self.add(parameter, following is not None and following.base == "int64_t")
        if self.arrays:
            self.refuse(self.arrays[0])

    def refuse(self, name: str) -> None:
        sys.exit(f"{self.function.name}: {Path(__file__).name} has no rule for `{name}`")

    def take(self, name: str, annotation: str, typed: str = "") -> None:
        self.parameters.append((typed or name, f"{name}: {annotation}"))

    def convert(self, parameter: Variable, expression: str) -> None:
        self.before.append(f"cdef {parameter.spelling}c_{parameter.name} = {expression}")
        self.arguments.append(f"c_{parameter.name}")

    def add(self, parameter: Variable, has_length: bool) -> None:
        name, base, stars = python_name(parameter), parameter.base, parameter.stars
        if base in self.interface.handles and stars == 1:
            self.take(name, f"{class_name(base)} | None", f"{class_name(base)} {name}")
            self.convert(parameter, f"<{base} *>pointer_of({name})")
            self.borrowed.append(f"borrowings_of({name})")
        elif base in self.interface.handles and parameter.spelling.endswith("**"):
            self.made = class_name(base)
            self.before.append(f"cdef {self.made} made = {self.made}()")
            self.convert(parameter, f"<{base} **>&made.pointer")
            self.results.append(("made", self.made))
        elif base in self.interface.enums and not stars:
            self.take(name, "str")
            self.convert(parameter, f'<{base}>number_of("{base}", {name})')
        elif base in self.interface.enums and stars == 1 and not parameter.is_const:
            self.before.append(f"cdef {base} {name}_result = <{base}>0")
            self.convert(parameter, f"&{name}_result")
            self.results.append((f'name_of("{base}", {name}_result)', "str"))
        elif base in MATRICES and not stars:
            self.add_matrix(parameter)
        elif base in self.interface.callbacks:
            self.add_callback(parameter)
        elif (base, name) == ("void", "user") and self.callbacks:
            self.before.append(f"user = (guard, {', '.join(self.callbacks)})")
            self.convert(parameter, "<void *>user")
            self.borrowed.append("user")
        elif (base, stars, parameter.is_const) == ("char", 1, True):
            self.take(name, "bytes", f"bytes {name} not None")
            self.convert(parameter, f"text_of({name})")
        elif stars and has_length:
            self.add_array(parameter)
        elif (base, stars) == ("int64_t", 0) and self.arrays:
            lengths = ", ".join(f'"{each}": {each}_block.count' for each in self.arrays)
            self.convert(parameter, f"common_length({{{lengths}}})")
            self.arrays = []
        elif base in NUMBERS and not stars:
            self.take(name, NUMBERS[base])
            self.convert(parameter, name if base == "double" else f"to_integer({name})")
        elif base in NUMBERS and stars == 1 and not parameter.is_const:
            self.options.append((f"bint {name}=True", f"{name}: bool = True"))
            self.before.append(f"cdef {base} {name}_result = 0")
            self.convert(parameter, f"&{name}_result if {name} else NULL")
            self.results.append((f"{name}_result", NUMBERS[base]))
        else:
            self.refuse(name)

    def add_matrix(self, parameter: Variable) -> None:
        name, kind = python_name(parameter), parameter.base.removeprefix("lmo_")
        # A constructor only borrows its span; whoever then writes to it checks that it may.
        is_constructor = self.function.parameters[-1].stars == 2
        self.take(name, "NDArray[Any] | None")
        writes = kind == "span" and not is_constructor
        self.before.append(f"cdef Block {name}_block = matrix_block({name}, {writes})")
        self.convert(parameter, f"{kind}_of({name}_block)")
        if kind == "span" or "_add_" in self.function.name:
            self.borrowed.append(f"{name}_block")

    def add_array(self, parameter: Variable) -> None:
        name, base = python_name(parameter), parameter.base
        if base in BUFFER_FORMATS and parameter.stars == 1:
            self.take(name, "bytes | bytearray" if base == "void" else "NDArray[Any]")
            arguments = f'{name}, b"{BUFFER_FORMATS[base]}", {not parameter.is_const}'
            self.before.append(f"cdef Block {name}_block = vector_block({arguments})")
        elif base == "char":
            self.take(name, "Sequence[bytes]")
            self.before.append(f"{name} = tuple({name})")
            self.before.append(f"cdef Block {name}_block = texts_block({name})")
            self.borrowed += [name, f"{name}_block"]
        elif base in self.interface.handles or base in self.interface.structs:
            self.add_sequence(parameter)
        else:
            self.refuse(name)
        self.convert(parameter, f"<{parameter.spelling}>{name}_block.view.buf")
        self.arrays.append(name)

    def add_sequence(self, parameter: Variable) -> None:
        """Handles, or tuples of the members of a struct."""
        name, base = python_name(parameter), parameter.base
        members = self.interface.structs.get(base, [parameter])
        is_struct = base in self.interface.structs
        item = base if is_struct else f"{base} *"
        types = [NUMBERS.get(each.base, class_name(each.base)) for each in members]
        annotation = f"tuple[{', '.join(types)}]" if is_struct else types[0]
        self.take(name, f"Sequence[{annotation}]")
        lines = []
        for k, member in enumerate(members):
            value = f"item[{k}]" if is_struct else "item"
            if member.base in self.interface.handles:
                self.borrowed.append(f"[borrowings_of({value}) for item in {name}]")
                value = f"<{member.base} *>pointer_of(<{class_name(member.base)}?>{value})"
            place = f"(<{item} *>{name}_block.view.buf)[i]" + f".{member.name}" * is_struct
            lines.append(f"{place} = {value}")
        self.before += [
            f"{name} = tuple({name})",
            f"cdef Block {name}_block = blank_block(len({name}), sizeof({item}))",
            block(f"for i, item in enumerate({name})", lines),
        ]

    def add_callback(self, parameter: Variable) -> None:
        name, callback = python_name(parameter), self.interface.callbacks[parameter.base]
        self.callbacks.append(name)
        trampoline = f"call_{self.function.name}_{name}"
        types, before, after, expire = [], [], [], []
        for each in callback.parameters[1:]:
            given = python_name(each)
            if each.base in self.interface.handles:
                types.append(class_name(each.base))
                value = f"lend({class_name(each.base)}(), <void *>{given})"
                expire.append(f"lend(py_{given}, NULL)")
            elif each.base in NUMBERS and not each.stars:
                types.append(NUMBERS[each.base])
                value = given
            else:
                if each.base not in MATRICES and (each.base, each.stars) != ("double", 1):
                    self.refuse(given)
                types.append("NDArray[Any] | None" if each.stars else "NDArray[Any]")
                span = f"lmo_span_f64({given}, 1, 1)" if each.stars else given
                value = f"copy_in({given if each.base == 'lmo_view' else f'lmo_view_of({span})'})"
                after += [f"copy_out({span}, py_{given})"] * (each.base != "lmo_view")
            before.append(f"py_{given} = {value}")
        names = [f"py_{python_name(each)}" for each in callback.parameters[1:]]
        call = f"stop = held[{len(self.callbacks)}]({', '.join(names)})"
        # Python need not wait for a callback to end, but workers go on beside an interrupt's.
        before += ["working.discard(guard)"] * (parameter.base != "lmo_interrupt_fn")
        body = [
            "cdef tuple held = <tuple>user",
            "cdef Guard guard = held[0]",
            *(f"{each} = None" for each in names),
            block("try", [*before, call, *after, "guard.enter()", "return 1 if stop else 0"]),
            block("except BaseException as error", ["return guard.fail(error)"]),
            block("finally", expire),
        ]
        head = f"cdef {declaration(callback, trampoline)} noexcept with gil"
        self.trampolines.append(block(head, body))
        self.take(name, f"Callable[[{', '.join(types)}], object] | None")
        self.before.append(f"cdef {parameter.base} c_{name} = NULL")
        self.before.append(block(f"if {name} is not None", [f"c_{name} = {trampoline}"]))
        self.arguments.append(f"c_{name}")

    def checked_call(self, call: str) -> list[str]:
        """For a function that can fail, which may also be slow and call back."""
        first = self.function.parameters[0]
        guard = "Guard()" if first.stars == 2 else f"guard_of({python_name(first)})"
        self.before.insert(0, f"cdef Guard guard = {guard}")
        locked = [
            "guard.enter()",
            block("with nogil", [f"status = {call}"]),
            "working.discard(guard)",
        ]
        if first.stars == 2:
            locked.append("guard.context = <lmo_context *>made.pointer")
        if self.made or any(verb in self.function.name for verb in ("_set_", "_wrap_", "_add_")):
            owner = "made" if self.made else python_name(first)
            borrowed = ", ".join(self.borrowed if self.made else self.borrowed[1:])
            # A setter replaces what it kept before.
            key = "object()" if "_add_" in self.function.name else f'"{self.function.name}"'
            keep = f"{owner}.keep(guard, {key}, [{borrowed}])"
            locked.append(block("if status == LMO_OK", [keep]))
        locked.append("guard.check(status)")
        return ["cdef lmo_status status", block("with guard.turn()", locked)]

    def render(self) -> tuple[str, str]:
        """The Cython source, and the stub."""
        result, body = self.function.result, []
        call = f"{self.function.name}({', '.join(self.arguments)})"
        if result.base == "lmo_status":
            body = self.checked_call(call)
        elif result.base in self.interface.enums:
            self.results.append((f'name_of("{result.base}", {call})', "str"))
        elif result.base == "char":
            self.results.append((f"decode({call})", "str"))
        elif result.base in NUMBERS and not result.stars:
            self.results.append((call, NUMBERS[result.base]))
        else:
            self.refuse("its result")
        values, types = (", ".join(each[k] for each in self.results) for k in (0, 1))
        returns = f"tuple[{types}]" if len(self.results) > 1 else types or "None"
        parameters = self.parameters + self.options
        typed, annotated = (", ".join(each[k] for each in parameters) for k in (0, 1))
        name = self.function.name.removeprefix("lmo_")
        source = block(f"def {name}({typed})", [*self.before, *body, f"return {values}"])
        stub = f"def {name}({annotated}) -> {returns}: ..."
        return "\n".join([*self.trampolines, source]), stub


def external_declarations(interface: Interface) -> str:
    lines = [block(f"ctypedef enum {name}", values) for name, values in interface.enums.items()]
    lines += [f"ctypedef struct {name}" for name in interface.handles]
    for name, members in interface.structs.items():
        lines.append(block(f"ctypedef struct {name}", [m.spelling + m.name for m in members]))
    for name, callback in interface.callbacks.items():
        lines.append(f"ctypedef {declaration(callback, f'(*{name})')} noexcept")
    lines += [declaration(function, name) for name, function in interface.functions.items()]
    includes = [block(f'cdef extern from "{header}"', []) for header in interface.headers]
    return "\n".join([*includes, block("cdef extern from * nogil", lines)])


def enum_table(name: str, values: list[str]) -> str:
    start = os.path.commonprefix(values).rfind("_") + 1
    pairs = ", ".join(f'"{value[start:].lower()}": <int>{value}' for value in values)
    return f'choices["{name}"] = {{{pairs}}}'


def main(include: str, source_path: str, stub_path: str, depfile: str, *compiler: str) -> None:
    interface = read_interface(Path(include), list(compiler))
    runtime = Path(__file__).with_name("runtime.pxi").read_text("utf-8")
    source = ["from libc.stdint cimport *", external_declarations(interface), runtime]
    source += [enum_table(name, values) for name, values in interface.enums.items()]
    stub = [STUB_PREAMBLE]
    # A handle keeps its callables itself, where the garbage collector can see them.
    functions = {k: v for k, v in interface.functions.items() if not k.endswith("_set_destructor")}
    for handle in interface.handles:
        destroy = functions.pop(f"{handle}_destroy", None)
        body = [f"{destroy.name}(<{handle} *>self.pointer)"] if destroy else []
        source.append(
            block(
                f"cdef class {class_name(handle)}(Handle)", [block("def __dealloc__(self)", body)]
            )
        )
        stub.append(f"class {class_name(handle)}(Handle): ...")
    for function in functions.values():
        code, signature = Wrapper(interface, function).render()
        source.append(code)
        stub.append(signature)
    Path(source_path).write_text("\n\n".join(source) + "\n", "utf-8")
    Path(stub_path).write_text("\n".join(stub) + "\n", "utf-8")
    inputs = [Path(include, name) for name in ("lmo", *interface.headers)]
    escaped = " ".join(path.as_posix().replace(" ", "\\ ") for path in inputs)
    Path(depfile).write_text(f"{source_path}: {escaped}\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
