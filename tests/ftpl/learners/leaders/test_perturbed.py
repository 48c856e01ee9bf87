import math

import numpy as np
import pytest

import ftpl
from ftpl.learners.leaders.lazy import grid_point
from oracles import TopK

NOISES = ["uniform", "exponential", "tilted", "laplace", "gaussian", "gumbel"]


def mean_regret(make, costs, runs=20, **options):
    results = [ftpl.play(make(seed), costs, **options) for seed in range(runs)]
    return np.mean([result.regret for result in results]), results[0].bound


def share_of_second(learner, past, draws=20_000):
    learner.preload([past])
    return np.mean([learner.decide().indices[0] for _ in range(draws)])


@pytest.mark.parametrize(
    ("noise", "behind", "expected"),
    [("exponential", 1, 0.1839), ("laplace", 1, 0.2759), ("gaussian", 1, 0.2398),
     ("gumbel", 1, 0.2689), ("tilted", 0.25, 0.1996)],
)  # fmt: skip
def test_worked_probabilities(noise, behind, expected):
    tilt = 1 if noise == "tilted" else None
    learner = ftpl.FTPL(ftpl.Simplex(2), noise=noise, scale=1, tilt=tilt, seed=0)
    assert share_of_second(learner, [0, behind]) == pytest.approx(expected, abs=0.01)


def test_gumbel_noise_is_hedge_on_experts():
    learner = ftpl.FTPL(ftpl.Simplex(4), noise="gumbel", scale=2, seed=0)
    learner.preload([past := np.array([0, 1, 3, 2])])
    shares = np.mean([learner.decide().x for _ in range(20_000)], axis=0)
    assert shares == pytest.approx(np.exp(-past / 2) / np.exp(-past / 2).sum(), abs=0.01)


def textbook(seed, horizon=100, **options):
    limits = {"diameter": 2, "cost_norm": 1, "loss_bound": 1}
    return ftpl.FTPL.textbook(ftpl.Simplex(2), horizon=horizon, seed=seed, **limits, **options)


def test_the_textbook_rule_has_its_worked_values():
    learner = textbook(0)
    assert (learner.scale, learner.bound) == pytest.approx((2 / 0.2, 40))
    assert share_of_second(learner, [0, 1 / 0.2]) == pytest.approx(1 / 8, abs=0.01)


@pytest.mark.parametrize("fresh", [True, False])
def test_the_textbook_rule_keeps_the_sharper_bound(zigzag, fresh):
    regret, bound = mean_regret(lambda seed: textbook(seed, 400, fresh=fresh), zigzag(400), 100)
    assert 0 < regret <= bound / 2 == pytest.approx(math.sqrt(2 * 2 * 400))


def test_the_textbook_bound_is_withdrawn_when_its_assumptions_fail():
    assert ftpl.play(textbook(0), [[0.5, 0.5], [1, 1]]).bound is None
    assert ftpl.play(textbook(0), [[0.5, 0.5]] * 200).bound == pytest.approx(20 + 200 * 0.2)


# On two experts with costs (1, 0) or (0, 1), rho and both norms of a round are 1.
BETA_AND_KAPPA = {
    "uniform": (1 / 2, 1 / 2),
    "exponential": (1 / 2, 1),
    "tilted": ((1 + 1 / 2) / 2, 1.5 * math.log(3) - 1),
    "laplace": (1 / 4, 2 * (1 + math.log(2))),
    "gaussian": (1 / math.sqrt(8 * math.pi), math.sqrt(4 * math.log(2))),
    "gumbel": (1 / 8, math.log(2)),
}


@pytest.mark.parametrize("anytime", [False, True])
@pytest.mark.parametrize("noise", NOISES)
def test_each_noise_keeps_its_tuned_bound(zigzag, noise, anytime):
    (beta, kappa), rounds = BETA_AND_KAPPA[noise], 500
    scale = math.sqrt(beta / kappa * (2 if anytime else rounds))
    tuned = 2 * math.sqrt(kappa * beta * rounds * (2 if anytime else 1))

    def make(seed):
        return ftpl.FTPL(ftpl.Simplex(2), noise=noise, scale=scale, anytime=anytime, seed=seed)

    for costs in (zigzag(rounds), np.tile([1.0, 0.0], (rounds, 1))):
        regret, reported = mean_regret(make, costs)
        assert regret <= min(tuned, reported)
        # The reported bound is for any decision set, where Gumbel noise is not Hedge.
        assert reported < (6 if noise == "gumbel" else 2) * tuned


