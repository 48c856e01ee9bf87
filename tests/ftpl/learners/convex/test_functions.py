"""Losses that come as convex functions."""

import numpy as np
import pytest
from scipy.optimize import linprog

import ftpl

RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(20, 3)), RNG.normal(size=20)


def squared(a, b, scale=1.0):
    return lambda x: (scale * (a @ x - b) ** 2, 2 * scale * (a @ x - b) * a)


def absolute(a, b):
    return lambda x: (abs(a @ x - b), np.sign(a @ x - b) * a)


@pytest.mark.parametrize("gradients", [True, False])
def test_summed_squared_losses_are_ridge_regression(gradients):
    losses = [f if gradients else lambda x, f=f: f(x)[0] for f in map(squared, A, B)]
    learner = ftpl.FTRL(ftpl.Ball(3, 10), rate=0.5)
    result = ftpl.play(learner, iter(losses))
    points = np.array(
        [np.linalg.solve(A[:t].T @ A[:t] + np.eye(3), A[:t].T @ B[:t]) for t in range(21)]
    )
    before, after = (((A * x).sum(1) - B) ** 2 for x in (points[:-1], points[1:]))
    best, (least,) = np.linalg.lstsq(A, B)[:2]
    assert result.losses == pytest.approx(before, abs=1e-5)
    assert result.best_fixed == pytest.approx(least) == result.best_losses.sum()
    assert result.regret <= result.bound

    terms = learner.regret_terms()
    expected = result.regret, (before - after).sum(), best @ best
    assert terms[:3] == pytest.approx(expected, abs=1e-5)
    assert terms.slack >= 0


@pytest.mark.parametrize("domain", [ftpl.Box(-0.3, 1, dim=3), ftpl.Simplex(3)])
def test_absolute_losses_reach_the_optimum_of_the_linear_program(domain):
    simplex = {"A_eq": [[1] * 3 + [0] * 20], "b_eq": [1]} if domain.binary else {}
    program = linprog(
        [0] * 3 + [1] * 20,
        np.block([[A, -np.eye(20)], [-A, -np.eye(20)]]),
        np.r_[B, -B],
        bounds=[(0 if simplex else -0.3, 1)] * 3 + [(0, None)] * 20,
        **simplex,
    )
    learner = ftpl.FTRL(domain, rate=1e6)
    result = ftpl.play(learner, map(absolute, A, B))
    assert result.best_fixed == pytest.approx(program.fun, rel=1e-7)
    assert learner.point == pytest.approx(program.x[:3], abs=1e-4)


def test_the_strongly_convex_bound_against_a_reacting_adversary():
    learner, rounds = ftpl.FTRL(ftpl.Ball(2), rate=30**-0.5), 30
    for t in range(rounds):
        x, a = learner.decide().x, np.eye(2)[t % 2]
        learner.observe(absolute(a, -1.0 if a @ x > 0 else 1.0))
        assert np.linalg.norm(learner.point - x) <= learner.rate + 1e-6
    assert 1 < learner.regret <= learner.bound <= rounds**0.5 + 1e-6


@pytest.mark.parametrize(
    "make",
    [lambda: ftpl.OGD(ftpl.Ball(3)), lambda: ftpl.FTRL(ftpl.Ball(3), linearize=True)],
)
def test_linearizing_plays_as_if_given_gradients_and_scores_the_functions(make, tmp_path):
    learner, twin, losses = make(), make(), list(map(squared, A, B))
    result = ftpl.play(learner, losses)
    for loss, paid in zip(losses, result.losses, strict=True):
        value, gradient = loss(twin.decide().x)
        twin.observe(gradient)
        assert value == paid
    assert result.regret <= twin.regret <= twin.bound == result.bound

    ftpl.save(learner, tmp_path / "state")
    loaded = ftpl.load(tmp_path / "state", learner.oracle)
    assert loaded.decide() == learner.decide()
    assert loaded.regret is None
    assert ftpl.play(make(), [lambda x: abs(x).max()]).bound is None


def test_a_portfolio_maximises_its_logarithm():
    days = np.array([[1, 2], [1, 0.5]] * 8)
    learner = ftpl.FTRL(ftpl.Simplex(2), regularizer="entropic", maximize=True)
    result = ftpl.play(learner, [lambda p, r=r: (np.log(p @ r), r / (p @ r)) for r in days])
    assert result.best_fixed == pytest.approx(8 * np.log(9 / 8)) == result.best_losses.sum()
    assert 0 < result.regret <= result.bound


@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_the_unit_of_the_losses_does_not_matter(scale):
    plain, scaled = (
        ftpl.play(ftpl.FTRL(ftpl.Ball(3)), map(squared, A, B, [unit] * 8)) for unit in (1, scale)
    )
    assert scaled.losses / scale == pytest.approx(plain.losses, abs=1e-5)


def test_vectors_and_functions_add_up():
    learner = ftpl.FTRL(ftpl.Box(-5, 5, dim=1), rate=1)
    ftpl.play(learner, [[4]])
    result = ftpl.play(learner, [lambda x: (x - 1) ** 2, [2]])
    assert learner.point == pytest.approx([-4 / 3])
    assert (result.best_fixed, learner.best_fixed) == pytest.approx((1, -3))


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda x: np.nan, "round 2 is nan"),
        (lambda x: None, "must return a number"),
        (lambda x: x, "must return a number"),
        (lambda x: (1.0, [1, 2]), "gradient of the loss of round 2 must be a vector of 3"),
        (lambda x: (1.0, x + np.inf), "gradient of the loss of round 2: coordinate 0"),
        (lambda x: 1 / 0, "raised ZeroDivisionError"),
        (lambda x: (0.0 if x[0] > -0.5 else np.inf, np.array([9.0, 0, 0])), "round 2 is inf"),
    ],
)
def test_a_bad_function_changes_nothing(loss, message):
    learner, twin = (ftpl.FTRL(ftpl.Ball(3), rate=0.1) for _ in range(2))
    for each in (learner, twin):
        ftpl.play(each, [squared(A[0], B[0])])
        each.decide()
    with pytest.raises(ftpl.InputError, match=message):
        learner.observe(loss)
    for each in (learner, twin):
        each.observe(squared(A[1], B[1]))
    assert (learner.decide(), learner.regret_terms()) == (twin.decide(), twin.regret_terms())


def test_a_function_whose_data_has_changed_is_noticed():
    target = np.zeros(1)

    def losses():
        for target[0] in (1, 2):
            yield lambda x: (x - target) ** 2

    with pytest.raises(ftpl.InputError, match="its own copy of its data"):
        ftpl.play(ftpl.FTRL(ftpl.Ball(1)), losses())


def test_functions_are_refused_where_they_cannot_be_used(tmp_path):
    learner = ftpl.FTRL(ftpl.Ball(3))
    ftpl.play(learner, [squared(A[0], B[0])])
    with pytest.raises(ftpl.InputError, match="linearize=True can be saved"):
        ftpl.save(learner, tmp_path / "state")
    with pytest.raises(ftpl.InputError, match="needs a Ball, Box or Simplex"):
        ftpl.play(ftpl.FTRL(np.sign, dim=3), [np.sum])
