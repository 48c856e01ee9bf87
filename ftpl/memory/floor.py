"""Earlier costs against which today's can be bounded from below."""

import numpy as np

from ftpl.inputs import Vector

# Below this the reciprocal could overflow.
_NEGLIGIBLE = 1e-290


class Floor:
    """Non-negative weights that a sum stays above, up to the factor `Sum.ratio`.

    A solver state can work out something costly for these weights once, such as distances, and
    bound many later queries with it. Floors affect speed alone, so they are never saved.

    Attributes:
        values: the weights.
        inverse: their reciprocals, infinite where they are zero.
        users: how many solver states rely on this floor.
        waste: the work that they have lost to its age, in units of one user's cost of starting
            over. The sum takes a new floor once that would pay for all of them.
    """

    def __init__(self, values: Vector) -> None:
        self.values = np.where(values > _NEGLIGIBLE, values, 0.0)
        with np.errstate(divide="ignore"):
            self.inverse = 1.0 / self.values
        self.users = 0
        self.waste = 0.0

    @property
    def worn_out(self) -> bool:
        """Whether a new floor would pay for itself."""
        return self.waste > self.users
