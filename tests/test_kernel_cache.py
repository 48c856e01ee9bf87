"""Compiled kernels on disk. Each `run` imports the kernels afresh, as a new process would."""

import errno
import importlib
import sys

import pytest
from numba.core import caching

from ftpl.support import kernel_cache

HEAD = "from ftpl.support.compiled import kernel\n"
FILES = {
    "constants": "STEP = 1\n",
    "callee": HEAD + "@kernel\ndef inner(x):\n    return 10 * x\n",
    "instruction": "from numba.extending import intrinsic\n@intrinsic\ndef same(typing, x):\n"
    "    return x(x), lambda _, builder, __, got: builder.add(got[0], got[0].type(0))\n",
    "caller": HEAD + "from callee import inner\nfrom constants import STEP\n"
    "from instruction import same\n@kernel\ndef outer(x):\n    return same(inner(x)) + STEP\n",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Return a function that gives `outer(2)`, and whether it came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(caching.config, "CACHE_DIR", "")
    for name, text in FILES.items():
        (tmp_path / f"{name}.py").write_text(text)

    def run():
        kernel_cache._digest.cache_clear()
        outer = importlib.import_module("caller").outer
        value = outer(2)
        for name in FILES:
            del sys.modules[name]
        return value, bool(outer.stats.cache_hits)

    assert [run(), run()] == [(21, False), (21, True)]
    return run


@pytest.mark.parametrize(
    ("name", "old", "new", "value"),
    [("callee", "10", "20", 41), ("constants", "1", "5", 25), ("instruction", "(0)", "(3)", 24)],
)
def test_a_change_in_another_file_is_noticed(run, tmp_path, name, old, new, value):
    (tmp_path / f"{name}.py").write_text(FILES[name].replace(old, new))
    assert [run(), run()] == [(value, False), (value, True)]


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:200] + bytes(99) + b[299:]]
)
def test_a_damaged_cache_is_mended(run, tmp_path, kind, damage):
    for path in tmp_path.rglob(f"*.{kind}"):
        path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(21, False), (21, True)]


def test_a_disk_that_fills_during_an_upgrade_leaves_no_old_kernel_in_use(
    run, tmp_path, monkeypatch
):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "callee.py").write_text(FILES["callee"].replace("10", "20"))
    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", full)
    assert [run(), run()] == [(41, False)] * 2
