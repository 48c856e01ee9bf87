"""A kernel's arithmetic must not depend on which kernel was compiled first."""

import ast
from pathlib import Path

import numpy as np

import ftpl
from ftpl.support import compiled


def test_a_kernel_stays_strict_when_its_first_caller_may_reorder(monkeypatch):
    monkeypatch.setattr(compiled.KernelCache, "load_overload", lambda *_: None)
    monkeypatch.setattr(compiled.KernelCache, "save_overload", lambda *_: None)

    @compiled.kernel
    def in_order(values):
        total = 0.0
        for i in range(values.size):
            total += values[i]
        return total

    @compiled.summing_kernel
    def caller(values):
        return in_order(values)

    values = np.r_[1e16, np.ones(999)]  # In order, each 1 is rounded away.
    assert [caller(values), in_order(values)] == [1e16, 1e16]


def test_no_kernel_leaves_a_sum_to_numba():
    root = Path(ftpl.__file__).parents[1]
    kernels = [
        node
        for package in ("ftpl", "oracles", "problems")
        for path in (root / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.FunctionDef)
        and any(ast.unparse(mark).endswith(("kernel", "inline")) for mark in node.decorator_list)
    ]
    assert len(kernels) > 50
    for kernel in kernels:
        used = {node.attr for node in ast.walk(kernel) if isinstance(node, ast.Attribute)}
        assert not used & {"sum", "mean", "prod", "std", "var"}, kernel.name
