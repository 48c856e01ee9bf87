"""The files in which compiled kernels are kept between runs.

Numba's own cache notices a change only in a kernel's own file, and lets any fault of the disk stop
the program. Numba has no public way to change either, so this extends its classes.
"""

import hashlib
import pickle
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from numba.core import caching, serialize


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """A cache that, when it is stale, damaged or full, costs only the time to compile."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the kernel compiled for `signature`, or None."""
        with suppress(Exception):  # Reading damaged bytes can raise almost anything.
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep a compiled kernel, if there is room."""
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _Files(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Each file says what it holds, since after a failed write the index may name an older one."""

    def __init__(self, folder: str, name: str, function: Any) -> None:
        # Read the source now, as it was imported, in case an upgrade lands before the first call.
        super().__init__(folder, name, _digest(function.__code__.co_filename))
        self._function = function

    def load(self, key: Any) -> Any:
        # Not known any sooner: when a kernel is defined, those that it calls may not be.
        self._source_stamp = _fingerprint(self._function)
        checksum, content = super().load(key) or (None, b"")
        if checksum != hashlib.sha256(content).digest():
            return None
        stamp, held, kernel = pickle.loads(content)
        return kernel if (stamp, held) == (self._source_stamp, key) else None

    def save(self, key: Any, kernel: Any) -> None:
        content = serialize.dumps((self._source_stamp, key, kernel))
        super().save(key, (hashlib.sha256(content).digest(), content))

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}


def _fingerprint(function: FunctionType) -> list[str]:
    """Return what a kernel is made from: the files of all that it calls, and their constants."""
    options = Path(__file__).with_name("compiled.py")
    parts, seen, due = {_digest(str(options))}, {function}, [function]
    while due:
        caller = due.pop()
        parts.add(_digest(caller.__code__.co_filename))
        for name in set(_names(caller.__code__)) & caller.__globals__.keys():
            value = caller.__globals__[name]
            called = getattr(value, "__wrapped__", None)  # Of a kernel, or of an intrinsic.
            if isinstance(called, FunctionType) and called not in seen:
                seen.add(called)
                due.append(called)
            elif isinstance(value, int | float | tuple):
                parts.add(f"{caller.__module__}.{name} = {value!r}")
            elif isinstance(value, type) and issubclass(value, tuple):
                parts.add(f"{caller.__module__}.{name}{getattr(value, '_fields', ())}")
    return sorted(parts)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
