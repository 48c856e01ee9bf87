"""A kernel's arithmetic must not depend on which kernel was compiled first."""

import numpy as np

from ftpl.support import compiled


def test_a_kernel_stays_strict_when_its_first_caller_may_reorder(monkeypatch):
    monkeypatch.setattr(compiled.KernelCache, "load_overload", lambda *_: None)
    monkeypatch.setattr(compiled.KernelCache, "save_overload", lambda *_: None)

    @compiled.kernel
    def in_order(values):  # Not `sum_of`, whose loop may stay in order even when it need not.
        total = 0.0
        for i in range(values.size):
            total += values[i]
        return total

    @compiled.summing_kernel
    def caller(values):
        return in_order(values)

    values = np.r_[1e16, np.ones(999)]  # In order, each 1 is rounded away.
    assert [caller(values), in_order(values)] == [1e16, 1e16]
