"""How the parts of a learner say what a checkpoint must hold."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np


class Stateful:
    """A part whose state is the attributes named in `_saved`, its base classes' included.

    Each is either another `Stateful`, which the constructor creates and `restore` fills, or plain:
    None, a number, text, an array, a `Decision`, or a list, tuple or text-keyed dict of these.
    Tuples come back as lists. The names are part of the checkpoint format.
    """

    _saved: ClassVar[tuple[str, ...]] = ()

    def _saved_names(self) -> list[str]:
        return [name for cls in type(self).__mro__ for name in vars(cls).get("_saved", ())]

    def _state(self) -> dict[str, Any]:
        state = {}
        for name in self._saved_names():
            value = getattr(self, name)
            state[name.lstrip("_")] = value._state() if isinstance(value, Stateful) else value
        return state

    def _restore(self, state: Mapping[str, Any]) -> None:
        for name in self._saved_names():
            present, saved = getattr(self, name), state[name.lstrip("_")]
            if isinstance(present, Stateful):
                present._restore(saved)
                continue
            # Kernels index without checks, so a file must not be able to resize an array.
            if isinstance(present, np.ndarray) and (
                np.shape(saved) != present.shape or np.asarray(saved).dtype != present.dtype
            ):
                raise ValueError(f"{name.lstrip('_')} has the wrong size or type")
            setattr(self, name, saved)
