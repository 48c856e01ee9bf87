import copy
import math
from functools import partial
from itertools import combinations

import numpy as np
import pytest

import ftpl
from oracles import Hypotheses

MAKERS = {
    "soa": ftpl.SOA,
    "halving": ftpl.Halving,
    "expert": partial(ftpl.Expert, flips=[2, 5]),
    "agnostic": partial(ftpl.AgnosticSOA, horizon=40),
    "pruned": partial(ftpl.AgnosticSOA, horizon=40, prune=True, rate=0.3),
    "majority": ftpl.WeightedMajority,
    "default": ftpl.OracleClassifier,
    "ftpl": partial(ftpl.OracleClassifier, learner=ftpl.FTPL, noise="gaussian"),
}
every_classifier = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def random_class(seed, most=40, points=10):
    rng = np.random.default_rng(seed)
    return Hypotheses(rng.random((rng.integers(1, most), points)) < rng.choice([0.15, 0.5]))


def stream(hypotheses, rounds, seed, noise=0.0):
    rng = np.random.default_rng(seed)
    xs = rng.integers(hypotheses.dim, size=rounds)
    ys = rng.choice(hypotheses.table)[xs] * np.where(rng.random(rounds) < noise, -1, 1)
    return list(zip(xs.tolist(), ys.tolist(), strict=True))


def run(classifier, examples, ask="predict"):
    answers = []
    for x, y in examples:
        answers.append(getattr(classifier, ask)(x))
        classifier.learn(x, y)
    return answers


def all_experts(hypotheses, horizon):
    most, rounds = hypotheses.littlestone_dimension(), range(1, horizon + 1)
    schedules = (flips for n in range(most + 1) for flips in combinations(rounds, n))
    return [ftpl.Expert(hypotheses, flips) for flips in schedules]


def worst_case(classifier):
    """Return the most further mistakes that any realisable sequence can force."""
    table, worst = classifier.hypotheses.table[classifier.version_space], 0
    for x in np.flatnonzero(np.ptp(table, axis=0)):
        for y in (-1, 1):
            branch = copy.copy(classifier)
            branch.learn(x, y)
            worst = max(worst, branch.mistakes - classifier.mistakes + worst_case(branch))
    return worst


@pytest.mark.parametrize("seed", range(15))
def test_the_worst_sequence_costs_soa_exactly_the_dimension(seed):
    hypotheses = random_class(seed, most=14, points=5)
    soa, halving = ftpl.SOA(hypotheses), ftpl.Halving(hypotheses)
    assert worst_case(soa) == soa.bound == hypotheses.littlestone_dimension()
    assert soa.bound <= worst_case(halving) <= halving.bound == int(math.log2(len(hypotheses)))


@pytest.mark.parametrize("seed", range(15))
def test_mistake_bounds_hold_on_random_streams(seed):
    hypotheses = random_class(seed, most=200, points=16)
    for classifier in (ftpl.SOA(hypotheses), ftpl.Halving(hypotheses)):
        run(classifier, stream(hypotheses, 60, seed))
        assert classifier.best_fixed == 0
        assert classifier.mistakes <= classifier.bound


def test_soa_follows_the_dimension_and_halving_the_count():
    # At the last point, four rules that shatter two points face six singletons.
    deep = np.hstack([[[0, 0], [0, 1], [1, 0], [1, 1]], np.zeros((4, 7))])
    wide = np.hstack([np.zeros((6, 2)), np.eye(6), np.ones((6, 1))])
    for sign in (1, -1):
        hypotheses = Hypotheses(sign * (2 * np.vstack([deep, wide]) - 1))
        assert ftpl.SOA(hypotheses).predict(8) == -sign
        assert ftpl.Halving(hypotheses).predict(8) == sign


@pytest.mark.parametrize("make", [ftpl.SOA, ftpl.Halving])
def test_ties_go_to_plus(make):
    assert make(Hypotheses.thresholds(3)).predict(1) == 1


