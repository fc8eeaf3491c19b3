"""Runs the docstrings' examples, and holds their numpydoc sections to the code."""

import dataclasses
import doctest
import inspect
import re

import liblmo
import liblmo.numpyro
import liblmo.sklearn
import liblmo.torch
import pytest

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (liblmo, liblmo.numpyro, liblmo.sklearn, liblmo.torch)
    for name in module.__all__
}
METHODS = {
    f"{method.__module__}.{method.__qualname__}": method
    for owner in PUBLIC.values()
    if inspect.isclass(owner)
    for name, method in inspect.getmembers(
        owner, lambda m: inspect.isfunction(m) or inspect.ismethod(m)
    )
    if name[0] != "_" and method.__module__.startswith("liblmo")
}
MADE_BY_THE_PACKAGE = (liblmo.Map, liblmo.Norm, liblmo.Objective)
EVERYTHING = PUBLIC | METHODS


def section(item, title):
    """The type that the section gives for each name."""
    text = inspect.cleandoc(item.__doc__ or "")
    found = re.search(rf"(?ms)^{title}\n-+\n(.*?)(?=^[\w ]+\n-+$|\Z)", text)
    entries = re.findall(r"(?m)^(\S.*?)(?: : (.*))?$", found[1] if found else "")
    return {name.strip("*"): kind for names, kind in entries for name in names.split(", ")}


def fields(item):
    if dataclasses.is_dataclass(item) and item is not liblmo.Kernel:
        return {each.name for each in dataclasses.fields(item) if each.name[0] != "_"}
    return set(getattr(item, "_fields", ()))


@pytest.mark.parametrize(
    "name",
    [name for name, item in EVERYTHING.items() if name in PUBLIC or ">>>" in str(item.__doc__)],
)
def test_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(EVERYTHING[name].__doc__, {}, name, None, None)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test)
    assert attempted and not failed


@pytest.mark.parametrize("name", EVERYTHING)
def test_sections(name):
    item = EVERYTHING[name]
    if fields(item):
        bases = [base for base in item.__mro__ if base in PUBLIC.values()]
        assert {name for base in bases for name in section(base, "Attributes")} == fields(item)
    elif item not in MADE_BY_THE_PACKAGE:
        signature, told = inspect.signature(item), section(item, "Parameters")
        assert set(told) == set(signature.parameters) - {"self"}
        for parameter, kind in told.items():
            default = signature.parameters[parameter].default
            if default is None:
                assert kind.endswith(", optional"), parameter
            elif default is not inspect.Parameter.empty:
                shown = getattr(default, "__name__", repr(default).replace("'", '"'))
                assert kind.endswith(f", default={shown}"), parameter
        if not inspect.isclass(item):
            assert bool(section(item, "Returns")) != (signature.return_annotation in (None, "None"))
