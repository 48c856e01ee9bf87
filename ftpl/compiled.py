"""How kernels are compiled: cached on disk, and running without the GIL.

Numba notices a change only in a kernel's own file. After editing a kernel that another file's
kernels call, delete the `__pycache__` folders.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def _compile(function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the install nor the user's cache folder is writable.
        return cast(F, numba.njit(**options)(function))


def kernel(function: F) -> F:
    """Compile `function` on its first call, with strict floating-point arithmetic."""
    return _compile(function)


def summing_kernel(function: F) -> F:
    """Like `kernel`, but sums may be reordered so that they vectorise."""
    return _compile(function, fastmath={"reassoc"})


def inline(function: F) -> F:
    """Compile a small helper into the kernels that call it."""
    return _compile(function, inline="always")