@pytest.mark.parametrize("seed", range(5))
@every_classifier
def test_the_adversary_forces_the_dimension_on_realisable_labels(make, seed):
    hypotheses = random_class(seed) if seed else Hypotheses.thresholds(1024)
    classifier = make(hypotheses, seed=seed)
    examples = ftpl.force_mistakes(classifier)
    assert classifier.mistakes == len(examples) == hypotheses.littlestone_dimension()
    assert any(all(h[x] == y for x, y in examples) for h in hypotheses.table)


def test_the_adversary_takes_a_classifier_of_the_users():
    class Optimist:
        def predict(self, x):
            return True

        def learn(self, x, y):
            pass

    assert ftpl.force_mistakes(Optimist(), Hypotheses.thresholds([10, 20, 30])) == [
        (20, -1),
        (30, -1),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_some_expert_reproduces_each_hypothesis(seed):
    hypotheses = random_class(seed, most=16, points=6)
    examples = stream(hypotheses, 7, seed, noise=0.5)
    predicted = {tuple(run(expert, examples)) for expert in all_experts(hypotheses, 7)}
    assert {tuple(h[x] for x, _ in examples) for h in hypotheses.table} <= predicted


def test_an_expert_ignores_the_labels_and_says_plus_once_nothing_is_left():
    for y in (-1, 1):
        expert = ftpl.Expert(Hypotheses([[-1, -1]]), flips=[2, 4])
        assert run(expert, [(0, y)] * 5) == [-1, 1, 1, -1, 1]


@pytest.mark.parametrize(
    ("prune", "due"), [(False, [4 / 7, 5 / 11, 9 / 17]), (True, [4 / 7, 2 / 5, 3 / 4])]
)
def test_the_agnostic_learner_on_four_thresholds(prune, due):
    agnostic = ftpl.AgnosticSOA(Hypotheses.thresholds(3), 3, rate=math.log(2), prune=prune)
    assert run(agnostic, [(1, 1), (0, -1), (1, -1)], "probability") == pytest.approx(due, abs=1e-14)


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_the_merged_agnostic_learner_equals_enumeration(seed, prune):
    hypotheses, horizon = random_class(seed, most=16, points=6), 2 + seed % 7
    examples = stream(hypotheses, horizon, seed, noise=0.4)
    xs, ys = map(np.array, zip(*examples, strict=True))
    said = np.array([run(expert, examples) for expert in all_experts(hypotheses, horizon)])
    rate = math.sqrt(8 * math.log(len(said)) / horizon)
    weights = np.exp(-rate * (np.cumsum(said != ys, axis=1) - (said != ys)))
    if prune:
        agrees = said[:, None] == hypotheses.table[:, xs]
        weights *= np.logical_and.accumulate(agrees, axis=2).any(axis=1)
    due = (weights * (said > 0)).sum(axis=0) / weights.sum(axis=0)

    agnostic = ftpl.AgnosticSOA(hypotheses, horizon, prune=prune)
    assert run(agnostic, examples, "probability") == pytest.approx(due, abs=1e-13)
    assert agnostic.bound == pytest.approx(math.sqrt(horizon * math.log(len(said)) / 2))


@pytest.mark.parametrize("labels", ["noisy", "random", "contrary"])
@pytest.mark.parametrize("name", ["agnostic", "pruned", "majority"])
def test_the_expected_regret_keeps_its_bound_in_every_round(name, labels):
    hypotheses, horizon = Hypotheses.intervals(8), 600
    classifier = ftpl.WeightedMajority(hypotheses)
    if name != "majority":
        classifier = ftpl.AgnosticSOA(hypotheses, horizon, prune=name == "pruned")
    expected = 0.0
    for x, y in stream(hypotheses, horizon, 0, noise=0.15 if labels == "noisy" else 0.5):
        plus = classifier.probability(x)
        if labels == "contrary":
            y = -1 if plus > 0.5 else 1
        classifier.learn(x, y)
        expected += 1 - plus if y > 0 else plus
        assert expected - classifier.best_fixed <= classifier.bound
    assert classifier.bound < horizon / 6


def test_the_agnostic_learner_survives_weights_that_would_underflow():
    hypotheses = Hypotheses.thresholds(7)
    agnostic = ftpl.AgnosticSOA(hypotheses, 10**12, rate=50)
    chances = run(agnostic, [(3, 1)] * 30 + [(3, -1)] * 90, "probability")
    assert (chances[29], chances[-1]) == pytest.approx((1, 0), abs=1e-9)


def test_draws_follow_the_probability():
    hypotheses = Hypotheses.thresholds(3)
    draws = [ftpl.WeightedMajority(hypotheses, seed=seed).predict(0) for seed in range(600)]
    assert np.mean(np.equal(draws, 1)) == pytest.approx(1 / 4, abs=0.06)


@pytest.mark.parametrize("learner", ["FTPL", "AdaFTPL", "learner"])
@pytest.mark.parametrize("labels", ["noisy", "alternating"])
def test_perturbed_leaders_have_sublinear_regret(learner, labels):
    hypotheses, regrets = Hypotheses.thresholds(8), []
    for seed in range(3):
        # Following the leader errs in every round of the alternating labels.
        examples = stream(hypotheses, 3200, seed, 0.2) if labels == "noisy" else [(3, -1), (3, 1)]
        examples = (examples * 1600)[:3200] if labels == "alternating" else examples
        classifier = ftpl.OracleClassifier(hypotheses, getattr(ftpl, learner), seed=seed)
        run(classifier, examples)
        assert classifier.regret == classifier.learner.regret
        regrets.append(classifier.regret)
    assert np.mean(regrets) <= min(classifier.bound, 3 * math.sqrt(3200))


@every_classifier
def test_mistakes_are_counted_whether_or_not_predict_is_called(make):
    hypotheses = random_class(3)
    noise = 0.0 if make in (ftpl.SOA, ftpl.Halving) else 0.3
    examples = stream(hypotheses, 40, 0, noise)
    xs, ys = map(np.array, zip(*examples, strict=True))
    asked, silent = make(hypotheses, seed=1), make(hypotheses, seed=1)
    wrong = run(asked, examples) != ys
    for x, y in examples:
        silent.predict(0)
        silent.learn(x, y > 0)
    assert asked.mistakes == silent.mistakes == wrong.sum()
    assert asked.best_fixed == (hypotheses.table[:, xs] != ys).sum(axis=1).min()


@pytest.mark.parametrize("stop", [0, 1, 4, 17])
@every_classifier
def test_a_loaded_classifier_goes_on_as_if_unbroken(make, stop, tmp_path):
    hypotheses = Hypotheses.intervals(9)
    examples = stream(hypotheses, 40, stop, 0.0 if make in (ftpl.SOA, ftpl.Halving) else 0.3)
    unbroken = make(hypotheses, seed=5)
    run(unbroken, examples[:stop])
    if stop % 2:
        unbroken.predict(examples[stop][0])
    ftpl.save(unbroken, tmp_path / "state")
    loaded = ftpl.load(tmp_path / "state", Hypotheses.intervals(9))
    assert run(loaded, examples[stop:], "probability") == run(
        unbroken, examples[stop:], "probability"
    )
    for figure in ("rounds", "mistakes", "regret", "bound"):
        assert getattr(loaded, figure) == getattr(unbroken, figure)


@every_classifier
def test_loading_needs_the_same_class(make, tmp_path):
    hypotheses = Hypotheses.thresholds(4)
    ftpl.save(make(hypotheses), tmp_path / "state")
    for other in (Hypotheses.intervals(4), Hypotheses(hypotheses.table[::-1])):
        with pytest.raises(ftpl.CheckpointError, match="other hypotheses"):
            ftpl.load(tmp_path / "state", other)
    with pytest.raises(ftpl.CheckpointError, match=r"load\(path, oracle\)"):
        ftpl.load(tmp_path / "state")


def refuses(classifier, x, y, error, message, folder):
    ftpl.save(classifier, folder / "before")
    with pytest.raises(error, match=message):
        classifier.learn(x, y)
    ftpl.save(classifier, folder / "after")
    return (folder / "before").read_bytes() == (folder / "after").read_bytes()


@every_classifier
def test_a_bad_example_changes_nothing(make, tmp_path):
    classifier = make(Hypotheses.thresholds(5), seed=0)
    classifier.learn(2, 1)
    for x in (5, -1, 0.5, "0", None, {}):
        assert refuses(classifier, x, 1, ftpl.InputError, "not one of", tmp_path)
    for y in (2, 0.5, math.nan, "1", None, np.array([1, 1])):
        assert refuses(classifier, 0, y, ftpl.InputError, "a label is", tmp_path)


@pytest.mark.parametrize("make", [ftpl.SOA, ftpl.Halving])
def test_labels_that_nothing_fits_point_to_the_agnostic_learner(make, tmp_path):
    classifier = make(Hypotheses.thresholds(5))
    classifier.learn(2, 1)
    assert refuses(classifier, 4, -1, ftpl.NotRealizableError, "AgnosticSOA", tmp_path)


def test_running_out_of_rounds_or_budget_changes_nothing(tmp_path):
    agnostic = ftpl.AgnosticSOA(Hypotheses.thresholds(5), 1)
    agnostic.learn(2, 1)
    assert refuses(agnostic, 2, 1, ftpl.InputError, "horizon", tmp_path)
    expert = ftpl.Expert(Hypotheses.intervals(30), budget=10)
    assert refuses(expert, 15, 1, ftpl.TimeLimitError, "budget", tmp_path)


def test_a_failing_oracle_loses_no_round():
    class Flaky(Hypotheses):
        calls, fails = 0, ()

        def _solve(self, costs, available):
            self.calls += 1
            if self.calls in self.fails:
                raise ftpl.OracleError("down")
            return super()._solve(costs, available)

    flaky, steady = Flaky.thresholds(6), Hypotheses.thresholds(6)
    flaky.fails = range(4, 1000, 5)
    retried, unbroken = (ftpl.OracleClassifier(h, ftpl.AdaFTPL, seed=0) for h in (flaky, steady))
    for x, y in stream(steady, 60, 0, noise=0.4):
        unbroken.learn(x, y)
        try:
            retried.learn(x, y)
        except ftpl.OracleError:
            retried.learn(x, y)
        assert (retried.rounds, retried.mistakes) == (unbroken.rounds, unbroken.mistakes)
    assert flaky.calls > unbroken.learner.oracle_calls


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda h: ftpl.SOA(h.table), "oracles.Hypotheses"),
        (lambda h: ftpl.Expert(h, [0]), "a round in flips"),
        (lambda h: ftpl.Expert(h, 3), "collection"),
        (lambda h: ftpl.AgnosticSOA(h, 0), "horizon"),
        (lambda h: ftpl.AgnosticSOA(h, 5, rate=-1), "rate"),
        (lambda h: ftpl.Halving(h, seed="x"), "seed"),
        (lambda h: ftpl.OracleClassifier(h, ftpl.FTPL(h)), "must build a learner"),
        (lambda h: ftpl.OracleClassifier(h, lambda _, seed: ftpl.AdaHedge(3)), "on the class"),
        (lambda h: ftpl.OracleClassifier(h, maximize=True), "must minimise"),
    ],
)
def test_bad_options_are_named(build, message):
    with pytest.raises(ftpl.InputError, match=message):
        build(Hypotheses.thresholds(3))
