"""FTRL and OGD on domains, under linear costs."""

import math

import numpy as np
import pytest
from scipy.special import softmax

import ftpl

T = 400
ENTROPY = ftpl.Regularizer(lambda p: (p @ np.log(p), np.log(p) + 1), norm=1)
RULES = {
    "ball": lambda **k: ftpl.FTRL(ftpl.Ball(4, 2, center=[1, 0, 0, 3]), **k),
    "box": lambda **k: ftpl.FTRL(ftpl.Box([-1, 0, 2, 7], [1, 3, 2, 9]), **k),
    "simplex": lambda **k: ftpl.FTRL(ftpl.Simplex(4), **k),
    "entropic": lambda **k: ftpl.FTRL(ftpl.Simplex(4), regularizer="entropic", **k),
    "ogd ball": lambda **k: ftpl.OGD(ftpl.Ball(4), start=[1, 0, 0, 0], **k),
    "ogd simplex": lambda **k: ftpl.OGD(ftpl.Simplex(4), **k),
}
every_rule = pytest.mark.parametrize("make", RULES.values(), ids=RULES)
every_stream = pytest.mark.parametrize("kind", ["random", "steady", "alternating", "reacting"])


def run(learner, kind, unit_norm=False):
    """Play costs in [0, 1], or of norm 1. Return the result, the costs and x_1 to x_{T+1}."""
    rng, domain, costs, points = np.random.default_rng(1), learner.oracle, [], []

    def rows():
        for t in range(T):
            points.append(learner.point)
            lean = learner.point - domain.center + rng.normal(0, 1e-6, domain.dim)
            row = {
                "random": rng.random(domain.dim),
                "steady": np.arange(domain.dim) > 0,
                "alternating": (np.arange(domain.dim) + t) % 2,
                "reacting": lean > 0,
            }[kind] * 1.0
            if unit_norm:
                row = lean if kind == "reacting" else row - 0.5
                row /= np.linalg.norm(row)
            costs.append(row)
            yield row

    result = ftpl.play(learner, rows())
    return result, np.array(costs), np.array([*points, learner.point])


@pytest.mark.parametrize(
    ("learner", "total", "expected"),
    [
        (ftpl.FTRL(ftpl.Ball(2), rate=1), [3, 4], [-0.6, -0.8]),
        (ftpl.FTRL(ftpl.Simplex(3), rate=1), [0, 0.5, 2], [0.75, 0.25, 0]),
        (
            ftpl.FTRL(ftpl.Simplex(2), regularizer="entropic", rate=math.log(2)),
            [1, 0],
            [1 / 3, 2 / 3],
        ),
        (
            ftpl.FTRL(ftpl.Simplex(2), regularizer="Entropic", rate=1),
            [1000, 1001],
            softmax([1, 0]),
        ),
        (ftpl.FTRL(ftpl.Box(0, [4, 4]), rate=0.5), [1, -9], [1.5, 4]),
    ],
)
def test_worked_values(learner, total, expected):
    ftpl.play(learner, [total])
    assert learner.decide().x == pytest.approx(expected)


def test_ogd_forgets_what_the_projection_cut_off_and_ftrl_does_not():
    eager, lazy = (rule(ftpl.Box(-1, 1, dim=1), rate=1) for rule in (ftpl.OGD, ftpl.FTRL))
    for learner in (eager, lazy):
        ftpl.play(learner, [[1], [1], [-1]])
    assert (eager.point[0], lazy.point[0]) == (0, -1)


@every_stream
@pytest.mark.parametrize("rate", [0.01, 0.3, 10])
def test_the_ftrl_inequality_and_the_strongly_convex_bound(kind, rate):
    learner = ftpl.FTRL(ftpl.Ball(4), rate=rate)
    result, costs, points = run(learner, kind, unit_norm=True)
    stability = (costs * (points[:-1] - points[1:])).sum()
    for u in (result.best_decision.x, np.zeros(4), np.full(4, 0.3)):
        assert result.total - costs.sum(0) @ u <= stability + u @ u / 2 / rate + 1e-9
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).max() <= rate + 1e-12
    assert result.regret <= result.bound <= (1 / rate + rate * T) / 2 + 1e-9

    terms, best = learner.regret_terms(), result.best_decision.x
    assert terms[:4] == pytest.approx((result.regret, stability, best @ best / 2 / rate, 0))
    assert terms.slack >= -1e-9


@every_stream
@pytest.mark.parametrize(
    ("make", "unit_norm", "limit"),
    [
        (lambda: ftpl.FTRL(ftpl.Ball(6), rate=(2 * T) ** -0.5), True, (2 * T) ** 0.5),
        (lambda: ftpl.FTRL(ftpl.Ball(6, 3), horizon=T), True, 3 * T**0.5),
        (lambda: ftpl.FTRL(ftpl.Ball(6)), True, (2 * T) ** 0.5),
        (lambda: ftpl.FTRL(ftpl.Simplex(6), rate=(12 * T) ** -0.5), False, (12 * T) ** 0.5),
        (lambda: ftpl.FTRL(ftpl.Simplex(6), horizon=T), False, (6 * T) ** 0.5),
        (
            lambda: ftpl.FTRL(ftpl.Simplex(6), regularizer="entropic", rate=(np.log(6) / T) ** 0.5),
            False,
            2 * (T * np.log(6)) ** 0.5,
        ),
        (
            lambda: ftpl.FTRL(ftpl.Simplex(6), regularizer="entropic", horizon=T),
            False,
            (T * np.log(6) / 2) ** 0.5 + 1,
        ),
        (lambda: ftpl.OGD(ftpl.Ball(6), horizon=T), True, 2 * T**0.5),
        (lambda: ftpl.OGD(ftpl.Ball(6), rate=2 * T**-0.5), True, 2 * T**0.5),
        (lambda: ftpl.OGD(ftpl.Ball(6)), True, 2 * (2 * T) ** 0.5),
    ],
)
def test_the_textbook_bounds(kind, make, unit_norm, limit):
    result = run(make(), kind, unit_norm)[0]
    assert result.regret <= result.bound <= limit * (1 + 1e-9)