@pytest.mark.parametrize("noise", NOISES)
def test_the_reported_bound_holds_with_widths_and_signed_costs(noise):
    rng, widths = np.random.default_rng(0), np.array([1, 1, 5, 5, 20, 20])
    costs = widths * rng.choice([-1.0, 1.0], (300, 6))

    def make(seed):
        return ftpl.FTPL(TopK(6, 2), noise=noise, scale=2, anytime=True, widths=widths, seed=seed)

    regret, bound = mean_regret(make, costs)
    assert regret <= bound < math.inf


@pytest.mark.parametrize("noise", NOISES[:3])
def test_the_reported_bound_holds_on_routes(grid, noise):
    costs = np.random.default_rng(0).random((400, grid.dim)) ** 4
    regret, bound = mean_regret(lambda seed: ftpl.FTPL(grid, noise=noise, seed=seed), costs, 8)
    assert 0 < regret <= bound


class Spy:
    """Predicts a leader with once-drawn noise from the costs at which it was seen to switch."""

    def __init__(self):
        self.lead, self.seen, self.before = 0, {}, None

    def __call__(self, last):
        if last is not None:
            self.seen[self.before] = last.indices[0]
        guess = self.seen.get(self.lead, 0 if last is None else last.indices[0])
        self.before, self.lead = self.lead, self.lead + (1 if guess == 0 else -1)
        return np.eye(2)[guess]


def test_an_adaptive_adversary_defeats_once_drawn_noise_but_not_fresh_noise():
    rounds = 2000
    regrets = {}
    for fresh in (True, False):
        runs = [
            ftpl.play(textbook(s, rounds, fresh=fresh), Spy(), rounds=rounds) for s in range(10)
        ]
        regrets[fresh] = np.mean([run.regret for run in runs])
        assert (runs[0].bound is not None) == fresh
    assert regrets[True] < textbook(0, rounds).bound / 2
    assert regrets[False] > 0.45 * rounds > textbook(0, rounds).bound


@pytest.mark.parametrize("noise", NOISES[3:])
def test_two_sided_noise_needs_a_signed_oracle(grid, noise):
    with pytest.raises(ftpl.InputError, match="negative, and ShortestPath takes none"):
        ftpl.FTPL(grid, noise=noise)
    with pytest.raises(ftpl.InputError, match="not declared signed"):
        ftpl.FTPL(lambda costs: costs * 0, dim=2, noise=noise)


@pytest.mark.parametrize(
    "options",
    [{"noise": "pink"}, {"scale": 0}, {"scale": math.nan}, {"widths": [1, -1]}, {"widths": [1]},
     {"tilt": 2}, {"noise": "tilted", "tilt": 0}, {"seed": -1}, {"dim": 3}],
)  # fmt: skip
def test_bad_options_are_refused(options):
    with pytest.raises(ftpl.InputError, match=list(options)[-1]):
        ftpl.FTPL(ftpl.Simplex(2), **options)


def test_the_lazy_grid_has_its_worked_value():
    assert grid_point(np.array([0.5]), np.array([0.3]), np.array([1.0])) == pytest.approx([1.3])


def test_the_lazy_leader_plays_like_uniform_noise():
    def second(seed):
        learner = ftpl.LazyLeader(ftpl.Simplex(2), scale=10, seed=seed)
        learner.preload([[13, 18]])
        return learner.decide().indices[0]

    assert np.mean([second(seed) for seed in range(2000)]) == pytest.approx(1 / 8, abs=0.025)


def test_the_lazy_leader_keeps_its_bound_with_few_solves(grid):
    costs = np.random.default_rng(0).random((600, grid.dim))
    runs = [ftpl.play(ftpl.LazyLeader(grid, scale=150, seed=seed), costs) for seed in range(10)]
    assert np.mean([run.regret for run in runs]) <= runs[0].bound
    assert np.mean([run.oracle_calls for run in runs]) <= 1 + costs.sum() / 150 < 60
