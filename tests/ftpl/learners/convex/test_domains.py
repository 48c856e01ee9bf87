import numpy as np
import pytest

import ftpl

DOMAINS = [
    ftpl.Ball(4),
    ftpl.Ball(3, 0.25, center=[5, -1, 0]),
    ftpl.Box([-1, 0, 2, 7], [1, 3, 2, 9]),
    ftpl.Simplex(5),
    ftpl.Simplex(1),
]


@pytest.mark.parametrize("domain", DOMAINS[:-1], ids=repr)
def test_a_domain_is_an_oracle(domain):
    ftpl.check_oracle(domain, scales=(1e-9, 1, 1e12))


@pytest.mark.parametrize("domain", DOMAINS, ids=repr)
def test_no_point_is_nearer_than_the_projection(domain):
    for point in np.random.default_rng(0).normal(0, 4, (100, domain.dim)):
        nearest = domain.project(point)
        outward = point - nearest
        assert outward @ (domain.solve(-outward).x - nearest) == pytest.approx(0, abs=1e-9)
        assert domain.project(nearest) == pytest.approx(nearest)
        assert np.linalg.norm(nearest - domain.center) <= domain.radius + 1e-12


def test_extreme_scales_lose_nothing():
    assert ftpl.Ball(2).solve([3e-300, 4e-300]).x == pytest.approx([-0.6, -0.8])
    assert ftpl.Ball(2).project([3e99, 4e99]) == pytest.approx([0.6, 0.8])
    assert ftpl.Simplex(3).project([1e15, 1e15 - 0.5, 0]).tolist() == [0.75, 0.25, 0]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ftpl.Ball(0), "dim must be"),
        (lambda: ftpl.Ball(2, -1), "radius must be"),
        (lambda: ftpl.Ball(2, 1e200), "radius must be at most"),
        (lambda: ftpl.Ball(2, center=[1]), "center must be a vector of 2"),
        (lambda: ftpl.Box(0, 1), "give dim="),
        (lambda: ftpl.Box([0, 2], 1), "lower: coordinate 1 is 2"),
        (lambda: ftpl.Box([0, 0], [1, np.inf]), "upper: coordinate 1 is inf"),
        (lambda: ftpl.Box([0, 0], [1, 1, 1]), "upper must be a vector of 2"),
        (lambda: ftpl.Simplex(2).project([0, np.nan]), "coordinate 1 is nan"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ftpl.InputError, match=message):
        make()
