"""The passes on lanes, against NumPy, at lengths around a multiple of their width."""

import numpy as np
import pytest

from ftpl.contract.passes import accumulate, survey
from ftpl.memory.widths import Widths
from ftpl.support.hardware import MANY, aligned
from ftpl.support.lanes import WIDTH

SIZES = [1, WIDTH - 1, WIDTH, WIDTH + 1, 20 * WIDTH + 7]
NONE = np.empty(0, np.float32)


def fenced(size, dtype=float, shift=0):
    """Return a vector and the numbers just beyond it, which no pass may touch."""
    whole = aligned(size + WIDTH).view(dtype)[shift:]
    whole[:] = 7.0
    return whole[:size], whole[size:]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("aside", "shift"), [(False, 0), (True, 0), (True, 1)])
def test_a_survey_adds_and_measures(size, aside, shift):
    rng = np.random.default_rng(size)
    (costs, _), (out, beyond), (kept, beyond_kept) = (fenced(size, float, shift) for _ in range(3))
    costs[:], total, widths = rng.normal(size=size), 9 + rng.random(size), 1 + rng.random(size)
    floor = rng.uniform(1, 2, size).astype(np.float32)
    found = survey(costs, total, out, kept, 1 / widths, floor, aside)
    sizes, relative = np.abs(costs), np.abs(costs) / widths
    measures = sizes.sum(), sizes.max(), relative.sum(), relative.max()
    assert found == pytest.approx((min(0, costs.min()), *measures, (out * floor).min()), rel=1e-12)
    assert np.array_equal([out, kept], [total + costs, costs])
    assert {*beyond, *beyond_kept} == {7.0}


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_survey_notices_a_bad_cost_in_any_lane(bad):
    for place in range(2 * WIDTH + 3):
        costs, *others = np.ones((5, 2 * WIDTH + 3))
        costs[place] = bad
        assert not np.isfinite(survey(costs, *others, NONE, False)[2])


@pytest.mark.parametrize("size", SIZES)
def test_a_discounted_sum_tracks_its_lows(size):
    before, costs, old = np.random.default_rng(size).uniform(1, 2, (3, size))
    (out, beyond), (lows, beyond_lows) = fenced(size), fenced(size, np.float32)
    lows[:], floor = old, np.ones(size, np.float32)
    assert accumulate(before, 0.5, costs, out, floor, lows, 2 / 3) == (False, out.min())
    assert np.array_equal(out, 0.5 * before + costs)
    means = out * 2 / 3
    np.testing.assert_allclose(lows, np.minimum(means, old + (means - old) / 2000), rtol=1e-6)
    assert {*beyond, *beyond_lows} == {7.0}
    assert accumulate(0 * before, 0.5, 0 * costs, out, NONE, NONE, 1.0) == (True, 0.0)


def test_a_free_coordinate_does_not_lower_the_ratio_to_its_floor():
    costs, floor = np.array([0.0, 3.0]), np.array([np.inf, 0.5], np.float32)
    assert accumulate(costs, 0.0, costs, np.empty(2), floor, NONE, 1.0)[1] == 1.5


@pytest.mark.parametrize("scale", [1e-60, 1e-20, 1.0, 1e20, 1e60])
def test_widths_in_single_precision_never_make_the_bound_smaller(scale):
    widths = Widths(scale * np.random.default_rng(0).uniform(0.1, 10, MANY))
    looser = widths.brief_inverse / widths.inverse
    assert 1 <= looser.min() <= looser.max() < 1 + 2e-7
