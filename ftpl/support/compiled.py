"""How kernels are compiled: cached on disk, and running without the GIL.

A kernel that Python calls should return only numbers, and write arrays into its arguments. Numba
runs Python code to hand back an array, and turns an interrupt at that moment into a SystemError.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from ftpl.support.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])


class _Notice(event.Listener):  # type: ignore[misc]
    """Logs, once, that a pause is for compiling."""

    given = False

    def on_start(self, started: Any) -> None:
        package = str(started.data["dispatcher"].py_func.__module__).partition(".")[0]
        if package in ("ftpl", "oracles", "problems") and not self.given:
            self.given = True
            logging.getLogger("ftpl").info(
                "Compiling kernels, which can take 20 seconds; later runs reuse them."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def _compile(function: F, **options: Any) -> F:
    # Unless it is given, Numba takes `fastmath` from a kernel's first caller.
    options = {"nogil": True, "error_model": "numpy", "fastmath": False} | options
    compiled = numba.njit(**options)(function)
    # There is no cache if no folder for it is writable, or the source is not a plain file.
    with suppress(RuntimeError, OSError):
        compiled._cache = KernelCache(function)  # In place of what `cache=True` would set.
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile `function` on its first call, with strict floating-point arithmetic.

    It cannot make arrays. In return it counts no references to those that it is given, which
    would slow down each call, and any loop that hands one to a helper.
    """
    return _compile(function, _nrt=False)


def brief_kernel(function: F) -> F:
    """Like `kernel`, but keeping the GIL: taking it back would cost more than the work."""
    return _compile(function, _nrt=False, nogil=False)


def allocating_kernel(function: F) -> F:
    """Like `kernel`, for one that makes arrays or copies slices."""
    return _compile(function, _nrt=True)


def summing_kernel(function: F) -> F:
    """Like `allocating_kernel`, but sums may be reordered so that they vectorise."""
    return _compile(function, _nrt=True, fastmath={"reassoc"})


def inline(function: F) -> F:
    """Compile a small helper into the kernels that call it."""
    return _compile(function, inline="always")
