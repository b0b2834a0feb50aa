"""Training and benchmarks take too long to run here, and mypy does not read them."""

import ast
from importlib import import_module

import pytest

from tests.material import ROOT


@pytest.mark.parametrize("folder", ["training", "benchmarks"])
def test_the_names_that_scripts_take_from_the_package_exist(folder):
    wanted = {
        (path.name, node.module, alias.name)
        for path in (ROOT / folder).glob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("voxweigh")
        for alias in node.names
    }
    assert wanted
    for script, module, name in sorted(wanted):
        assert hasattr(import_module(module), name) or import_module(f"{module}.{name}"), script