def test_the_bound_on_the_ball_is_attained():
    learner = ftpl.FTRL(ftpl.Ball(T), horizon=T)
    result = ftpl.play(learner, np.eye(T))
    assert result.regret == pytest.approx(T**0.5) == result.bound
    assert learner.rate == pytest.approx(T**-0.5)


@every_rule
@pytest.mark.parametrize("options", [{}, {"horizon": 50}, {"rate": 0.2}])
def test_the_bound_holds_in_every_round_of_wild_costs(make, options):
    learner, rng = make(**options), np.random.default_rng(2)
    for _ in range(150):
        lean = learner.decide().x - learner.oracle.center
        learner.observe((lean + rng.normal(0, 0.3, 4)) * 10 ** rng.uniform(-3, 2))
        assert learner.regret <= learner.bound * (1 + 1e-9)
        assert isinstance(learner, ftpl.OGD) or learner.regret_terms().slack >= -1e-8


@every_rule
@pytest.mark.parametrize("options", [{}, {"horizon": 30}])
@pytest.mark.parametrize("scale", [1e-200, 1e90, -1])
def test_tuned_rules_ignore_the_unit_and_the_sign_convention(make, options, scale):
    costs = np.random.default_rng(3).normal(size=(40, 4)) * (np.arange(40) > 2)[:, None]
    plain = ftpl.play(make(**options), costs)
    scaled = ftpl.play(make(maximize=scale < 0, **options), scale * costs)
    assert scaled.losses / scale == pytest.approx(plain.losses)
    assert scaled.bound / abs(scale) == pytest.approx(plain.bound)


@every_rule
def test_conformance_and_preloading(make):
    ftpl.check_learner(lambda seed: make(seed=seed), rounds=40)
    costs, played, loaded = np.random.default_rng(4).random((9, 4)), make(), make()
    ftpl.play(played, costs)
    loaded.preload(costs)
    assert loaded.decide() == played.decide()
    assert loaded.bound is None


@pytest.mark.parametrize("rule", [ftpl.FTRL, ftpl.OGD])
def test_closed_choices_get_no_weight(rule):
    learner = rule(ftpl.Simplex(3), rate=1)
    assert learner.decide(available=[1, 0, 1]).x == pytest.approx([0.5, 0, 0.5])
    with pytest.raises(ftpl.InfeasibleError):
        learner.decide(available=[0, 0, 0])


@pytest.mark.parametrize("rule", [ftpl.FTRL, ftpl.OGD])
@pytest.mark.parametrize("domain", [ftpl.Simplex(1), ftpl.Box(2, 2, dim=1)])
def test_a_single_point_has_no_regret(rule, domain):
    result = ftpl.play(rule(domain), [[3], [-1]])
    assert (result.regret, result.bound) == (0, 0)


def test_a_users_entropy_gives_exponential_weights():
    costs = np.random.default_rng(5).random((25, 5))
    learner = ftpl.FTRL(ftpl.Simplex(5), regularizer=ENTROPY, rate=0.7)
    result = ftpl.play(learner, costs)
    assert learner.point == pytest.approx(softmax(-0.7 * costs.sum(0)), abs=1e-6)
    assert result.regret <= result.bound
    assert learner.regret_terms().regularizer == pytest.approx(np.log(5) / 0.7)


@pytest.mark.parametrize("kind", ["steady", "reacting"])
def test_a_users_regularizer_tunes_itself(kind):
    ellipse = ftpl.Regularizer(lambda x: 50 * x[0] ** 2 + 100 * (x[1] - 0.2) ** 2, modulus=100)
    learner = ftpl.FTRL(ftpl.Ball(2), regularizer=ellipse)
    assert learner.point == pytest.approx([0, 0.2], abs=1e-6)
    result = run(learner, kind, unit_norm=True)[0]
    assert result.regret <= result.bound <= 3 * T**0.5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ftpl.FTRL(ftpl.Ball(2), regularizer="entropic"), "needs a Simplex"),
        (lambda: ftpl.FTRL(ftpl.Ball(2), regularizer="l1"), "regularizer must be"),
        (lambda: ftpl.FTRL(np.sign, dim=2, regularizer="entropic"), "must be 'euclidean'"),
        (lambda: ftpl.FTRL(ftpl.Ball(2), rate=1, horizon=5), "not both"),
        (lambda: ftpl.FTRL(ftpl.Ball(2), rate=1e200), "rate must be"),
        (lambda: ftpl.OGD(ftpl.Ball(2), rate=0), "rate must be"),
        (lambda: ftpl.OGD(np.sign), "FTRL takes any oracle"),
        (lambda: ftpl.Regularizer(np.sum, modulus=0), "modulus must be"),
        (lambda: ftpl.Regularizer(np.sum, norm=0.5), "norm must be"),
        (
            lambda: ftpl.save(ftpl.FTRL(ftpl.Simplex(2), regularizer=ENTROPY), "unwritten"),
            "your regularizer",
        ),
    ],
)
def test_bad_options_are_named(make, message):
    with pytest.raises(ftpl.InputError, match=message):
        make()
