"""Records that never change once they are in use."""

from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ftpl.support.records import Record, Within

Singles: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]

# Values in single precision are cut off here, so that sums of them cannot overflow.
LARGEST = 1e25
BOUNDED = Within(-1e30, 1e30)
Saved: TypeAlias = Annotated[Singles, BOUNDED]


class Frozen(Record):
    """A record that is replaced rather than changed, so that an interrupt cannot spoil it."""

    def but(self, **fields: Any) -> Self:
        """Return a copy with other values for `fields`. It shares all the rest."""
        twin = object.__new__(type(self))
        twin.__dict__ = {**self.__dict__, **fields}
        return twin

    def draft(self) -> Self:
        """Return a copy that shares everything, since nothing is changed in place."""
        return self.but()


def widened(values: NDArray[Any], dim: int, fill: float = 0.0) -> NDArray[Any]:
    """Return `values` with the last axis padded to `dim`."""
    if values.shape[-1] == dim:
        return values
    padding = np.full((*values.shape[:-1], dim - values.shape[-1]), fill, values.dtype)
    return np.concatenate([values, padding], axis=-1)
